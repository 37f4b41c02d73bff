"""From the settings to a whole TCubeTiling."""

from collections.abc import Callable

from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.fit import SUM_BYTES
from ascendrun.device.matmul.host_tiling.bases import check_fixed_blocks, l0_buffers, ranked_bases
from ascendrun.device.matmul.host_tiling.enums import BITS, DataType, MatrixMadType, MatrixTraverse, TPosition
from ascendrun.device.matmul.host_tiling.loads import (
    Load,
    bias_bytes,
    choose_loads,
    l1_bytes,
    operands,
    quant_bytes,
)
from ascendrun.device.matmul.host_tiling.pieces import choose_piece
from ascendrun.device.matmul.host_tiling.settings import FRACTAL, MDL, UNSET, Mnk, NoTilingError, Settings
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.errors import Unsupported


def choose(settings: Settings, say: Callable[[str], None]) -> TCubeTiling:
    _check_settings(settings)
    check_fixed_blocks(settings)
    try:
        return _meeting(settings)
    except NoTilingError as reason:
        # Code that asks the impossible of these still runs on a chip.
        tiling = _meeting(settings.without_wishes())
        say(f"GetTiling ignores SetSingleRange, SetAlignSplit, SetSplitRange and a fixed baseK: {reason}")
        return tiling


def _meeting(settings: Settings) -> TCubeTiling:
    piece, cores = choose_piece(settings)
    _check_fixed_bases(settings, piece)
    _check_batches(settings, piece)
    needs = []
    for base in ranked_bases(settings, piece):
        sides = operands(settings, piece, base)
        loads = choose_loads(settings, base, sides)
        needs.append(l1_bytes(settings, base, sides, loads))
        if needs[-1] <= settings.room.l1:
            return _filled(settings, cores, piece, base, loads, needs[-1])
    raise NoTilingError(f"the smallest blocks need {min(needs)} bytes of L1, and it offers {settings.room.l1}")


def avoids_l1_banks(settings: Settings, tiling: TCubeTiling) -> bool:
    """Whether the first buffers of A and B fit one half of L1, and the second ones the other."""
    inputs = (settings.a, settings.b, *[settings.bias] * settings.has_bias)
    if not tiling.base_m or settings.template != MDL or any(each.position != TPosition.GM for each in inputs):
        return False
    base = Mnk(tiling.base_m, tiling.base_n, tiling.base_k)
    a, b = (side.block_bytes for side in operands(settings, base, base))
    first = a * tiling.step_m * tiling.step_k_a + b * tiling.step_n * tiling.step_k_b
    second = a * tiling.depth_a1 + b * tiling.depth_b1 - first
    return max(first + bias_bytes(settings, base.n), second + quant_bytes(settings, base.n)) <= settings.whole_l1 // 2


def _check_settings(settings: Settings) -> None:
    if settings.has_scales or settings.mad_type == MatrixMadType.MXMODE:
        raise Unsupported("the tiling of MxMatmul (SetScaleAType, SetScaleBType or MXMODE) is not simulated")
    matrices = {"A": settings.a, "B": settings.b, "C": settings.c}
    for name, matrix in (matrices | {"the bias": settings.bias} if settings.has_bias else matrices).items():
        if matrix.data_type not in BITS:
            type_name = next((each.name for each in DataType if each == matrix.data_type), matrix.data_type)
            raise NoTilingError(f"{name} is of the type {type_name}, which the cube does not take")
    if settings.cores < 1:
        raise NoTilingError(f"SetDim gave {settings.cores} cores")
    for axis, length, single in zip("MNK", settings.product, settings.single, strict=True):
        if length == UNSET and single == UNSET:
            raise NoTilingError(f"neither SetShape nor SetOrgShape gave {axis}")
        if length < 1 and length != UNSET:
            raise NoTilingError(f"{axis} is {length}, and must be at least 1")


def _check_fixed_bases(settings: Settings, piece: Mnk) -> None:
    # The vendor's library lets this pass when it shares out a shape that only SetOrgShape gave.
    if settings.cores > 1 and settings.single == Mnk() and settings.shape[:2] == (UNSET, UNSET):
        return
    grains = (FRACTAL, 2 * FRACTAL if settings.b.bits <= 8 else FRACTAL)
    for axis, base, single, grain in zip("MN", settings.base, piece, grains, strict=False):
        if base > (most := ceil_div(single, grain) * grain):
            raise NoTilingError(f"SetFixSplit gave base{axis} {base}, but singleCore{axis} {single} allows only {most}")


def _check_batches(settings: Settings, piece: Mnk) -> None:
    """Only the plain layout can be loaded a few batches at a time."""
    elements = (piece.m + piece.n) * piece.k + piece.n * bool(settings.has_bias)
    needed = settings.batches * elements * settings.a.bits // 8
    if needed > settings.room.l1 and not settings.has_plain_batches:
        raise NoTilingError(
            f"{settings.batches} batches need {needed} bytes of L1, and it offers {settings.room.l1}; "
            "only those of SetBatchInfoForNormal need not fit at once"
        )


def _filled(settings: Settings, cores: int, piece: Mnk, base: Mnk, loads: tuple[Load, Load], l1: int) -> TCubeTiling:
    t, (a, b) = TCubeTiling(used_core_num=cores, batch_num=settings.batches, share_l1_size=l1), loads
    t.m, t.n, t.k_a, t.k_b = *settings.original, settings.original_kb
    t.single_core_m, t.single_core_n, t.single_core_k = piece
    t.base_m, t.base_n, t.base_k = base
    t.db_l0a, t.db_l0b, t.db_l0c = l0_buffers(settings, base)
    t.step_m, t.step_k_a, t.depth_a1 = a.step, a.step_k, a.depth
    t.step_n, t.step_k_b, t.depth_b1 = b.step, b.step_k, b.depth
    t.is_bias, t.iterate_order = int(settings.has_bias), int(settings.traverse == MatrixTraverse.FIRSTN)
    t.share_l0c_size = base.m * base.n * SUM_BYTES * t.db_l0c
    t.batch_m = t.batch_n = t.single_batch_m = t.single_batch_n = 1
    layouts = [name for name in vars(t) if "_layout_info_" in name]
    vars(t).update(zip(layouts, (*settings.a_layout, *settings.b_layout, *settings.c_layout), strict=True))
    return t
