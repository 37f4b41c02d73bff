"""Replays the tapes of a launch side by side. An instruction starts when its pipe and its waits allow."""

from array import array
from collections import deque
from collections.abc import Generator
from heapq import heappop, heappush, heappushpop
from itertools import groupby
from typing import Any

from ascendrun.device.enums import FIX, PIPES, S, V
from ascendrun.device.soc import Soc
from ascendrun.profiler.costs.constants import Timing
from ascendrun.profiler.costs.cycles import cost_of
from ascendrun.profiler.costs.work import SCALAR_ACCESS, SCALAR_MISS
from ascendrun.profiler.record import recording as tapes
from ascendrun.profiler.record.recording import (
    QUEUE_SIGNAL,
    QUEUE_WAIT,
    RUN,
    SCALAR,
    SIGNAL,
    TRANSFER,
    WAIT,
    Recording,
    Tape,
)
from ascendrun.profiler.replay.shared_memory import Cache, SharedMemory

Slice = tuple[int, float, float]  # the action, its start and its end
# A core yields the time of a transfer that another core may precede, or None to wait for another core's flag.
_Replay = Generator[float | None, None, None]
_UNSET = -1.0
PREVIEW_SLICES = 48  # the first block keeps this many even without a trace


class CoreTimes:
    def __init__(self, tape: Tape, start: float, quota: int) -> None:
        self.tape = tape
        self.start = self.end = start
        self.busy = [0.0] * len(PIPES)
        self.quota = quota  # of the slices that a trace may hold
        self.slices: list[Slice] = []


