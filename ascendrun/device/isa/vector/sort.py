"""Sorting and merging of 8-byte records: a score, then a uint32 index.

The order is descending and stable. The two zeros tie, and NaN comes first. The two spare bytes after a half
score are written as zero. One undefined score makes all that is sorted with it undefined; an undefined index
only travels with its record. A merge that stops at an exhausted list stops at once if a list is empty.
"""

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Annotated, Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I32, U8, U16, InPyasc, LocalT, Params, TypeT, array, integer, local
from ascendrun.device.declare.table import FLOATS, Faces, immediate, instruction, on
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.vector.reduce.results import read_result
from ascendrun.device.isa.vector.reduce.tree import bits_type
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array, DType, uint32
from ascendrun.report.faults import Violation, dubious, illegal, require_range
from ascendrun.report.kinds import Kind

RECORD_BYTES = 8
RUN = 32  # the records that one repeat sorts
_LONGEST_LIST = 4095  # by the manual; the instruction has 16 bits for a length
_LIST_COUNTS = {0b11: 2, 0b111: 3, 0b1111: 4}

Indices = Annotated[LocalTensor, local("uint32_t")]
Lengths = Annotated[Sequence[int], array(integer(dtypes.uint16), 4)]
_List = Annotated[LocalTensor | None, local("T")]


class MrgSort4Info(Params):
    element_lengths: Lengths = field(default_factory=lambda: [0] * 4)
    if_exhausted_suspension: bool = False
    valid_bit: U16 = 0
    repeat_times: U8 = 1
    in_pyasc = InPyasc(defaults={"valid_bit": 15})


class MrgSortSrcList(Params):
    dtype: TypeT
    src1: _List = None
    src2: _List = None
    src3: _List = None
    src4: _List = None


def sort_keys(scores: Array) -> Array:
    """Keys that ascend as the scores descend."""
    return np.nan_to_num(-scores.astype(np.float64), copy=False, nan=-np.inf)


def _in_order(dst: LocalTensor, sources: list[Region], order: Callable[[list[Array]], Array], count: int) -> Effect:
    """Write `count` records. The sources are rows of scores, then as many of indices; each row is one sort."""
    dst.require_memory("dst", "UB")
    lists, word = len(sources) // 2, bits_type(dst.dtype).numpy

    def arrange(parts: Sequence[Array], positions: Array) -> Array:
        return np.take_along_axis(np.concatenate(parts, axis=1), positions, axis=1).ravel()

    def compute(*values: Array) -> Array:
        positions = order(list(values[:lists]))
        return np.stack((arrange(values[:lists], positions).view(word), arrange(values[lists:], positions)), axis=1)

    def flow(values: list[Array], *marks: Array) -> Array:
        positions = order(values[:lists])
        shared = np.repeat(np.concatenate(marks[:lists], axis=1).max(axis=1), positions.shape[1])
        return np.stack((shared, np.maximum(shared, arrange(marks[lists:], positions))), axis=1)

    return Effect(dst.strided((count, 2), (RECORD_BYTES, 4), dtype=uint32), sources, compute, flow, is_steered=True)


def sort_runs(dst: LocalTensor, scores: LocalTensor, indices: LocalTensor, runs: int, length: int) -> Effect:
    """Sort each of `runs` runs of `length` elements."""
    sources = []
    for role, tensor in (("the scores", scores), ("the indices", indices)):
        tensor.require_memory(role, "UB")
        sources.append(tensor.strided((runs, length), (length * tensor.dtype.itemsize, tensor.dtype.itemsize)))
    return _in_order(dst, sources, lambda rows: sort_keys(rows[0]).argsort(axis=1, kind="stable"), runs * length)


@instruction("Sort32", types=on(FLOATS))
def sort32(core: CoreView, dst: LocalT, src0: LocalT, src1: Indices, repeat_time: I32) -> Step:
    require_range("repeat_time", repeat_time, 0, 255)
    return Step(V, sort_runs(dst, src0, src1, repeat_time, RUN), cost="sort", repeats=repeat_time)


def _merge_order(lists: Sequence[Array]) -> Array:
    """A merge sees only the heads, so in an unsorted list a record waits behind the lowest score before it."""
    ranks = [np.maximum.accumulate(sort_keys(scores), axis=1) for scores in lists]
    return np.concatenate(ranks, axis=1).argsort(axis=1, kind="stable")


