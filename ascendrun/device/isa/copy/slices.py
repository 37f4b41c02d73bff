"""DataCopy of slices: bursts of whole blocks, picked from a tensor of up to eight dimensions."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from ascendrun.device.declare.c_types import U32, CType, GlobalT, LocalT, Params, Passed, array, ctype_of
from ascendrun.device.declare.table import BYTES, LONGS, WIDTH_16_32, Faces, instruction, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.copy.data_copy import MAX_ROWS, move, path_pipe
from ascendrun.device.memory.tensors import BaseTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array, bool_, float64
from ascendrun.errors import Unsupported
from ascendrun.report.faults import Violation, ignored, illegal, require_range
from ascendrun.report.kinds import Kind

_MAX_DIMENSIONS = 8
_MAX_SLICE_ROWS = 1536  # the length of an array on the stack of the vendor's function
_FACES = Faces(pyasc_keywords={"slice_list1": "dst_slice_info", "slice_list2": "src_slice_info"})
_TYPES = on(WIDTH_16_32 | BYTES, LONGS | {bool_, float64})


class SliceInfo(Params):
    """One dimension, the innermost first. `stride` is the gap between bursts, and `end_index` is included."""

    start_index: U32 = 0
    end_index: U32 = 31
    stride: U32 = 0
    burst_len: U32 = 32
    shape_value: U32 = 0


Slices = Annotated[Sequence[SliceInfo], array(ctype_of(SliceInfo))]
_DstShape = Annotated[Sequence[int], CType(Passed.NOTED, "dst", (list, tuple))]
_SrcShape = Annotated[Sequence[int], CType(Passed.NOTED, "src", (list, tuple))]


@instruction("DataCopy", types=_TYPES, faces=_FACES)
def copy_slices_in(
    core: CoreView,
    dst: LocalT,
    src: GlobalT,
    dst_slice_info: Slices,
    src_slice_info: Slices,
    dim_value: U32 = 1,
    dst_shape: _DstShape = (),
    src_shape: _SrcShape = (),
) -> Step:
    dst.require_memory("dst", "UB")
    return _copy_slices(core, _Side(dst, dst_slice_info, dst_shape), _Side(src, src_slice_info, src_shape), dim_value)


@instruction("DataCopy", types=_TYPES, faces=_FACES)
def copy_slices_out(
    core: CoreView,
    dst: GlobalT,
    src: LocalT,
    dst_slice_info: Slices,
    src_slice_info: Slices,
    dim_value: U32 = 1,
    dst_shape: _DstShape = (),
    src_shape: _SrcShape = (),
) -> Step:
    src.require_memory("src", "UB")
    return _copy_slices(core, _Side(dst, dst_slice_info, dst_shape), _Side(src, src_slice_info, src_shape), dim_value)


class _Side(NamedTuple):
    tensor: BaseTensor
    slices: Sequence[SliceInfo]
    noted_shape: Sequence[int]


def _copy_slices(core: CoreView, dst: _Side, src: _Side, dimensions: int) -> Step:
    require_range("dimValue", dimensions, 1, _MAX_DIMENSIONS)
    if min(len(dst.slices), len(src.slices)) < dimensions:
        raise illegal(f"dimValue is {dimensions}, but the slice lists hold {len(dst.slices)} and {len(src.slices)}")
    first, width = src.slices[0], dst.tensor.dtype.itemsize
    require_range("burstLen", first.burst_len, 1, core.soc.arch.memory_bytes["UB"] // BLOCK_BYTES)
    burst = first.burst_len * BLOCK_BYTES // width
    per_row = _count("slice 0 of src", first, burst)
    require_range("the number of bursts in a row", per_row, 0, MAX_ROWS)
    written = _row_starts("dst", dst, dimensions, first.shape_value != 0)
    read = _row_starts("src", src, dimensions, first.shape_value != 0)
    if len(written) < len(read):
        raise illegal(f"the slices pick {len(read)} rows from src and {len(written)} from dst")
    regions, violations = [], _ignored_fields(dst, src, dimensions, burst, len(written) - len(read))
    for (tensor, slices, _), rows in ((dst, written[: len(read)]), (src, read)):
        gap = slices[0].stride * width
        if not tensor.memory.is_global:
            violations += _misaligned(rows * width, gap * (per_row > 1))
            gap -= gap % BLOCK_BYTES
        starts = (rows[:, None] * width + np.arange(per_row) * (burst * width + gap)).reshape(-1, 1)
        regions.append(tensor.indexed(starts + np.arange(burst) * width))
    step = move(core, path_pipe(dst.tensor, src.tensor), regions[0], regions[1], len(read) * per_row)
    step.violations += violations
    return step


def _count(name: str, info: SliceInfo, length: int) -> int:
    if info.start_index > info.end_index or 0 < info.shape_value < info.end_index:
        raise illegal(f"{name} runs from {info.start_index} to {info.end_index} in a length of {info.shape_value}")
    return (info.end_index - info.start_index + 1 + info.stride) // (length + info.stride)


def _row_starts(role: str, side: _Side, dimensions: int, has_own_shape: bool) -> Array:
    """The element at which the first burst of each row starts, in the order of the copy."""
    shape = [info.shape_value for info in side.slices] if has_own_shape else side.noted_shape
    if len(shape) < dimensions - 1:
        raise Unsupported(f"a slice copy with no shapeValue is not simulated unless SetShapeInfo gave {role} a shape")
    starts, pitch = np.array([side.slices[0].start_index]), 1
    for dimension, info in enumerate(side.slices[1:dimensions], 1):
        count, pitch = _count(f"slice {dimension} of {role}", info, 1), pitch * shape[dimension - 1]
        require_range("the number of rows", count * len(starts), 1, _MAX_SLICE_ROWS)
        starts = ((info.start_index + np.arange(count)[:, None] * (1 + info.stride)) * pitch + starts).ravel()
    return starts


def _ignored_fields(dst: _Side, src: _Side, dimensions: int, burst: int, spare_rows: int) -> list[Violation]:
    """The source alone says how long and how many the bursts are."""
    to, source, found = dst.slices[0], src.slices[0], []
    lengths = [info.end_index - info.start_index + 1 + info.stride for info in (to, source)]
    if rest := lengths[1] % (burst + source.stride):
        found.append(ignored("the end of slice 0 of src", f"{rest} elements are left over after the last whole burst"))
    if to.burst_len != source.burst_len:
        found.append(ignored(f"dst's burstLen of {to.burst_len}", f"src's is {source.burst_len}"))
    elif spare_rows or lengths[0] // (burst + to.stride) != lengths[1] // (burst + source.stride):
        found.append(ignored("an endIndex of dst", "the slices of src pick another number of bursts"))
    if any(info.burst_len != 1 for side in (dst, src) for info in side.slices[1:dimensions]):
        found.append(ignored("burstLen beyond the first dimension", "single rows are picked there", "set it to 1"))
    return found


def _misaligned(row_starts: Array, gap: int) -> list[Violation]:
    stray = [*row_starts[row_starts % BLOCK_BYTES != 0][:1]]
    if not stray and not gap % BLOCK_BYTES:
        return []
    what = f"a burst starts at byte {stray[0]} of" if stray else f"bursts are {gap} bytes apart in"
    message = f"{what} the UB tensor, which is not a multiple of {BLOCK_BYTES}"
    return [Violation(Kind.MISALIGNED, message, "keep the start, gap and row length to whole blocks")]
