"""GatherMask packs the elements whose pattern bit is 1, and returns how many it kept.

C++ gets that count through a last parameter, `uint64_t& rsvdCnt`. Only the kept elements count as read, and all
are read before any is written, so it may work in place. It leaves normal mode and, on A2, its `mask` as bits.
"""

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I64, U8, U16, U32, U64, ApiEnum, InPyasc, LocalT, LocalU, Params
from ascendrun.device.declare.table import BYTES, UNSIGNED, WIDTH_16_32, Faces, immediate, instruction, on
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.vector.gather import picking
from ascendrun.device.isa.vector.lanes import leave_counter_mode
from ascendrun.device.isa.vector.reduce.results import read_result
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, BLOCK_BYTES, MIB, REPEAT_BYTES
from ascendrun.device.steps.registers import FULL_MASK
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import dubious, illegal, require_range


class GatherMaskMode(ApiEnum):
    """Reserved by the vendor: it changes nothing."""

    VERSION_V1 = 0
    VERSION_V2 = 1
    DEFAULT = 1


class GatherMaskParams(Params):
    src0_block_stride: U8 = 1
    repeat_times: U16 = 0
    src0_repeat_stride: U16 = 8
    src1_repeat_stride: U8 = 8
    in_pyasc = InPyasc(defaults={"repeat_times": 1, "src0_repeat_stride": 0, "src1_repeat_stride": 0})


_PATTERNS = {1: 0x55, 2: 0xAA, 3: 0x11, 4: 0x22, 5: 0x44, 6: 0x88, 7: 0xFF}
_MODE = "GatherMaskMode gatherMaskMode = GatherMaskMode::VERSION_V2"
_TYPES = on(WIDTH_16_32, BYTES, unlisted=dtypes.ALL)
_FACES = Faces(cpp_by_reference="void")
_MOST_ELEMENTS = 16 * MIB


@instruction("GatherMask", template=f"typename T, typename U, {_MODE}", types=_TYPES, result=U64, faces=_FACES)
def gather_mask(
    core: CoreView,
    dst: LocalT,
    src0: LocalT,
    src1_pattern: LocalU,
    reduce_mode: bool,
    mask: U32,
    params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.VERSION_V2,
) -> Step:
    src1_pattern.require_memory("src1Pattern", "UB")
    if src1_pattern.dtype is not (wanted := dtypes.unsigned_like(dst.dtype)):
        message = f"GatherMask of {dst.dtype} takes its pattern as {wanted}, not {src1_pattern.dtype}"
        if core.soc.arch is not A2 or src1_pattern.dtype not in UNSIGNED:
            raise illegal(message)
        core.violate(dubious(f"the pattern is {src1_pattern.dtype}, so the elements that it keeps have that width"))
        dst, src0 = _viewed_as(src1_pattern.dtype, dst, src0)
    length = _elements_per_repeat(dst, reduce_mode, mask, params)
    shape, strides = (params.repeat_times, ceil_div(length, 8)), (params.src1_repeat_stride * BLOCK_BYTES, 1)
    table = src1_pattern.strided(shape, strides, dtype=dtypes.uint8)
    return _keep(core, dst, src0, length, mask, params, table, core.peek(table))


@instruction("GatherMask", template=f"typename T, {_MODE}", types=_TYPES, result=U64, faces=_FACES)
def gather_fixed_pattern(
    core: CoreView,
    dst: LocalT,
    src0: LocalT,
    src1_pattern: U8,
    reduce_mode: bool,
    mask: U32,
    params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.VERSION_V2,
) -> Step:
    require_range("src1Pattern", src1_pattern, 1, 7)
    if core.soc.arch is A2 and dst.dtype not in WIDTH_16_32:
        dst, src0 = _viewed_as(dtypes.uint32, dst, src0)
    length = _elements_per_repeat(dst, reduce_mode, mask, params)
    bits = np.full((params.repeat_times, ceil_div(length, 8)), _PATTERNS[src1_pattern], np.uint8)
    return _keep(core, dst, src0, length, mask, params, None, bits)


@immediate("GetGatherMaskRemainCount")
def get_gather_mask_remain_count(core: Core) -> I64:
    return read_result(core, core.registers.kept, "GatherMask") or 0


def _viewed_as(dtype: DType, dst: LocalTensor, src: LocalTensor) -> tuple[LocalTensor, LocalTensor]:
    return dst.reinterpret_cast(dtype), src.reinterpret_cast(dtype)


def _elements_per_repeat(dst: LocalTensor, reduce_mode: bool, mask: int, params: GatherMaskParams) -> int:
    if not reduce_mode:
        return REPEAT_BYTES // dst.dtype.itemsize
    if mask * params.repeat_times > _MOST_ELEMENTS:
        raise illegal(f"in counter mode the mask counts a repeat's elements, which lie in UB; it is {mask}")
    return mask


def _keep(
    core: CoreView,
    dst: LocalTensor,
    src: LocalTensor,
    length: int,
    mask: int,
    params: GatherMaskParams,
    table: Region | None,
    bits: Array,
) -> Step:
    dst.require_memory("dst", "UB")
    repeat, lane = np.nonzero(np.unpackbits(bits, axis=1, count=length, bitorder="little"))
    block, byte = np.divmod(lane * src.dtype.itemsize, BLOCK_BYTES)
    offsets = (repeat * params.src0_repeat_stride + block * params.src0_block_stride) * BLOCK_BYTES + byte
    kept = len(offsets)
    effect = picking(dst.span(kept), src, offsets, table, confined=True)
    if table is not None:  # an undefined bit would move every element after it
        bytes_read = repeat * table.shape[1] + lane // 8
        effect.flow = lambda values, bits: np.maximum(values, np.maximum.accumulate(bits.ravel())[bytes_read, None])

    def give_count(core: Core) -> int:
        core.observer.read_result(V)
        core.registers.kept = kept
        return kept

    leave_counter_mode(core)
    repeats = params.repeat_times * ceil_div(length * src.dtype.itemsize, REPEAT_BYTES)
    left = (0, mask) if core.soc.arch is A2 else FULL_MASK
    return Step(V, effect, cost="gather-mask", repeats=repeats, mask_after=left, conclude=give_count)
