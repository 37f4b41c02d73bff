"""Loops whose laps are all alike.

Once a lap has passed every check with no slow path, a lap with the same calls from the same lines gets the same
verdict, provided that its accesses to global memory go on evenly through free, defined space. So such laps are
only compared with a script, call by call, and the checker's numbers are advanced for all of them at once. At the
first call that differs, the part of the lap that did match is checked in full, and checking goes on as usual.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ascendrun.device.memory import Allocation
from ascendrun.report.site import Site
from ascendrun.sanitizer.clocks import Clock, Clocks
from ascendrun.sanitizer.global_races import READ, Run
from ascendrun.sanitizer.launch_state import LaunchState
from ascendrun.sanitizer.local_races import Access

FEWEST_LAPS = 8
_MOST_LAPS = 1024
_LONGEST_LAP = 256  # calls
_LAPS_TO_STUDY = 6
_HALT = object()  # matches no call, so the hook that meets it comes to `hear`


class Call(NamedTuple):
    """A call of one of the checker's hooks."""

    hook: Callable[..., Any]
    token: Clock | None = None  # that it waits for
    site: Site | None = None  # of a step
    base: int = 0
    accesses: tuple[Access, ...] = ()

    @property
    def entries(self) -> tuple[Any, ...]:
        """What the hook compares with the script."""
        if self.site is not None:
            return self.hook, self.site, self.base
        return (self.hook if self.token is None else self.token,)

    def is_like(self, other: "Call") -> bool:
        return self.hook is other.hook and self.token is other.token and self.site == other.site


class _Snapshot(NamedTuple):
    clocks: list[Clock]
    runs: dict[Allocation, tuple[Run, int, int]]  # with the address and the stamp that each expects next


class _Stride(NamedTuple):
    """How far one lap moves each number."""

    calls: list[tuple[Call, int]]  # of the first skipped lap, each with the advance of its base
    clocks: list[Clock]
    runs: list[tuple[Allocation, Run, int, int]]


