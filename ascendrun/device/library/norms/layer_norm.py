"""LayerNorm with a variance, DeepNorm and RmsNorm, on the rows that their tilings give.

LayerNorm adds the padding of a row too, so that has to be zeros, and even then each adds to the variance. DeepNorm and
RmsNorm leave it out. What DeepNorm's page calls rstd is the variance.
"""

from collections.abc import Callable

import numpy as np

from ascendrun.device.declare.c_types import LocalT, ScalarT
from ascendrun.device.declare.table import FLOATS, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.reduce.tree import tree_sum
from ascendrun.device.library.forms.call import TempBuffer, library_call
from ascendrun.device.library.forms.precision import exp, ln
from ascendrun.device.library.forms.rows import Result, lane_sum, matrix, rows_step
from ascendrun.device.library.norms.passes import FROM_FIRST_SOURCE, as_float, laid_out, reciprocal_root, require_rows
from ascendrun.device.library.norms.queries import has_basic_shape
from ascendrun.device.library.norms.tilings import DeepNormTiling, LayerNormTiling, RmsNormTiling
from ascendrun.device.memory.spaces import COMPARE_MASK
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array, float32
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind

Total = Callable[[Array], Array]


def _original_total(core: CoreView, name: str, rows: int, length: int, original: int, is_basic_block: bool) -> Total:
    if not is_basic_block:
        return lambda values: tree_sum(values[:, :original])[:, None]
    if core.soc.arch is A2 and not (has_basic_shape(rows, length) and original == length):
        message = f"{name} cannot use basic blocks on {rows} rows of {original} elements, {length} apart"
        help = "they take a multiple of 8 rows without padding, of a multiple of 64 elements below 2,048"
        core.violate(Violation(Kind.ILLEGAL_OPERAND, message, help))
    return lambda values: lane_sum(values[:, :original])


def _height(tiling: LayerNormTiling) -> int:
    return tiling.loop_round * tiling.mean_var_round_size + tiling.mean_var_tail_size


def _layer_norm_step(
    core: CoreView,
    name: str,
    tensors: dict[str, LocalTensor],
    temp_buffer: LocalTensor | None,
    tiling: LayerNormTiling,
    is_reuse_source: bool,
    epsilon: np.float32,
    total: Total,
    alpha: np.float32 | None = None,
) -> Step:
    """With an `alpha` it is DeepNorm."""
    dtype, rows, length, per_pass = tensors["src"].dtype, _height(tiling), tiling.h_length, tiling.mean_var_round_size
    require_rows(name, rows, length, tiling.original_h_length, dtype)
    heights = {"src": rows, "gx": rows, "gamma": 1, "beta": 1}
    sources = {role: matrix(role, tensors[role], height, length) for role, height in heights.items() if role in tensors}
    starts = [tiling.first_tmp_start_pos, tiling.second_tmp_start_pos, tiling.third_tmp_start_pos]
    reuses = is_reuse_source and dtype is float32  # every pass then works in the source's first rows
    areas = [(start, per_pass * length) for start in starts[: 3 - reuses]]
    if dtype is not float32:
        areas += [(tiling.mean_tmp_tensor_pos, rows), (tiling.variance_tmp_tensor_pos, rows)]
    survives = "" if reuses and rows > per_pass else "src"
    promised, tolerated = (survives, "") if alpha is None or is_reuse_source else ("", survives)
    results = {role: Result(matrix(role, tensors[role], rows, 1), of_rows="src gx") for role in ("mean", "variance")}
    out = matrix("dst", tensors["dst"], rows, length)
    results["dst"] = Result(out, "src gx gamma beta", "src gx", promised_on=promised, works_on=f"{tolerated} gx")
    share = np.float32(tiling.last_dim_value_back)

    def formula(src: Array, gamma: Array, beta: Array, gx: Array | None = None) -> dict[str, Array]:
        x = src if gx is None else gx + src * np.asarray(alpha)
        mean = total(x * share)
        centred = x - mean
        variance = total(centred * centred * share)
        return {"mean": mean, "variance": variance, "dst": centred * reciprocal_root(variance + epsilon) * gamma + beta}

    return rows_step(
        core,
        name,
        FROM_FIRST_SOURCE._replace(registers=(COMPARE_MASK,) if alpha is None else ()),
        formula,
        sources,
        results,
        valid=length if alpha is None else tiling.original_h_length,
        temp_buffer=temp_buffer,
        use=laid_out(core, name, areas),
        spoiled=[matrix("src", tensors["src"], per_pass, length)] if reuses else [],
    )


