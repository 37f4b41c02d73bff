"""The operator form, which is public, and the built-in operators, one folder each."""

from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.ops._spec.case import Buffer, Case, Launch, Layout, Share, Tensor
from ascendrun.ops._spec.defaults import Tolerance, default_tolerance, like_inputs, uniform
from ascendrun.ops._spec.limits import MAX_TENSOR_BYTES
from ascendrun.ops._spec.operator import (
    Attribute,
    Declaration,
    Deferred,
    Export,
    Input,
    Kernel,
    Operator,
    Output,
    Sweep,
)
from ascendrun.ops._spec.tiling_math import ceil_div, passes_of, round_down, round_up

__all__ = [
    "BLOCK_BYTES",
    "MAX_TENSOR_BYTES",
    "Array",
    "Attribute",
    "BadInput",
    "Buffer",
    "Case",
    "Declaration",
    "Deferred",
    "Export",
    "Input",
    "Kernel",
    "Launch",
    "Layout",
    "Operator",
    "Output",
    "Share",
    "Sweep",
    "Tensor",
    "Tolerance",
    "ceil_div",
    "default_tolerance",
    "like_inputs",
    "matmul_tiling",  # a module, loaded only when it is imported
    "passes_of",
    "round_down",
    "round_up",
    "uniform",
]
