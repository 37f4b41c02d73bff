"""Cast. The rounding itself is in `conversions`."""

from functools import partial
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U32, LocalT, LocalU
from ascendrun.device.engine.decoding import CoreFacts, CoreView
from ascendrun.device.enums import RoundMode
from ascendrun.device.isa.numerics.conversions import LEGAL_CASTS, converter, dequantize
from ascendrun.device.isa.numerics.rounding import TO_WHOLE
from ascendrun.device.isa.numerics.saturation import SaturationMode, clamping_floats, saturates
from ascendrun.device.isa.vector.lanes import Lanes, UnaryRepeatParams, vector
from ascendrun.device.soc import A2
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind


@vector("Cast", UnaryRepeatParams, template="typename T, typename U", count=U32, stretches=True)
def cast(core: CoreView, dst: LocalT, src: LocalU, round_mode: RoundMode, lanes: Lanes) -> Step:
    if not _has_instruction(core, src.dtype, dst.dtype, round_mode):
        return lanes.step(cost="cast")
    convert = _conversion(core, src.dtype, dst.dtype, round_mode)
    out, source = lanes.region(dst, "dst"), lanes.region(src, "src")
    if dtypes.int4 not in (dst.dtype, src.dtype):
        return lanes.step(Effect(out, [source], convert), cost="cast")
    if (lanes.count or lanes.bits.bit_length()) % 2:
        raise illegal("a cast to or from int4 takes an even number of elements")
    convert = convert or (lambda values: values)
    if dst.dtype is dtypes.int4:
        effect = Effect(out, [source], lambda x: pack_int4(convert(x)), lambda x: np.minimum(x[..., ::2], x[..., 1::2]))
    else:
        effect = Effect(out, [source], lambda x: convert(unpack_int4(x)), lambda x: x.repeat(2, axis=-1))
    return lanes.step(effect, cost="cast")


def _has_instruction(core: CoreFacts, src: DType, dst: DType, mode: RoundMode) -> bool:
    """For a mode that the two types lack, the vendor's code for A2 issues nothing and goes on."""
    legal = LEGAL_CASTS[core.soc.arch.name]
    if (src, dst) not in legal:
        targets = ", ".join(str(target) for source, target in legal if source is src) or "nothing"
        raise illegal(f"{core.soc.name} has no cast from {src} to {dst}", f"{src} casts to {targets}")
    if mode in legal[src, dst]:
        return True
    message = f"{core.soc.name} cannot cast {src} to {dst} with {mode.name}"
    help = f"use {', '.join(other.name for other in sorted(legal[src, dst]))}"
    if core.soc.arch is not A2:
        raise illegal(message, help)
    core.violate(Violation(Kind.ILLEGAL_OPERAND, f"{message}, so nothing is written", help))
    return False


def _conversion(core: CoreFacts, src: DType, dst: DType, mode: RoundMode) -> Any:
    if dst.is_int() and not saturates(core, SaturationMode.CAST):
        return partial(_keep_low_bits, dst, mode)
    if (src, dst) != (dtypes.int32, dtypes.float16):
        convert = converter(src, dst, mode)
        clamped = clamping_floats(core, dst, convert or np.asarray)
        return convert if clamped is np.asarray else clamped
    return scaled_to_half(core, core.modes.deq_scale if core.soc.arch is A2 else core.modes.half_scale)


def scaled_to_half(core: CoreFacts, held: Any) -> Any:
    if not isinstance(held, bytes):
        message = "a cast from int32 to float16 is scaled, and no scale is set"
        raise illegal(message, "call set_deq_scale first, with one float16")
    scale = float(np.frombuffer(held, np.float16)[0])
    return clamping_floats(core, dtypes.float16, lambda values: dequantize(values, scale))


def _keep_low_bits(dst: DType, mode: RoundMode, values: Array) -> Array:
    if values.dtype.kind not in "iu":
        whole = TO_WHOLE[mode](values.astype(np.float64))
        low = np.fmod(np.where(np.isfinite(whole), whole, 0), 2.0**64)
        magnitude = np.abs(low).astype(np.uint64)
        values = np.where(low < 0, -magnitude, magnitude)
    return values.astype(dst.numpy)


def pack_int4(values: Array) -> Array:
    nibbles = values.astype(np.uint8) & 0xF
    packed: Array = nibbles[..., ::2] | nibbles[..., 1::2] << 4
    return packed


def unpack_int4(packed: Array) -> Array:
    signed = packed.view(np.int8)
    return np.stack([signed << 4 >> 4, signed >> 4], axis=-1).reshape(*packed.shape[:-1], -1)
