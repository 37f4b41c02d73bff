"""Gather and Gatherb, which read elements or blocks at the byte offsets in a table.

An offset may reach any byte of UB, so it is no fault to leave the source's buffer.
"""

from typing import Annotated

import numpy as np

from ascendrun.device.declare.c_types import SOURCE_STRIDES, STRIDE_MODES, U8, U16, U32, InCpp, LocalT, Params, local
from ascendrun.device.declare.table import BYTES, LONGS, UNSIGNED, WIDTH_16_32, instruction, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.vector.lanes import Lanes, Mask, leading_lanes, with_mask
from ascendrun.device.isa.vector.overlap import require_disjoint
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.registers import FULL_MASK
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array
from ascendrun.report.faults import Violation, dubious
from ascendrun.report.kinds import Kind

LocalU32 = Annotated[LocalTensor, local("uint32_t")]
_MOST_REPEATS = 255


@instruction("Gather", types=on(WIDTH_16_32, BYTES | LONGS))
def gather(core: CoreView, dst: LocalT, src: LocalT, src_offset: LocalU32, src_base: U32, count: U32) -> Step:
    per_repeat = REPEAT_BYTES // dst.dtype.itemsize
    last = leading_lanes(count % per_repeat or per_repeat) if count else None
    lanes = Lanes.counted_by_masks(core, dst.dtype.bits, count, last)
    step = _by_table(core, lanes.region(dst, "dst"), src, src_offset, src_base, lanes)
    if core.soc.arch is A2 and count // lanes.per_repeat > _MOST_REPEATS:
        message = f"{count} elements take over {_MOST_REPEATS} repeats, which the vendor's library miscounts"
        step.violations.append(dubious(message, "split the call"))
    return step


@with_mask("Gather", types=on(WIDTH_16_32, LONGS))
def gather_masked(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    src_offset: LocalU32,
    src_base: U32,
    mask: Mask,
    repeat_times: U8,
    dst_rep_stride: U16,
) -> Step:
    lanes = Lanes.masked(core, dst.dtype.bits, mask, repeat_times, None)
    return _by_table(core, lanes.region(dst, "dst", (1, dst_rep_stride)), src, src_offset, src_base, lanes)


def _by_table(core: CoreView, out: Region, src: LocalTensor, src_offset: LocalTensor, base: int, lanes: Lanes) -> Step:
    table = lanes.region(src_offset, "srcOffset", (1, lanes.per_repeat * 4 // BLOCK_BYTES))
    effect, violations = _gathering(out, src, table, core.peek(table).astype(np.int64) + base, src.dtype.itemsize)
    return Step(V, effect, cost="gather", repeats=lanes.repeats, violations=violations, mask_after=lanes.mask_after)


def _gathering(
    out: Region, src: LocalTensor, table: Region, starts: Array, unit: int
) -> tuple[Effect, list[Violation]]:
    """Read `unit` bytes at each start."""
    width = src.dtype.itemsize
    offsets = starts if unit == width else starts + np.arange(0, unit, width)
    is_in_buffer = src.start + int(offsets.max(initial=0)) + width <= src.buffer.end
    effect = picking(out, src, offsets, table, confined=is_in_buffer)
    return effect, require_disjoint(out, effect.sources[0]) + misaligned_offsets(starts, unit)


def misaligned_offsets(offsets: Array, unit: int) -> list[Violation]:
    return [
        Violation(
            Kind.MISALIGNED, f"the offset {stray} is not a multiple of {unit}", "offsets count bytes, not elements"
        )
        for stray in offsets[offsets % unit != 0][:1]
    ]


def picking(out: Region, src: LocalTensor, offsets: Array, table: Region | None, confined: bool) -> Effect:
    """Copy the elements at these byte offsets, which were read from the table."""
    src.require_memory("src", "UB")
    elements, width = src.indexed(offsets, confined=confined), src.dtype.itemsize
    sources, flow = ([elements], None) if table is None else ([elements, table], _by_offsets)
    effect = Effect(out, sources, lambda values, *_: values, flow, is_bytewise=True)
    if elements.size and elements.low >= 0 and elements.high <= src.memory.size and not (offsets % width).any():
        # Taking from one typed window is much faster than reading at each byte address.
        window = Region(src.memory, None, src.dtype, elements.low, ((elements.high - elements.low) // width,), (width,))
        index = (offsets - offsets.min()) // width
        effect.in_order = [Effect(out, [window], lambda values: values.take(index))]
    return effect


def _by_offsets(values: Array, offsets: Array) -> Array:
    return np.asarray(np.maximum(values, offsets.max(axis=-1, keepdims=True)))


class GatherRepeatParams(Params):
    dst_blk_stride: U8 = 1
    dst_rep_stride: U8 = 8
    in_cpp = InCpp(unused=STRIDE_MODES | SOURCE_STRIDES)


@instruction("Gatherb", types=on(UNSIGNED, WIDTH_16_32 | BYTES | LONGS))
def gatherb(
    core: CoreView, dst: LocalT, src0: LocalT, offset: LocalU32, repeat_times: U8, repeat_params: GatherRepeatParams
) -> Step:
    dst.require_memory("dst", "UB")
    offset.require_memory("offset", "UB")
    width = dst.dtype.itemsize
    strides = (repeat_params.dst_rep_stride * BLOCK_BYTES, (repeat_params.dst_blk_stride or 1) * BLOCK_BYTES, width)
    out = dst.strided((repeat_times, 8, BLOCK_BYTES // width), strides)
    table = offset.strided((repeat_times, 8, 1), (BLOCK_BYTES, 4, 4))
    effect, violations = _gathering(out, src0, table, core.peek(table).astype(np.int64), BLOCK_BYTES)
    return Step(V, effect, cost="simple", repeats=repeat_times, violations=violations, mask_after=FULL_MASK)
