"""The host's size queries and tiling functions for the norms."""

from typing import Any

import numpy as np

from ascendrun.device.declare.c_types import U32
from ascendrun.device.library.forms.host_queries import Shape, host_query, in_python, lengths_of, require_type_size
from ascendrun.device.library.forms.rows import BLOCK_LANES, FLOAT_LANES
from ascendrun.device.library.forms.scratch import Need
from ascendrun.device.library.norms.tilings import (
    DeepNormTiling,
    LayerNormGradBetaTiling,
    LayerNormGradTiling,
    LayerNormSeparateTiling,
    LayerNormTiling,
    RmsNormTiling,
)
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.soc import BLOCK_BYTES, REPEAT_BYTES
from ascendrun.errors import BadInput

_MOST_REPEATS = 255
_LONGEST_STRIDED_ROW = _MOST_REPEATS * BLOCK_LANES  # a repeat's stride counts blocks in a byte


def _lengths(name: str, shape: Shape, rank: int, type_size: int) -> Shape:
    """Further lengths are passed over, as by the vendor's."""
    require_type_size(f"a query for {name}", type_size)
    return lengths_of(f"a query for {name}", shape[:rank], rank)


def _blocks(floats: int) -> int:
    return round_up(floats, BLOCK_LANES)


def _share(length: int) -> float:
    return float(np.float32(1) / np.float32(length))


def has_basic_shape(rows: int, length: int) -> bool:
    return length % FLOAT_LANES == 0 and rows % BLOCK_LANES == 0 and length <= _LONGEST_STRIDED_ROW


def _slots(type_size: int, is_reuse_source: bool) -> int:
    return 2 if is_reuse_source and type_size == 4 else 3


def _layer_norm_need(rows: int, length: int, slots: int) -> Need:
    most, least = (4 * (slots * _blocks(count) + 2 * _blocks(rows)) for count in (rows * length, length))
    return Need(most, least)


