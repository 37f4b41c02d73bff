"""AscendAntiQuant: int8 weights to 16-bit floats, as `scale * (src + offset)`.

For half, the sum and the product are each rounded. For bfloat16 they are worked out in float. The shape of the
scales comes from the call or from the tensor's ShapeInfo; with neither, there must be one scale for each channel.
Some of A2's forms ignore groups of scales; that is an error, and the intended result is given here.
In Python, the form without an offset takes `temp_buffer` by keyword.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U32, CType, LocalT, LocalU, Params, Passed, local, scalar
from ascendrun.device.declare.table import Body, on, require_type
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import DST, SCRATCH, SOURCES, SRC0, SRC1, SRC2, THROUGH_DST, Conduct
from ascendrun.device.library.forms.host_queries import FACTOR, HALF_NUMBER, Shape, TypeNumber, elements_of, host_query
from ascendrun.device.library.forms.scratch import NO_NEED, NO_USE, Need, Use
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array, bfloat16, float16
from ascendrun.errors import Unsupported
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind

_NAME = "AscendAntiQuant"
_Offsets = Annotated[LocalTensor | None, local("U")]
_Number = Annotated[Any, scalar("U")]
_NotedShape = Annotated[Sequence[int], CType(Passed.NOTED, "scale", (list, tuple))]


class AntiQuantShapeInfo(Params):
    offset_height: U32 = 0
    offset_width: U32 = 0
    scale_height: U32 = 0
    scale_width: U32 = 0


_NO_SHAPES = AntiQuantShapeInfo()
_HALF = THROUGH_DST._replace(first=SRC0 | DST)
_SLOW_BFLOAT = Conduct(first=SRC0 | SCRATCH, breaks_in_place=SOURCES)
_FAST_BFLOAT = Conduct(first=SRC1 | SRC2 | SCRATCH, breaks_in_place=SRC0)


def _forms(body: Body) -> Body:
    """The form without an offset always takes scratch."""
    options: dict[str, Any] = {"template": "typename T, typename U, bool isTranspose", "python": "anti_quant"}
    library_call(_NAME, types=on({float16, bfloat16}), **options)(body)
    return library_call(_NAME, optional=(), without=["offset"], types=on({float16, bfloat16}), **options)(body)


@_forms
def anti_quant(
    core: CoreView,
    dst: LocalU,
    src: LocalT,
    offset: _Offsets,
    scale: LocalU,
    temp_buffer: TempBuffer,
    k: U32,
    shape_info: AntiQuantShapeInfo = _NO_SHAPES,
    is_transpose: bool = False,
    scale_shape: _NotedShape = (),
) -> Step:
    _check(core, dst, src, k, is_transpose)
    noted_height, noted_width = (*scale_shape, 0, 0)[:2]
    height, width = shape_info.scale_height or noted_height, shape_info.scale_width or noted_width
    if shape_info.offset_height not in (0, height) or shape_info.offset_width not in (0, width):
        raise illegal(f"{_NAME} needs offsets and scales of one shape, not {shape_info}")
    channels, groups = (height, width) if is_transpose else (width, height)
    if not (channels and groups):
        channels, groups = src.size // k, 1
        if scale.size != channels:
            message = f"{_NAME} gets {scale.size:,} scales for {channels:,} channels, and no shape for them"
            raise illegal(message, "pass an AntiQuantShapeInfo, or call SetShapeInfo on the scales")
    if k % groups:
        raise illegal(f"{_NAME} cannot split k = {k} into {groups} groups")
    shape = (channels, groups, k // groups) if is_transpose else (groups, k // groups, channels)
    factor_shape = (channels, groups, 1) if is_transpose else (groups, 1, channels)
    factors = {"scale": scale} if offset is None else {"scale": scale, "offset": offset}
    in_ub(**factors)
    sources = [_packed(src, shape), *(_packed(tensor, factor_shape) for tensor in factors.values())]
    conduct, use, has_groups = _path(dst, temp_buffer, k, channels, is_transpose, offset is not None)
    if groups > 1 and not has_groups and core.soc.arch is A2:
        message = f"this form of {_NAME} takes one scale for each channel on {core.soc.name}, not {groups}"
        core.violate(Violation(Kind.ILLEGAL_OPERAND, message, "call it once for each group"))
    effect = Effect(_packed(dst, shape), sources, _arithmetic(core, dst))
    return library_step(core, _NAME, conduct, effect, temp_buffer=temp_buffer, use=use)


def _path(
    dst: LocalTensor, temp_buffer: LocalTensor | None, k: int, channels: int, is_transpose: bool, has_offset: bool
) -> tuple[Conduct, Use, bool]:
    """A2 has a fast way for most shapes, and one that goes piece by piece. Only the latter may follow groups."""
    room = dst.memory.size if temp_buffer is None else temp_buffer.get_length()
    if dst.dtype is float16:
        spread = channels * BLOCK_BYTES * (1 + has_offset)
        if is_transpose and k < 4096 and room >= spread:
            return _HALF, Use(spread, 0), False
        return _HALF, NO_USE, is_transpose or not has_offset
    fast = _fast_bytes(k, channels, is_transpose)
    if is_transpose and k <= 2040 and not k % 64:
        return _FAST_BFLOAT, Use(fast, fast), False
    if is_transpose:
        return _SLOW_BFLOAT, Use(4 * k, 256), True
    if has_offset and room >= fast:
        return _FAST_BFLOAT, Use(fast, 8 * channels), False
    return _SLOW_BFLOAT, Use(8 * channels, 8 * channels), not has_offset


@_forms
def anti_quant_with_one_scale(
    core: CoreView,
    dst: LocalU,
    src: LocalT,
    offset: _Number,
    scale: _Number,
    temp_buffer: TempBuffer,
    k: U32,
    shape_info: AntiQuantShapeInfo = _NO_SHAPES,
    is_transpose: bool = False,
) -> Step:
    _check(core, dst, src, k, is_transpose)
    numbers, compute = (
        [dst.dtype.scalar(number) for number in (scale, offset) if number is not None],
        _arithmetic(core, dst),
    )
    effect = Effect(dst.span(src.size), [src.span(src.size)], lambda values: compute(values, *numbers))
    conduct, use = (_HALF, NO_USE) if dst.dtype is float16 else (_SLOW_BFLOAT, Use(4 * src.size, 256))
    return library_step(core, _NAME, conduct, effect, temp_buffer=temp_buffer, use=use)


def _check(core: CoreView, dst: LocalTensor, src: LocalTensor, k: int, is_transpose: bool) -> None:
    in_ub(dst=dst, src=src)
    require_type(core, _NAME, src.dtype, on({dtypes.int8, dtypes.int4}))
    if src.dtype is dtypes.int4:
        raise Unsupported(f"{_NAME} from int4 is not simulated")
    if not k or (is_transpose and k % BLOCK_BYTES):
        raise illegal(f"k is {k}; {_NAME} takes a positive one, and a multiple of {BLOCK_BYTES} with isTranspose")


def _packed(tensor: LocalTensor, shape: tuple[int, int, int]) -> Region:
    size = tensor.dtype.itemsize
    return tensor.strided(shape, (shape[1] * shape[2] * size, shape[2] * size, size))


def _arithmetic(core: CoreView, dst: LocalTensor) -> Any:
    working = np.float16 if dst.dtype is float16 else np.float32

    def compute(values: Array, scale: Any, offset: Any = 0) -> Array:
        return np.asarray((values.astype(working) + np.asarray(offset, working)) * np.asarray(scale, working))

    return clamping_floats(core, dst.dtype, compute)


def _fast_bytes(k: int, scales: int, is_transpose: bool) -> int:
    return 4 * (80 * scales if is_transpose else 2 * scales + 64 * k)


@host_query("GetAscendAntiQuantMaxMinTmpSize", also_singly=True)
def anti_quant_sizes(
    src_shape: Shape, scale_shape: Shape, is_transpose: bool, input_type: TypeNumber, output_type: TypeNumber
) -> Need:
    if output_type == HALF_NUMBER:
        return NO_NEED
    if elements_of(scale_shape) == 1:
        return Need(4 * elements_of(src_shape), 1024)
    size = _fast_bytes(elements_of(src_shape[:1]), elements_of(scale_shape), is_transpose)
    return Need(size, size)


@host_query("GetAscendAntiQuantTmpBufferFactorSize", FACTOR)
def anti_quant_factor(
    src_shape: Shape, scale_shape: Shape, is_transpose: bool, input_type: TypeNumber, output_type: TypeNumber
) -> tuple[int, int]:
    if output_type != HALF_NUMBER and elements_of(scale_shape) == 1:
        return 1, 0
    return 0, anti_quant_sizes(src_shape, scale_shape, is_transpose, input_type, output_type).least