class Laps:
    """One core's loops. While `script` is not empty, each hook pops its entries from it, or else calls `hear`."""

    def __init__(self, clocks: Clocks, state: LaunchState) -> None:
        self.script: list[Any] = []
        self.is_replaying = False
        self._clocks = [clocks.issued, *clocks.of_pipe]
        self._state = state
        self._studied: list[list[Call]] = []
        self._snapshot = _Snapshot([], {})
        self._clean_laps = 0
        self._stride: _Stride | None = None
        self._script_length = 0

    def new_token(self) -> Clock:
        """A queue slot's token. It is changed in place, so that it can be advanced with the clocks."""
        self._clocks.append([0] * len(self._clocks[0]))
        return self._clocks[-1]

    def study(self) -> None:
        """A loop seems to have far to go."""
        if not self.is_replaying:
            self._studied, self._clean_laps = [], 0
            self.script[:] = [_HALT]

    def disturb(self) -> None:
        """A slow path ran, so this lap says nothing about the next."""
        self._clean_laps = -1

    def stop(self) -> None:
        """Something else is about to happen, and needs the checker's true state."""
        if self.script:
            self.script.pop()
            self._leave_script()

    def hear(self, call: Call) -> bool:
        """A call did not match the script. Returns whether it needs no check all the same."""
        if self._stride is not None:
            is_used_up = not self.script
            self._leave_script()
            if is_used_up:
                self.study()
            return False
        starts_lap = call.is_like(self._studied[0][0]) if self._studied else call.site is not None
        if starts_lap and self._start_lap(call):
            return True
        if self._studied:
            self._studied[-1].append(call)
        if len(self._studied) <= _LAPS_TO_STUDY and (not self._studied or len(self._studied[-1]) <= _LONGEST_LAP):
            self.script.append(_HALT)
        return False

    def _start_lap(self, call: Call) -> bool:
        """Returns whether a script begins with this call."""
        before, self._snapshot = self._snapshot, self._take_snapshot()
        self._clean_laps += bool(self._studied)
        stride = self._measure(before, self._snapshot) if self._clean_laps >= 2 and len(self._studied) >= 2 else None
        laps = self._laps_ahead(stride) if stride and stride.calls[0][0].base == call.base else 0
        if stride is None or laps < FEWEST_LAPS:
            self._studied.append([])
            return False
        self._write_script(stride, laps)
        del self.script[-len(call.entries) :]
        return True

    def _take_snapshot(self) -> _Snapshot:
        runs = {allocation: log.open_run for allocation, log in self._state.logs.items()}
        return _Snapshot(
            [clock.copy() for clock in self._clocks],
            {allocation: (run, run.next_low, run.next_stamp) for allocation, run in runs.items()},
        )

    def _measure(self, before: _Snapshot, after: _Snapshot) -> _Stride | None:
        earlier, later = self._studied[-2:]
        is_alike = len(earlier) == len(later) and all(map(Call.is_like, earlier, later))
        if not is_alike or len(before.clocks) != len(after.clocks) or before.runs.keys() != after.runs.keys():
            return None
        gains = [
            [new - old for old, new in zip(*pair, strict=True)]
            for pair in zip(before.clocks, after.clocks, strict=True)
        ]
        # What a clock knows of a pipe must keep pace with that pipe, or date from before the loop.
        if any(gain not in (0, issued) for clock in gains for gain, issued in zip(clock, gains[0], strict=True)):
            return None
        calls = [(b._replace(base=2 * b.base - a.base), b.base - a.base) for a, b in zip(earlier, later, strict=True)]
        runs = [
            (allocation, run, low - before.runs[allocation][1], stamp - before.runs[allocation][2])
            for allocation, (run, low, stamp) in after.runs.items()
            if low != before.runs[allocation][1]
        ]
        return _Stride(calls, gains, runs)

    def _laps_ahead(self, stride: _Stride) -> int:
        """For how many laps every access to global memory is sure to pass."""
        laps = min([_MOST_LAPS, *(run.free_count // (advance // run.step) for _, run, advance, _ in stride.runs)])
        for allocation, run, advance, _ in stride.runs if laps >= FEWEST_LAPS else ():
            footprint = run.pattern.footprint
            if run.pattern.mode == READ:
                is_plain = self._state.origins.shadow_of(allocation).is_defined(*_ahead(run, laps * advance))
            else:
                is_plain = footprint.is_dense and footprint.length == abs(run.step)
            if not is_plain:
                return 0
        return laps

    def _write_script(self, stride: _Stride, laps: int) -> None:
        """It is written backwards, to be popped from its end."""
        script, end = self.script, 0
        script[:] = reversed([entry for call, _ in stride.calls for entry in call.entries])
        length = len(script)
        script *= laps
        for call, advance in stride.calls:
            end += len(call.entries)
            if advance:
                script[-end::-length] = range(call.base, call.base + laps * advance, advance)
        script.insert(0, _HALT)
        self._stride, self._script_length = stride, len(self.script)

    def _leave_script(self) -> None:
        """The last entry popped belongs to a call that did not come. Account for all the calls before it."""
        stride, matched = self._stride, self._script_length - len(self.script) - 1
        self.script.clear()
        self._stride = None
        if stride is None:
            return
        laps, rest = divmod(matched, sum(len(call.entries) for call, _ in stride.calls))
        self._advance(stride, laps)
        self.is_replaying = True
        for call, advance in stride.calls:
            rest -= len(call.entries)
            if rest < 0:
                break
            if call.site is not None:
                call.hook(call.site, call.base + laps * advance)
            else:
                call.hook(*([] if call.token is None else [call.token]))
        self.is_replaying = False

    def _advance(self, stride: _Stride, laps: int) -> None:
        for clock, gains in zip(self._clocks, stride.clocks, strict=False):
            clock[:] = [value + laps * gain for value, gain in zip(clock, gains, strict=True)]
        for access in {access for call, _ in stride.calls for access in call.accesses}:
            access.stamp += laps * stride.clocks[0][access.pipe]
        for allocation, run, advance, stamps in stride.runs:
            if run.pattern.mode != READ and laps:
                self._state.origins.shadow_of(allocation).define(*_ahead(run, laps * advance))
            run.next_low += laps * advance
            run.next_stamp += laps * stamps


def _ahead(run: Run, distance: int) -> tuple[int, int]:
    """The extent of the accesses that move the run on by this many bytes, in either direction."""
    lows = (run.next_low, run.next_low + distance - run.step)
    return min(lows), max(lows) + run.pattern.footprint.length
