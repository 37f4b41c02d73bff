"""An operator as one listed case wants it: with that row's data and tolerances."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.dtypes import Array, DType
from ascendrun.errors import BadInput
from ascendrun.ops import Case, Input, Operator, Output, Tensor, Tolerance, default_tolerance
from ascendrun.project.golden_cases import ListedCase, ListedTensor


def with_listed_data(operator: Operator, listed: ListedCase) -> Operator:
    return operator._replace(
        inputs=[_input(spec, listed) if spec.name in listed.inputs else spec for spec in operator.inputs],
        outputs=[_output(spec, listed.outputs.get(spec.name, ())) for spec in operator.outputs],
    )


def _input(spec: Input, listed: ListedCase) -> Input:
    tensors, given = listed.inputs[spec.name], listed.values.get(spec.name)
    is_one_each = spec.is_list and isinstance(given, list | tuple) and len(given) == len(tensors)
    values: Any = given if is_one_each else [given] * len(tensors)
    members = itertools.cycle(zip(tensors, values, strict=True))  # the tensors of a list are drawn in turn

    def generate(rng: "np.random.Generator", tensor: Tensor) -> Array:
        member, value = next(members)
        if value is None:
            return _drawn(rng, tensor, member.range)
        try:
            array = np.array(value, tensor.dtype.numpy)
            return array.reshape(tensor.shape) if array.size == tensor.size else np.full(tensor.shape, array)
        except (OverflowError, TypeError, ValueError):
            raise BadInput(f"{listed.place}: the values of {spec.name} do not fit {tensor}") from None

    return spec._replace(generate=generate, usual_values=None)


def _drawn(rng: "np.random.Generator", tensor: Tensor, described: Sequence[float]) -> Array:
    (low, high, *extras), (least, most) = described, _limits(tensor.dtype)
    low, high = (
        min(max(each, least), most) if math.isfinite(each) or not tensor.dtype.is_float() else each
        for each in sorted((low, high))
    )
    if not tensor.dtype.is_float():
        low, high = (0 if math.isnan(each) else int(each) for each in (low, high))
        values = rng.integers(low, high, tensor.size, tensor.dtype.numpy, endpoint=True)
    elif not low < high:  # one value, or NaN
        values = np.full(tensor.size, low, tensor.dtype.numpy)
    else:
        extras += [each for each in (low, high) if math.isinf(each)]
        values = (2 * rng.uniform(max(low, least) / 2, min(high, most) / 2, tensor.size)).astype(tensor.dtype.numpy)
    extras = [each for each in extras if tensor.dtype.is_float() or least <= each <= most][: tensor.size]
    values[rng.choice(tensor.size, len(extras), replace=False)] = extras
    return values.reshape(tensor.shape)


def _limits(dtype: DType) -> tuple[float, float]:
    if dtype is dtypes.bool_:
        return 0, 1
    if dtype.is_int():
        return np.iinfo(dtype.numpy).min, np.iinfo(dtype.numpy).max
    most = float.fromhex("0x1.fep127") if dtype is dtypes.bfloat16 else float(np.finfo(dtype.numpy).max)
    return -most, most


def _output(spec: Output, tensors: Sequence[ListedTensor]) -> Output:
    """A row's bounds go with a share of elements that may miss them. None may here, so they never tighten."""
    if not tensors:
        return spec
    listed = Tolerance(*map(max, zip(*(tensor.tolerance for tensor in tensors), strict=True)))

    def tolerance(case: Case, golden: Array) -> Tolerance:
        usual = spec.tolerance(case, golden) if spec.tolerance else default_tolerance(tensors[0].dtype)
        if not tensors[0].dtype.is_float():  # rows carry the same bounds whatever their type
            return usual._replace(atol=max(usual.atol, math.floor(listed.atol)))
        return Tolerance(*map(max, usual, listed))

    return spec._replace(tolerance=tolerance)
