"""TopK: the largest or smallest values of each row, with their indices.

All `inner` elements of a row take part, so the kernel has to pad it. Equal values keep their order, and NaN
comes first either way. Without indices from the kernel they count from 0, as the vendor's sample expects.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I32, U32, ApiEnum, LocalT, Params, array, idle, integer, local
from ascendrun.device.declare.table import FLOATS, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.sort import RECORD_BYTES, RUN, sort_keys
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import NONE, SCRATCH, SRC0, SRC1, Conduct
from ascendrun.device.library.forms.host_queries import Platform, Tiling, host_query, require_type_size
from ascendrun.device.library.forms.scratch import Need, Use
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.report.faults import illegal, require_range

_Indices = Annotated[LocalTensor, local("int32_t")]
_GivenIndices = Annotated[LocalTensor, idle(local("int32_t"))]
_Flags = Annotated[LocalTensor, idle(local("bool"))]
_LONGEST_ROW = 4096


class TopKMode(ApiEnum):
    TOPK_NORMAL = 0
    TOPK_NSMALL = 1


class TopKInfo(Params):
    outter: I32 = 1
    inner: I32 = 0
    n: I32 = 0


class TopkTiling(Tiling):
    tmp_local_size: I32 = 0  # in elements
    unused: Annotated[Sequence[int], array(integer(dtypes.uint32), 27)] = (0,) * 27


@library_call(
    "TopK",
    template="typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false, "
    "TopKMode topkMode = TopKMode::TOPK_NORMAL",
    types=on(FLOATS),
    python="topk",
)
def topk(
    core: CoreView,
    dst_value: LocalT,
    dst_index: _Indices,
    src: LocalT,
    src_index: _GivenIndices,
    finish: _Flags,
    temp_buffer: TempBuffer,
    k: I32,
    tiling: TopkTiling,
    info: TopKInfo,
    is_largest: bool = True,
    is_init_index: bool = False,
    is_has_finish: bool = False,
    is_reuse_src: bool = False,
    topk_mode: TopKMode = TopKMode.TOPK_NORMAL,
) -> Step:
    in_ub(dst_value=dst_value, dst_index=dst_index, src=src)
    rows, inner, n, is_small = info.outter, info.inner, info.n, topk_mode is TopKMode.TOPK_NSMALL
    if problem := _shape_problem(inner, rows, topk_mode):
        raise illegal(f"TopK {problem}")
    require_range("n", n, 1, inner)
    require_range("k", k, 1, n)
    if is_small and is_has_finish:
        raise illegal("TopK has no finished rows in TOPK_NSMALL mode")
    if tiling.tmp_local_size <= 0:
        raise illegal("the tiling of TopK is empty", "fill it with TopKTilingFunc")
    values, indices, finished = _rows(src, rows, inner, inner), [], []
    if is_init_index:
        indices.append(_rows(_used("src_index", src_index), rows if is_small else 1, inner, inner))
    if is_has_finish:
        finished.append(_rows(_used("finish", finish), rows, 1, 1))

    def places(scores: Array) -> Array:
        return sort_keys(scores if is_largest else -scores).argsort(axis=1, kind="stable")[:, :k]

    def pick_values(scores: Array) -> Array:
        return np.take_along_axis(scores, places(scores), axis=1)

    def pick_indices(scores: Array, *others: Array) -> Array:
        picked = np.take_along_axis(others[0], places(scores), axis=1) if indices else places(scores)
        return np.where(others[-1], n, picked) if finished else picked

    def value_flow(marks: Array) -> Array:
        return np.repeat(marks.max(axis=1, keepdims=True), k, axis=1)

    def index_flow(loaded: list[Array], marks: Array, *others: Array) -> Array:
        flow = value_flow(marks)
        if indices:
            flow = np.maximum(flow, np.take_along_axis(others[0], places(loaded[0]), axis=1))
        return np.asarray(np.maximum(np.where(loaded[-1], 0, flow), others[-1])) if finished else flow

    def output(tensor: LocalTensor) -> Region:
        return _rows(tensor, rows, k, k if is_small else round_up(k, BLOCK_BYTES // tensor.dtype.itemsize))

    conduct = Conduct(
        first=NONE if not is_init_index else SRC0 | SRC1 | SCRATCH if is_largest else SRC0 | SCRATCH,
        ends_with_barrier=is_largest,
        breaks_in_place=SRC1 if is_init_index and rows > 1 and not is_small else NONE,  # every row reads them
        needs_normal_mode=not is_init_index,  # for its Arange
        registers=("kept",) if is_small else ("kept", "merged"),
    )
    return library_step(
        core,
        "TopK",
        conduct,
        Effect(output(dst_index), [values, *indices, *finished], pick_indices, index_flow, is_steered=True),
        Effect(output(dst_value), [values], pick_values, value_flow),
        temp_buffer=temp_buffer,
        use=Use(*_need(inner, rows, is_init_index, topk_mode, is_largest)),
        cost="sort",
        repeats=rows * inner // RUN * (1 + ((inner // RUN - 1).bit_length() + 1) // 2),
    )


def _used(role: str, tensor: LocalTensor) -> LocalTensor:
    if tensor.points_nowhere:
        raise illegal(f"TopK is told to read {role}, which points nowhere yet")
    tensor.require_memory(role, "UB")
    return tensor


def _rows(tensor: LocalTensor, rows: int, length: int, pitch: int) -> Region:
    return tensor.strided((rows, length), (pitch * tensor.dtype.itemsize, tensor.dtype.itemsize))


def _shape_problem(inner: int, rows: int, mode: TopKMode) -> str:
    longest = RUN if mode is TopKMode.TOPK_NSMALL else _LONGEST_ROW
    if inner % RUN or not 0 < inner <= longest:
        return f"gets inner {inner}; in {mode.name} mode it takes multiples of {RUN} up to {longest}"
    return f"gets outter {rows}; it takes at least one row" if rows < 1 else ""


def _need(inner: int, rows: int, is_init_index: bool, mode: TopKMode, is_largest: bool) -> Need:
    own_indices, negated = 0 if is_init_index else 4, 0 if is_largest else 4
    size = inner * (2 * RECORD_BYTES + own_indices)
    if mode is TopKMode.TOPK_NSMALL:
        size = inner * rows * (RECORD_BYTES + own_indices + negated) + 2 * BLOCK_BYTES
    return Need(size, size)


@host_query("GetTopKMaxMinTmpSize", reports_success=True)
def topk_sizes(
    platform: Platform,
    inner: I32,
    outter: I32,
    is_reuse_source: bool,
    is_init_index: bool,
    mode: TopKMode,
    is_largest: bool,
    data_type_size: U32,
) -> Need:
    require_type_size("a query for TopK", data_type_size)
    if problem := _shape_problem(inner, outter, mode):
        raise BadInput(f"a query for TopK {problem}")
    return _need(inner, outter, is_init_index, mode, is_largest)


@host_query("TopKTilingFunc", outputs=(), reports_success=True)
def topk_tiling(
    platform: Platform,
    inner: I32,
    outter: I32,
    k: I32,
    data_type_size: U32,
    is_init_index: bool,
    mode: TopKMode,
    is_largest: bool,
) -> TopkTiling:
    need = topk_sizes(platform, inner, outter, False, is_init_index, mode, is_largest, data_type_size)
    return TopkTiling(need.least // data_type_size)
