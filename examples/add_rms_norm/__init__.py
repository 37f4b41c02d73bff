"""AddRmsNorm: x = x1 + x2, rstd = 1 / sqrt(mean(x^2) + epsilon) over the last axis, and y = x * rstd * gamma."""

import numpy as np

from ascendrun import BadInput
from ascendrun import lang as asc
from ascendrun.ops import Attribute, Case, Input, Kernel, Operator, Output, Tolerance

from .kernel import add_rms_norm
from .tiling import describe, tiling


def one_per_row(case: Case) -> tuple[int, ...]:
    x1, _, gamma = case.inputs
    if not x1.shape or x1.size == 0:
        raise BadInput(f"{x1.label} is {x1}, but needs at least one row of one element")
    if gamma.shape != x1.shape[-1:]:
        raise BadInput(f"{gamma.label} is {gamma}, but the rows of {x1.label} have {x1.shape[-1]} elements")
    return (*x1.shape[:-1], 1)


def golden(case: Case, x1: np.ndarray, x2: np.ndarray, gamma: np.ndarray) -> tuple[np.ndarray, ...]:
    x = x1.astype(np.float64) + x2.astype(np.float64).reshape(x1.shape)
    rstd = 1 / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + case.attrs.epsilon)
    return x * rstd * gamma.astype(np.float64), rstd, x


OPERATOR = Operator(
    name="add_rms_norm",
    help="Add two tensors, and normalise each row of the sum by its root mean square.",
    example="--shape 5,33 --dtype fp16 --random 0 --verify",
    inputs=[Input("x1"), Input("x2"), Input("gamma", shape=lambda shape, attrs: shape[-1:])],
    outputs=[
        Output("y"),
        # rstd is small, so the usual absolute tolerance would hide a row that lost an element.
        Output("rstd", asc.float32, one_per_row, tolerance=lambda case, golden: Tolerance(rtol=2**-18)),
        Output("x"),
    ],
    dtypes=[asc.float32, asc.float16, asc.bfloat16],
    attributes=[Attribute("epsilon", 1e-6, "Keeps rstd finite for a row of zeros.", minimum=0.0, samples=[0.5])],
    kernels=[Kernel(add_rms_norm, tiling, describe=describe)],
    golden=golden,
)
