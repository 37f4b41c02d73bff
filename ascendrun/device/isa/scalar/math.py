"""What the scalar unit computes beyond the operators of C++: bit counts, and casts with a rounding mode."""

from typing import Annotated, Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I32, I64, U64, ScalarT, scalar, type_
from ascendrun.device.declare.table import immediate
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import RoundMode
from ascendrun.device.isa.numerics.conversions import converter
from ascendrun.device.memory.scalar_access import to_kernel_value
from ascendrun.report.faults import illegal, require_range

ScalarU = Annotated[Any, scalar("U")]
Bfloat = Annotated[Any, scalar("bfloat16_t")]
TypeU = Annotated[dtypes.DType, type_("U")]

_ALL_BITS = (1 << 64) - 1
_CAST_TEMPLATE = "typename T, typename U, RoundMode roundMode"
_CAST_MODES = {
    dtypes.float16: (RoundMode.CAST_ODD,),
    dtypes.int32: (RoundMode.CAST_RINT, RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL, RoundMode.CAST_ROUND),
}


def _bits_equal_to(bit: int, value: int) -> int:
    require_range("countValue", bit, 0, 1)
    return value if bit else value ^ _ALL_BITS


@immediate("GetBitCount", template="int countValue", older="ScalarGetCountOfValue")
def get_bit_count(core: Core, value_in: U64, count_value: I32) -> I64:
    return _bits_equal_to(count_value, value_in).bit_count()


@immediate("GetSFFValue", template="int countValue", older="ScalarGetSFFValue")
def find_first_bit(core: Core, value_in: U64, count_value: I32) -> I64:
    bits = _bits_equal_to(count_value, value_in)
    return (bits & -bits).bit_length() - 1


@immediate("CountLeadingZero", older="ScalarCountLeadingZero")
def count_leading_zero(core: Core, value_in: U64) -> I64:
    return 64 - value_in.bit_length()


@immediate("CountBitsCntSameAsSignBit")
def count_sign_bits(core: Core, value_in: I64) -> I64:
    magnitude = ~value_in if value_in < 0 else value_in
    return 63 - magnitude.bit_length() if magnitude else -1


@immediate("ScalarCast", template=_CAST_TEMPLATE)
@immediate("Cast", template=_CAST_TEMPLATE)
def scalar_cast(core: Core, value_in: ScalarT, dtype: TypeU, round_mode: RoundMode) -> ScalarU:
    if round_mode not in _CAST_MODES.get(dtype, ()):
        legal = "; ".join(f"{to} with {', '.join(mode.name for mode in modes)}" for to, modes in _CAST_MODES.items())
        raise illegal(f"the scalar unit cannot cast to {dtype} with {round_mode.name}", f"it casts float32 to {legal}")
    values, convert = np.array([value_in], np.float32), converter(dtypes.float32, dtype, round_mode)
    return to_kernel_value((convert(values) if convert else values).astype(dtype.numpy)[0])


@immediate("ToBfloat16", older="Cast")
def to_bfloat16(core: Core, f_val: float) -> Bfloat:
    return dtypes.bfloat16.scalar(np.float32(f_val))


@immediate("ToFloat", older="Cast")
def to_float(core: Core, b_val: Bfloat) -> float:
    return float(dtypes.bfloat16.scalar(b_val))
