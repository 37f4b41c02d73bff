"""How the softmax calls cut their rows into passes, and the host's queries that say so beforehand."""

from collections.abc import Sequence

from ascendrun.device.declare.c_types import U32
from ascendrun.device.library.forms.host_queries import (
    Shape,
    Tiling,
    elements_of,
    host_query,
    in_python,
    require_type_size,
    sizes_singly,
)
from ascendrun.device.library.forms.rows import BLOCK_LANES, FLOAT_LANES
from ascendrun.device.library.forms.scratch import Need
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.errors import BadInput

GROUP = BLOCK_LANES  # the rows whose statistics one Brcb spreads
BASIC_PASS_LIMIT = 256 * FLOAT_LANES  # a pass of basic blocks counts its repeats in a byte
BASIC_ROW_LIMIT = 2048


class SoftMaxTiling(Tiling):
    src_m: U32 = 0
    src_k: U32 = 0
    src_size: U32 = 0
    out_max_m: U32 = 0
    out_max_k: U32 = 0
    out_max_size: U32 = 0
    split_m: U32 = 0  # the rows of a pass
    split_k: U32 = 0
    split_size: U32 = 0
    reduce_m: U32 = 0
    reduce_k: U32 = 0  # the lanes of a row's sum or maximum
    reduce_size: U32 = 0
    range_m: U32 = 0  # the whole passes
    tail_m: U32 = 0
    tail_split_size: U32 = 0
    tail_reduce_size: U32 = 0


class LogSoftMaxTiling(SoftMaxTiling):
    pass


def in_passes(m: int, k: int, lanes: int, per_pass: int, rows: int | None = None) -> SoftMaxTiling:
    """For the first `rows` of an m x k matrix."""
    passes, tail = divmod(m if rows is None else rows, per_pass) if per_pass else (0, 0)
    return SoftMaxTiling(
        *(m, k, m * k, m, lanes, m * lanes),
        *(per_pass, k, per_pass * k, per_pass, lanes, per_pass * lanes),
        *(passes, tail, tail * k, tail * lanes),
    )


def in_groups(fitting: int, rows: int, group: int = GROUP) -> int:
    """The rows of a pass: all if they fit, and otherwise whole groups if one does."""
    return rows if fitting >= rows else fitting - fitting % group if fitting > group else fitting


def as_basic_blocks(per_pass: int, m: int, k: int) -> int:
    """The rows of a pass that leave no tail, and whose repeats one instruction can count."""
    if per_pass <= GROUP or m % GROUP or k % FLOAT_LANES:
        return per_pass
    per_pass = next(rows for rows in range(per_pass - per_pass % GROUP, 0, -GROUP) if m % rows == 0)
    return _within_repeats(per_pass, k)


def _within_repeats(rows: int, k: int) -> int:
    while rows * k >= BASIC_PASS_LIMIT:
        rows //= 2
    return rows


