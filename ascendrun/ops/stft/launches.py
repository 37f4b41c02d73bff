"""Cutting a problem into launches that each fit UB and one bounded workspace."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ascendrun.ops import BadInput, Buffer, Case, Launch, Layout, Share, passes_of
from ascendrun.ops.stft import tiling
from ascendrun.ops.stft.problem import Problem, problem_of
from ascendrun.ops.stft.tiling import ITEM_BYTES, PARTS, SLOTS, StftTiling, make_tiling, work_of, workspace_bytes

MAX_WORKSPACE_BYTES = 512 << 20
MAX_BLOCKS = 128  # far more than a chip has; each block needs its own copy of the frames
_SIGNALS_PER_CORE = 8  # in one launch of a problem that is cut
_TUNABLE = ("blkFrame", "sizePerRepeat", "mmTilingData")  # any value gives the same output


class Excerpt(NamedTuple):
    """Where a launch's signals lie in the whole problem.

    They may be consecutive segments of longer signals. That keeps each core on frames of its own, where a
    single long signal would have every core copy all of them.
    """

    whole: Problem
    first_signal: int
    first_frame: int
    segments: int  # of each signal
    frames: int  # in each segment

    def first_sample(self, index: int) -> int:
        signal, frame = self._start(index)
        return signal * self.whole.length + frame * self.whole.hop

    def first_output(self, index: int, frequency_bin: int) -> int:
        signal, frame = self._start(index)
        return ((signal * self.whole.bins + frequency_bin) * self.whole.frames + frame) * PARTS

    def _start(self, index: int) -> tuple[int, int]:
        signal, segment = divmod(index, self.segments)
        return self.first_signal + signal, self.first_frame + segment * self.frames


def _check_blocks(blocks: int) -> None:
    if not 1 <= blocks <= MAX_BLOCKS:
        raise BadInput(f"stft takes 1 to {MAX_BLOCKS} blocks, not {blocks}")


def launches(case: Case) -> list[Launch]:
    _check_blocks(case.cores)
    return cut(problem_of(case), case.cores, case.ub_bytes)


def cut(whole: Problem, cores: int, ub_bytes: int) -> list[Launch]:
    t = make_tiling(whole, cores, ub_bytes)
    if t.size_per_repeat and workspace_bytes(t) <= MAX_WORKSPACE_BYTES:
        return [_single_launch(whole, t)]
    step = _SIGNALS_PER_CORE * cores
    batches = [range(first, min(first + step, whole.batch)) for first in range(0, whole.batch, step)]
    return [launch for signals in batches for launch in _cut_in_time(whole, signals, cores, ub_bytes)]


def _single_launch(whole: Problem, t: StftTiling) -> Launch:
    return Launch(t.block_num, t, workspace_bytes(t), (Excerpt(whole, 0, 0, 1, whole.frames),))


def _cut_in_time(whole: Problem, signals: range, cores: int, ub_bytes: int) -> Iterator[Launch]:
    segments = cores // math.gcd(cores, len(signals))  # the fewest that deal out evenly
    done = 0
    while left := whole.frames - done:
        if left < segments:
            segments = 1
        longest = min(left // segments, tiling.most_frames(ub_bytes))
        pieces = whole._replace(batch=len(signals) * segments)
        t = _longest_that_fits(pieces, longest, cores, ub_bytes, MAX_WORKSPACE_BYTES)
        yield Launch(cores, t, workspace_bytes(t), (Excerpt(whole, signals.start, done, segments, t.frame_count),))
        done += segments * t.frame_count


@lru_cache(maxsize=8)  # nearly all launches of a problem are alike
def _longest_that_fits(problem: Problem, longest: int, cores: int, ub_bytes: int, limit: int) -> StftTiling:
    """The tiling for as many frames, from 1 to `longest`, as a workspace of `limit` bytes holds."""

    def tiling_for(frames: int) -> StftTiling:
        return make_tiling(problem._replace(length=(frames - 1) * problem.hop + problem.nfft), cores, ub_bytes)

    fitting = bisect_right(range(1, longest + 1), limit, key=lambda frames: workspace_bytes(tiling_for(frames)))
    return tiling_for(max(fitting, 1))


def describe(case: Case, launch: Launch) -> Layout:
    t = launch.tiling
    assert isinstance(t, StftTiling)
    shares = []
    for block in range(launch.blocks):
        signals, bins, *_ = work_of(t, block)
        note = f"signal {signals[0]}" if len(signals) == 1 else f"signals {signals[0]}-{signals[-1]}"
        shares.append(Share(bins.start, len(bins), passes_of(len(bins), tiling.TILE_ROWS // PARTS), note))
    buffers = [
        Buffer("frames", 1, t.blk_frame * tiling.frame_row_bytes(t.nfft)),
        Buffer("real and imaginary rows", SLOTS, PARTS * t.size_per_repeat),
        Buffer("interleaved rows", SLOTS, PARTS * t.size_per_repeat),
        Buffer("gather offsets", 1, PARTS * t.size_per_repeat),
        Buffer("plan tile", 1, tiling.TILE_ROWS * tiling.TILE_DEPTH * ITEM_BYTES, "L1"),
        Buffer("frame tile", SLOTS, tiling.TILE_FRAMES * tiling.TILE_DEPTH * ITEM_BYTES, "L1"),
        Buffer("plan slice", SLOTS, tiling.TILE_ROWS * tiling.SLICE_DEPTH * ITEM_BYTES, "L0A"),
        Buffer("frame slice", SLOTS, tiling.TILE_FRAMES * tiling.SLICE_DEPTH * ITEM_BYTES, "L0B"),
        Buffer("product tile", SLOTS, tiling.TILE_ROWS * tiling.TILE_FRAMES * ITEM_BYTES, "L0C"),
    ]
    return Layout(shares, buffers, unit="bins")


def replay(case: Case, t: StftTiling) -> Launch:
    """Refuse a struct that is for another problem. Whether it suits the chip is for the device to say."""
    _check_blocks(t.block_num)
    whole, given = problem_of(case), t.to_dict()
    for name, value in make_tiling(whole, t.block_num, case.ub_bytes).to_dict().items():
        if name not in _TUNABLE and given[name] != value:
            raise BadInput(f"{name} is {given[name]}, but this signal and these options need {value}")
    row_bytes = t.frame_count_align * ITEM_BYTES
    if t.blk_frame == 0 or t.size_per_repeat == 0 or t.size_per_repeat % row_bytes:
        raise BadInput(
            f"blkFrame must be positive and sizePerRepeat a positive multiple of {row_bytes}, "
            f"not {t.blk_frame} and {t.size_per_repeat}"
        )
    return _single_launch(whole, t)
