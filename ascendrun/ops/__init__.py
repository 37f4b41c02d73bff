"""The operator form, which is public, and the built-in operators, one folder each."""

from ascendrun.ops.arithmetic import ceil_div, passes_of, round_down, round_up
from ascendrun.ops.case import Buffer, Case, Launch, Layout, Share, Tensor
from ascendrun.ops.defaults import Tolerance, default_tolerance, like_inputs, uniform
from ascendrun.ops.form import Attribute, Declaration, Deferred, Export, Input, Kernel, Operator, Output, Sweep

__all__ = [
    "Attribute",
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
    "passes_of",
    "round_down",
    "round_up",
    "uniform",
]