def _rows_of_a_pass(scratch_bytes: int, head: int, slots: int, rows: int, pitch: int) -> int:
    """Scratch that cannot hold the head counts as boundless: the vendor's subtraction wraps round."""
    return min((scratch_bytes // 4 - head) % (1 << 32) // slots // pitch, rows)


def _passes(scratch_bytes: int, head: int, slots: int, rows: int, pitch: int, per_pass: int) -> dict[str, Any]:
    """The fields that the forward norms' tilings share."""
    size, tail = per_pass * pitch, rows % per_pass
    return {
        **{"input_x_size": rows * pitch, "mean_var_size": rows, "variance_tmp_tensor_size": _blocks(rows)},
        **{"number_of_tmp_buf": slots, "tmp_buf_size": scratch_bytes // 4, "one_tmp_size": size},
        **{"first_tmp_start_pos": head, "second_tmp_start_pos": head + size, "loop_round": rows // per_pass},
        **{"input_round_size": size, "input_tail_size": tail * pitch, "input_tail_pos": (rows - tail) * pitch},
        **{"mean_var_round_size": per_pass, "mean_var_tail_size": tail, "mean_var_tail_pos": rows - tail},
    }


def _layer_norm_fields(shape: Shape, scratch_bytes: int, type_size: int, slots: int, group: int = 1) -> dict[str, Any]:
    """Empty if no row fits."""
    b, s, h, original = shape
    rows, head = b * s, 2 * _blocks(b * s) if type_size == 2 else 0
    per_pass = _rows_of_a_pass(scratch_bytes, head, slots, rows, h)
    per_pass -= per_pass % group if per_pass > group else 0
    if not per_pass:
        return {}
    return {
        **_passes(scratch_bytes, head, slots, rows, h, per_pass),
        **{"b_length": b, "s_length": s, "h_length": h, "original_h_length": original},
        **{"mean_tmp_tensor_size": _blocks(rows), "variance_tmp_tensor_pos": _blocks(rows)},
        **{"third_tmp_start_pos": head + 2 * per_pass * h, "bsh_cur_length": per_pass * h, "bs_cur_length": per_pass},
        "last_dim_value_back": _share(original),
    }


@in_python
@host_query("GetLayerNormMaxMinTmpSize")
def layer_norm_scratch(src_shape: Shape, type_size: U32, is_reuse_source: bool) -> Need:
    b, s, h = _lengths("LayerNorm", src_shape, 3, type_size)
    return _layer_norm_need(b * s, h, _slots(type_size, is_reuse_source))


@in_python
@host_query("GetLayerNormNDTilingInfo GetLayerNormNDTillingInfo", ())
def layer_norm_tiling(
    src_shape: Shape, scratch_bytes: U32, type_size: U32, is_reuse_source: bool
) -> LayerNormTiling | None:
    """The shape is B, S, H and the original H."""
    shape = _lengths("LayerNorm", src_shape, 4, type_size)
    fields = _layer_norm_fields(shape, scratch_bytes, type_size, _slots(type_size, is_reuse_source))
    return LayerNormTiling(**fields) if fields else None


@in_python
@host_query("GetDeepNormMaxMinTmpSize", reports_success=True)
def deep_norm_scratch(src_shape: Shape, type_size: U32, is_reuse_source: bool, is_basic_block: bool) -> Need | None:
    b, s, h = _lengths("DeepNorm", src_shape, 3, type_size)
    if is_basic_block and (h % FLOAT_LANES or b * s % BLOCK_LANES):
        return None
    return _layer_norm_need(b * s, h, _slots(type_size, is_reuse_source))


def _original_length(name: str, shape: Shape, original: Shape, type_size: int) -> int:
    """0 unless the one shape is the other with rows padded to whole blocks."""
    require_type_size(f"a query for {name}", type_size)
    if len(shape) != 3 or len(original) != 3 or min(*shape, *original) < 1 or list(shape[:2]) != list(original[:2]):
        return 0
    return original[2] if original[2] <= shape[2] and shape[2] * type_size % BLOCK_BYTES == 0 else 0


@in_python
@host_query("GetDeepNormTilingInfo", (), reports_success=True)
def deep_norm_tiling(
    src_shape: Shape,
    original_shape: Shape,
    scratch_bytes: U32,
    type_size: U32,
    is_reuse_source: bool,
    is_basic_block: bool,
) -> DeepNormTiling | None:
    original = _original_length("DeepNorm", src_shape, original_shape, type_size)
    if not original or src_shape[2] > _LONGEST_STRIDED_ROW or (is_basic_block and original != src_shape[2]):
        return None
    need = deep_norm_scratch(src_shape, type_size, is_reuse_source, is_basic_block)
    if need is None or scratch_bytes < need.least:
        return None
    slots, group = _slots(type_size, is_reuse_source), BLOCK_LANES if is_basic_block else 1
    return DeepNormTiling(**_layer_norm_fields([*src_shape, original], scratch_bytes, type_size, slots, group))


def _padded(name: str, shape: Shape, type_size: int) -> tuple[int, int, int]:
    """A x R, and R in whole blocks."""
    a, r = _lengths(name, shape, 2, type_size)
    return a, r, round_up(r, BLOCK_BYTES // type_size)


@in_python
@host_query("GetNormalizeMaxMinTmpSize")
def normalize_scratch(
    src_shape: Shape,
    gamma_type_size: U32,
    type_size: U32,
    is_reuse_source: bool,
    is_compute_rstd: bool,
    is_only_output: bool,
) -> Need:
    if is_only_output or not is_compute_rstd:
        raise BadInput("a query for Normalize or LayerNorm takes isComputeRstd = true and isOnlyOutput = false only")
    a, _, pitch = _padded("Normalize", src_shape, type_size)
    return Need(8 * pitch * (_blocks(a) + 1), 4 * max(_blocks(a), pitch * (2 if gamma_type_size == 4 else 4)))


@in_python
@host_query("GetLayerNormMaxMinTmpSize")
def layer_norm_separate_scratch(
    src_shape: Shape, type_size: U32, is_reuse_source: bool, is_compute_rstd: bool, is_only_output: bool
) -> Need:
    variances = 4 * _blocks(_padded("LayerNorm", src_shape, type_size)[0])
    most, least = normalize_scratch(src_shape, type_size, type_size, is_reuse_source, True, is_only_output)
    return Need(most + variances, least + variances)


@in_python
@host_query("GetLayerNormNDTilingInfo", ())
def layer_norm_separate_tiling(
    src_shape: Shape, scratch_bytes: U32, type_size: U32, is_reuse_source: bool, is_compute_rstd: bool
) -> LayerNormSeparateTiling | None:
    a, r, pitch = _padded("LayerNorm", src_shape, type_size)
    if not (per_pass := _rows_of_a_pass(scratch_bytes, _blocks(a), 2, a, pitch)):
        return None
    fields = _passes(scratch_bytes, _blocks(a), 2, a, pitch, per_pass)
    fields |= {"ar_cur_length": per_pass * pitch, "a_cur_length": per_pass, "r_value_back": _share(r)}
    return LayerNormSeparateTiling(a, r, **fields)


@in_python
@host_query("GetRmsNormMaxMinTmpSize", inputs_after_outputs=1, reports_success=True)
def rms_norm_scratch(src_shape: Shape, type_size: U32, is_basic_block: bool = False) -> Need | None:
    b, s, h = _lengths("RmsNorm", src_shape, 3, type_size)
    if is_basic_block and not has_basic_shape(b * s, h):
        return None
    row = 4 // type_size * h  # halves are widened beside their squares
    return Need(4 * (b * s * row + round_up(b * s, BLOCK_BYTES // type_size)), 4 * (row + BLOCK_LANES))


@in_python
@host_query("GetRmsNormTilingInfo", (), inputs_after_outputs=1, reports_success=True)
def rms_norm_tiling(
    src_shape: Shape, original_shape: Shape, scratch_bytes: U32, type_size: U32, is_basic_block: bool = False
) -> RmsNormTiling | None:
    original = _original_length("RmsNorm", src_shape, original_shape, type_size)
    need = rms_norm_scratch(src_shape, type_size, is_basic_block) if original else None
    if need is None or scratch_bytes < need.least:
        return None
    b, s, h = src_shape
    floats, row = scratch_bytes // 4, 4 // type_size * h
    fitting = next(rows for rows in range(floats // (row + 1), 0, -1) if rows * row + _blocks(rows) <= floats)
    per_pass = min(fitting, b * s)
    if not is_basic_block:
        per_pass = min(per_pass, _MOST_REPEATS)
    elif per_pass > BLOCK_LANES:
        per_pass -= per_pass % BLOCK_LANES
    passes, tail = divmod(b * s, per_pass)
    return RmsNormTiling(
        *(b, s, h, original, _share(original)),
        *(per_pass * h, per_pass, _blocks(per_pass)),
        *(passes, passes * per_pass * h, tail * h, tail),
    )


def grad_slots(type_size: int, is_reuse_source: bool) -> list[str]:
    """The intermediate tensors of LayerNormGrad, by the names of their fields."""
    own_inputs = [] if is_reuse_source and type_size == 4 else ["x1_tensor", "x2_tensor"]
    widened = ["tmp_tensor", "tmp_tensor1", "tmp_tensor2"] if type_size == 2 else []
    return ["tmp_tensor_bsh", "pd_var_tensor", "pd_mean_tensor", *own_inputs, "x3_tensor", *widened]


@in_python
@host_query("GetLayerNormGradMaxMinTmpSize")
def layer_norm_grad_scratch(src_shape: Shape, type_size: U32, is_reuse_source: bool) -> Need:
    b, s, h = _lengths("LayerNormGrad", src_shape, 3, type_size)
    row = len(grad_slots(type_size, is_reuse_source)) * h * type_size
    return Need(max(b * s, h) * row, min(b * s, h) * row)


@in_python
@host_query("GetLayerNormGradNDTilingInfo", ())
def layer_norm_grad_tiling(
    src_shape: Shape, scratch_bytes: U32, type_size: U32, is_reuse_source: bool
) -> LayerNormGradTiling | None:
    """The rows of a pass are rounded up to a block's worth, so it can take more scratch than it is given."""
    b, s, h, original = _lengths("LayerNormGrad", src_shape, 4, type_size)
    slots = grad_slots(type_size, is_reuse_source)
    if not (per_pass := round_up(scratch_bytes // 4 // len(slots) // h, BLOCK_BYTES // type_size)):
        return None
    size, (passes, tail) = per_pass * h, divmod(b * s, per_pass)
    fields = {f"{slot}_size": size for slot in grad_slots(2, False)}
    fields |= {f"{slot}_pos": index * size for index, slot in enumerate(slots)}
    shares = (np.array([1, 2], np.float32) / np.float32(original)).view(np.uint32)
    fields |= {"last_dim_value_back": int(shares[0]), "last_dim_value_back_mul_two": int(shares[1])}
    return LayerNormGradTiling(scratch_bytes, b, s, h, original, size, per_pass, passes, tail * h, tail, **fields)


@in_python
@host_query("GetLayerNormGradBetaMaxMinTmpSize")
def layer_norm_grad_beta_scratch(src_shape: Shape, type_size: U32, is_reuse_source: bool) -> Need:
    b, s, h = _lengths("LayerNormGradBeta", src_shape, 3, type_size)
    row = 4 * h * (4 if type_size == 2 else 2)
    return Need(b * s * row, row)


@in_python
@host_query("GetLayerNormGradBetaNDTilingInfo", ())
def layer_norm_grad_beta_tiling(
    src_shape: Shape, scratch_bytes: U32, type_size: U32, is_reuse_source: bool
) -> LayerNormGradBetaTiling | None:
    b, s, h, original = _lengths("LayerNormGradBeta", src_shape, 4, type_size)
    if scratch_bytes < layer_norm_grad_beta_scratch(src_shape, type_size, is_reuse_source).least:
        return None
    floats, rows, is_half = scratch_bytes // 4, b * s, type_size == 2
    per_pass = min(((floats - 2 * h) // 2 if is_half else floats) // h, rows)
    size, (passes, tail) = per_pass * h, divmod(rows, per_pass)
    return LayerNormGradBetaTiling(
        *(floats, b, s, h, original, rows * h, rows, size, 1 + is_half),
        *(passes, tail * h, passes * size, tail, size, per_pass),
        *((0, h, 2 * h, 2 * h + size) if is_half else ()),
    )


def welford_slots(type_size: int, is_reuse_source: bool) -> int:
    return 3 if type_size == 2 else 1 if is_reuse_source else 2


@in_python
@host_query("GetWelfordUpdateMaxMinTmpSize")
def welford_update_scratch(
    src_shape: Shape, type_size: U32, mean_type_size: U32, is_reuse_source: bool, is_inplace: bool
) -> Need:
    rows, length = _lengths("WelfordUpdate", src_shape, 2, type_size)
    least = welford_slots(type_size, is_reuse_source) * REPEAT_BYTES
    return Need(ceil_div(rows * length, FLOAT_LANES) * least, least)


@in_python
@host_query("GetWelfordFinalizeMaxMinTmpSize")
def welford_finalize_scratch(src_shape: Shape, type_size: U32, is_reuse_source: bool) -> Need:
    (length,) = lengths_of("a query for WelfordFinalize", src_shape, 1)
    if length % BLOCK_LANES:
        raise BadInput(f"a query for WelfordFinalize takes a multiple of {BLOCK_LANES} elements, not {length}")
    return Need(2 * REPEAT_BYTES + 8 * max(length, FLOAT_LANES), 4 * REPEAT_BYTES)
