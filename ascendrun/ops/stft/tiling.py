"""The tiling of one launch. Signals are dealt to groups of cube cores, and a group's cores share the bins."""

from typing import NamedTuple

from ascendrun import lang as asc
from ascendrun.ops import BLOCK_BYTES, ceil_div, round_down, round_up
from ascendrun.ops.stft.problem import Problem

ITEM_BYTES = asc.float32.itemsize
BLOCK_ITEMS = BLOCK_BYTES // ITEM_BYTES
PARTS = 2  # a bin's real and imaginary part, each with its own row of the plan
SLOTS = 2

FRACTAL_ROWS = 16
# A tile of the plan and two of frames nearly fill L1, and two slices L0A or L0B.
TILE_ROWS = TILE_FRAMES = 96
TILE_DEPTH = 400
SLICE_DEPTH = 80

_FRAME_SLOT_BYTES = 51200
_FRAMING_BYTES = 72640  # the UB that the vendor's tiling sets aside for framing
_INTERLEAVE_UNITS = 10  # of sizePerRepeat: 2 x 2 for the input, 2 x 2 for the output and 2 for the offsets
_WORKSPACE_ALIGNMENT = 512


class MatmulShape(asc.Struct):
    """The shape fields of the vendor's matmul tiling. The kernel's tiles are fixed, so the rest stays 0."""

    used_core_num = asc.Field(asc.int32, name="usedCoreNum")
    m = asc.Field(asc.int32, name="M")
    n = asc.Field(asc.int32, name="N")
    k_a = asc.Field(asc.int32, name="Ka")
    k_b = asc.Field(asc.int32, name="Kb")
    single_core_m = asc.Field(asc.int32, name="singleCoreM")
    single_core_n = asc.Field(asc.int32, name="singleCoreN")
    single_core_k = asc.Field(asc.int32, name="singleCoreK")
    unread = asc.Field(asc.int32, length=42)


class StftTiling(asc.Struct):
    tiling_key = asc.Field(asc.uint32, name="tilingKey")
    batch = asc.Field(asc.uint32)
    input_size = asc.Field(asc.uint32, name="inputSize")
    nfft = asc.Field(asc.uint32)
    hop = asc.Field(asc.uint32)
    frame_count = asc.Field(asc.uint32, name="frameCount")
    frame_count_align = asc.Field(asc.uint32, name="frameCountAlign")
    blk_frame = asc.Field(asc.uint32, name="blkFrame")
    matmul_m = asc.Field(asc.uint32, name="matmulM")
    size_per_repeat = asc.Field(asc.uint32, name="sizePerRepeat")
    block_num = asc.Field(asc.uint32, name="blockNum")
    aic_batch_factor = asc.Field(asc.uint32, name="aicBatchFactor")
    aic_batch_loop = asc.Field(asc.uint32, name="aicBatchLoop")
    aic_total_len = asc.Field(asc.uint32, name="aicTotalLen")
    aic_tail_len = asc.Field(asc.uint32, name="aicTailLen")
    aic_matmul_m_core = asc.Field(asc.uint32, name="aicMatmulMCore")
    aiv_batch_loop = asc.Field(asc.uint32, name="aivBatchLoop")
    aiv_total_even_row = asc.Field(asc.uint32, name="aivTotalEvenRow")
    aiv_total_odd_row = asc.Field(asc.uint32, name="aivTotalOddRow")
    aiv_tail_even_row = asc.Field(asc.uint32, name="aivTailEvenRow")
    aiv_tail_odd_row = asc.Field(asc.uint32, name="aivTailOddRow")
    aiv_window_loop = asc.Field(asc.uint32, name="aivWindowLoop")
    aiv_gather_ub_gap = asc.Field(asc.uint32, name="aivGatherUbGap")
    aic_batch_tail_idx = asc.Field(asc.uint32, name="aicBatchTailIdx")
    aiv_batch_tail_idx = asc.Field(asc.uint32, name="aivBatchTailIdx")
    aic_m_tail_idx = asc.Field(asc.uint32, name="aicMTailIdx")
    aiv_m_tail_idx = asc.Field(asc.uint32, name="aivMTailIdx")
    aic_tail_loop = asc.Field(asc.uint32, name="aicTailLoop")
    aiv_tail_loop = asc.Field(asc.uint32, name="aivTailLoop")
    reserved_data = asc.Field(asc.uint32, name="reservedData")
    matmul = asc.StructField(MatmulShape, name="mmTilingData")