@library_call("LayerNorm", types=on(FLOATS))
def layer_norm(
    core: CoreView,
    dst: LocalT,
    mean: LocalT,
    variance: LocalT,
    src: LocalT,
    gamma: LocalT,
    beta: LocalT,
    temp_buffer: TempBuffer,
    epsilon: ScalarT,
    tiling: LayerNormTiling,
    is_reuse_source: bool = False,
) -> Step:
    tensors = {"dst": dst, "mean": mean, "variance": variance, "src": src, "gamma": gamma, "beta": beta}
    epsilon = as_float(src.dtype, epsilon)
    return _layer_norm_step(core, "LayerNorm", tensors, temp_buffer, tiling, is_reuse_source, epsilon, lane_sum)


@library_call(
    "DeepNorm", template="typename T, bool isReuseSource = false, bool isBasicBlock = false", types=on(FLOATS)
)
def deep_norm(
    core: CoreView,
    dst: LocalT,
    mean: LocalT,
    variance: LocalT,
    src: LocalT,
    gx: LocalT,
    beta: LocalT,
    gamma: LocalT,
    temp_buffer: TempBuffer,
    alpha: ScalarT,
    epsilon: ScalarT,
    tiling: DeepNormTiling,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
) -> Step:
    tensors = {"dst": dst, "mean": mean, "variance": variance, "src": src, "gx": gx, "gamma": gamma, "beta": beta}
    total = _original_total(
        core, "DeepNorm", _height(tiling), tiling.h_length, tiling.original_h_length, is_basic_block
    )
    alpha, epsilon = as_float(src.dtype, alpha), as_float(src.dtype, epsilon)
    return _layer_norm_step(core, "DeepNorm", tensors, temp_buffer, tiling, is_reuse_source, epsilon, total, alpha)


@library_call("RmsNorm", template="typename T, bool isBasicBlock = false", types=on(FLOATS))
def rms_norm(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    gamma: LocalT,
    temp_buffer: TempBuffer,
    epsilon: ScalarT,
    tiling: RmsNormTiling,
    is_basic_block: bool = False,
) -> Step:
    rows = tiling.loop_round * tiling.main_bs_length + tiling.tail_bs_length
    length, original = tiling.h_length, tiling.original_h_length
    require_rows("RmsNorm", rows, length, original, src.dtype)
    total = _original_total(core, "RmsNorm", rows, length, original, is_basic_block)
    share, offset = np.float32(tiling.reciprocal_of_h_length), as_float(src.dtype, epsilon)

    def formula(src: Array, gamma: Array) -> dict[str, Array]:
        return {"dst": src * exp(ln(total(src * src) * share + offset) * np.float32(-0.5)) * gamma}

    per_pass = tiling.main_bs_length if tiling.loop_round else tiling.tail_bs_length
    starts = [tiling.main_bs_length_align + slot * tiling.main_bsh_length for slot in range(4 // src.dtype.itemsize)]
    return rows_step(
        core,
        "RmsNorm",
        FROM_FIRST_SOURCE,
        formula,
        {"src": matrix("src", src, rows, length), "gamma": matrix("gamma", gamma, 1, length)},
        {"dst": Result(matrix("dst", dst, rows, length), "src gamma", "src", promised_on="src")},
        valid=original,
        temp_buffer=temp_buffer,
        use=laid_out(core, "RmsNorm", [(0, per_pass), *((start, per_pass * length) for start in starts)]),
    )
