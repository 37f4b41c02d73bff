"""SoftMax, LogSoftMax, SimpleSoftMax and AdjustSoftMaxRes.

A row's sum and maximum fill a block each. The shape is the call's `SoftMaxShapeInfo`, or else the source's `ShapeInfo`.
A tiling for another shape is replaced, so an empty one will do. LogSoftMax takes logarithms to base 10.
"""

from functools import partial

import numpy as np

from ascendrun.device.declare.c_types import U8, U32, LocalT, LocalU, ScalarT
from ascendrun.device.declare.table import FLOATS, on
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import S, V
from ascendrun.device.isa.vector.reduce.tree import bits_type
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import DST, ONE_INSTRUCTION, SRC0, SRC1
from ascendrun.device.library.forms.precision import exp, ln
from ascendrun.device.library.forms.rows import FLOAT_LANES, Result, matrix, require_whole_blocks
from ascendrun.device.library.softmax.layout import (
    AFTER_A_BARRIER,
    NO_SHAPE,
    NZ_WIDTH,
    NotedOriginal,
    NotedShape,
    Rows,
    SoftmaxConfig,
    SoftMaxShapeInfo,
    is_for,
    lanes_of,
    nz_elements,
    own_tiling,
    require_statistic_type,
    shape_of,
    with_config,
)
from ascendrun.device.library.softmax.tiling import LogSoftMaxTiling, SoftMaxTiling
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.steps.registers import Registers
from ascendrun.device.steps.step import Effect, Lead, Step
from ascendrun.dtypes import Array, DType, float32

SOFTMAX_DEFAULT_CFG = SoftmaxConfig()
_FLAGS = "typename T, bool isReuseSource = false, bool isBasicBlock = false"
_CONFIG = "const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG"
_WITH_STATISTICS = f"{_FLAGS}, bool isDataFormatNZ = false, {_CONFIG}, typename U = T"
_PER_LN_10 = np.float32(1 / np.log(10))


def _rows(
    core: CoreView,
    name: str,
    src: LocalTensor,
    statistic: DType,
    temp_buffer: LocalTensor | None,
    tiling: SoftMaxTiling,
    shape: SoftMaxShapeInfo,
    is_basic_block: bool,
    is_nz: bool,
) -> Rows:
    """A tiling that the call works out itself covers only the original rows."""
    require_statistic_type(name, src.dtype, statistic)
    if not is_for(tiling, shape) or (is_nz and shape.ori_src_m != shape.src_m):
        k, lanes = shape.src_k, lanes_of(statistic)
        floats = NZ_WIDTH + k if is_nz else lanes + FLOAT_LANES + k * (src.dtype is not float32)
        tiling = own_tiling(core, name, temp_buffer, shape, shape.ori_src_m, lanes, floats, is_basic_block)
    return Rows.of(core, name, src, tiling, shape.ori_src_k, is_basic_block, is_nz)


def _softmax(rows: Rows, src: Array) -> dict[str, Array]:
    largest = rows.maximum(src)
    powers = exp(src - largest)
    total = rows.total(powers)
    return {"max": largest, "sum": total, "dst": powers / total}


def _log_softmax(rows: Rows, src: Array) -> dict[str, Array]:
    results = _softmax(rows, src)
    return results | {"dst": ln(results["dst"]) * _PER_LN_10}


def _statistics(core: CoreView, rows: Rows, **tensors: LocalTensor) -> dict[str, Result]:
    rows.check_groups(core)
    return {
        role: Result(rows.statistic(core, role, tensor), of_rows="src", is_early=True)
        for role, tensor in tensors.items()
    }


def _floats(rows: Rows, data: DType, holds_statistics: bool) -> int:
    """The scratch has a pass's halves as floats, and any statistics that the kernel's tensors cannot hold."""
    tiling = rows.tiling
    if rows.is_nz:
        return tiling.split_m * (tiling.src_k + NZ_WIDTH)
    per_row = tiling.src_k * (data is not float32) + tiling.reduce_k * holds_statistics
    return tiling.split_m * per_row + rows.reducing_floats()