def _taken_until_exhausted(scores: list[Array]) -> list[int]:
    lengths = [part.size for part in scores]
    if not all(lengths):
        return [0] * len(lengths)
    order, ends = _merge_order(scores)[0], np.cumsum(lengths)
    stop = int(np.isin(order, ends - 1).argmax()) + 1
    taken: list[int] = np.bincount(np.searchsorted(ends, order[:stop], side="right"), minlength=len(lengths)).tolist()
    return taken


def _valid_lists(src: MrgSortSrcList, params: MrgSort4Info, dtype: DType) -> list[tuple[LocalTensor, int]]:
    if params.valid_bit not in _LIST_COUNTS:
        raise illegal(f"valid_bit is {params.valid_bit}; the chip takes 3, 7 or 15")
    count, lists = _LIST_COUNTS[params.valid_bit], []
    if len(params.element_lengths) < count:
        raise illegal(f"valid_bit names {count} lists, but there are {len(params.element_lengths)} lengths")
    for index, tensor in enumerate((src.src1, src.src2, src.src3, src.src4)[:count]):
        role = f"src{index + 1}"
        if tensor is None or tensor.dtype is not dtype:
            raise illegal(f"valid_bit names {role}, which is not a tensor of {dtype}")
        tensor.require_memory(role, "UB")
        require_range(f"the length of {role}", params.element_lengths[index], 0, 65535)
        lists.append((tensor, params.element_lengths[index]))
    return lists


def _can_repeat(lists: list[tuple[LocalTensor, int]], params: MrgSort4Info) -> bool:
    first, length = lists[0]
    packed = [(first.start + index * length * RECORD_BYTES, length) for index in range(4)]
    return not params.if_exhausted_suspension and [(tensor.start, size) for tensor, size in lists] == packed


@instruction("MrgSort", types=on(FLOATS))
def mrg_sort(core: CoreView, dst: LocalT, sort_list: MrgSortSrcList, params: MrgSort4Info) -> Step:
    lists, repeats, violations = _valid_lists(sort_list, params, dst.dtype), params.repeat_times, []
    if not repeats:
        return Step(V, cost="sort")
    if repeats > 1 and not _can_repeat(lists, params):
        help = "it takes four adjacent lists of one length, and no stop at an exhausted list"
        violations.append(dubious(f"repeat_times is {repeats} but has no effect", help))
        repeats = 1
    if (longest := max(length for _, length in lists)) > _LONGEST_LIST:
        violations.append(dubious(f"a list has {longest} records; the vendor allows 0 to {_LONGEST_LIST}"))
    total = sum(length for _, length in lists)
    strides = (total * RECORD_BYTES, RECORD_BYTES)
    sources = [
        tensor.strided((repeats, length), strides, offset=offset, dtype=dtype, align=RECORD_BYTES)
        for offset, dtype in ((0, dst.dtype), (4, uint32))
        for tensor, length in lists
    ]
    taken = None
    if params.if_exhausted_suspension:
        taken = _taken_until_exhausted([core.peek(source) for source in sources[: len(lists)]])
        total = sum(taken)
    merge = _in_order(dst, sources, lambda scores: _merge_order(scores)[:, :total], repeats * total)
    end = dst.start + repeats * total * RECORD_BYTES
    if total and any(source.size and source.low < end and dst.start < source.high for source in sources):
        violations.append(
            Violation(Kind.OVERLAP, "the merged list overlaps a source", "give the result its own buffer")
        )

    def note_counts(core: Core) -> None:
        core.registers.merged = (*taken, 0, 0)[:4] if taken else None

    work = repeats * ceil_div(total, RUN)
    return Step(V, merge, cost="sort", repeats=work, violations=violations, conclude=note_counts)


@immediate("GetMrgSortResult", faces=Faces(cpp_by_reference="void"))
def get_mrg_sort_result(core: Core) -> Annotated[tuple[Any, ...], array(integer(dtypes.uint16), 4)]:
    """How many records the last merge took from each list. C++ takes the four by reference."""
    return read_result(core, core.registers.merged, "MrgSort with if_exhausted_suspension") or (0, 0, 0, 0)
