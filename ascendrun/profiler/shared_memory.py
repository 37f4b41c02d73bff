"""L2 and the memory behind it, which serve the transfers of all cores in the order of their arrival."""

from collections.abc import Callable

import numpy as np

from ascendrun.device.memory import Allocation
from ascendrun.device.soc import Soc
from ascendrun.device.timing import LARGEST_PIECE, SMALLEST_PIECE, Timing
from ascendrun.dtypes import Array
from ascendrun.profiler.costs import link_of
from ascendrun.profiler.recording import Recording
from ascendrun.profiler.work import Work

# Takes the base, the start and the core. Returns when the pipe is free again, and when the data has arrived.
Serve = Callable[[int, float, object], tuple[float, float]]

_LINE_SHIFT = SMALLEST_PIECE.bit_length() - 1
_STAMP_SHIFT = 12
_RECENT_LIMIT = 4096


class Cache:
    """L2, first in and first out. Each line is stamped with how many bytes had entered when it did."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.filled = capacity + (1 << _STAMP_SHIFT)  # so that a stamp of 0 is long gone
        self._stamps: dict[Allocation, Array] = {}

    def stamps_of(self, allocation: Allocation) -> Array:
        if allocation not in self._stamps:
            self._stamps[allocation] = np.zeros((allocation.requested >> _LINE_SHIFT) + 2, np.uint32)
        return self._stamps[allocation]

    def forget(self, allocation: Allocation) -> None:
        self._stamps.pop(allocation, None)


class _Server:
    __slots__ = ("backlog", "bytes", "clock", "cycles_per_byte")

    def __init__(self, tb_per_s: float, soc: Soc) -> None:
        self.cycles_per_byte = soc.clock_mhz / (tb_per_s * 1e6)
        self.clock = 0.0
        self.backlog = 0.0  # the cycles of work that it had left at `clock`
        self.bytes = 0.0


class SharedMemory:
    def __init__(self, recording: Recording, soc: Soc, timing: Timing, cache: Cache) -> None:
        self._timing = timing
        self._cache = cache
        self._memory, self._l2 = _Server(timing.memory_tb_per_s, soc), _Server(timing.l2_tb_per_s, soc)
        self._recent: dict[Allocation, dict[int, tuple[float, object]]] = {}
        self._writes_back = _footprint(recording) > cache.capacity

    @property
    def memory_cycles(self) -> float:
        """For how long the memory behind L2 was busy."""
        return self._memory.bytes * self._memory.cycles_per_byte

    def server_for(self, work: Work) -> Serve:
        assert work.transfer is not None
        allocation, bursts, is_store, bypasses = work.transfer
        timing, cache, memory, l2 = self._timing, self._cache, self._memory, self._l2
        stamps, recent = cache.stamps_of(allocation), self._recent.setdefault(allocation, {})
        stamp_at, capacity, size = stamps.data, cache.capacity, work.moved_bytes
        low, middle, high, is_unbroken = bursts.low, bursts.middle, bursts.high, bursts.count == 1
        last_base = (len(stamps) << _LINE_SHIFT) - high
        stores_stay = is_store and not (self._writes_back or bypasses)
        gap, turn_factor = timing.move_gap, timing.same_address_factor
        costs: dict[int, tuple[tuple[float, float, float], ...]] = {}

        def serve(base: int, start: float, core: object) -> tuple[float, float]:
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
            skew = base % LARGEST_PIECE
            if skew not in costs:
                costs[skew] = self._costs(work, skew)
            served, stream, latency = costs[skew][in_l2]

            earliest, other = recent.get(base + low, (0, core))
            if earliest > start and other is not core:
                served *= turn_factor
            server = l2 if in_l2 else memory
            backlog = server.backlog
            if start > server.clock:
                backlog -= start - server.clock
                server.clock = start
                if backlog < 0:
                    backlog = 0
            server.bytes += served
            server.backlog = backlog = backlog + served * server.cycles_per_byte
            released = start + (backlog if backlog > gap + stream else gap + stream)
            if is_held and earliest > released:  # the line is still on its way
                released = earliest
            if len(recent) > _RECENT_LIMIT:
                recent.clear()
            recent[base + low] = released, core
            return released, released + latency

        return serve

    def _costs(self, work: Work, base: int) -> tuple[tuple[float, float, float], ...]:
        """Past L2 and within it: the bytes that the server is charged, and the core's own cycles and latency."""
        assert work.transfer is not None
        timing, link = self._timing, link_of(work, self._timing)
        pieces, moved = work.transfer.bursts.pieces(base)
        charged = max(moved, pieces * timing.bypass_piece_bytes) if work.transfer.bypasses_l2 else moved
        stream = moved * link.cycles_per_byte
        near = (moved, stream, max(link.latency, link.least_cycles - stream))
        far = (charged + min(moved, timing.restart_bytes), *near[1:])
        if not work.transfer.is_store:
            stream = max(stream, moved / timing.miss_rate)
            far = (far[0], stream, max(timing.miss_latency, link.least_cycles - stream))
        return tuple((served, stream, max(latency - timing.move_gap, 0)) for served, stream, latency in (far, near))


def _footprint(recording: Recording) -> int:
    """The most that the launch can put into L2. Beyond its capacity, each store pushes out an earlier one."""
    moved: dict[Allocation, int] = {}
    for number, runs in recording.runs.items():
        work = recording.actions[number].work
        if work.transfer is not None and not work.transfer.bypasses_l2:
            moved[work.transfer.allocation] = moved.get(work.transfer.allocation, 0) + runs * work.moved_bytes
    return sum(min(size, allocation.requested) for allocation, size in moved.items())