@library_call("SoftMax", template=_WITH_STATISTICS, types=on(FLOATS), python="softmax")
def softmax(
    core: CoreView,
    dst: LocalT,
    sum: LocalU,
    max: LocalU,
    src: LocalT,
    temp_buffer: TempBuffer,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_SHAPE,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
    is_data_format_nz: bool = False,
    config: SoftmaxConfig = SOFTMAX_DEFAULT_CFG,
    src_shape: NotedShape = (),
    src_original_shape: NotedOriginal = (),
) -> Step:
    shape = shape_of("SoftMax", info, src_shape, src_original_shape)
    if not is_data_format_nz:
        shape, is_basic_block = with_config(shape, config, is_basic_block)
    rows = _rows(core, "SoftMax", src, sum.dtype, temp_buffer, tiling, shape, is_basic_block, is_data_format_nz)
    results = _statistics(core, rows, max=max, sum=sum)
    results["dst"] = Result(rows.data("dst", dst), "src", "src", promised_on="src")
    sources, floats = {"src": rows.data("src", src)}, _floats(rows, src.dtype, sum.dtype is not float32)
    formula, ends_in_dst = partial(_softmax, rows), src.dtype is float32 and not rows.is_nz
    return rows.step(
        core, AFTER_A_BARRIER, formula, sources, results, temp_buffer, floats, is_scratch_early=ends_in_dst
    )


@library_call("SoftMax", template=f"{_FLAGS}, {_CONFIG}", types=on(FLOATS), python="softmax")
def softmax_alone(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    temp_buffer: TempBuffer,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_SHAPE,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
    config: SoftmaxConfig = SOFTMAX_DEFAULT_CFG,
    src_shape: NotedShape = (),
    src_original_shape: NotedOriginal = (),
) -> Step:
    shape, _ = with_config(shape_of("SoftMax", info, src_shape, src_original_shape), config, False)
    rows = _rows(core, "SoftMax", src, float32, temp_buffer, tiling, shape, False, False)  # it has no basic blocks
    sources = {"src": rows.data("src", src)}
    results = {"dst": Result(rows.data("dst", dst), "src", "src", promised_on="src")}
    spoiled = [sources["src"]] if is_reuse_source and src.dtype is float32 else []
    formula, floats = partial(_softmax, rows), _floats(rows, src.dtype, True)
    return rows.step(core, AFTER_A_BARRIER, formula, sources, results, temp_buffer, floats, spoiled=spoiled)


@library_call(
    "LogSoftMax",
    optional=(),
    template="typename T, bool isReuseSource = false, bool isDataFormatNZ = false",
    types=on(FLOATS),
    python="log_softmax",
)
def log_softmax(
    core: CoreView,
    dst: LocalT,
    sum: LocalT,
    max: LocalT,
    src: LocalT,
    temp_buffer: TempBuffer,
    tiling: LogSoftMaxTiling,
    info: SoftMaxShapeInfo = NO_SHAPE,
    is_reuse_source: bool = False,
    is_data_format_nz: bool = False,
    src_shape: NotedShape = (),
    src_original_shape: NotedOriginal = (),
) -> Step:
    shape = shape_of("LogSoftMax", info, src_shape, src_original_shape)
    rows = _rows(core, "LogSoftMax", src, src.dtype, temp_buffer, SoftMaxTiling(), shape, False, is_data_format_nz)
    results = _statistics(core, rows, max=max, sum=sum)
    results["dst"] = Result(rows.data("dst", dst), "src", "src", works_on="src")
    sources, floats = {"src": rows.data("src", src)}, _floats(rows, src.dtype, src.dtype is not float32)
    conduct = AFTER_A_BARRIER._replace(ends_with_barrier=src.dtype is float32 and not rows.is_nz)
    return rows.step(core, conduct, partial(_log_softmax, rows), sources, results, temp_buffer, floats)


