"""DataCopy of slices: bursts of whole blocks, picked from a tensor of up to eight dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ascendrun.device.declare.c_types import U32, GlobalT, LocalT, Params, array, ctype_of
from ascendrun.device.declare.table import BYTES, LONGS, WIDTH_16_32, Faces, instruction, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.copy.data_copy import move, path_pipe
from ascendrun.device.memory.tensors import BaseTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array, bool_, float64
from ascendrun.errors import Unsupported
from ascendrun.report.faults import Violation, illegal, require_range
from ascendrun.report.kinds import Kind

_MAX_DIMENSIONS = 8
_FACES = Faces(pyasc_keywords={"slice_list1": "dst_slice_info", "slice_list2": "src_slice_info"})
_TYPES = on(WIDTH_16_32 | BYTES, LONGS | {bool_, float64})


@dataclass
class SliceInfo(Params):
    """One dimension, the innermost first. `stride` is the gap between bursts, and `end_index` is included."""

    start_index: U32 = 0
    end_index: U32 = 31
    stride: U32 = 0
    burst_len: U32 = 32
    shape_value: U32 = 0


Slices = Annotated[Sequence[SliceInfo], array(ctype_of(SliceInfo))]


@instruction("DataCopy", types=_TYPES, faces=_FACES)
def copy_slices_in(
    core: CoreView, dst: LocalT, src: GlobalT, dst_slice_info: Slices, src_slice_info: Slices, dim_value: U32 = 1
) -> Step:
    dst.require_memory("dst", "UB")
    return _copy_slices(core, dst, src, dst_slice_info, src_slice_info, dim_value)


@instruction("DataCopy", types=_TYPES, faces=_FACES)
def copy_slices_out(
    core: CoreView, dst: GlobalT, src: LocalT, dst_slice_info: Slices, src_slice_info: Slices, dim_value: U32 = 1
) -> Step:
    src.require_memory("src", "UB")
    return _copy_slices(core, dst, src, dst_slice_info, src_slice_info, dim_value)


def _copy_slices(
    core: CoreView,
    dst: BaseTensor,
    src: BaseTensor,
    to: Sequence[SliceInfo],
    source: Sequence[SliceInfo],
    dimensions: int,
) -> Step:
    require_range("dimValue", dimensions, 1, _MAX_DIMENSIONS)
    if min(len(to), len(source)) < dimensions:
        raise illegal(f"dimValue is {dimensions}, but the slice lists hold {len(to)} and {len(source)}")
    if to[0].burst_len != source[0].burst_len:
        raise illegal(f"burstLen is {to[0].burst_len} for dst and {source[0].burst_len} for src; they must be equal")
    width = dst.dtype.itemsize
    burst = to[0].burst_len * BLOCK_BYTES // width
    require_range("burstLen", to[0].burst_len, 1, core.soc.arch.memory_bytes["UB"] // BLOCK_BYTES)
    written, read = _burst_starts("dst", to[:dimensions], burst), _burst_starts("src", source[:dimensions], burst)
    if len(written) != len(read):
        raise illegal(f"the slices pick {len(read)} bursts from src and {len(written)} from dst")
    out, values = (t.indexed((at[:, None] + np.arange(burst)) * width) for t, at in ((dst, written), (src, read)))
    step = move(core, path_pipe(dst, src), out, values, len(read))
    in_ub = (read if dst.memory.is_global else written) * width
    if (stray := in_ub[in_ub % BLOCK_BYTES != 0]).size:
        message = f"a burst starts at byte {stray[0]} of the UB tensor, which is not a multiple of {BLOCK_BYTES}"
        step.violations.append(
            Violation(Kind.MISALIGNED, message, "keep the start, gap and row length to whole blocks")
        )
    return step


def _burst_starts(role: str, slices: Sequence[SliceInfo], burst: int) -> Array:
    """The element at which each burst starts, in the order of the copy."""
    starts, pitch = np.zeros(1, np.int64), 1
    for dimension, info in enumerate(slices):
        name, length = f"slice {dimension} of {role}", 1 if dimension else burst
        if dimension and info.burst_len != 1:
            raise illegal(f"{name} has burstLen {info.burst_len}; beyond the first dimension it must be 1")
        if not pitch:
            raise Unsupported("a slice copy that takes the shape from its tensors is not simulated: set shapeValue")
        if info.start_index > info.end_index or 0 < info.shape_value < info.end_index:
            raise illegal(f"{name} runs from {info.start_index} to {info.end_index} in a length of {info.shape_value}")
        count, rest = divmod(info.end_index - info.start_index + 1 + info.stride, length + info.stride)
        if rest and not dimension:
            raise illegal(f"{name} does not end with a whole burst of {length} elements: {rest} are left over")
        require_range("the number of bursts", count * len(starts), 1, 1 << 16)
        picked = info.start_index + np.arange(count) * (length + info.stride)
        starts, pitch = (picked[:, None] * pitch + starts).ravel(), pitch * info.shape_value
    return starts