def _rows_and_lanes(name: str, shape: Sequence[int], *type_sizes: int) -> tuple[int, int, int]:
    """A shape as m x k, which is 0 x 0 if it is empty, and how many of the last type fill a block."""
    for size in type_sizes:
        require_type_size(f"a query for {name}", size)
    count = elements_of(shape) if shape else 0
    return (count // shape[-1], shape[-1], BLOCK_BYTES // type_sizes[-1]) if count else (0, 0, 0)


def _for_rows(m: int, floats_per_row: int) -> Need:
    return Need(4 * floats_per_row * m, 4 * floats_per_row * min(m, 1))


@in_python
@sizes_singly("SoftMax")
@sizes_singly("LogSoftMax")
def softmax_scratch(src_shape: Shape, type_size: U32, is_reuse_source: bool = False) -> Need:
    m, k, lanes = _rows_and_lanes("SoftMax", src_shape, type_size)
    return _for_rows(m, lanes + k + FLOAT_LANES)


@in_python
@host_query("SoftMaxTilingFunc", ())
def softmax_tiling(src_shape: Shape, type_size: U32, scratch_bytes: U32) -> SoftMaxTiling:
    m, k, lanes = _rows_and_lanes("SoftMax", src_shape, type_size)
    per_pass = in_groups(scratch_bytes // 4 // (lanes + k + FLOAT_LANES), m)
    return in_passes(m, k, lanes, as_basic_blocks(per_pass, m, k))


@host_query("LogSoftMaxTilingFunc", ())
def log_softmax_tiling(src_shape: Shape, type_size: U32, scratch_bytes: U32) -> LogSoftMaxTiling:
    return LogSoftMaxTiling(**vars(softmax_tiling(src_shape, type_size, scratch_bytes)))


@in_python
@host_query("IsBasicBlockInSoftMax", ())
def is_basic_block_in_softmax(tiling: SoftMaxTiling, type_size: U32 = 2) -> bool:
    k = tiling.src_k
    return not tiling.tail_m and k * type_size >= 4 * FLOAT_LANES and k < BASIC_ROW_LIMIT and k % FLOAT_LANES == 0


def grad_floats(k: int, type_size: int, is_front: bool) -> int:
    """The scratch of a row."""
    lanes = BLOCK_BYTES // type_size
    return FLOAT_LANES + (2 * lanes + 3 * k if type_size == 2 else (1 if is_front else 2) * lanes + k)


@in_python
@sizes_singly("SoftMaxGrad")
def softmax_grad_scratch(src_shape: Shape, type_size: U32, is_front: bool, is_reuse_source: bool = False) -> Need:
    m, k, _ = _rows_and_lanes("SoftmaxGrad", src_shape, type_size)
    return _for_rows(m, grad_floats(k, type_size, is_front))


@in_python
@host_query("SoftMaxGradTilingFunc", (), inputs_after_outputs=1)
def softmax_grad_tiling(src_shape: Shape, type_size: U32, scratch_bytes: U32, is_front: bool = False) -> SoftMaxTiling:
    m, k, lanes = _rows_and_lanes("SoftmaxGrad", src_shape, type_size)
    per_pass = in_groups(scratch_bytes // 4 // grad_floats(k, type_size, is_front), m)
    return in_passes(m, k, lanes, as_basic_blocks(per_pass, m, k))


def flash_floats(k: int, type_size: int, lanes: int, is_basic_block: bool) -> int:
    """The scratch of a row. Halves are widened there."""
    return FLOAT_LANES + lanes + (0 if type_size == 4 else k if is_basic_block else k + lanes)


def _planned_flash_floats(k: int, type_size: int, lanes: int, is_basic_block: bool) -> int:
    return flash_floats(k, type_size, lanes, is_basic_block) + FLOAT_LANES * (is_basic_block and k == 1024)


@in_python
@sizes_singly("SoftMaxFlashV2")
def softmax_flash_v2_scratch(
    src_shape: Shape,
    type_size: U32,
    sum_type_size: U32,
    is_update: bool,
    is_basic_block: bool = False,
    is_without_broadcast: bool = False,
) -> Need:
    m, k, lanes = _rows_and_lanes("SoftmaxFlashV2", src_shape, type_size, sum_type_size)
    has_basic_rows = is_basic_block and k % FLOAT_LANES == 0
    is_basic = has_basic_rows and m % GROUP == 0
    most = (_within_repeats(m, k) if is_basic else m) * _planned_flash_floats(k, type_size, lanes, is_basic)
    fewest_rows = min(BLOCK_BYTES // type_size, m) if is_without_broadcast else GROUP if has_basic_rows else 1
    return Need(4 * most, 4 * min(m, 1) * fewest_rows * _planned_flash_floats(k, type_size, lanes, has_basic_rows))


@in_python
@host_query("SoftMaxFlashV2TilingFunc", (), inputs_after_outputs=3)
def softmax_flash_v2_tiling(
    src_shape: Shape,
    type_size: U32,
    sum_type_size: U32,
    scratch_bytes: U32,
    is_update: bool,
    is_basic_block: bool = False,
    is_without_broadcast: bool = False,
) -> SoftMaxTiling:
    m, k, lanes = _rows_and_lanes("SoftmaxFlashV2", src_shape, type_size, sum_type_size)
    is_basic = is_basic_block and k % FLOAT_LANES == 0 and m % GROUP == 0
    fitting = min(scratch_bytes // 4 // _planned_flash_floats(k, type_size, lanes, is_basic), m)
    group = BLOCK_BYTES // type_size if is_without_broadcast else GROUP
    return in_passes(m, k, lanes, in_groups(as_basic_blocks(fitting, m, k) if is_basic else fitting, m, group))


def _flash_v3_rows(shape: Sequence[int], type_size: int, sum_type_size: int) -> tuple[int, int, int]:
    """m x k, and the scratch of a row."""
    if (type_size, sum_type_size) != (2, 4):
        raise BadInput(f"a query for SoftmaxFlashV3 takes the type sizes 2 and 4, not {type_size} and {sum_type_size}")
    m, k, lanes = _rows_and_lanes("SoftmaxFlashV3", shape, sum_type_size)
    return m, k, 5 * lanes + 2 * k + FLOAT_LANES


@in_python
@host_query("GetSoftMaxFlashV3MaxMinTmpSize", inputs_after_outputs=2)
def softmax_flash_v3_scratch(
    src_shape: Shape, type_size: U32, sum_type_size: U32, is_update: bool, is_basic_block: bool = False
) -> Need:
    m, _, floats = _flash_v3_rows(src_shape, type_size, sum_type_size)
    return _for_rows(m, floats)


@in_python
@host_query("SoftMaxFlashV3TilingFunc", (), inputs_after_outputs=2)
def softmax_flash_v3_tiling(
    src_shape: Shape,
    type_size: U32,
    sum_type_size: U32,
    scratch_bytes: U32,
    is_update: bool,
    is_basic_block: bool = False,
) -> SoftMaxTiling:
    m, k, floats = _flash_v3_rows(src_shape, type_size, sum_type_size)
    return in_passes(m, k, BLOCK_LANES, in_groups(scratch_bytes // 4 // floats, m))
