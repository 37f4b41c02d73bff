"""Broadcast and Arange: calls that make many elements from few.

Broadcast moves bits, so it takes every type of up to 32 bits; the vendor's own samples go beyond the four
types on its page. Arange builds each block from the one before and then each repeat from the one before, as
its page describes, so float rounding errors add up. Past the first block it writes whole blocks.
"""

from collections.abc import Sequence
from math import prod
from typing import Annotated, Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I32, U32, LocalT, ScalarT, array, integer
from ascendrun.device.declare.table import BYTES, FLOATS, INTS, LONGS, WIDTH_16_32, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import S, V
from ascendrun.device.isa.vector.lanes import leading_lanes
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import ALL, NONE, SCRATCH, SOURCES, SRC0, Conduct
from ascendrun.device.library.forms.host_queries import Platform, Shape, elements_of, host_query
from ascendrun.device.library.forms.scratch import NO_NEED, Need, Use
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.soc import A2, BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.registers import FULL_MASK
from ascendrun.device.steps.step import Effect, Lead, Step, fill
from ascendrun.dtypes import Array, DType
from ascendrun.errors import BadInput
from ascendrun.report.faults import Violation, dubious, illegal, require_range
from ascendrun.report.kinds import Kind, Severity

_Lengths = Annotated[Sequence[int], array(integer(dtypes.uint32))]  # as many as `dim` says
_BLOCKS_PER_REPEAT = REPEAT_BYTES // BLOCK_BYTES


@library_call(
    "Broadcast",
    template="typename T, int32_t dim, int32_t axis, bool isReuseSource = false",
    types=on(BYTES | WIDTH_16_32, LONGS),
    older="BroadCast",
)
def broadcast(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    dst_shape: _Lengths,
    src_shape: _Lengths,
    temp_buffer: TempBuffer,
    dim: I32,
    axis: I32,
    is_reuse_source: bool = False,
) -> Step:
    in_ub(dst=dst, src=src)
    require_range("dim", dim, 1, 2)
    require_range("axis", axis, 0, dim - 1)
    if len(dst_shape) != dim or len(src_shape) != dim:
        raise illegal(f"dim is {dim}, but the shapes are {list(dst_shape)} and {list(src_shape)}")
    if prod(src_shape) not in (1, prod(dst_shape)):
        src_shape = _source_shape(core, dst_shape, src_shape, axis)
    width, count = src.dtype.itemsize, prod(src_shape)
    if count in (1, prod(dst_shape)):
        written, read = dst.span(prod(dst_shape)), src.span(count)
    elif axis == 0 and count * width % BLOCK_BYTES:
        message = f"Broadcast repeats a row of {count * width:,} bytes, which is no multiple of {BLOCK_BYTES}"
        raise illegal(message, "pad the row to whole blocks")
    else:
        written = dst.strided(tuple(dst_shape), (dst_shape[1] * width, width))
        read = src.strided(tuple(src_shape), (width, width))
    use, conduct, lead = Use(*_broadcast_need(src_shape, dst_shape, width)), Conduct(), None
    if count in (1, written.size):
        spare = BLOCK_BYTES if use.most else 0  # the query counts a block that these two do not use
        use, conduct = Use(use.most - spare, use.least - spare), Conduct(first=SOURCES | SCRATCH if width == 1 else ALL)
        if count < written.size and width > 1:
            lead = Lead(S, reads=[read], after=V)
    elif axis == 0:
        conduct = Conduct(first=SOURCES | SCRATCH if width == 1 else SCRATCH)
    else:
        per_pass = BLOCK_BYTES // width * (temp_buffer.get_length() // use.least) if temp_buffer is not None else count
        breaks, is_ragged = width > 1 and per_pass < count, dst_shape[1] * max(width, 2) % BLOCK_BYTES
        conduct = Conduct(breaks_in_place=SRC0 if breaks else NONE, registers=("kept",) if is_ragged else ())
    effect = Effect(written, [read])
    return library_step(core, "Broadcast", conduct, effect, temp_buffer=temp_buffer, use=use, lead=lead, cost="simple")


def _source_shape(core: CoreView, dst_shape: Sequence[int], src_shape: Sequence[int], axis: int) -> list[int]:
    """A2 takes both lengths from the destination, so a source with another length on the other axis serves too."""
    taken = [1 if index == axis else length for index, length in enumerate(dst_shape)]
    if list(src_shape) != taken:
        message = f"{list(src_shape)} does not broadcast to {list(dst_shape)} along axis {axis}"
        help = "the source has length 1 on that axis, and the destination's length on the other"
        if core.soc.arch is not A2 or src_shape[axis] != 1:
            raise illegal(message, help)
        core.violate(dubious(f"{message}, so it is read as {taken}", help))
    return taken


