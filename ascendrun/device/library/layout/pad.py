"""Pad and UnPad: between ragged rows that follow each other and rows of whole blocks."""

from collections.abc import Sequence
from typing import Annotated

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I32, U16, U32, LocalT, Params, array, integer
from ascendrun.device.declare.table import FLOATS, INTS, UNSIGNED, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.lanes import leading_lanes, mask_of
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import DST, NONE, ONE_INSTRUCTION, SCRATCH, SOURCES, Conduct
from ascendrun.device.library.forms.host_queries import (
    Platform,
    Shape,
    Tiling,
    host_query,
    lengths_of,
    require_type_size,
)
from ascendrun.device.library.forms.scratch import NO_NEED, NO_USE, Need, Use
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step, fill
from ascendrun.report.faults import Violation, illegal, require_range
from ascendrun.report.kinds import Kind, Severity

_TYPES = on(FLOATS | INTS | UNSIGNED)
_SCRATCH_PER_ELEMENT, _LEAST_ELEMENTS = 2 * BLOCK_BYTES, 16
_PAD = Conduct(ends_with_barrier=False, is_counter=None, needs_normal_mode=True)


class PadParams(Params):
    left_pad: U16 = 0
    right_pad: U16 = 0
    pad_value: I32 = 0


class UnPadParams(Params):
    left_pad: U16 = 0
    right_pad: U16 = 0


class PadTiling(Tiling):
    src_height: U32 = 0
    src_width: U32 = 0
    src_ori_width: U32 = 0
    unused: Annotated[Sequence[int], array(integer(dtypes.uint32), 23)] = (0,) * 23


class UnPadTiling(Tiling):
    src_height: U32 = 0
    src_width: U32 = 0
    unused: Annotated[Sequence[int], array(integer(dtypes.uint32), 6)] = (0,) * 6


def _columns(tensor: LocalTensor, height: int, pitch: int, first: int, count: int) -> Region:
    """Columns of rows that are `pitch` elements apart. Only the tensor's own start has to be aligned."""
    size = tensor.dtype.itemsize
    return tensor.strided((height, count), (pitch * size, size), offset=first * size, align=size if first else 0)


def _require_rows(name: str, height: int, width: int) -> None:
    if not height or not width:
        raise illegal(f"the tiling gives {name} {height} rows of {width} elements", f"fill it with {name}TilingFunc")


