"""SetDeqScale and the instructions that it scales: CastDequant and AddDeqRelu.

From int16, the scale keeps 10 bits of its fraction and drops the rest. The offset is added before the one
rounding, to nearest even, and signMode decides the range that the result is clamped to.
"""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I16, U32, LocalT, LocalU, Params, array, ctype_of, local, scalar
from ascendrun.device.declare.table import BYTES, immediate, instruction, on
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.engine.placement import held_in_mode
from ascendrun.device.enums import RoundMode, V
from ascendrun.device.isa.vector.arithmetic import relu
from ascendrun.device.isa.vector.cast import cast, scaled_to_half
from ascendrun.device.isa.vector.elementwise import two_sources
from ascendrun.device.isa.vector.hidden_scratch import RESERVED_BYTES, reserved_scratch, spoil
from ascendrun.device.isa.vector.lanes import BinaryRepeatParams, Lanes, UnaryRepeatParams, leave_counter_mode, vector
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.registers import FULL_MASK
from ascendrun.device.steps.step import Effect, Lead, Step
from ascendrun.dtypes import Array
from ascendrun.report.faults import illegal

Half = Annotated[Any, scalar("half")]
LocalHalf = Annotated[LocalTensor, local("half")]
LocalI32 = Annotated[LocalTensor, local("int32_t")]

_GROUP = 16  # int16 elements in a block, each with its own settings
_OFFSET_BIT, _SIGN_BIT = 37, 46
_RESULTS = on(BYTES | {dtypes.float16})
_OPTIONS = "bool isVecDeq = true, bool halfBlock = true"


class VdeqInfo(Params):
    scale: Annotated[Sequence[float], array(ctype_of(float), _GROUP)] = (0.0,) * _GROUP
    offset: Annotated[Sequence[int], array(ctype_of(I16), _GROUP)] = (0,) * _GROUP
    sign_mode: Annotated[Sequence[bool], array(ctype_of(bool), _GROUP)] = (False,) * _GROUP
    cpp_names: ClassVar[dict[str, str]] = {"scale": "vdeqScale", "offset": "vdeqOffset", "sign_mode": "vdeqSignMode"}


@immediate("SetDeqScale")
def set_deq_scale(core: Core, scale: Half) -> None:
    held = np.float16(scale).tobytes()
    core.enter_modes(core.modes._replace(deq_scale=held, half_scale=held))


@immediate("SetDeqScale")
def set_deq_settings(core: Core, scale: float, offset: I16, sign_mode: bool) -> None:
    core.enter_modes(core.modes._replace(deq_scale=_packed(scale, offset, sign_mode)))


@immediate("SetDeqScale", template="typename T", types=on({dtypes.uint64}))
def set_deq_table(core: Core, vdeq: LocalT, vdeq_info: VdeqInfo) -> None:
    vdeq.require_memory("vdeq", "UB")
    columns = (vdeq_info.scale, vdeq_info.offset, vdeq_info.sign_mode)
    if any(len(column) != _GROUP for column in columns):
        raise illegal(f"VdeqInfo takes {_GROUP} scales, offsets and sign modes")
    for index, settings in enumerate(zip(*columns, strict=True)):
        vdeq.set_value(index, _packed(*settings))
    core.enter_modes(core.modes._replace(deq_scale=held_in_mode(core, vdeq)))


def _packed(scale: float, offset: int, is_signed: bool) -> int:
    return int(np.float32(scale).view(np.uint32)) | (offset & 0x1FF) << _OFFSET_BIT | is_signed << _SIGN_BIT


def _quantized(values: Array, words: Array) -> Array:
    scale = (words & 0xFFFF_E000).astype(np.uint32).view(np.float32)
    offset = ((words >> _OFFSET_BIT & 0x1FF).astype(np.int64) ^ 0x100) - 0x100
    low = (words >> _SIGN_BIT & 1).astype(np.int64) * -128
    whole = np.nan_to_num(np.rint(values.astype(np.float64) * scale + offset))
    return np.asarray(whole.clip(low, low + 255).astype(np.int16).astype(np.uint8))


