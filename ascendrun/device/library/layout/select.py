"""Select with a mask of whole elements, and DropOut.

Select reads a 32-bit mask as floats: the sign bit alone counts as 0, and a NaN such as -1 picks the scalar either way.
DropOut takes the bits of a mask byte from the lowest up, like every other bit mask on the chip, although the
example on its page reads them from the top. It multiplies by a mask of whole bytes, so a dropped infinity is NaN.
It then multiplies by 1 / keepProb, rounded to the tensor's type.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U32, LocalT, LocalU, Params, ScalarT, local
from ascendrun.device.declare.table import BFLOAT, BYTES, FLOATS, INTS, UNSIGNED, on, require_type
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import DST, NONE, SCRATCH, SRC1, Conduct
from ascendrun.device.library.forms.host_queries import Shape, elements_of, host_query
from ascendrun.device.library.forms.per_element import ANY_FLOAT
from ascendrun.device.library.forms.precision import Compute
from ascendrun.device.library.forms.scratch import Factors, Need, Slots, Use
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import COMPARE_MASK, ceil_div, round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.faults import dubious, illegal, require_range

_LocalBytes = Annotated[LocalTensor, local("uint8_t")]
_MASK_TYPES = on(BYTES | INTS | UNSIGNED | {dtypes.bool_})
_SELECT_PIECE = 4096  # elements that Select takes at a time when its scratch is smallest
_DROP_OUT = Factors(4, 2, widens=True)
_PADDED_BYTES, _PACKED_BYTES, _PACKED_BITS, _PADDED_BITS = 1, 2, 3, 4  # the values of dropOutMode


class SelectWithBytesMaskShapeInfo(Params):
    first_axis: U32 = 0
    src_last_axis: U32 = 0
    mask_last_axis: U32 = 0


class DropOutShapeInfo(Params):
    first_axis: U32 = 0
    src_last_axis: U32 = 0
    mask_last_axis: U32 = 0


def _matrix(tensor: LocalTensor, rows: int, columns: int, pitch: int = 0) -> Region:
    width = tensor.dtype.itemsize
    return tensor.strided((rows, columns), ((pitch or columns) * width, width))


def _require_whole_blocks(role: str, length: int, tensor: LocalTensor) -> None:
    if (size := length * tensor.dtype.itemsize) % BLOCK_BYTES:
        raise illegal(f"a row of {role} has {size:,} bytes, which is no multiple of {BLOCK_BYTES}", "pad the rows")


def _flow_where_kept(keeps: Compute, spread: Compute = np.asarray) -> Compute:
    """Elements that the mask drops feed nothing. `spread` gives each element the mark of its mask element."""

    def flow(values: list[Array], src_marks: Array, mask_marks: Array) -> Array:
        return np.asarray(np.maximum(np.where(keeps(values[1]), src_marks, 0), spread(mask_marks)))

    return flow


def _as_read(flags: Array) -> Array:
    return flags.view(np.float32) if flags.itemsize == 4 else flags


_select_call = library_call(
    "Select",
    optional=(),
    template="typename T, typename U, bool isReuseMask = true",
    types=ANY_FLOAT,
    python="select_with_bytes_mask",
    older="SelectWithBytesMask",
)


@_select_call
def select_tensor_or_scalar(
    core: CoreView,
    dst: LocalT,
    src0: LocalT,
    src1: ScalarT,
    mask: LocalU,
    temp_buffer: TempBuffer,
    info: SelectWithBytesMaskShapeInfo,
    is_reuse_mask: bool = True,
) -> Step:
    return _select(core, dst, src0, src1, lambda flags: _as_read(flags) == 0, mask, temp_buffer, info, is_reuse_mask)


@_select_call
def select_scalar_or_tensor(
    core: CoreView,
    dst: LocalT,
    src0: ScalarT,
    src1: LocalT,
    mask: LocalU,
    temp_buffer: TempBuffer,
    info: SelectWithBytesMaskShapeInfo,
    is_reuse_mask: bool = True,
) -> Step:
    return _select(
        core,
        dst,
        src1,
        src0,
        lambda flags: (_as_read(flags) < 0) | (_as_read(flags) > 0),
        mask,
        temp_buffer,
        info,
        is_reuse_mask,
    )


def _select(
    core: CoreView,
    dst: LocalTensor,
    src: LocalTensor,
    scalar: Any,
    keeps: Compute,
    mask: LocalTensor,
    temp_buffer: LocalTensor | None,
    info: SelectWithBytesMaskShapeInfo,
    is_reuse_mask: bool,
) -> Step:
    in_ub(dst=dst, src=src, mask=mask)
    require_type(core, "the mask of Select", mask.dtype, _MASK_TYPES)
    rows, columns, pitch = info.first_axis, info.src_last_axis, info.mask_last_axis
    _require_whole_blocks("the source", columns, src)
    _require_whole_blocks("the mask", pitch, mask)
    if pitch < columns or pitch % 16:
        raise illegal(f"maskLastAxis is {pitch}; Select takes a multiple of 16, from srcLastAxis ({columns}) up")
    flags, other, is_padded = _matrix(mask, rows, columns, pitch), src.dtype.scalar(scalar), pitch != columns
    effect = Effect(
        _matrix(dst, rows, columns),
        [_matrix(src, rows, columns), flags],
        lambda x, values: np.where(keeps(values), x, other),
        _flow_where_kept(keeps),
        is_steered=True,
    )
    if src.size != rows * columns:
        message = f"Select works on all {src.size:,} elements of its source, but the shape holds {rows * columns:,}"
        core.violate(dubious(message, "call SetSize on the source first"))
    copy = round_up(rows * columns * mask.dtype.itemsize, BLOCK_BYTES) if is_padded and not is_reuse_mask else 0
    conduct = Conduct(
        first=NONE,
        breaks_in_place=SRC1 if mask.dtype.itemsize < dst.dtype.itemsize else NONE,
        is_promised_in_place=True,
        bears_scratch=DST,
        registers=(COMPARE_MASK, "kept") if is_padded else (COMPARE_MASK,),
    )
    return library_step(
        core,
        "Select",
        conduct,
        effect,
        temp_buffer=temp_buffer,
        use=Use(copy + max(2 * rows * columns, 256), copy + 1024),
        spoiled=[mask.span(rows * columns)] if is_padded and is_reuse_mask else [],
    )


def _select_need(count: int, copied_mask_size: int) -> Need:
    """A padded mask is packed first: where it lies, or in a copy with this many bytes per element."""
    copy = round_up(count * copied_mask_size, BLOCK_BYTES)
    return Need(*(copy + max(1024, 512 + 2 * round_up(n, BLOCK_BYTES)) for n in (count, min(count, _SELECT_PIECE))))


@host_query("GetSelectMaxMinTmpSize GetSelectWithBytesMaskMaxMinTmpSize", also_singly=True)
def select_sizes(
    src0_shape: Shape,
    src1_shape: Shape,
    src_type_size: U32,
    mask_shape: Shape,
    mask_type_size: U32,
    is_reuse_mask: bool,
) -> Need:
    src_shape: Sequence[int] = src1_shape if elements_of(src0_shape) == 1 else src0_shape
    if not src_shape or not mask_shape:
        raise BadInput("the scratch-size query of Select needs the shapes of the source tensor and of the mask")
    is_copied = mask_shape[-1] not in (1, src_shape[-1]) and not is_reuse_mask
    return _select_need(elements_of(src_shape), mask_type_size if is_copied else 0)


@library_call(
    "DropOut",
    template="typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0",
    types=on(FLOATS, BFLOAT),
)
def drop_out(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    mask: _LocalBytes,
    temp_buffer: TempBuffer,
    keep_prob: float,
    info: DropOutShapeInfo,
    is_init_bit_mode: bool = False,
    drop_out_mode: U32 = 0,
) -> Step:
    in_ub(dst=dst, src=src, mask=mask)
    require_range("dropOutMode", drop_out_mode, 0, _PADDED_BITS)
    if not 0 < keep_prob <= 1:
        core.violate(dubious(f"keepProb is {keep_prob}, and the manual takes a probability above 0 and up to 1"))
    rows, columns, pitch = info.first_axis, info.src_last_axis, info.mask_last_axis
    mode = drop_out_mode or _infer_mode(columns, pitch)
    per_byte = 8 if mode in (_PACKED_BITS, _PADDED_BITS) else 1
    if per_byte == 8 and is_init_bit_mode:
        raise Unsupported("DropOut with isInitBitMode set is not simulated")
    is_padded = mode in (_PADDED_BYTES, _PADDED_BITS)
    if not is_padded:
        rows, columns, pitch = 1, rows * columns, 0
    elif columns % (2 * per_byte) or columns > pitch * per_byte:
        message = f"{columns} source elements do not take an even number of the {pitch} bytes in a row of the mask"
        raise illegal(message, "check srcLastAxis, maskLastAxis and dropOutMode")
    else:
        _require_whole_blocks("the mask", pitch, mask)
    flags = _matrix(mask, rows, ceil_div(columns, per_byte), pitch)

    with np.errstate(divide="ignore"):
        scale, zero = src.dtype.scalar(np.float32(1) / np.float32(keep_prob)), src.dtype.scalar(0)
    operands = _matrix(dst, rows, columns), [_matrix(src, rows, columns), flags]
    conduct = Conduct(
        breaks_in_place=SRC1, is_promised_in_place=True, bears_scratch=DST, registers=("kept",) if is_padded else ()
    )

    def keeps(values: Array) -> Array:
        return np.unpackbits(values, axis=1, count=columns, bitorder="little")

    def spread(marks: Array) -> Array:
        return np.repeat(marks, per_byte, axis=1)[:, :columns]

    if per_byte == 1:
        effect = Effect(*operands, clamping_floats(core, dst.dtype, lambda x, by: x * by.astype(x.dtype) * scale))
        conduct = conduct._replace(first=SRC1 | SCRATCH)
        use = Slots(1, 2 if src.dtype.itemsize == 2 else 6).use(rows * columns)
    else:
        compute = clamping_floats(core, dst.dtype, lambda x, values: np.where(keeps(values), x * scale, zero))
        effect = Effect(*operands, compute, _flow_where_kept(keeps, spread), is_steered=True)
        conduct = conduct._replace(first=SCRATCH, needs_normal_mode=True, registers=(*conduct.registers, COMPARE_MASK))
        use = Use(REPEAT_BYTES, REPEAT_BYTES)
    spoiled = [mask.span(flags.size)] if is_padded else []
    return library_step(core, "DropOut", conduct, effect, temp_buffer=temp_buffer, use=use, spoiled=spoiled)


def _infer_mode(columns: int, pitch: int) -> int:
    if columns <= pitch:
        return _PACKED_BYTES if columns == pitch else _PADDED_BYTES
    return _PACKED_BITS if columns == pitch * 8 else _PADDED_BITS


@host_query("GetDropOutMaxMinTmpSize", also_singly=True)
def drop_out_sizes(src_shape: Shape, type_size: U32, is_reuse_source: bool) -> Need:
    return _DROP_OUT.need(elements_of(src_shape), type_size)
