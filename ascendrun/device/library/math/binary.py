"""The library's calls that combine a tensor with another or with a scalar: Fmod, Xor, the clamps and Axpy.

Fmod is `x - trunc(x / y) * y` in float, so it is inexact for large quotients, and NaN for an infinite divisor.
A clamp is one Mins or Maxs. Axpy works in float, and rounds the product before it adds.
"""

from typing import Annotated, Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U32, LocalT, LocalU, ScalarT, scalar
from ascendrun.device.declare.table import on, require_type
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.device.isa.vector.arithmetic import maximum, minimum
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import (
    ALL,
    DST,
    NONE,
    ONE_INSTRUCTION,
    SCRATCH,
    SOURCES,
    SRC0,
    ByType,
    Conduct,
)
from ascendrun.device.library.forms.host_queries import factor_query, size_query, usual_queries
from ascendrun.device.library.forms.overlaps import IN_PLACE
from ascendrun.device.library.forms.per_element import ANY_FLOAT, binary, map_step
from ascendrun.device.library.forms.precision import Compute, Formula, in_single
from ascendrun.device.library.forms.scratch import MEASURED_ONLY, Factors, Need, Slots
from ascendrun.device.soc import REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array
from ascendrun.report.faults import illegal

_ScalarU = Annotated[Any, scalar("U")]


class _BytePerElement(Factors):
    def need(self, count: int, type_size: int, is_reuse_source: bool = False) -> Need:
        least = REPEAT_BYTES // (4 if type_size == 4 else 2)
        return Need(max(count, least), least)


_FMOD = ByType(
    Conduct(Slots(4, is_packed=True), first=NONE, bears_scratch=DST | SOURCES),
    Conduct(MEASURED_ONLY, first=NONE, breaks_in_place=SOURCES),
)
_XOR = Conduct(Slots(1, 2), first=ALL, breaks_in_place=SOURCES, bears_scratch=SOURCES)
_CLAMP = ByType(ONE_INSTRUCTION, ONE_INSTRUCTION)

binary("Fmod", in_single(lambda x, y: x - (np.trunc(x / y) + 0.0) * y), _FMOD, same_size=True)
binary(
    "Xor",
    Formula(np.bitwise_xor, is_bytewise=True),
    ByType(_XOR, _XOR),
    on({dtypes.int16, dtypes.uint16}),
    same_size=True,
)


def _clamp(name: str, limited: Compute) -> None:
    @library_call(name, types=ANY_FLOAT)
    def decode(
        core: CoreView,
        dst: LocalT,
        src: LocalT,
        temp_buffer: TempBuffer,
        scalar: ScalarT,
        count: U32,
        is_reuse_source: bool = False,
    ) -> Step:
        limit = src.dtype.scalar(scalar)
        formula = Formula(lambda x: limited(x, limit), src.dtype.numpy.type)
        return map_step(core, name, formula, dst, [src], count, temp_buffer, _CLAMP)


_clamp("ClampMax", minimum)
_clamp("ClampMin", maximum)


@library_call(
    "Axpy",
    optional=(),
    template="typename T, typename U, bool isReuseSource = false",
    types=ANY_FLOAT,
    python="adv_axpy",
)
def axpy(
    core: CoreView,
    dst: LocalT,
    src: LocalU,
    scalar: _ScalarU,
    temp_buffer: TempBuffer,
    count: U32,
    is_reuse_source: bool = False,
) -> Step:
    require_type(core, "Axpy", src.dtype, ANY_FLOAT)
    if src.dtype.bits > dst.dtype.bits:
        raise illegal(f"Axpy cannot add {src.dtype} products to a {dst.dtype} destination")
    in_ub(dst=dst, src=src)
    factor, total, terms = np.float32(src.dtype.scalar(scalar)), dst.span(count), src.span(count)

    def compute(x: Array, held: Array) -> Array:
        return np.asarray(np.multiply(x, factor, dtype=np.float32) + held)

    conduct = ONE_INSTRUCTION
    if src.dtype is dtypes.float16:
        conduct = (
            Conduct(Slots(2), SRC0 | SCRATCH)
            if dst.dtype is src.dtype
            else Conduct(Slots(1), SRC0 | SCRATCH, breaks_in_place=SRC0)
        )
    return library_step(
        core,
        "Axpy",
        conduct._replace(is_promised_in_place=True),  # the destination is always a source too
        Effect(total, [terms, total], clamping_floats(core, dst.dtype, compute)),
        temp_buffer=temp_buffer,
        use=conduct.slots.use(count),
        violations=[IN_PLACE] if count and (terms.low, terms.high) == (total.low, total.high) else [],
    )


usual_queries("Fmod", Factors(8, 1))
usual_queries("Xor", Factors(1, 1))
usual_queries("Clamp", _BytePerElement(1, 1))
size_query("GetAxpyMaxMinTmpSize", Factors(4, 0))
factor_query("Axpy", Factors(4, 1))  # hosts divide by it, and the vendor's is 1 though floats need none