@library_call("SimpleSoftMax", template=_WITH_STATISTICS, types=on(FLOATS), python="simple_softmax")
def simple_softmax(
    core: CoreView,
    dst: LocalT,
    in_sum: LocalU,
    in_max: LocalU,
    src: LocalT,
    temp_buffer: TempBuffer,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_SHAPE,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
    is_data_format_nz: bool = False,
    config: SoftmaxConfig = SOFTMAX_DEFAULT_CFG,
    src_shape: NotedShape = (),
    src_original_shape: NotedOriginal = (),
) -> Step:
    name, noted = "SimpleSoftMax", shape_of("SimpleSoftMax", info, src_shape, src_original_shape)
    is_in_dst = src.dtype is float32 and not is_data_format_nz  # it takes all the rows at once, and no scratch
    shape = SoftMaxShapeInfo(noted.src_m, noted.src_k, noted.src_m if is_in_dst else noted.ori_src_m, noted.src_k)
    rows = _rows(core, name, src, in_sum.dtype, temp_buffer, tiling, shape, is_basic_block, is_data_format_nz)
    sources = {"src": rows.data("src", src)}
    sources |= {role: rows.statistic(core, role, each) for role, each in (("in_max", in_max), ("in_sum", in_sum))}
    results = {"dst": Result(rows.data("dst", dst), "src", "in_max in_sum", promised_on="src")}
    per_row = 0 if is_in_dst else shape.src_k + rows.tiling.reduce_k * (in_sum.dtype is not float32)

    def formula(src: Array, in_max: Array, in_sum: Array) -> dict[str, Array]:
        return {"dst": exp(src - rows.across(in_max)) / rows.across(in_sum)}

    conduct = AFTER_A_BARRIER._replace(first=SRC0 | SRC1 | DST) if is_in_dst else AFTER_A_BARRIER
    return rows.step(core, conduct, formula, sources, results, temp_buffer, per_row * rows.tiling.split_m)


@library_call(
    "AdjustSoftMaxRes",
    optional=(),
    template="typename T, typename U, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0",
    types=on(FLOATS),
    python="adjust_softmax_res",
    result=bool,
)
def adjust_softmax_res(
    core: CoreView,
    result: LocalT,
    max: LocalU,
    from_bits: U32,
    to: ScalarT,
    info: SoftMaxShapeInfo,
    is_data_format_nz: bool = False,
    step_size_mode: U8 = 0,
) -> Step:
    """It fills each row whose maximum has these bits, and tells whether there was one."""
    in_ub(result=result)
    m, k, bits, value = info.src_m, info.src_k, bits_type(max.dtype), result.dtype.scalar(to)
    require_whole_blocks("AdjustSoftMaxRes", k, result.dtype)
    maxima = matrix("max", max, m, 1, 1 if step_size_mode and not is_data_format_nz else lanes_of(max.dtype))
    rows = matrix("result", result, m, k)
    if is_data_format_nz:
        rows = result.indexed(nz_elements(m, k - k % NZ_WIDTH, m) * result.dtype.itemsize)

    def matching(values: Array) -> Array:
        return np.asarray(values.view(bits.numpy) == bits.wrap(from_bits))

    def adjust(registers: Registers, values: Array, old: Array) -> Array:
        registers.results = bool((matches := matching(values)).any())
        return np.where(matches, value, old)

    def flow(loaded: list[Array], marks: Array, old: Array) -> Array:
        return np.asarray(np.maximum(marks, np.where(matching(loaded[0]), 0, old)))

    effect = Effect(rows, [maxima, rows], adjust, flow, is_steered=True, uses_registers=True)
    lead = Lead(S, reads=[maxima], after=V)
    step = library_step(core, "AdjustSoftMaxRes", ONE_INSTRUCTION, effect, lead=lead, cost="simple", overlaps=[])
    borrow_events, has_rows = step.conclude, bool(rows.size)

    def answer(core: Core) -> bool:
        if borrow_events:
            borrow_events(core)
        return has_rows and bool(core.registers.results)

    step.conclude = answer
    return step
