"""Activations. Each is its page's formula, worked out in double and rounded once.

So the Gelu family gives the same, best result in its high-precision and high-performance modes. Gelu and
GeGLU use the tanh approximation, as a chip does, and not the error function.
"""

from typing import Any

import numpy as np

from ascendrun.device.declare.c_types import U32, LocalT, ScalarT
from ascendrun.device.declare.table import BFLOAT, FLOATS, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.library.forms.call import Count, TempBuffer, library_call
from ascendrun.device.library.forms.host_queries import (
    Shape,
    elements_of,
    factor_query,
    host_query,
    size_query,
    usual_queries,
)
from ascendrun.device.library.forms.per_element import (
    ALL_FORMS,
    ANY_FLOAT,
    COUNTED_FORMS,
    NO_SCRATCH,
    Compute,
    binary,
    in_double,
    map_step,
    unary,
)
from ascendrun.device.library.forms.scratch import Factors, Need
from ascendrun.device.soc import REPEAT_BYTES
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array

_SIGMOID = Factors(1, 1)
_GELU = Factors(6, 3, widens=True)
_GEGLU = Factors(4, 0)
_SWIGLU = Factors(6, 0)


class _AtLeastOneRepeat(Factors):
    def need(self, count: int, type_size: int, is_reuse_source: bool = False) -> Need:
        return Need(*(max(size, REPEAT_BYTES) for size in super().need(count, type_size)))


_REGLU = _AtLeastOneRepeat(6, 0)


def _swish(x: Array, beta: Any = 1.0) -> Array:
    return np.asarray(x / (1 + np.exp(-beta * x)))


def _gelu(x: Array) -> Array:
    return _swish(x, np.sqrt(8 / np.pi) * (1 + 0.044715 * x * x))


def _faster_gelu_v2(x: Array) -> Array:
    distance = np.minimum(np.abs(0.7071 * x), 1.769) - 1.769
    return np.asarray(x * (np.sign(x + 1e-12) * (0.5 - 0.1444 * distance * distance) + 0.5))


def _gelu_row(name: str, function: Compute) -> None:
    template = "typename T, bool highPrecision = false, bool highPerformance = false"

    @library_call(name, template=template, types=ANY_FLOAT)
    def decode(
        core: CoreView,
        dst: LocalT,
        src: LocalT,
        temp_buffer: TempBuffer,
        count: U32,
        high_precision: bool = False,
        high_performance: bool = False,
    ) -> Step:
        return map_step(core, name, in_double(function), dst, [src], count, temp_buffer, _GELU, in_place=True)


_gelu_row("Gelu", _gelu)
_gelu_row("FasterGelu", lambda x: _swish(x, 1.702))
_gelu_row("FasterGeluV2", _faster_gelu_v2)

unary("Sigmoid", in_double(lambda x: 1 / (1 + np.exp(-x))), _SIGMOID)
unary("Silu", in_double(_swish), NO_SCRATCH, optional=(), without=["temp_buffer"])
binary("GeGLU", in_double(lambda x, gate: x * _gelu(gate)), _GEGLU, same_size=True, python="geglu")
binary(
    "ReGlu",
    in_double(lambda x, gate: x * np.maximum(gate, 0)),
    _REGLU,
    on(FLOATS | BFLOAT),
    optional=COUNTED_FORMS,
    python="reglu",
)


@library_call("Swish", optional=(), types=ANY_FLOAT)
def swish(core: CoreView, dst: LocalT, src: LocalT, count: U32, scalar: ScalarT, is_reuse_source: bool = False) -> Step:
    beta = float(src.dtype.scalar(scalar))
    return map_step(core, "Swish", in_double(lambda x: _swish(x, beta)), dst, [src], count, None, NO_SCRATCH)


@library_call("SwiGLU", optional=ALL_FORMS, types=ANY_FLOAT, python="swiglu")
def swiglu(
    core: CoreView,
    dst: LocalT,
    src0: LocalT,
    src1: LocalT,
    scalar: float,
    temp_buffer: TempBuffer,
    count: Count,
    is_reuse_source: bool = False,
) -> Step:
    beta = float(np.float32(scalar))
    compute = in_double(lambda x, gate: x * _swish(gate, beta))
    return map_step(core, "SwiGLU", compute, dst, [src0, src1], count, temp_buffer, _SWIGLU)


size_query("GetSigmoidMaxMinTmpSize", _SIGMOID)
size_query("GetSiluTmpSize GetSwishTmpSize", NO_SCRATCH)
size_query("GetReGluMaxMinTmpSize", _REGLU)
size_query("GetSwiGLUMaxMinTmpSize", _SWIGLU, inputs_after_outputs=1)
factor_query("SwiGLU", _SWIGLU)
usual_queries("GeGLU", _GEGLU)


@host_query("GetGeluMaxMinTmpSize", also_singly=True)
def gelu_sizes(src_shape: Shape, type_size: U32) -> Need:
    return _GELU.need(elements_of(src_shape), type_size)
