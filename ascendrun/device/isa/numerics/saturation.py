"""The three saturation switches, and what they do to a result.

A launch starts as the vendor's boundary tables describe: floats overflow to infinity, integer arithmetic wraps
and casts to integers clamp. A cast that is told not to clamp keeps the low bits of the rounded value, and gives
0 for an infinity or a NaN.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I8, I64, ApiEnum
from ascendrun.device.declare.table import immediate
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreFacts
from ascendrun.device.soc import A2
from ascendrun.dtypes import Array, DType
from ascendrun.errors import Unsupported
from ascendrun.report.faults import illegal, require_range

Compute = Callable[..., Any]


class SaturationMode(ApiEnum):
    FLOAT = 0
    FLOAT8 = 1
    INT = 2
    CAST = 3


_SWITCHES = {
    SaturationMode.FLOAT: "saturates_floats",
    SaturationMode.INT: "saturates_integers",
    SaturationMode.CAST: "saturates_casts",
}
_LARGEST = {dtypes.float16: 65504.0, dtypes.bfloat16: float.fromhex("0x1.fep127")}
_FLOAT_BIT = 48  # of the CTRL register; 0 means saturate
_BIT_RANGE = "int8_t startBit, int8_t endBit"


def saturates(core: CoreFacts, mode: SaturationMode) -> bool:
    return bool(getattr(core.modes, _SWITCHES[mode]))


def clamping_floats(core: CoreFacts, dtype: DType, compute: Compute) -> Compute:
    """`compute`, with its results of this type made finite if the switch is on. float32 never is."""
    if dtype not in _LARGEST or not saturates(core, SaturationMode.FLOAT):
        return compute
    largest = dtype.scalar(_LARGEST[dtype])

    def clamped(*values: Array) -> Any:
        result = compute(*values).astype(dtype.numpy)
        return np.where(np.isnan(result), dtype.scalar(0), np.minimum(np.maximum(result, -largest), largest))

    return clamped


def saturating(core: CoreFacts, dtype: DType, compute: Compute) -> Compute:
    """An arithmetic operation as the switches make it."""
    if not (dtype.is_int() and saturates(core, SaturationMode.INT)):
        return clamping_floats(core, dtype, compute)
    limits = np.iinfo(dtype.numpy)
    return lambda first, *rest: compute(first.astype(np.int64), *rest).clip(limits.min, limits.max).astype(dtype.numpy)


@immediate("SetSaturationFlag", template="SaturationMode mode")
def set_saturation_flag(core: Core, enable_sat: bool, mode: SaturationMode) -> None:
    _require_switch(core, mode)
    switch: dict[str, Any] = {_SWITCHES[mode]: enable_sat}
    core.enter_modes(core.modes._replace(**switch))


@immediate("GetSaturationFlag", template="SaturationMode mode")
def get_saturation_flag(core: Core, mode: SaturationMode) -> bool:
    _require_switch(core, mode)
    return saturates(core, mode)


@immediate("SetCtrlSpr", template=_BIT_RANGE)
def set_ctrl_spr(core: Core, value: I64, start_bit: I8, end_bit: I8) -> None:
    _require_float_bit(core, start_bit, end_bit)
    require_range("the value of one bit", value, 0, 1)
    set_saturation_flag(core, not value, SaturationMode.FLOAT)


@immediate("GetCtrlSpr", template=_BIT_RANGE)
def get_ctrl_spr(core: Core, start_bit: I8, end_bit: I8) -> I64:
    _require_float_bit(core, start_bit, end_bit)
    return int(not saturates(core, SaturationMode.FLOAT))


def _require_switch(core: Core, mode: SaturationMode) -> None:
    if core.soc.arch is not A2:
        raise Unsupported(f"the saturation switches of {core.soc.name} are not simulated")
    if mode is SaturationMode.FLOAT8:
        raise illegal(f"{core.soc.name} has no 8-bit floats, and no switch for them")


def _require_float_bit(core: Core, start: int, end: int) -> None:
    if core.soc.arch is not A2:
        raise Unsupported(f"the CTRL register of {core.soc.name} is not simulated")
    if not start == end == _FLOAT_BIT:
        raise illegal(f"{core.soc.name} gives access to CTRL bit {_FLOAT_BIT} only, not bits {start} to {end}")
