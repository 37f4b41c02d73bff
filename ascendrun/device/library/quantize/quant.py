"""AscendQuant: floats to int8.

It works in half whatever its source is, as its page's steps do, so it rounds the source, the product and the sum.
On A2 it casts tensors of float scales and offsets where they lie, which spoils their first halves.
In Python, pass what follows a tensor of scales by keyword, or that tensor may be taken for the scratch.
"""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U32, LocalT, Params, ScalarT, local
from ascendrun.device.declare.table import FLOATS, Body, on, require_type
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import RoundMode
from ascendrun.device.isa.numerics.conversions import converter
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.device.library.forms.call import Count, TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import DST, SCRATCH, SOURCES, SRC0, SRC1, SRC2, Conduct
from ascendrun.device.library.forms.host_queries import FACTOR, Shape, elements_of, host_query
from ascendrun.device.library.forms.scratch import Need, Slots
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array, float16
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind, Severity

_Bytes = Annotated[LocalTensor, local("int8_t")]
_QUANT = "typename T, bool isReuseSource = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG"


class AscendQuantConfig(Params):
    calc_count: U32 = 0
    offset_count: U32 = 0
    scale_count: U32 = 0
    work_local_size: U32 = 0


ASCEND_QUANT_DEFAULT_CFG = AscendQuantConfig()


def _counted_together(*counts: str) -> Callable[[Body], Body]:
    """The forms of AscendQuant with all of these counts, and with none."""

    def declare(body: Body) -> Body:
        library_call("AscendQuant", template=_QUANT, python="quant")(body)
        return library_call("AscendQuant", without=counts, template=_QUANT, python="quant")(body)

    return declare


@_counted_together("count")
def quant(
    core: CoreView,
    dst: _Bytes,
    src: LocalT,
    temp_buffer: TempBuffer,
    scale: float,
    offset: float,
    count: Count,
    is_reuse_source: bool = False,
    config: AscendQuantConfig = ASCEND_QUANT_DEFAULT_CFG,
) -> Step:
    count = config.calc_count if config.calc_count and config.work_local_size else src.size if count is None else count
    return _quant_step(core, dst, src, temp_buffer, np.float32(scale), np.float32(offset), 1, count)


@_counted_together("scale_count", "count")
def quant_with_scales(
    core: CoreView,
    dst: _Bytes,
    src: LocalT,
    temp_buffer: TempBuffer,
    scale: LocalT,
    offset: ScalarT,
    scale_count: Count,
    count: Count,
    is_reuse_source: bool = False,
    config: AscendQuantConfig = ASCEND_QUANT_DEFAULT_CFG,
) -> Step:
    columns, count = _channels(src, scale, scale_count, count, config)
    in_ub(scale=scale)
    return _quant_step(core, dst, src, temp_buffer, scale.span(columns), src.dtype.scalar(offset), columns, count)


@_counted_together("scale_count", "offset_count", "count")
def quant_with_scales_and_offsets(
    core: CoreView,
    dst: _Bytes,
    src: LocalT,
    temp_buffer: TempBuffer,
    scale: LocalT,
    offset: LocalT,
    scale_count: Count,
    offset_count: Count,
    count: Count,
    is_reuse_source: bool = False,
    config: AscendQuantConfig = ASCEND_QUANT_DEFAULT_CFG,
) -> Step:
    if scale_count != offset_count:
        raise illegal(f"AscendQuant needs as many offsets as scales, not {offset_count} and {scale_count}")
    columns, count = _channels(src, scale, scale_count, count, config)
    in_ub(scale=scale, offset=offset)
    return _quant_step(core, dst, src, temp_buffer, scale.span(columns), offset.span(columns), columns, count)


def _channels(
    src: LocalTensor, scale: LocalTensor, columns: int | None, count: int | None, config: AscendQuantConfig
) -> tuple[int, int]:
    """The number of scales, and of elements."""
    if config.calc_count and config.scale_count and config.work_local_size:
        columns, count = config.scale_count, config.calc_count
    elif columns is None or count is None:
        columns, count = scale.size, src.size
    if not columns or columns % BLOCK_BYTES or count % columns:
        help = f"the scales are a multiple of {BLOCK_BYTES}, and the elements a multiple of the scales"
        raise illegal(f"AscendQuant gets {columns:,} scales for {count:,} elements", help)
    return columns, count


def _quant_step(
    core: CoreView,
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: LocalTensor | None,
    scale: Any,
    offset: Any,
    columns: int,
    count: int,
) -> Step:
    """The scale and the offset are each a number or a region of `columns` elements."""
    in_ub(dst=dst, src=src)
    require_type(core, "AscendQuant", src.dtype, on(FLOATS))
    to_int8, size = converter(float16, dtypes.int8, RoundMode.CAST_RINT), src.dtype.itemsize
    assert to_int8 is not None
    regions = [each for each in (scale, offset) if isinstance(each, Region)]
    numbers = [each for each in (scale, offset) if not isinstance(each, Region)]
    settle = clamping_floats(core, float16, np.asarray)

    def compute(*values: Array) -> Array:
        x, factor, shift = (settle(np.asarray(value, np.float16)) for value in (*values, *numbers))
        return to_int8(settle(settle(x * factor) + shift))

    shape, violations = (count // columns, columns), []
    if count * size % BLOCK_BYTES:
        message = f"AscendQuant is promised for whole blocks, not for {count:,} {src.dtype} elements"
        violations.append(Violation(Kind.ILLEGAL_OPERAND, message, severity=Severity.WARNING))
    source, target = src.strided(shape, (columns * size, size)), dst.strided(shape, (columns, 1))
    recast = [each.part(slice(columns // 2)) for each in regions if size == 4 and core.soc.arch is A2]
    bearing = SRC0 if regions else DST | SRC0
    first = SRC1 | SCRATCH if len(recast) == 1 else SOURCES | SCRATCH
    return library_step(
        core,
        "AscendQuant",
        Conduct(first=first, breaks_in_place=SRC1 | SRC2, is_promised_in_place=True, bears_scratch=bearing),
        Effect(target, [source, *regions], compute),
        temp_buffer=temp_buffer,
        use=Slots(1, 2).use(columns if regions else count),
        spoiled=recast,
        violations=violations,
    )


@host_query("GetAscendQuantMaxMinTmpSize")
def quant_sizes(src_shape: Shape, type_size: U32) -> Need:
    return Need(round_up(max(2 * elements_of(src_shape), 2 * REPEAT_BYTES), BLOCK_BYTES), 2 * REPEAT_BYTES)


@host_query("GetAscendQuantTmpBufferFactorSize", FACTOR)
def quant_factor() -> tuple[int, int]:
    return 2, 0
