"""Activations. Each is a formula of basic instructions, rounded at each step.

Sigmoid, Silu, Swish and the Gelu family work in the element type, unless `highPrecision` is set. So in half, Sigmoid
is 0 below -11.09, and FasterGeluV2 of 0 is NaN. The gated ones work in float. Gelu and GeGLU use the tanh
approximation, and not the error function. `highPerformance` multiplies by a reciprocal, which is coarser on a chip.
"""

from functools import partial
from typing import Any

import numpy as np

from ascendrun.device.declare.c_types import U32, LocalT, ScalarT
from ascendrun.device.declare.table import BFLOAT, FLOATS, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.arithmetic import relu
from ascendrun.device.library.forms.call import Count, TempBuffer, library_call
from ascendrun.device.library.forms.conduct import (
    DST,
    NONE,
    SCRATCH,
    SOURCES,
    SRC0,
    SRC1,
    THROUGH_DST,
    ByType,
    Conduct,
    widened,
)
from ascendrun.device.library.forms.host_queries import (
    Shape,
    elements_of,
    factor_query,
    host_query,
    size_query,
    usual_queries,
)
from ascendrun.device.library.forms.per_element import ALL_FORMS, ANY_FLOAT, COUNTED_FORMS, binary, map_step, unary
from ascendrun.device.library.forms.precision import Compute, Formula, exp, in_single
from ascendrun.device.library.forms.scratch import Factors, Need, Slots
from ascendrun.device.soc import REPEAT_BYTES
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array

_GELU_CUBIC = 0.044715
_GELU_SCALE = (8 / np.pi) ** 0.5


def _by_reciprocal(x: Array, divisor: Array) -> Array:
    return x * (1 / divisor)


def _swish(x: Array, beta: Any = 1.0, divide: Compute = np.divide) -> Any:
    return divide(x, exp(x * -beta) + 1)


def _gelu(x: Array, divide: Compute) -> Any:
    """In the form whose exponents are never positive."""
    inner = (x + x * x * x * _GELU_CUBIC) * _GELU_SCALE
    return divide(x, exp(-np.abs(inner)) + 1) * exp(np.minimum(inner, 0))


def _faster_gelu_v2(x: Array, divide: Compute) -> Any:
    distance, off_zero = np.minimum(np.abs(x * 0.7071), 1.769) - 1.769, x + 1e-12
    return x * ((0.5 - distance * distance * 0.1444) * divide(off_zero, np.abs(off_zero)) + 0.5)


def _geglu(x: Array, gate: Array) -> Any:
    return x * (gate / (exp((gate * gate + 1 / _GELU_CUBIC) * gate * -(_GELU_CUBIC * _GELU_SCALE)) + 1))


def _gelu_row(name: str, function: Compute, slots: int) -> None:
    template = "typename T, bool highPrecision = false, bool highPerformance = false"
    functions = [partial(function, divide=divide) for divide in (np.divide, _by_reciprocal)]
    half, single = (Conduct(Slots(slots, width), is_promised_in_place=True, bears_scratch=DST) for width in (2, 4))
    precise = single._replace(slots=Slots(slots + 1), bears_scratch=DST | SOURCES)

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
        formula = Formula(functions[bool(high_performance)], np.float32 if high_precision else None, is_tabulated=True)
        conducts = ByType(precise if high_precision else half, single)
        return map_step(core, name, formula, dst, [src], count, temp_buffer, conducts)


_gelu_row("Gelu", _gelu, slots=2)
_gelu_row("FasterGelu", partial(_swish, beta=1.702), slots=1)
_gelu_row("FasterGeluV2", _faster_gelu_v2, slots=3)

_SIGMOID = ByType(*(Conduct(Slots(1, width, 32 // width), first=NONE, bears_scratch=SOURCES) for width in (2, 4)))
_SWISH = ByType(THROUGH_DST, THROUGH_DST)
unary("Sigmoid", Formula(lambda x: 1 / (exp(-x) + 1), is_tabulated=True), _SIGMOID)
unary("Silu", Formula(_swish, is_tabulated=True), _SWISH, optional=(), without=["temp_buffer"])


def _gated(slots: int) -> ByType:
    half = widened(Slots(slots, grain=16, is_packed=True))._replace(first=SRC1 | SCRATCH)
    return ByType(half, THROUGH_DST._replace(first=SRC1 | DST))


_SWIGLU = _gated(3)
_REGLU = ByType(widened(Slots(3)), Conduct(first=SRC1 | DST, breaks_in_place=SRC0))
binary("GeGLU", in_single(_geglu), _gated(2), same_size=True, python="geglu")
binary(
    "ReGlu",
    in_single(lambda x, gate: x * relu(gate)),
    _REGLU,
    on(FLOATS | BFLOAT),
    optional=COUNTED_FORMS,
    python="reglu",
)


@library_call("Swish", optional=(), types=ANY_FLOAT)
def swish(core: CoreView, dst: LocalT, src: LocalT, count: U32, scalar: ScalarT, is_reuse_source: bool = False) -> Step:
    formula = Formula(partial(_swish, beta=float(src.dtype.scalar(scalar))))
    return map_step(core, "Swish", formula, dst, [src], count, None, _SWISH)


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
    formula = in_single(lambda x, gate: x * _swish(gate, np.float32(scalar)))
    return map_step(core, "SwiGLU", formula, dst, [src0, src1], count, temp_buffer, _SWIGLU)


class _AtLeastOneRepeat(Factors):
    def need(self, count: int, type_size: int, is_reuse_source: bool = False) -> Need:
        return Need(*(max(size, REPEAT_BYTES) for size in super().need(count, type_size)))


size_query("GetSigmoidMaxMinTmpSize", Factors(1, 1))
size_query("GetSiluTmpSize GetSwishTmpSize", Factors(0, 0))
size_query("GetReGluMaxMinTmpSize", _AtLeastOneRepeat(6, 0))
size_query("GetSwiGLUMaxMinTmpSize", Factors(6, 0), inputs_after_outputs=1)
factor_query("SwiGLU", Factors(6, 0))
usual_queries("GeGLU", Factors(4, 0))


@host_query("GetGeluMaxMinTmpSize", also_singly=True)
def gelu_sizes(src_shape: Shape, type_size: U32) -> Need:
    return Factors(6, 3, widens=True).need(elements_of(src_shape), type_size)