@instruction("CastDequant", template=f"typename T, typename U, {_OPTIONS}", types=_RESULTS, older="CastDeq")
def cast_dequant_counted(
    core: CoreView, dst: LocalT, src: LocalU, count: U32, is_vec_deq: bool = True, half_block: bool = True
) -> Step:
    return cast_dequant(core, dst, src, Lanes.counted(core, src.dtype.bits, count), is_vec_deq, half_block)


@vector(
    "CastDequant",
    UnaryRepeatParams,
    template=f"typename T, typename U, bool isSetMask = true, {_OPTIONS}",
    types=_RESULTS,
    older="CastDeq",
    count=None,
)
def cast_dequant(
    core: CoreView, dst: LocalT, src: LocalU, lanes: Lanes, is_vec_deq: bool = True, half_block: bool = True
) -> Step:
    """A block of int16 gives 16 bytes, in the second half of a block or, without `half_block`, the first."""
    wanted = dtypes.int32 if dst.dtype is dtypes.float16 else dtypes.int16
    if src.dtype is not wanted:
        raise illegal(f"CastDequant makes {dst.dtype} from {wanted}, not from {src.dtype}")
    if src.dtype is dtypes.int32:
        return cast(core, dst, src, RoundMode.CAST_RINT, lanes)
    dst.require_memory("dst", "UB")
    sources, (repeat, lane) = [lanes.region(src, "src")], lanes.positions
    block_stride, repeat_stride = lanes.strides("dst") or (1, 8)
    blocks, place = repeat * repeat_stride + lane // _GROUP * block_stride, lane % _GROUP
    out = dst.indexed(blocks * BLOCK_BYTES + half_block * _GROUP + place, dtype=dtypes.uint8)
    held = core.modes.deq_scale
    if is_vec_deq and isinstance(held, LocalTensor):
        table = held.indexed(np.broadcast_to(place * 8, out.shape))
        return lanes.step(Effect(out, [*sources, table], _quantized), cost="cast")
    if not is_vec_deq and isinstance(held, int):
        words = np.array([held], np.uint64)
        return lanes.step(Effect(out, sources, lambda values: _quantized(values, words)), cost="cast")
    form = "a tensor and a VdeqInfo" if is_vec_deq else "a scale, an offset and a sign mode"
    raise illegal(f"CastDequant with isVecDeq {is_vec_deq} has no settings", f"call set_deq_scale with {form} first")


@vector("AddDeqRelu", BinaryRepeatParams, template="bool isSetMask = true")
def add_deq_relu(core: CoreView, dst: LocalHalf, src0: LocalI32, src1: LocalI32, lanes: Lanes) -> Step:
    convert, out = scaled_to_half(core, core.modes.half_scale), lanes.region(dst, "dst")
    effect = Effect(out, two_sources(src0, src1, lanes), lambda a, b: relu(convert(a + b)))
    if core.soc.arch is not A2:
        return lanes.step(effect, cost="cast")
    sums = lanes.repeats * lanes.per_repeat if lanes.count is None else lanes.count
    effects = [*reserved_scratch(core, dtypes.int32, sums), effect]
    effects += [_intermediates(src0, "src0", 4, lanes, out), _intermediates(src1, "src1", 2, lanes, out)]
    if lanes.mask_after is None:  # it resets the kernel's own mask on the way, and stores all 128 lanes
        lanes.mask_after = FULL_MASK
        whole = Lanes(2 * lanes.per_repeat, None, -1, lanes.repeats if lanes.count is None else 0, lanes.params)
        effects.append(spoil(dst, whole.region(dst, "dst").addresses() - dst.start, out))
    leave_counter_mode(core)
    return lanes.step(*effects, cost="cast", lead=Lead(V, reads=effect.sources), drains=True)


def _intermediates(src: LocalTensor, role: str, width: int, lanes: Lanes, out: Region) -> Effect:
    """A2 works in passes that fill its scratch. Each packs floats into its part of src0, and halves into src1's."""
    repeat, lane = lanes.positions
    within = repeat % (RESERVED_BYTES // REPEAT_BYTES)
    starts = (repeat - within) * (lanes.strides(role) or (1, 8))[1] * BLOCK_BYTES
    offsets = starts + (within * lanes.per_repeat + lane) * width
    return spoil(src.reinterpret_cast(dtypes.float16), offsets[..., None] + np.arange(0, width, 2), out)
