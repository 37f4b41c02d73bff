"""The library's calls that combine a tensor with another or with a scalar: Fmod, Xor, the clamps and Axpy.

Fmod is exact. A clamp passes NaN through. Axpy works in float, and rounds the product before it adds.
"""

from typing import Annotated, Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U32, LocalT, LocalU, ScalarT, scalar
from ascendrun.device.declare.table import on, require_type
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.library.forms.call import TempBuffer, in_place_warning, in_ub, library_call, library_step
from ascendrun.device.library.forms.host_queries import factor_query, size_query, usual_queries
from ascendrun.device.library.forms.per_element import ANY_FLOAT, binary, in_double, map_step
from ascendrun.device.library.forms.scratch import Factors, Need
from ascendrun.device.soc import REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array
from ascendrun.report.faults import illegal

_ScalarU = Annotated[Any, scalar("U")]


class _BytePerElement(Factors):
    def need(self, count: int, type_size: int, is_reuse_source: bool = False) -> Need:
        least = REPEAT_BYTES // (4 if type_size == 4 else 2)
        return Need(max(count, least), least)


_FMOD = Factors(8, 1)
_XOR = Factors(1, 1)
_CLAMP = _BytePerElement(1, 1)
_AXPY = Factors(4, 0)

binary("Fmod", in_double(np.fmod), _FMOD, same_size=True)
binary("Xor", np.bitwise_xor, _XOR, on({dtypes.int16, dtypes.uint16}), same_size=True)


def _clamp(name: str, is_beyond: np.ufunc) -> None:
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
        return map_step(
            core, name, lambda x: np.where(is_beyond(x, limit), limit, x), dst, [src], count, temp_buffer, _CLAMP
        )


_clamp("ClampMax", np.greater)
_clamp("ClampMin", np.less)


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

    return library_step(
        core,
        "Axpy",
        Effect(total, [terms, total], compute),
        temp_buffer=temp_buffer,
        need=_AXPY.need(count, src.dtype.itemsize),
        in_place=True,  # the destination is always a source too
        violations=[in_place_warning("Axpy")] if count and (terms.low, terms.high) == (total.low, total.high) else [],
    )


usual_queries("Fmod", _FMOD)
usual_queries("Xor", _XOR)
usual_queries("Clamp", _CLAMP)
size_query("GetAxpyMaxMinTmpSize", _AXPY)
factor_query("Axpy", _AXPY._replace(single=1))  # hosts divide by it, and the vendor's is 1 though floats need none
