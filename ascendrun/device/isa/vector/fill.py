"""Instructions that fill a tensor: Duplicate, CreateVecIndex and Brcb.

On A2, CreateVecIndex gets each block from the one before and each repeat from the one before, by an addition
in the tensor's type. Floats round at each of those steps. The scalar unit stores the first block or, with a mask
of bits, the first repeat.
"""

from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import (
    I32,
    SOURCE_STRIDES,
    STRIDE_MODES,
    U8,
    U16,
    U32,
    InCpp,
    LateScalarT,
    LocalT,
    Params,
    ScalarT,
)
from ascendrun.device.declare.table import BYTES, FLOATS, INTS, LONGS, WIDTH_16_32, instruction, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import S, V
from ascendrun.device.isa.vector.lanes import Lanes, Mask, by_count, leading_lanes, require_normal_mode, with_mask
from ascendrun.device.isa.vector.overlap import require_disjoint
from ascendrun.device.soc import A2, BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.registers import FULL_MASK
from ascendrun.device.steps.step import Effect, Lead, Step, WithScalar, fill
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import dubious

_ANY_WIDTH = WIDTH_16_32 | BYTES | LONGS
_THE_SCALAR = WithScalar(np.asarray)


@instruction("Duplicate", types=on(WIDTH_16_32, _ANY_WIDTH | {dtypes.bool_}), stretch=by_count(lambda: 2))
def duplicate(core: CoreView, dst: LocalT, scalar: LateScalarT, count: I32) -> Step:
    lanes = Lanes.counted(core, dst.dtype.bits, count)
    return lanes.step(Effect(lanes.region(dst, "dst"), (), _THE_SCALAR))


@with_mask("Duplicate", template="typename T, bool isSetMask = true", types=on(WIDTH_16_32))
def duplicate_masked(
    core: CoreView,
    dst: LocalT,
    scalar: LateScalarT,
    mask: Mask,
    repeat_times: U8,
    dst_block_stride: U16,
    dst_repeat_stride: U8,
    is_set_mask: bool = True,
) -> Step:
    lanes = Lanes.masked(core, dst.dtype.bits, mask, repeat_times, None, is_set_mask)
    return lanes.step(Effect(lanes.region(dst, "dst", (dst_block_stride, dst_repeat_stride)), (), _THE_SCALAR))


@instruction("Duplicate", types=on((), _ANY_WIDTH | {dtypes.bool_}))
def duplicate_first_element(core: CoreView, dst: LocalT, src: LocalT, count: I32) -> Step:
    src.require_memory("src", "UB")
    lanes = Lanes.counted(core, dst.dtype.bits, count)
    return lanes.step(Effect(lanes.region(dst, "dst"), [src.span(1)], np.ndarray.copy))


@instruction("CreateVecIndex", types=on(FLOATS | INTS, {dtypes.int8, dtypes.int64}))
def create_vec_index(core: CoreView, dst: LocalT, first_value: ScalarT, count: U32) -> Step:
    per_block, per_repeat = BLOCK_BYTES // dst.dtype.itemsize, REPEAT_BYTES // dst.dtype.itemsize
    piece = per_repeat if count > per_repeat else per_block
    last = leading_lanes(count % piece or piece) if count > per_block else None
    lanes = Lanes.counted_by_masks(core, dst.dtype.bits, count, last)
    ramp = fill(lanes.region(dst, "dst"), _ramp(core, dst.dtype, first_value, lanes, by_block=True))
    if core.soc.arch is not A2:
        return lanes.step(ramp)
    lead = Lead(S, writes=[dst.span(min(count, per_block))])
    return _after_stores(lanes.step(ramp, lead=lead, drains=count <= per_repeat or not count % per_repeat))


@with_mask("CreateVecIndex", types=on(FLOATS | INTS))
def create_vec_index_masked(
    core: CoreView,
    dst: LocalT,
    first_value: ScalarT,
    mask: Mask,
    repeat_times: U8,
    dst_blk_stride: U16,
    dst_rep_stride: U8,
) -> Step:
    is_a2, strides, per_block = core.soc.arch is A2, (dst_blk_stride, dst_rep_stride), BLOCK_BYTES // dst.dtype.itemsize
    lanes = Lanes.masked(core, dst.dtype.bits, mask, max(repeat_times, is_a2), None)
    values = _ramp(core, dst.dtype, first_value, lanes, by_block=isinstance(mask, int))
    ramp = fill(lanes.region(dst, "dst", strides), values)
    if not is_a2:
        return lanes.step(ramp)
    require_normal_mode(core)
    stored, last = lanes.bits, None
    if isinstance(mask, int) and mask:
        stored &= (1 << per_block) - 1
        last = None if mask == per_block else leading_lanes(mask % per_block or per_block)
        if mask < per_block:
            message = "with a mask of less than a block, the vendor's library adds to the block before dst"
            core.violate(dubious(message, "use a mask of bits, or the count form"))
    if repeat_times < 2:
        lanes.mask_after = last
    lead = Lead(S, writes=[Lanes(lanes.per_repeat, None, stored, 1).region(dst, "dst", strides)])
    return _after_stores(lanes.step(ramp, lead=lead, drains=True))


def _after_stores(step: Step) -> Step:
    step.conclude = lambda core: core.events.borrow_ids((S, V))
    return step


def _ramp(core: CoreView, dtype: DType, first_value: Any, lanes: Lanes, by_block: bool) -> Array:
    first = dtype.scalar(first_value)
    repeat, lane = lanes.positions
    if dtype.is_int() or core.soc.arch is not A2:
        return _counting_from(first, repeat * lanes.per_repeat + lane)
    row = _counting_from(first, np.arange(lanes.per_repeat))
    if by_block:
        row = _continued(row[: BLOCK_BYTES // dtype.itemsize], 8).ravel()
    return np.asarray(_continued(row, max(lanes.repeats, 1))[repeat, lane])


def _counting_from(first: Any, offsets: Array) -> Array:
    wide: Any = np.float32 if first.dtype.kind == "f" else np.int64
    return np.asarray(offsets.astype(wide) + wide(first)).astype(first.dtype)


def _continued(row: Array, rows: int) -> Array:
    """Rows that each add the row's length to the one before."""
    steps = np.full((rows, len(row)), len(row), row.dtype)
    steps[0] = row
    return np.add.accumulate(steps, axis=0)


class BrcbRepeatParams(Params):
    dst_blk_stride: U16 = 1
    dst_rep_stride: U16 = 8
    in_cpp = InCpp(unused=STRIDE_MODES | SOURCE_STRIDES)


@instruction("Brcb", types=on(WIDTH_16_32, _ANY_WIDTH))
def brcb(core: CoreView, dst: LocalT, src0: LocalT, repeat_times: U8, repeat_params: BrcbRepeatParams) -> Step:
    """Each of a repeat's eight source elements fills one block."""
    dst.require_memory("dst", "UB")
    src0.require_memory("src", "UB")
    width = dst.dtype.itemsize
    strides = (repeat_params.dst_rep_stride * BLOCK_BYTES, (repeat_params.dst_blk_stride or 1) * BLOCK_BYTES, width)
    out = dst.strided((repeat_times, 8, BLOCK_BYTES // width), strides)
    source = src0.strided((repeat_times, 8, 1), (8 * width, width, width))
    effect = Effect(out, [source], np.ndarray.copy, is_bytewise=True)
    violations = require_disjoint(out, source)
    return Step(V, effect, cost="simple", repeats=repeat_times, violations=violations, mask_after=FULL_MASK)