@library_call("Pad", template="typename T", types=_TYPES)
def pad(
    core: CoreView, dst: LocalT, src: LocalT, params: PadParams, temp_buffer: TempBuffer, tiling: PadTiling
) -> Step:
    in_ub(dst=dst, src=src)
    height, width, size = tiling.src_height, tiling.src_width, src.dtype.itemsize
    _require_rows("Pad", height, width)
    left, right, pitch = params.left_pad, params.right_pad, round_up(width, BLOCK_BYTES // size)
    value, use, violations = dst.dtype.scalar(params.pad_value), NO_USE, []
    if pitch == width:  # the rows stay where they are, and the start of their spare columns is overwritten
        valid = tiling.src_ori_width
        if left or not 0 < width - valid <= BLOCK_BYTES // size or valid + right > width:
            message = f"Pad cannot add {left} and {right} columns to {valid} valid ones in rows of {width}"
            raise illegal(message, "rows of whole blocks are padded on the right only, within their last block")
        rest = (height, pitch, valid + right, width - valid - right)
        effects = [Effect(_columns(dst, *rest), [_columns(src, *rest)])]
        mask = mask_of((1 << right) - 1 << BLOCK_BYTES // size - (width - valid))
        conduct = _PAD._replace(first=SOURCES | DST, is_promised_in_place=True, mask=mask)
    else:
        valid, use = width, Use(*_pad_need(height * width))
        # In place, a pass's rows of the result would cover source rows that a later pass reads.
        is_whole = temp_buffer is None or temp_buffer.get_length() >= use.most
        block = leading_lanes(BLOCK_BYTES // size) if left or right else None
        conduct = _PAD._replace(first=SCRATCH, breaks_in_place=NONE if is_whole else SOURCES, mask=block)
        if left + width + right > pitch:
            raise illegal(f"Pad cannot add {left} and {right} columns to {width}: the next whole block ends at {pitch}")
        if left + width + right < pitch and height > 1:
            message = f"Pad makes rows of {left + width + right} elements, which its copies cannot place"
            violations.append(Violation(Kind.ILLEGAL_OPERAND, message, f"pad them to {pitch}, a whole block"))
        if height * width * size % BLOCK_BYTES:
            message = f"the source of Pad has {height * width * size:,} bytes, which is no multiple of {BLOCK_BYTES}"
            violations.append(Violation(Kind.ILLEGAL_OPERAND, message))
        effects = [fill(_columns(dst, height, pitch, 0, left), value)]
    effects += [
        Effect(_columns(dst, height, pitch, left, valid), [_columns(src, height, width, 0, valid)]),
        fill(_columns(dst, height, pitch, left + valid, right), value),
    ]
    return library_step(
        core, "Pad", conduct, *effects, temp_buffer=temp_buffer, use=use, cost="simple", violations=violations
    )


def _pad_need(count: int) -> Need:
    return Need(round_up(count, _LEAST_ELEMENTS) * _SCRATCH_PER_ELEMENT, _LEAST_ELEMENTS * _SCRATCH_PER_ELEMENT)


@host_query("GetPadMaxMinTmpSize")
def pad_sizes(src_shape: Shape, type_size: U32) -> Need:
    require_type_size("GetPadMaxMinTmpSize", type_size)
    height, width = lengths_of("GetPadMaxMinTmpSize", src_shape, 2)
    return _pad_need(height * width)


@host_query("PadTilingFunc", outputs=())
def pad_tiling(src_shape: Shape, ori_src_shape: Shape, stack_buffer_size: U32, type_size: U32) -> PadTiling:
    require_type_size("PadTilingFunc", type_size)
    height, width = lengths_of("PadTilingFunc", src_shape, 2)
    return PadTiling(height, width, lengths_of("PadTilingFunc", ori_src_shape, 2)[1])


@library_call("UnPad", template="typename T", types=_TYPES, python="unpad")
def unpad(
    core: CoreView, dst: LocalT, src: LocalT, params: UnPadParams, temp_buffer: TempBuffer, tiling: UnPadTiling
) -> Step:
    in_ub(dst=dst, src=src)
    height, width, per_block = tiling.src_height, tiling.src_width, BLOCK_BYTES // src.dtype.itemsize
    _require_rows("UnPad", height, width)
    if width % per_block:
        raise illegal(f"UnPad takes rows of whole blocks, not of {width} {src.dtype} elements")
    require_range("right_pad", params.right_pad, 0, per_block - 1)
    kept, violations = width - params.right_pad, []
    if params.left_pad:
        message = f"left_pad is {params.left_pad}, but UnPad drops columns on the right only"
        violations.append(Violation(Kind.ILLEGAL_OPERAND, message, severity=Severity.WARNING))
    effect = Effect(_columns(dst, height, kept, 0, kept), [_columns(src, height, width, 0, kept)])
    conduct = ONE_INSTRUCTION._replace(registers=("kept",))
    return library_step(core, "UnPad", conduct, effect, temp_buffer=temp_buffer, cost="simple", violations=violations)


@host_query("GetUnPadMaxMinTmpSize")
def unpad_sizes(platform: Platform, src_shape: Shape, type_size: U32) -> Need:
    return NO_NEED


@host_query("UnPadTilingFunc", outputs=())
def unpad_tiling(src_shape: Shape, stack_buffer_size: U32, type_size: U32) -> UnPadTiling:
    require_type_size("UnPadTilingFunc", type_size)
    height, width = lengths_of("UnPadTilingFunc", src_shape, 2)
    return UnPadTiling(height, width)
