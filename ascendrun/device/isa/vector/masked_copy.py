"""Copy: moves the active lanes within UB, on the vector pipe."""

from collections.abc import Sequence

import numpy as np

from ascendrun.device.declare.c_types import U8, U16, U32, U64, BitMask, InPyasc, LocalT, Params
from ascendrun.device.declare.table import BYTES, LONGS, WIDTH_16_32, instruction, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.lanes import Lanes, Strides
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.report.faults import require_range

_TEMPLATE = "typename T, bool isSetMask = true"
_TYPES = on(WIDTH_16_32, BYTES | LONGS)
_MAX_REPEAT_STRIDE = 4095


class CopyRepeatParams(Params):
    dst_stride: U16 = 1
    src_stride: U16 = 1
    dst_repeat_size: U16 = 8
    src_repeat_size: U16 = 8
    in_pyasc = InPyasc(defaults=dict.fromkeys(("dst_stride", "src_stride", "dst_repeat_size", "src_repeat_size"), 0))


@instruction("Copy", template=_TEMPLATE, types=_TYPES)
def copy_leading_lanes(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    mask: U64,
    repeat_time: U8,
    repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> Step:
    return _copy_lanes(core, dst, src, mask, repeat_time, repeat_params, is_set_mask)


@instruction("Copy", template=_TEMPLATE, types=_TYPES)
def copy_chosen_lanes(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    mask: BitMask,
    repeat_time: U8,
    repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> Step:
    return _copy_lanes(core, dst, src, mask, repeat_time, repeat_params, is_set_mask)


@instruction("Copy", template=_TEMPLATE, types=on((), WIDTH_16_32 | BYTES | LONGS))
def copy_count(core: CoreView, dst: LocalT, src: LocalT, count: U32, is_set_mask: bool = True) -> Step:
    """The chip ignores `is_set_mask` in this form."""
    lanes = Lanes.counted(core, dst.dtype.bits, count)
    return lanes.step(Effect(lanes.region(dst, "dst"), [lanes.region(src, "src")]))


def _copy_lanes(
    core: CoreView,
    dst: LocalTensor,
    src: LocalTensor,
    mask: int | Sequence[int],
    repeats: int,
    params: CopyRepeatParams,
    set_mask: bool,
) -> Step:
    require_range("dstRepeatSize", params.dst_repeat_size, 0, _MAX_REPEAT_STRIDE)
    require_range("srcRepeatSize", params.src_repeat_size, 0, _MAX_REPEAT_STRIDE)
    to, source = (params.dst_stride, params.dst_repeat_size), (params.src_stride, params.src_repeat_size)
    lanes = Lanes.masked(core, dst.dtype.bits, mask, repeats, None, set_mask)
    if lanes.count is None:
        return lanes.step(Effect(lanes.region(dst, "dst", to), [lanes.region(src, "src", source)]))
    # Unlike any other call in counter mode, Copy still repeats: the count is the length of each repeat.
    rows = Lanes(max(lanes.count, 1), None, repeats=repeats, mask_after=lanes.mask_after)
    out, values = _long_rows(dst, "dst", repeats, lanes.count, to), _long_rows(src, "src", repeats, lanes.count, source)
    step = rows.step(Effect(out, [values]))
    step.repeats *= lanes.repeats
    return step


def _long_rows(tensor: LocalTensor, role: str, repeats: int, count: int, strides: Strides) -> Region:
    tensor.require_memory(role, "UB")
    width = tensor.dtype.itemsize
    packed = tensor.strided((repeats, count), (strides[1] * BLOCK_BYTES, width))
    if strides[0] == 1 or not packed.size:
        return packed
    block, within = np.divmod(np.arange(count) * width, BLOCK_BYTES)
    return tensor.indexed((np.arange(repeats)[:, None] * strides[1] + block * strides[0]) * BLOCK_BYTES + within)