def _broadcast_need(src_shape: Sequence[int], dst_shape: Sequence[int], type_size: int) -> Need:
    src_count, dst_count = elements_of(src_shape), elements_of(dst_shape)
    # Bytes are moved as halves, so both operands get a widened copy.
    widened = 2 * (round_up(src_count, 16) + round_up(dst_count, 16)) if type_size == 1 else 0
    is_plain = src_count in (1, dst_count)
    if is_plain and not widened:
        return NO_NEED
    if is_plain or src_shape[-1] != 1:
        return Need(widened + BLOCK_BYTES, widened + BLOCK_BYTES)
    (rows, columns), width = dst_shape, max(type_size, 2)
    padded_row = round_up(columns * width, BLOCK_BYTES) if columns * width % BLOCK_BYTES else 0
    least = BLOCK_BYTES // width * (BLOCK_BYTES + padded_row)
    most = round_up(rows, _BLOCKS_PER_REPEAT) * BLOCK_BYTES + rows * padded_row
    return Need(widened + most, widened + least)  # for few rows, the most is less than the least


@host_query("GetBroadCastMaxMinTmpSize")
def broadcast_sizes(
    platform: Platform, src_shape: Shape, dst_shape: Shape, type_size: U32, is_reuse_source: bool
) -> Need:
    fits = len(src_shape) == len(dst_shape) and all(s in (1, d) for s, d in zip(src_shape, dst_shape, strict=True))
    if not fits or len(dst_shape) not in (1, 2):
        raise BadInput(f"GetBroadCastMaxMinTmpSize: Broadcast cannot take {list(src_shape)} to {list(dst_shape)}")
    return _broadcast_need(src_shape, dst_shape, type_size)


@library_call(
    "Arange", optional=(), template="typename T", types=on(FLOATS | INTS, {dtypes.int64}), older="ArithProgression"
)
def arange(core: CoreView, dst: LocalT, first_value: ScalarT, diff_value: ScalarT, count: I32) -> Step:
    in_ub(dst=dst)
    if count < 0:
        raise illegal(f"the count is {count}", "check the tiling arithmetic that gives this core its length")
    dtype, violations = dst.dtype, []
    first, difference, per_block = dtype.scalar(first_value), dtype.scalar(diff_value), BLOCK_BYTES // dtype.itemsize
    if difference < 0 or not count:
        message = f"Arange is promised for a count above 0 and a difference of 0 or more, not {count} and {difference}"
        violations.append(Violation(Kind.ILLEGAL_OPERAND, message, severity=Severity.WARNING))
    region = dst.span(count if count <= per_block else round_up(count, per_block))
    values = _progression(dtype, first, difference, region.size)
    per_repeat = REPEAT_BYTES // dtype.itemsize
    if count <= per_block:  # the scalar unit stores them all
        conduct = Conduct(mask=None, is_counter=None)
        lead = Lead(S, writes=[region], enclosed=[region], after=V)
    else:
        last = (region.size % per_repeat or per_repeat) if count > per_repeat else per_block
        mask = FULL_MASK if count > per_repeat and not count % per_repeat else leading_lanes(last)
        conduct, lead = (
            Conduct(mask=mask, is_counter=None, needs_normal_mode=True),
            Lead(S, writes=[dst.span(per_block)]),
        )
    return library_step(core, "Arange", conduct, fill(region, values), lead=lead, cost="simple", violations=violations)


def _progression(dtype: DType, first: Any, difference: Any, count: int) -> Array:
    if dtype.is_int():
        return np.asarray(int(first) + int(difference) * np.arange(count)).astype(dtype.numpy)
    step, lanes = np.float32(difference), np.arange(BLOCK_BYTES // dtype.itemsize, dtype=np.float32)
    values = (np.float32(first) + step * lanes).astype(dtype.numpy)
    for copies in (_BLOCKS_PER_REPEAT, max(ceil_div(count * dtype.itemsize, REPEAT_BYTES), 1)):
        terms = np.full((copies, values.size), step * np.float32(values.size), dtype.numpy)
        terms[0] = values
        values = np.add.accumulate(terms).ravel()
    return np.asarray(values[:count])


@host_query("GetArangeMaxMinTmpSize GetArithProgressionMaxMinTmpSize")
def arange_sizes() -> Need:
    return NO_NEED
