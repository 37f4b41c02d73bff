"""AscendDequant: int32 to floats. It multiplies in float, and rounds once more to the destination's type."""

from typing import Annotated, Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U32, ApiEnum, LocalT, Params, local, scalar
from ascendrun.device.declare.table import BFLOAT, FLOATS, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.device.library.forms.call import Count, TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import DST, SCRATCH, SRC1, Conduct
from ascendrun.device.library.forms.host_queries import FACTOR, Shape, host_query, lengths_of
from ascendrun.device.library.forms.scratch import Need, Use
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Step, clobber
from ascendrun.dtypes import Array, bfloat16, float16, float32
from ascendrun.errors import Unsupported
from ascendrun.report.faults import illegal, require_range

_Sums = Annotated[LocalTensor, local("int32_t")]
_Scales = Annotated[LocalTensor, local("U")]
_DEQUANT = "typename T, typename U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW"
_DEQUANT_SCALES = {float16: (dtypes.uint64,), bfloat16: (bfloat16, float32), float32: (bfloat16, float32)}


class DequantParams(Params):
    m: U32 = 0
    n: U32 = 0
    cal_count: U32 = 0


class DeQuantMode(ApiEnum):
    DEQUANT_WITH_SINGLE_ROW = 0
    DEQUANT_WITH_MULTI_ROW = 1


@library_call("AscendDequant", template=_DEQUANT, types=on(FLOATS | BFLOAT), python="dequant")
def dequant(
    core: CoreView,
    dst: LocalT,
    src: _Sums,
    scale: _Scales,
    temp_buffer: TempBuffer,
    params: DequantParams,
    mode: DeQuantMode = DeQuantMode.DEQUANT_WITH_SINGLE_ROW,
) -> Step:
    rows, columns, valid = _dequant_shape(dst, params, mode)
    return _dequant_step(core, dst, src, temp_buffer, _scales_for(dst, scale, valid), rows, columns, valid)


@library_call("AscendDequant", template=_DEQUANT, types=on({float32, bfloat16}), python="dequant")
def dequant_with_one_scale(
    core: CoreView,
    dst: LocalT,
    src: _Sums,
    scale: Annotated[Any, scalar("U")],
    temp_buffer: TempBuffer,
    params: DequantParams,
    mode: DeQuantMode = DeQuantMode.DEQUANT_WITH_SINGLE_ROW,
) -> Step:
    return _dequant_step(core, dst, src, temp_buffer, np.float32(scale), *_dequant_shape(dst, params, mode))


@library_call(
    "AscendDequant", optional=("temp_buffer", "count"), template=_DEQUANT, types=on(FLOATS | BFLOAT), python="dequant"
)
def dequant_without_shape(
    core: CoreView,
    dst: LocalT,
    src: _Sums,
    scale: _Scales,
    temp_buffer: TempBuffer,
    count: Count,
    mode: DeQuantMode = DeQuantMode.DEQUANT_WITH_SINGLE_ROW,
) -> Step:
    """The older form, in which a row is as long as the tensor of scales."""
    count, columns = src.size if count is None else count, scale.size
    if not columns or src.size % columns:
        raise illegal(f"AscendDequant gets {columns:,} scales for a source of {src.size:,} elements")
    require_range("count", count, 1, src.size)
    if count > columns and count % columns:
        raise Unsupported("AscendDequant with a count that ends within a later row is not simulated")
    params = DequantParams(max(count // columns, 1), columns, min(count, columns))
    return dequant(core, dst, src, scale, temp_buffer, params, DeQuantMode.DEQUANT_WITH_MULTI_ROW)


def _dequant_shape(dst: LocalTensor, params: DequantParams, mode: DeQuantMode) -> tuple[int, int, int]:
    """The rows, their length and how many elements of each count."""
    rows, columns, valid = params.m, params.n, params.cal_count
    if columns * 4 % BLOCK_BYTES:
        raise illegal(f"AscendDequant takes rows of whole blocks, not of {columns} int32 elements")
    require_range("cal_count", valid, 1, columns)
    folds = rows == 1 and not valid * dst.dtype.itemsize % BLOCK_BYTES and not columns % valid
    if folds and mode is DeQuantMode.DEQUANT_WITH_SINGLE_ROW:
        return columns // valid, valid, valid
    return rows, columns, valid


def _scales_for(dst: LocalTensor, scale: LocalTensor, count: int) -> Region:
    in_ub(scale=scale)
    if scale.dtype not in _DEQUANT_SCALES[dst.dtype]:
        taken = " or ".join(map(str, _DEQUANT_SCALES[dst.dtype]))
        raise illegal(f"AscendDequant to {dst.dtype} takes scales of {taken}, not {scale.dtype}")
    # A 64-bit scale is a float in its low half.
    return scale.strided((count,), (8,), dtype=float32) if scale.dtype is dtypes.uint64 else scale.span(count)


def _dequant_step(
    core: CoreView,
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: LocalTensor | None,
    scale: Any,
    rows: int,
    columns: int,
    valid: int,
) -> Step:
    in_ub(dst=dst, src=src)
    size = dst.dtype.itemsize
    pitch = round_up(columns * size, BLOCK_BYTES)
    sources = [src.strided((rows, valid), (columns * 4, 4)), *([scale] if isinstance(scale, Region) else [])]

    zero = np.float32(0.0 if size == 4 else -0.0)  # a float result is copied out by adding 0, so it is never -0

    def compute(sums: Array, factor: Any = scale) -> Array:
        return np.asarray(sums.astype(np.float32) * factor.astype(np.float32) + zero)

    rest = dst.strided((rows, columns - valid), (pitch, size), offset=valid * size, align=size)
    result = Effect(dst.strided((rows, valid), (pitch, size)), sources, clamping_floats(core, dst.dtype, compute))
    is_gathered = isinstance(scale, Region) and scale.strides == (8,)
    conduct = Conduct(first=SRC1 | SCRATCH, bears_scratch=DST, registers=("kept",) if is_gathered else ())
    scales = 4 * round_up(valid, 8)
    use = Use(scales + 4 * rows * columns, scales + 4 * columns)
    return library_step(core, "AscendDequant", conduct, result, clobber(rest), temp_buffer=temp_buffer, use=use)


@host_query("GetAscendDequantMaxMinTmpSize")
def dequant_sizes(src_shape: Shape, type_size: U32) -> Need:
    rows, columns = lengths_of("GetAscendDequantMaxMinTmpSize", [1, *src_shape][-max(len(src_shape), 2) :], 2)
    fixed = REPEAT_BYTES + BLOCK_BYTES + 4 * columns
    return Need(fixed + 4 * rows * columns, fixed + 4 * columns)


@host_query("GetAscendDequantTmpBufferFactorSize", FACTOR)
def dequant_factor(src_shape: Shape) -> tuple[int, int]:
    """The vendor's extra size counts floats here, not bytes."""
    extra = (REPEAT_BYTES + BLOCK_BYTES) // 4
    if len(src_shape) == 1:
        return 2, extra
    return 1, extra + lengths_of("GetAscendDequantTmpBufferFactorSize", src_shape, 2)[1]
