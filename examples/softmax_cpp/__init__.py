"""Softmax over the last axis, with the kernel in C++. A whole row sits in UB at once."""

from pathlib import Path

import numpy as np

from ascendrun import BadInput, CppKernel
from ascendrun import lang as asc
from ascendrun.ops import Case, Input, Kernel, Launch, Operator, ceil_div

softmax = CppKernel(Path(__file__).with_name("kernel.cpp"), "softmax")
MAX_COLUMNS = 8192


class SoftmaxTiling(asc.Struct):
    rows = asc.Field(asc.uint32)
    columns = asc.Field(asc.uint32)
    rows_per_block = asc.Field(asc.uint32, name="rowsPerBlock")


def tiling(case: Case) -> Launch:
    columns = case.inputs[0].shape[-1] if case.inputs[0].shape else 0
    if case.size == 0 or not 1 <= columns <= MAX_COLUMNS:
        raise BadInput(f"softmax takes rows of 1 to {MAX_COLUMNS} elements, not {case.inputs[0]}")
    rows = case.size // columns
    rows_per_block = ceil_div(rows, case.cores)
    struct = SoftmaxTiling(rows=rows, columns=columns, rows_per_block=rows_per_block)
    return Launch(ceil_div(rows, rows_per_block), struct)


def golden(case: Case, x: np.ndarray) -> np.ndarray:
    powers = np.exp(x.astype(np.float64) - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


OPERATOR = Operator("softmax", [Input("x")], [Kernel(softmax, tiling)], golden)
