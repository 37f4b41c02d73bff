"""The library's sorting calls, which work on the records of Sort32 and MrgSort."""

from collections.abc import MutableSequence
from typing import Annotated

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I32, U16, U32, ApiEnum, CType, IdleT, LocalT, Params, Passed, TypeT
from ascendrun.device.declare.table import CALLS, FLOATS, immediate, instruction, on
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.vector.lanes import leave_counter_mode
from ascendrun.device.isa.vector.sort import (
    RECORD_BYTES,
    RUN,
    Indices,
    Lengths,
    MrgSort4Info,
    MrgSortSrcList,
    get_mrg_sort_result,
    sort_runs,
)
from ascendrun.device.library.forms.call import in_ub
from ascendrun.device.library.forms.host_queries import (
    Platform,
    Shape,
    TypeNumber,
    elements_of,
    host_query,
    size_of_type,
)
from ascendrun.device.library.forms.scratch import Need, Use, take_scratch
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2
from ascendrun.device.steps.step import Effect, Lead, Step, clobber
from ascendrun.report.faults import illegal, require_range

_RADIX_BUCKET_BYTES = 512

# Arguments that the call changes, so they reach it as they are.
_Handle = Annotated[LocalTensor, CType(Passed.OUT, "LocalTensor<T>&", (LocalTensor,))]
_Counts = Annotated[MutableSequence[int], CType(Passed.OUT, "uint32_t*", (list,))]


class SortType(ApiEnum):
    RADIX_SORT = 0
    MERGE_SORT = 1


class SortConfig(Params):
    type: SortType = SortType.RADIX_SORT
    is_descend: bool = False
    has_src_index: bool = False
    has_dst_index: bool = False


@immediate("GetSortLen", template="typename T", types=on(FLOATS))
@immediate("GetSortOffset", template="typename T", types=on(FLOATS))
def elements_of_records(core: Core, count: U32, dtype: TypeT) -> U32:
    """In elements of the score's type, as the pages' examples use it, although their text says bytes."""
    return count * RECORD_BYTES // dtype.itemsize


@host_query("GetSortTmpSize", outputs=())
def sort_scratch(ascendc_platform: Platform, elem_count: U32, data_type_size: U32) -> int:
    return elem_count * RECORD_BYTES


@host_query("GetSortMaxMinTmpSize")
def configured_sort_scratch(
    src_shape: Shape, value_type: TypeNumber, index_type: TypeNumber, is_reuse_source: bool, config: SortConfig
) -> Need:
    """Meant for the 950's Sort with a SortConfig, but hosts size the plain Sort's scratch with it too."""
    count, value_size = elements_of(src_shape), size_of_type(value_type)
    if config.type is SortType.MERGE_SORT:
        return Need(count * RECORD_BYTES, count * RECORD_BYTES)
    makes_indices = config.has_dst_index and not config.has_src_index
    if value_size == 1:  # one pass sorts bytes, so nothing is copied between passes
        per_element = 5 if makes_indices else 7
    else:
        copied = value_size + (size_of_type(index_type) if config.has_src_index else 0)
        per_element = 7 + (4 if makes_indices else 0) + (0 if is_reuse_source else copied)
    size = round_up(count, RUN) * per_element + _RADIX_BUCKET_BYTES
    return Need(size, size)


@host_query("GetConcatTmpSize", outputs=())
def concat_scratch(ascendc_platform: Platform, elem_count: U32, data_type_size: U32) -> int:
    return 0


@immediate("Concat", template="typename T", types=on(FLOATS))
def concat(core: Core, dst: _Handle, src: LocalT, tmp: IdleT, repeat_time: I32) -> None:
    """These chips sort plain scores, so nothing moves: the handle `dst` comes to mean `src`."""
    require_range("repeat_time", repeat_time, 0, 255)
    if dst is src:
        return
    if getattr(dst, "origin", None) is dst:
        help = "pass an empty handle, LocalTensor(dtype), or sort src itself"
        raise illegal("Concat points dst at src, but this dst is tied to a buffer of its own", help)
    dst.point_at(src)


@instruction("Sort", template="typename T, bool isFullSort", types=on(FLOATS))
def sort(
    core: CoreView,
    dst: LocalT,
    concat: LocalT,
    index: Indices,
    tmp: IdleT,
    repeat_time: I32,
    is_full_sort: bool = False,
) -> Step:
    require_range("repeat_time", repeat_time, 0, 255)
    if not is_full_sort or repeat_time < 2:
        runs = sort_runs(dst, concat, index, repeat_time, RUN)
        return Step(V, runs, cost="sort", repeats=repeat_time, drains=is_full_sort)
    size = repeat_time * RUN * RECORD_BYTES
    scratch = take_scratch(core, "Sort", tmp, Use(size, size)).regions
    effects = [sort_runs(dst, concat, index, 1, repeat_time * RUN), *map(clobber, scratch)]
    merges = ((repeat_time - 1).bit_length() + 1) // 2  # each joins four runs
    work, lead = (
        repeat_time * (1 + merges),
        Lead(V, reads=effects[0].sources, writes=[dst.span(size, dtype=dtypes.uint8)]),
    )
    return Step(V, *effects, cost="sort", repeats=work, lead=lead, drains=True)


@instruction("Extract", types=on(FLOATS))
def extract(core: CoreView, dst_value: LocalT, dst_index: Indices, src: LocalT, repeat_time: I32) -> Step:
    require_range("repeat_time", repeat_time, 0, 255)
    in_ub(dst_value=dst_value, dst_index=dst_index, src=src)
    count = repeat_time * RUN
    scores = src.strided((count,), (RECORD_BYTES,))
    indices = src.strided((count,), (RECORD_BYTES,), offset=4, dtype=dtypes.uint32)
    effects = Effect(dst_value.span(count), [scores]), Effect(dst_index.span(count), [indices])
    if core.soc.arch is not A2:
        return Step(V, *effects, cost="simple", repeats=2 * repeat_time)
    leave_counter_mode(core)  # it is two calls of GatherMask, with a barrier between them
    values = dst_value.span(count)
    lead = Lead(V, reads=[scores], writes=[values], enclosed=[values])
    return Step(V, *effects, cost="simple", repeats=2 * repeat_time, mask_after=(0, 0), lead=lead)


@immediate("MrgSort", template="typename T, bool isExhaustedSuspension = false", types=on(FLOATS))
def mrg_sort(
    core: Core,
    dst: LocalT,
    sort_list: MrgSortSrcList,
    element_count_list: Lengths,
    sorted_num: _Counts,
    valid_bit: U16,
    repeat_time: I32,
    is_exhausted_suspension: bool = False,
) -> None:
    require_range("repeat_time", repeat_time, 1, 255)
    info = MrgSort4Info(element_count_list, is_exhausted_suspension, valid_bit, repeat_time)
    CALLS["mrg_sort"](core, dst, sort_list, info)
    if is_exhausted_suspension:
        sorted_num[:4] = get_mrg_sort_result(core)
