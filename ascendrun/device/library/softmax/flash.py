"""SoftmaxFlashV2 and SoftmaxFlashV3: one block of columns of an online softmax.

The result is exp(src - max), not yet divided by the sum. Without `is_update`, `exp_max` and the incoming statistics
stay untouched. In Python, the form that also gives the block's own maximum is `softmax_flash_v2_with_block_max`.
"""

from functools import partial
from typing import Annotated

import numpy as np

from ascendrun.device.declare.c_types import U32, IdleT, LocalT, LocalU, Params, idle, local
from ascendrun.device.declare.table import FLOATS, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.reduce.tree import tree_sum
from ascendrun.device.library.forms.call import TempBuffer, library_call
from ascendrun.device.library.forms.precision import exp
from ascendrun.device.library.forms.rows import BLOCK_LANES, FLOAT_LANES, Result, matrix
from ascendrun.device.library.softmax.layout import (
    AFTER_A_BARRIER,
    NO_SHAPE,
    NZ_WIDTH,
    NotedOriginal,
    NotedShape,
    Rows,
    SoftmaxConfig,
    SoftmaxMode,
    SoftMaxShapeInfo,
    folded,
    is_for,
    lanes_of,
    own_tiling,
    require_statistic_type,
    shape_of,
    with_config,
)
from ascendrun.device.library.softmax.tiling import GROUP, SoftMaxTiling, flash_floats
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array, float16, float32
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind, Severity

_IdleU = Annotated[LocalTensor, idle(local("U"))]
_DEFAULT_CONFIG = SoftmaxConfig()
_FLAGS = (
    "bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false, "
    "const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG"
)
_V2, _V3 = "SoftmaxFlashV2", "SoftmaxFlashV3"
_V2_TEMPLATE = f"typename T, {_FLAGS}, typename U = T"
_V3_SHORTEST_ROW = 512


class SoftMaxParams(Params):
    src_m: U32 = 0
    src_k: U32 = 0
    ori_src_m: U32 = 0
    ori_src_k: U32 = 0
    loop_cnt: U32 = 1
    split_mean_cnt: U32 = 8
    alpha: float = 0.9375


def _v2(rows: Rows, src: Array, in_max: Array | None = None, in_sum: Array | None = None) -> dict[str, Array]:
    own = rows.maximum(src)
    largest = own if in_max is None else np.maximum(in_max, own)
    powers = exp(src - rows.across(largest))
    results = {"block_max": own, "max": largest, "sum": rows.total(powers), "dst": powers}
    if in_max is not None:
        scale = exp(in_max - largest)
        results |= {"exp_max": scale, "sum": scale * in_sum + results["sum"]}
    return results