class Timeline:
    """Times count cycles from the start of the first core."""

    def __init__(self, recording: Recording, soc: Soc, timing: Timing, cache: Cache, slice_limit: int = 0) -> None:
        self.recording = recording
        self.soc = soc
        self.timing = timing
        self.cores: list[CoreTimes] = []
        self.spent = [0.0] * len(recording.actions)  # by each action, over all cores
        # Cores take turns at the arguments and the code, which L2 serves sooner than memory does.
        turns = sum(tape.block < recording.resident_blocks for tape in recording.tapes)
        share = timing.memory_tb_per_s / timing.l2_tb_per_s if cache.fetch_code(recording.kernel) else 1
        self.lead_us = timing.launch_us + turns * share * timing.head_us  # before the first core starts
        self._fetch_cycles = (turns - 1) * share * timing.fetch_cycles
        self.memory = SharedMemory(recording, soc, timing, cache)
        self._plans = [self._plan(number) for number in range(len(recording.actions))]
        self._flag_times = array("d", [_UNSET]) * recording.flags
        self._parked: dict[int, list[int]] = {}  # the cores that wait for each flag
        self._due: list[tuple[float, int]] = []
        self._replays: dict[int, _Replay] = {}
        self.spare_slices = slice_limit
        self._run()
        self.cycles = max(core.end for core in self.cores)

    @property
    def duration_us(self) -> float:
        return self.lead_us + self.cycles / self.soc.clock_mhz

    @property
    def ramp_us(self) -> float:
        """Blocks start one after another. This is how long the chip takes to fill."""
        return self.timing.core_start_us * min(self.cores[-1].tape.block, self.recording.resident_blocks - 1)

    def _plan(self, number: int) -> Any:
        """What the replay needs of an action, as a plain tuple, which unpacks fastest."""
        work = self.recording.actions[number].work
        if work.transfer is not None:
            return self.memory.server_for(work), work.uses_unit_flag and work.reads
        hold, latency = cost_of(work, self.timing)
        if work.cost in (SCALAR_ACCESS, SCALAR_MISS):
            return hold, work.awaits
        is_ordered = work.pipe == V and (self.recording.auto_sync or self.soc.arch.orders_vector_pipe)
        handed = work.uses_unit_flag and (work.reads if work.pipe == FIX else work.writes)
        return hold, latency, is_ordered and work.reads, is_ordered and work.writes, handed

    def _run(self) -> None:
        blocks = deque(list(block) for _, block in groupby(self.recording.tapes, lambda tape: tape.block))
        resident, per_block = min(len(blocks), self.recording.resident_blocks), len(blocks[0])
        quota = self.spare_slices // (resident * per_block)
        for position in range(resident):
            self._start(blocks.popleft(), position * self.timing.core_start_us * self.soc.clock_mhz, quota)
        due, replays = self._due, self._replays
        while due:
            _, index = heappop(due)
            try:
                while (time := next(replays[index])) is not None:
                    _, index = heappushpop(due, (time, index))
            except StopIteration:
                del replays[index]
                self.spare_slices += max(self.cores[index].quota - len(self.cores[index].slices), 0)
                block = range(index - index % per_block, index - index % per_block + per_block)
                if blocks and not any(member in replays for member in block):
                    self._start(blocks.popleft(), max(self.cores[member].end for member in block), quota)
        assert not replays, "the launch ran to its end, so its replay cannot wait for ever"

    def _start(self, block: list[Tape], time: float, quota: int) -> None:
        for tape in block:
            core, index = CoreTimes(tape, time, min(quota, self.spare_slices)), len(self.cores)
            self.spare_slices -= core.quota
            self.cores.append(core)
            self._replays[index] = self._replay(core, index)
            heappush(self._due, (time, index))

    def _replay(self, core: CoreTimes, index: int) -> _Replay:
        """This loop runs once for every call of the kernel, so it keeps its state in locals."""
        plans, spent, busy, slices = self._plans, self.spent, core.busy, core.slices
        quota = core.quota if core.tape.block else max(core.quota, PREVIEW_SLICES)
        issue, due = self.timing.issue_cycles, self._due
        queueing = self.timing.queue_cycles - issue
        now = core.start  # of the scalar unit, which issues everything
        ready = [now] * len(PIPES)  # when each pipe can start an instruction
        done = [now] * len(PIPES)  # when it has finished all that it started
        events = [now] * core.tape.events
        unordered_reads = unordered_writes = 0  # the buffers that V has used since its last barrier
        # With a unit flag, the Fixpipe follows an Mmad through L0C, and the next Mmad follows the Fixpipe.
        product_start = product_end = drain_end = now
        draining = 0
        stalled = 0.0
        for entries, bases in self.recording.play(core.tape):
            for kind, pipe, subject in entries:
                now += issue
                if kind == QUEUE_WAIT:
                    kind, now = WAIT, now + queueing
                elif kind == QUEUE_SIGNAL:
                    kind, now = SIGNAL, now + queueing
                if kind == WAIT:
                    time = events[subject]
                    if pipe:
                        if time > ready[pipe]:
                            ready[pipe] = time
                    elif time > now:
                        stalled, now = stalled + time - now, time
                    continue
                if kind == SCALAR:
                    (hold, awaits), length = plans[subject], pipe
                    start = now = now - issue
                    for other in awaits:
                        if done[other] > start:
                            start = done[other]
                    stalled += start - now
                    now = start + length * hold
                    spent[subject] += length * hold
                    if quota:
                        for turn in range(min(length, quota)):
                            slices.append((subject, start + turn * hold, start + (turn + 1) * hold))
                        quota -= min(length, quota)
                    continue
                start = ready[pipe]
                if now > start:
                    start = now
                if kind == SIGNAL:
                    time = done[pipe]
                    events[subject] = time if time > start else start
                    continue
                if kind == TRANSFER:
                    serve, handed = plans[subject]
                    if handed and product_start > start:
                        start = product_start
                    if due and start > due[0][0]:
                        yield start
                    ready[pipe], end = serve(next(bases), start, index)
                    if handed:
                        end = max(end, product_end)
                        draining, drain_end = handed, end
                elif kind == RUN:
                    hold, latency, reads, writes, handed = plans[subject]
                    if (reads | writes) & unordered_writes or writes & unordered_reads:
                        unordered_reads = unordered_writes = 0
                        if done[pipe] > start:
                            start = done[pipe]
                    unordered_reads |= reads
                    unordered_writes |= writes
                    if handed and pipe == FIX:
                        start = max(start, product_start, product_end - hold)
                        draining, drain_end = handed, start + hold
                    elif handed:
                        if handed & draining and drain_end - hold > start:
                            start = drain_end - hold
                        product_start, product_end = start, start + hold + latency
                    ready[pipe] = start + hold
                    end = start + hold + latency
                elif kind == tapes.FETCH:
                    stalled, now = stalled + self._fetch_cycles, now - issue + self._fetch_cycles
                    continue
                else:
                    if kind == tapes.TAKE_FLAG and self._flag_times[subject] == _UNSET:
                        self._parked.setdefault(subject, []).append(index)
                        yield None
                    time = self._synchronise(kind, pipe, subject, max(start, done[pipe]), ready, done)
                    if time > now:
                        stalled, now = stalled + time - now, time
                    continue

                # Instructions of one pipe overlap. Each is charged only what it adds.
                if done[pipe] > start:
                    start = done[pipe]
                    if start > end:
                        end = start
                done[pipe] = end
                busy[pipe] += end - start
                spent[subject] += end - start
                if quota:
                    quota -= 1
                    slices.append((subject, start, end))
        busy[S] = now - core.start - stalled
        core.end = max(now, *done)

    def _synchronise(
        self, kind: int, pipe: int, subject: int, drained: float, ready: list[float], done: list[float]
    ) -> float:
        """The rarer entries. `drained` is when the pipe has no work left. Returns when issue can go on."""
        if kind == tapes.BARRIER:
            ready[pipe] = drained
        elif kind == tapes.BARRIER_ALL:
            return max(*ready, *done)
        elif kind == tapes.AWAIT_PIPE:
            return drained
        elif kind == tapes.TAKE_FLAG:
            return self._flag_times[subject]
        else:
            # No latency of a flag is published. It has to cross the chip, as a load from L2 does.
            self._flag_times[subject] = arrival = drained + self.timing.load_latency
            for index in self._parked.pop(subject, ()):
                heappush(self._due, (arrival, index))
        return 0
