"""Sum, Mean, ReduceXorSum and CumSum.

Sum and Mean add each row in one binary tree, and Mean then multiplies by 1 / n, rounded to the type of the sum.
ReduceXorSum is exact before it clamps. CumSum adds in sequence, halves as floats. Its last row is the last row of the
result, along either axis.
"""

from typing import Annotated

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I32, U32, ApiEnum, IdleT, LocalT, Params, type_
from ascendrun.device.declare.table import FLOATS, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.device.isa.vector.lanes import mask_of
from ascendrun.device.isa.vector.reduce.tree import settler, tree_sum
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import DST, ONE_INSTRUCTION, SCRATCH, SOURCES, Conduct
from ascendrun.device.library.forms.host_queries import Shape, elements_of, factor_query, host_query
from ascendrun.device.library.forms.scratch import NO_USE, Factors, Need, Use
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array, DType
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.faults import Violation, dubious, ignored, illegal, require_range
from ascendrun.report.kinds import Kind, Severity


class SumParams(Params):
    outter: U32 = 1
    inner: U32 = 0
    n: U32 = 0


class MeanParams(Params):
    outter: U32 = 1
    inner: U32 = 0
    n: U32 = 0


class CumSumAlgorithm(ApiEnum):
    CUMSUM_ALGORITHM_LINEBYLINE = 0
    CUMSUM_ALGORITHM_SKLANSKY = 1


class CumSumConfig(Params):
    is_last_axis: bool = True
    is_reuse_source: bool = False
    output_last_row: bool = False
    algorithm: CumSumAlgorithm = CumSumAlgorithm.CUMSUM_ALGORITHM_LINEBYLINE


class CumSumInfo(Params):
    outter: U32 = 0
    inner: U32 = 0


_DEFAULT_CUM_SUM = CumSumConfig(output_last_row=True)


def _repeats(n: int, type_size: int) -> int:
    if type_size not in (2, 4):
        raise BadInput(f"a scratch-size query got the type size {type_size}; this call takes 2 or 4")
    return ceil_div(n * type_size, REPEAT_BYTES)


@host_query("GetSumMaxMinTmpSize")
def sum_need(n: U32, type_size: U32, is_reuse_source: bool) -> Need:
    size = round_up(_repeats(n, type_size) * type_size, BLOCK_BYTES)
    return Need(size, size)


@host_query("GetMeanMaxMinTmpSize")
def mean_need(n: U32, src_type_size: U32, acc_type_size: U32, is_reuse_source: bool) -> Need:
    size = round_up(_repeats(n, max(src_type_size, acc_type_size)), BLOCK_BYTES)
    if acc_type_size > src_type_size:
        size += 2 * round_up(n * src_type_size, BLOCK_BYTES)  # a row, widened
    return Need(size, size)


@host_query("GetReduceXorSumMaxMinTmpSize")
def xor_sum_need(src_shape: Shape, type_size: U32, is_reuse_source: bool) -> Need:
    size = (2 if is_reuse_source else 3) * max(elements_of(src_shape) * type_size, REPEAT_BYTES)
    return Need(size, size)


@host_query("GetCumSumMaxMinTmpSize")
def cum_sum_need(src_shape: Shape, type_size: U32, is_last_axis: bool, is_reuse_source: bool) -> Need:
    if len(src_shape) != 2:
        raise BadInput(f"GetCumSumMaxMinTmpSize takes a shape of two axes, not {list(src_shape)}")
    if not is_last_axis:
        size = 4 * elements_of(src_shape) if type_size == 2 else 0
        return Need(size, size)
    per_row = src_shape[1] * type_size * (3 if type_size == 2 else 2)  # rows are transposed sixteen at a time
    return Need(round_up(src_shape[0], 16) * per_row, 16 * per_row)


factor_query("Mean", Factors(1, 1))


def _require_whole_blocks(inner: int, dtype: DType) -> None:
    if inner * dtype.itemsize % BLOCK_BYTES:
        raise illegal(f"inner is {inner}, and that many {dtype} elements are not a multiple of {BLOCK_BYTES} bytes")


def _rows(
    core: CoreView, dst: LocalTensor, src: LocalTensor, params: SumParams | MeanParams, reduce_dim: int
) -> Region:
    """`inner` only spaces the rows."""
    in_ub(dst=dst, src=src)
    if reduce_dim != -1:
        raise illegal(f"reduce_dim is {reduce_dim}; only the last axis, -1, can be reduced")
    if params.outter > 1:
        _require_whole_blocks(params.inner, src.dtype)
    if not params.n:
        raise illegal("n is 0, so the rows have no elements")
    if params.n > params.inner or params.inner * src.dtype.itemsize % BLOCK_BYTES:
        message = f"inner is {params.inner} for rows of {params.n} {src.dtype} elements"
        core.violate(dubious(message, f"round n up to a multiple of {BLOCK_BYTES} bytes"))
    return src.strided((params.outter, params.n), (params.inner * src.dtype.itemsize, src.dtype.itemsize))


def _row_marks(marks: Array) -> Array:
    return np.asarray(marks.max(axis=1))


@library_call(
    "Sum",
    template="typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false",
    types=on(FLOATS),
)
def sum_rows(
    core: CoreView, dst: LocalT, src: LocalT, temp_buffer: TempBuffer, params: SumParams, reduce_dim: I32 = -1
) -> Step:
    rows, settle = _rows(core, dst, src, params, reduce_dim), settler(core, src.dtype)
    effect = Effect(dst.span(params.outter), [rows], lambda x: tree_sum(x, settle), _row_marks)
    conduct, use, repeats = ONE_INSTRUCTION, NO_USE, _repeats(params.n, src.dtype.itemsize)
    if repeats > 1:
        size, per_repeat = repeats * src.dtype.itemsize, REPEAT_BYTES // src.dtype.itemsize
        while repeats > per_repeat:
            repeats = ceil_div(repeats, per_repeat)
        conduct, use = Conduct(bears_scratch=SOURCES, mask=mask_of(repeats)), Use(size, size)
    return library_step(core, "Sum", conduct, effect, temp_buffer=temp_buffer, use=use, cost="reduce repeat")


