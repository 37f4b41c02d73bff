"""Cycles for each class of work, on a core that has the chip to itself."""

from typing import NamedTuple

from ascendrun.device.enums import V
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.errors import Unsupported
from ascendrun.profiler.costs.constants import (
    FEED_FRACTAL_CYCLES,
    FIXPIPE_TO_L1_FRACTAL_CYCLES,
    MMAD_FRACTAL_CYCLES,
    ON_CHIP_RATES,
    VECTOR_REPEAT_CYCLES,
    Timing,
)
from ascendrun.profiler.costs.library_calls import LIBRARY, issued_by
from ascendrun.profiler.costs.work import MOVES, SCALAR_ACCESS, SCALAR_MISS, Work

# The empty class is for calls that are documented to do nothing.
CLASSES = frozenset(
    {"", SCALAR_ACCESS, SCALAR_MISS, *VECTOR_REPEAT_CYCLES, *MMAD_FRACTAL_CYCLES, *FEED_FRACTAL_CYCLES, *MOVES}
)
_RESULT_FRACTAL_BYTES = 1024


class Cost(NamedTuple):
    hold: float  # until the pipe can start its next instruction
    latency: float  # from then until the result is there


class Link(NamedTuple):
    """One core's way to or from L2."""

    cycles_per_byte: float
    latency: float
    least_cycles: float = 0
    row_cycles: float = 0  # beyond its bytes, for all of its rows


def require_known(name: str, cost: str, has_effects: bool) -> None:
    if (cost not in CLASSES and not cost.startswith(LIBRARY)) or (has_effects and not cost):
        raise Unsupported(f"the profiler has no cost for {name}, whose class of work is {cost!r}")


def cost_of(work: Work, timing: Timing) -> Cost:
    """For work that stays within the core."""
    if work.cost in VECTOR_REPEAT_CYCLES:
        hold = work.repeats * VECTOR_REPEAT_CYCLES[work.cost][work.is_wide] + conflict_cycles(work, timing)
        return Cost(hold, timing.vector_latency)
    if work.cost.startswith(LIBRARY):
        instructions, cycles = issued_by(work.cost, work.is_wide)
        return Cost(work.repeats * cycles + (instructions - 1) * timing.vector_latency, timing.vector_latency)
    if work.cost in MMAD_FRACTAL_CYCLES:
        hold = work.repeats * MMAD_FRACTAL_CYCLES[work.cost] + timing.mmad_gap
        return Cost(hold, max(timing.mmad_latency - timing.mmad_gap, 0))
    if work.cost in FEED_FRACTAL_CYCLES:
        return Cost(work.repeats * FEED_FRACTAL_CYCLES[work.cost] + timing.move_gap, 0)
    if work.cost in MOVES:
        if work.cost == "fixpipe":
            return Cost(work.repeats * FIXPIPE_TO_L1_FRACTAL_CYCLES + timing.move_gap, 0)
        cycles = work.moved_bytes / ON_CHIP_RATES[work.target] if work.moved_bytes else 0
        return Cost(cycles, timing.vector_latency) if work.pipe == V else Cost(cycles + timing.move_gap, 0)
    if work.cost == SCALAR_ACCESS:
        return Cost(timing.scalar_access_cycles, 0)
    if work.cost == SCALAR_MISS:
        return Cost(timing.miss_latency, 0)
    return Cost(0, 0)


def conflict_cycles(work: Work, timing: Timing) -> float:
    """The part of the cost that other addresses in UB would save."""
    if work.cost not in VECTOR_REPEAT_CYCLES:
        return 0
    turns = work.turns.in_groups + work.turns.behind_reads * timing.write_turn_cycles
    return work.repeats * max(turns - VECTOR_REPEAT_CYCLES[work.cost][work.is_wide], 0)


def _ragged_rows(work: Work) -> int:
    """A padded copy's repeats are its rows."""
    length, rest = divmod(work.moved_bytes, max(work.repeats, 1))
    is_padded = work.cost == "copy" and "UB" in (work.source, work.target) and not rest and length % BLOCK_BYTES
    return work.repeats if is_padded and work.repeats > 1 else 0


def link_of(work: Work, timing: Timing) -> Link:
    """For work that reads or writes global memory."""
    if work.cost == "fixpipe":
        drained = work.repeats * _RESULT_FRACTAL_BYTES
        return Link(drained / work.moved_bytes / timing.fixpipe_rate, 0, timing.fixpipe_latency)
    if work.cost == "copy nd2nz" and work.target != "GM":
        return Link(1 / timing.nd2nz_rate, timing.load_latency, timing.nd2nz_least_cycles)
    row_cycles = _ragged_rows(work) * timing.ragged_row_cycles
    if work.target == "GM":
        return Link(1 / timing.store_rate, timing.store_latency, 0, row_cycles)
    rate = timing.ub_load_rate if work.target == "UB" else timing.cube_load_rate
    return Link(1 / rate, timing.load_latency, 0, row_cycles)
