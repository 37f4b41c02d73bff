"""L2 and the memory behind it, which serve the transfers of all cores in the order of their arrival.

Loads share one path, on which a byte from L2 takes less time than a byte from memory; the vendor's own estimates
add the two in the same way. Stores that reach memory use that path too. Stores that stay in L2 have their own.
"""

from collections.abc import Callable

import numpy as np

from ascendrun.device.memory.spaces import Allocation
from ascendrun.device.soc import Soc
from ascendrun.dtypes import Array
from ascendrun.profiler.costs.constants import LARGEST_PIECE, SMALLEST_PIECE, Timing
from ascendrun.profiler.costs.cycles import link_of
from ascendrun.profiler.costs.work import Work
from ascendrun.profiler.record.recording import Recording

# Takes the base, the start and the core. Returns when the pipe is free again, and when the data has arrived.
Serve = Callable[[int, float, int], tuple[float, float]]

_LINE_SHIFT = SMALLEST_PIECE.bit_length() - 1
_STAMP_SHIFT = 12
_RECENT_LIMIT = 4096
_NOBODY = (0.0, -1)


class Cache:
    """L2, first in and first out. Each line is stamped with how many bytes had entered when it did."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.filled = capacity + (1 << _STAMP_SHIFT)  # so that a stamp of 0 is long gone
        self._stamps: dict[Allocation, Array] = {}
        self._code_stamps: dict[str, int] = {}  # by kernel

    def fetch_code(self, kernel: str) -> bool:
        """Whether it was here already."""
        is_held = self._code_stamps.get(kernel, 0) > self.filled - self.capacity
        if not is_held:
            self._code_stamps[kernel] = self.filled
        return is_held

    def stamps_of(self, allocation: Allocation) -> Array:
        if allocation not in self._stamps:
            self._stamps[allocation] = np.zeros((allocation.requested >> _LINE_SHIFT) + 2, np.uint32)
        return self._stamps[allocation]

    def forget(self, allocation: Allocation) -> None:
        self._stamps.pop(allocation, None)


class _Server:
    __slots__ = ("backlog", "clock")

    def __init__(self) -> None:
        self.clock = 0.0
        self.backlog = 0.0  # the cycles of work that it had left at `clock`


class SharedMemory:
    def __init__(self, recording: Recording, soc: Soc, timing: Timing, cache: Cache) -> None:
        self._timing = timing
        self._cache = cache
        self._bytes_per_cycle = [rate * 1e6 / soc.clock_mhz for rate in (timing.memory_tb_per_s, timing.l2_tb_per_s)]
        self._main, self._l2_stores = _Server(), _Server()
        self.memory_cycles = 0.0  # for how long loads, and stores that reach memory, hold their path
        self._recent: dict[Allocation, dict[int, tuple[float, int]]] = {}
        self._writes_back = _footprint(recording) > cache.capacity

    def server_for(self, work: Work) -> Serve:
        assert work.transfer is not None
        allocation, bursts, is_store, bypasses = work.transfer
        timing, cache, main, l2_stores = self._timing, self._cache, self._main, self._l2_stores
        stamps, recent = cache.stamps_of(allocation), self._recent.setdefault(allocation, {})
        stamp_at, capacity, size = stamps.data, cache.capacity, work.moved_bytes
        low, middle, high, is_unbroken = bursts.low, bursts.middle, bursts.high, bursts.count == 1
        last_base = (len(stamps) << _LINE_SHIFT) - high
        stores_stay = is_store and not (self._writes_back or bypasses)
        turn_factor = timing.same_address_factor
        costs: dict[int, tuple[tuple[float, float, float], ...]] = {}

        def serve(base: int, start: float, core: int) -> tuple[float, float]:
            is_held = False
            if not bypasses and -low <= base <= last_base:
                # One line speaks for the whole transfer.
                is_held = stamp_at[base + middle >> _LINE_SHIFT] > cache.filled - capacity >> _STAMP_SHIFT
                if not is_held:
                    cache.filled = filled = cache.filled + size
                    if is_unbroken:
                        first, last = base + low >> _LINE_SHIFT, base + high - 1 >> _LINE_SHIFT
                        stamps[first : last + 1] = filled >> _STAMP_SHIFT
                    else:
                        stamps[base + bursts.samples >> _LINE_SHIFT] = filled >> _STAMP_SHIFT
            in_l2 = is_held or stores_stay
            try:
                served, held, latency = costs[base % LARGEST_PIECE][in_l2]
            except KeyError:
                served, held, latency = costs.setdefault(base % LARGEST_PIECE, self._costs(work, base))[in_l2]

            address = base + low
            earliest, other = recent.get(address, _NOBODY)
            if earliest > start and other != core:
                served *= turn_factor
            if is_store and in_l2:
                server = l2_stores
            else:
                server = main
                self.memory_cycles += served
            backlog = server.backlog
            if start > server.clock:
                backlog -= start - server.clock
                server.clock = start
                if backlog < 0:
                    backlog = 0
            server.backlog = backlog = backlog + served
            released = start + (backlog if backlog > held else held)
            if is_held and earliest > released:  # the line is still on its way
                released = earliest
            if len(recent) > _RECENT_LIMIT:
                recent.clear()
            recent[address] = released, core
            return released, released + latency

        return serve

    def _costs(self, work: Work, base: int) -> tuple[tuple[float, float, float], ...]:
        """Past L2 and within it: the cycles on the shared path, those on the core's own, and the latency."""
        assert work.transfer is not None
        timing, link = self._timing, link_of(work, self._timing)
        pieces, moved = work.transfer.bursts.pieces(base)
        charged = max(moved, pieces * timing.bypass_piece_bytes) if work.transfer.bypasses_l2 else moved
        stream = moved * link.cycles_per_byte
        near = (moved / self._bytes_per_cycle[1], stream, max(link.latency, link.least_cycles - stream))
        far = ((charged + min(moved, timing.restart_bytes)) / self._bytes_per_cycle[0], *near[1:])
        if not work.transfer.is_store:
            stream = max(stream, moved / timing.miss_rate)
            far = (far[0], stream, max(timing.miss_latency, link.least_cycles - stream))
        gap = timing.move_gap
        held = gap + link.row_cycles
        return tuple((served, held + stream, max(latency - gap, 0)) for served, stream, latency in (far, near))


def _footprint(recording: Recording) -> int:
    """The most that the launch can put into L2. Beyond its capacity, each store pushes out an earlier one."""
    moved: dict[Allocation, int] = {}
    for number, runs in recording.runs.items():
        work = recording.actions[number].work
        if work.transfer is not None and not work.transfer.bypasses_l2:
            moved[work.transfer.allocation] = moved.get(work.transfer.allocation, 0) + runs * work.moved_bytes
    return sum(min(size, allocation.requested) for allocation, size in moved.items())