@library_call(
    "Mean",
    template=(
        "typename T, typename accType = T, bool isReuseSource = false, bool isBasicBlock = false, "
        "int32_t reduceDim = -1"
    ),
    types=on(FLOATS),
)
def mean_rows(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    temp_buffer: TempBuffer,
    params: MeanParams,
    acc_type: Annotated[DType | None, type_("accType")] = None,
    reduce_dim: I32 = -1,
) -> Step:
    wide = acc_type or src.dtype
    if wide not in (src.dtype, dtypes.float32):
        raise illegal(f"Mean cannot add {src.dtype} elements as {wide}", "leave acc_type out, or make it float32")
    rows, settle = _rows(core, dst, src, params, reduce_dim), settler(core, wide)
    share = wide.scalar(np.float32(1) / np.float32(params.n))
    compute = clamping_floats(core, dst.dtype, lambda x: tree_sum(x.astype(wide.numpy), settle) * share)
    effect = Effect(dst.span(params.outter), [rows], compute, _row_marks)
    repeats = _repeats(params.n, wide.itemsize)
    size, conduct = repeats * wide.itemsize, Conduct(ends_with_barrier=False)
    if wide is not src.dtype:
        _require_whole_blocks(params.inner, wide)  # the sums follow a widened row in the scratch
        require_range("n", params.n, 1, params.inner)
        size += params.inner * wide.itemsize
    elif repeats > 1:
        conduct = conduct._replace(bears_scratch=SOURCES, mask=mask_of(params.outter))
    else:
        size, conduct = 0, conduct._replace(first=SOURCES | DST)
    asked, violations = mean_need(params.n, src.dtype.itemsize, wide.itemsize, False).least, []
    if temp_buffer is not None and asked <= temp_buffer.get_length() < size:
        message = f"Mean writes {size:,} bytes of scratch, more than its query asks for and than this tensor holds"
        violations.append(Violation(Kind.CAPACITY, message, "give it that many", Severity.WARNING))
    use = Use(size, min(size, asked))
    return library_step(
        core, "Mean", conduct, effect, temp_buffer=temp_buffer, use=use, cost="reduce repeat", violations=violations
    )


@library_call("ReduceXorSum", types=on({dtypes.int16}))
def reduce_xor_sum(
    core: CoreView,
    dst: LocalT,
    src0: LocalT,
    src1: LocalT,
    temp_buffer: TempBuffer,
    count: U32,
    is_reuse_source: bool = False,
) -> Step:
    in_ub(dst=dst, src0=src0, src1=src1)
    sources = [src0.span(count), src1.span(count)]
    effect = Effect(
        dst.span(min(count, 1)),
        sources,
        lambda a, b: np.clip((a ^ b).sum(dtype=np.int64), -32768, 32767),
        lambda a, b: np.maximum(a, b).max(keepdims=True),
    )
    size = (2 if is_reuse_source else 3) * 2 * round_up(count, 32)  # it cannot work in pieces
    conduct = Conduct(bears_scratch=DST, registers=("sum",))
    return library_step(core, "ReduceXorSum", conduct, effect, temp_buffer=temp_buffer, use=Use(size, size))


@library_call("CumSum", template="typename T, const CumSumConfig& config = defaultCumSumConfig", types=on(FLOATS))
def cum_sum(
    core: CoreView,
    dst: LocalT,
    last_row: IdleT,
    src: LocalT,
    temp_buffer: TempBuffer,
    info: CumSumInfo,
    config: CumSumConfig = _DEFAULT_CUM_SUM,
) -> Step:
    in_ub(dst=dst, src=src)
    if config.algorithm is not CumSumAlgorithm.CUMSUM_ALGORITHM_LINEBYLINE:
        if core.soc.arch is not A2:
            raise Unsupported(f"CumSum with {config.algorithm.name} is not simulated")
        core.violate(ignored(config.algorithm.name, f"{core.soc.name} adds line by line"))
    if not (info.outter and info.inner):
        raise illegal(f"CumSum takes at least one row and one column, not {info.outter}x{info.inner}")
    _require_whole_blocks(info.inner, src.dtype)
    shape, axis, size = (info.outter, info.inner), int(config.is_last_axis), src.dtype.itemsize
    out, source = (tensor.strided(shape, (info.inner * size, size)) for tensor in (dst, src))
    settle = settler(core, src.dtype)
    effect = Effect(
        out,
        [source],
        lambda x: settle(x.cumsum(axis, np.float32).astype(x.dtype)),
        lambda marks: np.maximum.accumulate(marks, axis),
    )
    effects = [effect]
    if config.output_last_row:
        in_ub(last_row=last_row)
        last = dst.span(info.inner, offset=out.high - out.low - info.inner * size)
        effects.append(Effect(last_row.span(info.inner), [last], rereads=True))
    conduct = Conduct(is_promised_in_place=True, bears_scratch=DST | SOURCES)
    if not config.is_last_axis:
        conduct = conduct._replace(bears_scratch=DST, first=SOURCES | (SCRATCH if size == 2 else DST))
        if size == 2 and not config.output_last_row:
            conduct = conduct._replace(is_counter=True, mask=mask_of(source.size))
    use = Use(*cum_sum_need(shape, size, config.is_last_axis, False))
    return library_step(core, "CumSum", conduct, *effects, temp_buffer=temp_buffer, use=use)