def _groups(batch: int, cores: int) -> int:
    """As many as divide both the cores and the batch, or else as many as leave no group idle."""
    divisors = [divisor for divisor in range(cores, 1, -1) if cores % divisor == 0]
    even = [divisor for divisor in divisors if batch % divisor == 0]
    busy = [divisor for divisor in divisors if (divisor - 1) * ceil_div(batch, divisor) < batch]
    return (even or busy or [1])[0]


def _pass_bytes(ub_bytes: int) -> int:
    return (ub_bytes - _FRAMING_BYTES) // _INTERLEAVE_UNITS


def most_frames(ub_bytes: int) -> int:
    """The longest row of frames that UB can interleave."""
    return round_down(_pass_bytes(ub_bytes) // ITEM_BYTES, BLOCK_ITEMS)


def frame_row_bytes(nfft: int) -> int:
    """What a frame takes in UB."""
    return round_up(nfft * ITEM_BYTES, BLOCK_BYTES)


def make_tiling(problem: Problem, cores: int, ub_bytes: int) -> StftTiling:
    batch, length, nfft, hop, bins = problem
    t = StftTiling(batch=batch, input_size=length - nfft, nfft=nfft, hop=hop, matmul_m=bins, block_num=cores)
    t.frame_count, t.frame_count_align = problem.frames, round_up(problem.frames, BLOCK_ITEMS)
    t.blk_frame = _FRAME_SLOT_BYTES // frame_row_bytes(nfft)
    t.size_per_repeat = round_down(_pass_bytes(ub_bytes), t.frame_count_align * ITEM_BYTES)
    t.aiv_gather_ub_gap = (t.frame_count_align - t.frame_count) * PARTS // BLOCK_ITEMS

    groups = t.aic_batch_factor = _groups(batch, cores)
    members = t.aic_matmul_m_core = cores // groups
    t.aic_batch_loop = t.aiv_batch_loop = ceil_div(batch, groups)
    t.aic_tail_loop = t.aiv_tail_loop = batch - (groups - 1) * t.aic_batch_loop
    t.aic_batch_tail_idx = cores - members if t.aic_tail_loop < t.aic_batch_loop else cores

    long = ceil_div(bins, members)
    short = long - 1
    t.aic_m_tail_idx = bins - short * members
    t.aic_total_len, t.aic_tail_len = PARTS * long, PARTS * short
    t.aiv_total_even_row, t.aiv_total_odd_row = ceil_div(long, 2), long // 2
    t.aiv_tail_even_row, t.aiv_tail_odd_row = ceil_div(short, 2), short // 2
    t.aiv_window_loop = 2 * members
    t.aiv_batch_tail_idx, t.aiv_m_tail_idx = 2 * t.aic_batch_tail_idx, 2 * t.aic_m_tail_idx

    t.matmul = MatmulShape(used_core_num=1, m=PARTS * bins, n=problem.frames, k_a=nfft, k_b=nfft)
    t.matmul.single_core_m, t.matmul.single_core_n, t.matmul.single_core_k = t.aic_total_len, problem.frames, nfft
    return t


def frame_area_bytes(t: StftTiling) -> int:
    """The workspace starts with a private copy of its signals' frames for each cube core."""
    one_each = round_up(t.block_num * t.frame_count * t.nfft * ITEM_BYTES, _WORKSPACE_ALIGNMENT)
    return int(t.aic_batch_loop * one_each)


def workspace_bytes(t: StftTiling) -> int:
    """The products follow the frames, as [batch, plan rows, frames]."""
    products = t.batch * PARTS * t.matmul_m * t.frame_count * ITEM_BYTES
    return frame_area_bytes(t) + round_up(products, _WORKSPACE_ALIGNMENT)


class BlockWork(NamedTuple):
    """What one cube core and its two vector cores do."""

    signals: range
    bins: range
    even_bins: int  # the even vector core interleaves this many of them, and the odd one the rest
    first_copy: int  # where its copies of the frames start, counted in signals


def work_of(t: StftTiling, block: int) -> BlockWork:
    group, member = divmod(block, t.aic_matmul_m_core)
    first_signal = group * t.aic_batch_loop
    signal_count = t.aic_batch_loop if block < t.aic_batch_tail_idx else t.aic_tail_loop
    first_bin = member * t.aic_tail_len // PARTS + min(member, t.aic_m_tail_idx)
    is_long = member < t.aic_m_tail_idx
    rows, even_bins = (t.aic_total_len, t.aiv_total_even_row) if is_long else (t.aic_tail_len, t.aiv_tail_even_row)
    signals, bins = range(first_signal, first_signal + signal_count), range(first_bin, first_bin + rows // PARTS)
    return BlockWork(signals, bins, even_bins, block * t.aic_batch_loop)
