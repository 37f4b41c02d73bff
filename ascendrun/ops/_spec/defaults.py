"""What an operator gets where it says nothing: its output, its test data and its tolerance."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ascendrun import dtypes
from ascendrun.dtypes import Array, DType
from ascendrun.errors import BadInput
from ascendrun.ops._spec.case import Case, Shape, Tensor, members

# Quoted, because naming np.random imports it.
Generate: TypeAlias = "Callable[[np.random.Generator, Tensor], Array]"

_DRAW_ELEMENTS = 1 << 20  # numpy draws 8 bytes an element, so large tensors are filled in pieces


class Tolerance(NamedTuple):
    """An element passes if `|output - golden| <= atol + rtol * |golden|`. NaN equals NaN."""

    rtol: float = 0.0
    atol: float = 0.0


def default_tolerance(dtype: DType) -> Tolerance:
    """The vendor's mixed tolerance for floats. Integers must be equal."""
    if not dtype.is_float():
        return Tolerance()
    bound = {dtypes.bfloat16: 2.0**-7, dtypes.float16: 2.0**-10}.get(dtype, 2.0**-13)
    return Tolerance(bound, bound)


def like_inputs(case: Case) -> Tensor:
    """The output of an element-wise operator. A flat input, as raw files are, fits any shape of its size."""
    return Tensor(case.dtype, common_shape(members(*case.inputs)))


def common_shape(tensors: Sequence[Tensor]) -> Shape:
    if not tensors:
        raise BadInput("the output takes its shape from the inputs, and there is none")
    shaped = max(tensors, key=lambda tensor: len(tensor.shape))
    for tensor in tensors:
        if tensor.shape not in (shaped.shape, (shaped.size,)):
            raise BadInput(
                f"{tensor.label} is {tensor} ({tensor.nbytes} bytes), but {shaped.label} is {shaped} "
                f"({shaped.nbytes} bytes); they must have the same shape"
            )
    return shaped.shape


def uniform(low: float, high: float) -> Generate:
    """Test data spread evenly from `low` to `high`; from 0 at the least for unsigned types."""

    def generate(rng: "np.random.Generator", tensor: Tensor) -> Array:
        start = max(low, 0) if tensor.dtype.is_unsigned() else low
        values = np.empty(tensor.size, tensor.dtype.numpy)
        for offset in range(0, tensor.size, _DRAW_ELEMENTS):
            piece = values[offset : offset + _DRAW_ELEMENTS]
            piece[:] = rng.uniform(start, high, piece.size)
        return values.reshape(tensor.shape)

    return generate