def _spread(results: dict[str, Array], lanes: int) -> dict[str, Array]:
    """A block of halves has twice the lanes of the floats that it comes from."""
    if "exp_max" in results and (width := results["exp_max"].shape[1]) < lanes:
        results["exp_max"] = np.tile(results["exp_max"], lanes // width)
    return results


def _v2_step(
    core: CoreView,
    rows: Rows,
    tensors: dict[str, LocalTensor],
    temp_buffer: LocalTensor | None,
    is_update: bool,
    is_narrow: bool,
) -> Step:
    """Statistics that are `is_narrow` have one lane for each row."""
    src, tiling = tensors["src"], rows.tiling
    is_single, has_half_sums = src.dtype is float32, tensors["sum"].dtype is not float32
    exp_max_lanes = 1 if is_narrow else tiling.reduce_k * tensors["sum"].dtype.itemsize // src.dtype.itemsize

    def statistic(role: str) -> Region:
        if is_narrow or role == "exp_max":
            return matrix(role, tensors[role], rows.height, 1 if is_narrow else exp_max_lanes)
        return rows.statistic(core, role, tensors[role])

    sources, results = {"src": rows.data("src", src)}, {}
    if is_update:
        sources |= {role: statistic(role) for role in ("in_max", "in_sum")}
        if "block_max" in tensors:
            results["block_max"] = Result(statistic("block_max"), of_rows="src")
        spare = "in_max" if src.dtype is tensors["in_max"].dtype else ""
        results["exp_max"] = Result(statistic("exp_max"), of_rows="src in_max", works_on=spare, is_early=True)
    results["max"] = Result(statistic("max"), of_rows="src in_max", promised_on="in_max", is_early=True)
    results["sum"] = Result(statistic("sum"), of_rows="src in_max in_sum", promised_on="in_sum")
    results["dst"] = Result(rows.data("dst", tensors["dst"]), "src", "src in_max", promised_on="src", is_early=True)

    spoiled = []  # basic blocks work on these where they lie
    if rows.is_basic_block and is_update and (is_single or (is_narrow and not has_half_sums)):
        spoiled.append(sources["in_sum"])
    if rows.is_basic_block and is_single and not is_update:
        spoiled.append(sources["src"])
    if is_narrow:
        _check_narrow(core, rows, src, is_update, has_half_sums)
    else:
        rows.check_groups(core)
    if rows.is_nz:
        floats = tiling.split_m * (tiling.src_k + NZ_WIDTH * (3 if is_update else 1))
    elif rows.is_basic_block or is_narrow:
        floats = tiling.split_m * tiling.src_k * (not is_single) + rows.reducing_floats()
    else:
        statistics = is_update * (1 if is_single else 2) or has_half_sums
        floats = tiling.split_m * (tiling.src_k * (not is_single) + statistics * tiling.reduce_k)
        floats += rows.reducing_floats()
    conduct = AFTER_A_BARRIER._replace(ends_with_barrier=is_narrow)

    def formula(**values: Array) -> dict[str, Array]:
        return _spread(_v2(rows, **values), exp_max_lanes)

    return rows.step(core, conduct, formula, sources, results, temp_buffer, floats, spoiled=spoiled)


def _check_narrow(core: CoreView, rows: Rows, src: LocalTensor, is_update: bool, has_half_sums: bool) -> None:
    if core.soc.arch is not A2:
        return
    per_pass, group = rows.tiling.split_m, lanes_of(src.dtype) if is_update or has_half_sums else GROUP
    if per_pass < rows.height and per_pass % group:
        message = f"{_V2} takes {per_pass} rows in a pass, so the next pass's statistics do not start on a block"
        core.violate(Violation(Kind.ILLEGAL_OPERAND, message, f"give it scratch for {group} rows"))
    if src.dtype is float16 and not (is_update or has_half_sums or rows.is_basic_block):
        message = f"without broadcast or update, {_V2} overwrites its own copy of half rows whose sums are floats"
        core.violate(Violation(Kind.ILLEGAL_OPERAND, message, "use basic blocks, or cast the rows to float first"))


@library_call(_V2, template=_V2_TEMPLATE, types=on(FLOATS))
def softmax_flash_v2(
    core: CoreView,
    dst: LocalT,
    sum: LocalU,
    max: LocalU,
    src: LocalT,
    exp_max: IdleT,
    in_sum: _IdleU,
    in_max: _IdleU,
    temp_buffer: TempBuffer,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_SHAPE,
    is_update: bool = False,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
    is_data_format_nz: bool = False,
    config: SoftmaxConfig = _DEFAULT_CONFIG,
    src_shape: NotedShape = (),
    src_original_shape: NotedOriginal = (),
) -> Step:
    require_statistic_type(_V2, src.dtype, sum.dtype)
    shape, lanes = shape_of(_V2, info, src_shape, src_original_shape), lanes_of(sum.dtype)
    m, k = shape.src_m, shape.src_k
    is_narrow = config.mode is SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC and not is_data_format_nz
    if is_data_format_nz:
        floats = k + 3 * NZ_WIDTH
        if temp_buffer is not None and temp_buffer.get_length() < 4 * floats:
            temp_buffer = None  # it turns to the free part of UB
        tiling = own_tiling(core, _V2, temp_buffer, shape, shape.ori_src_m, lanes, floats)
    elif config.is_check_tiling and not is_for(tiling, shape):
        is_basic = is_basic_block and k % FLOAT_LANES == 0 and m % GROUP == 0
        floats, group = flash_floats(k, src.dtype.itemsize, lanes, is_basic), lanes_of(src.dtype)
        tiling = own_tiling(core, _V2, temp_buffer, shape, m, lanes, floats, is_basic, group if is_narrow else GROUP)
    if not (is_narrow or is_data_format_nz):
        shape, is_basic_block = with_config(shape, config, is_basic_block)
    rows = Rows.of(core, _V2, src, tiling, shape.ori_src_k, is_basic_block, is_data_format_nz)
    tensors = {"dst": dst, "sum": sum, "max": max, "src": src, "exp_max": exp_max, "in_sum": in_sum, "in_max": in_max}
    return _v2_step(core, rows, tensors, temp_buffer, is_update, is_narrow)


@library_call(_V2, template=_V2_TEMPLATE, types=on(FLOATS), python="softmax_flash_v2_with_block_max")
def softmax_flash_v2_with_block_max(
    core: CoreView,
    dst: LocalT,
    block_max: IdleT,
    sum: LocalT,
    max: LocalT,
    src: LocalT,
    exp_max: IdleT,
    in_sum: IdleT,
    in_max: IdleT,
    temp_buffer: TempBuffer,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_SHAPE,
    is_update: bool = False,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
    is_data_format_nz: bool = False,
    config: SoftmaxConfig = _DEFAULT_CONFIG,
) -> Step:
    if config.mode is not SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC:
        message = f"{_V2} with the block's own maximum does nothing in the mode {config.mode.name}"
        raise illegal(message, "set the config's mode to SOFTMAX_OUTPUT_WITHOUT_BRC")
    rows = Rows.of(core, _V2, src, tiling, info.ori_src_k, is_basic_block)
    tensors = {"dst": dst, "sum": sum, "max": max, "src": src, "exp_max": exp_max, "in_sum": in_sum, "in_max": in_max}
    return _v2_step(core, rows, tensors | {"block_max": block_max}, temp_buffer, is_update, True)


def _shifted(rows: Rows, params: SoftMaxParams, gain: np.float32, src: Array) -> tuple[Array, Array]:
    """The rows with each eighth moved by how far its mean lies from theirs, and their means.

    The partial sums follow the vendor's order, so beyond 512 columns they are not those of the eighths.
    """
    part = rows.valid // params.split_mean_cnt
    lanes = folded(src[:, : rows.valid]).reshape(len(src), -1, FLOAT_LANES).cumsum(axis=1)[:, -1]
    means = tree_sum(lanes.reshape(len(src), BLOCK_LANES, BLOCK_LANES)) * (np.float32(1) / np.float32(part))
    mean = tree_sum(means)[:, None] * np.float32(1 / BLOCK_LANES)
    shifted = src.copy()
    shifted[:, : rows.valid] -= np.repeat((mean - means) * gain, part, axis=1)
    return shifted, mean


def _v3(rows: Rows, params: SoftMaxParams, src: Array, **before: Array) -> dict[str, Array]:
    gain, blocks = np.float32(params.alpha) / (1 - np.float32(params.alpha)), np.float32(params.loop_cnt)
    shifted, own_mean = _shifted(rows, params, gain, src)
    mean = (before["in_mean"] * (blocks - 1) + own_mean) * (1 / blocks) if before else own_mean
    shift = (own_mean - mean) * gain
    largest, results = rows.maximum(shifted) + shift, {}
    if before:
        earlier_shift = (before["in_mean"] - mean) * gain
        largest = np.maximum(largest, before["in_max"] + earlier_shift)
        results["exp_max"] = exp(earlier_shift + (before["in_max"] - largest))
    powers = exp(shifted - rows.across(largest - shift))
    total = results["exp_max"] * before["in_sum"] + rows.total(powers) if before else rows.total(powers)
    return _spread(results | {"mean": mean, "max": largest, "sum": total, "dst": powers}, lanes_of(float16))


@library_call(_V3, template=f"typename T, typename U, {_FLAGS}", types=on({float16}))
def softmax_flash_v3(
    core: CoreView,
    dst: LocalT,
    mean: LocalU,
    sum: LocalU,
    max: LocalU,
    src: LocalT,
    exp_max: IdleT,
    in_mean: _IdleU,
    in_sum: _IdleU,
    in_max: _IdleU,
    temp_buffer: TempBuffer,
    tiling: SoftMaxTiling,
    params: SoftMaxParams,
    is_update: bool = False,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
    is_data_format_nz: bool = False,
    config: SoftmaxConfig = _DEFAULT_CONFIG,
    src_shape: NotedShape = (),
    src_original_shape: NotedOriginal = (),
) -> Step:
    if sum.dtype is not float32:
        raise illegal(f"{_V3} keeps its statistics as float32, not {sum.dtype}")
    given = SoftMaxShapeInfo(params.src_m, params.src_k, params.ori_src_m, params.ori_src_k)
    rows = Rows.of(core, _V3, src, tiling, shape_of(_V3, given, src_shape, src_original_shape).ori_src_k)
    if rows.valid < _V3_SHORTEST_ROW or rows.valid % FLOAT_LANES:
        raise illegal(f"{_V3} takes rows of a multiple of 64 elements from {_V3_SHORTEST_ROW} on, not of {rows.valid}")
    if params.split_mean_cnt != BLOCK_LANES:
        raise illegal(f"{_V3} takes the means of {BLOCK_LANES} parts of a row, not of {params.split_mean_cnt}")
    statistic = partial(rows.statistic, core)
    sources, results = {"src": rows.data("src", src)}, {}
    if is_update:
        sources |= {"in_mean": statistic("in_mean", in_mean), "in_max": statistic("in_max", in_max)}
        sources["in_sum"] = statistic("in_sum", in_sum)
        results["exp_max"] = Result(
            matrix("exp_max", exp_max, rows.height, lanes_of(float16)), "", "src in_mean in_max"
        )
    results["mean"] = Result(statistic("mean", mean), of_rows="src in_mean", promised_on="in_mean")
    results["max"] = Result(statistic("max", max), of_rows="src in_mean in_max", promised_on="in_max")
    results["sum"] = Result(statistic("sum", sum), of_rows="src in_mean in_max in_sum", promised_on="in_sum")
    results["dst"] = Result(rows.data("dst", dst), "src", "src in_mean in_max", promised_on="src")
    for role in ("mean", "max") if is_update and core.soc.arch is A2 else ():
        if results[role].region.low == sources[f"in_{role}"].low:
            message = f"its page lets {role} lie on in_{role}, but the vendor's code for A2 stores the one first"
            help = f"on a chip the running statistics come out wrong; give {role} its own buffer"
            core.violate(Violation(Kind.OVERLAP, message, help, Severity.WARNING))
    floats = tiling.split_m * (tiling.src_k + FLOAT_LANES + (3 + is_update) * tiling.reduce_k) + rows.valid
    conduct = AFTER_A_BARRIER._replace(ends_with_barrier=True)
    return rows.step(core, conduct, partial(_v3, rows, params), sources, results, temp_buffer, floats)
