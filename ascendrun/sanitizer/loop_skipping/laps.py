"""Loops whose laps are all alike.

Once a lap has passed every check with no detour, a lap with the same calls from the same lines gets the same
verdict, provided that its accesses to global memory go on evenly through free, defined space. So such laps are
only compared with a script, call by call, and the checker's numbers are advanced for all of them at once. At the
first call that differs, the part of the lap that did match is checked in full, and checking goes on as usual.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ascendrun.device.memory.spaces import Allocation
from ascendrun.report.site import Site
from ascendrun.sanitizer.detours import Detours
from ascendrun.sanitizer.launch_state import LaunchState
from ascendrun.sanitizer.order.clocks import Clock, Clocks
from ascendrun.sanitizer.races.accesses import READ
from ascendrun.sanitizer.races.global_log import Walk
from ascendrun.sanitizer.races.on_chip import OnChipAccess

_FEWEST_LAPS = 8
_MOST_LAPS = 1024
_LONGEST_LAP = 256  # calls
_LAPS_TO_STUDY = 6
_HALT = object()  # matches no call, so the hook that meets it comes to `hear`


class Cue(NamedTuple):
    """A call of one of the checker's hooks."""

    hook: Callable[..., Any]
    awaited: Clock | None = None
    given: Clock | None = None  # the token that the hook returned last, and will change in place
    site: Site | None = None  # of a step
    base: int = 0
    accesses: Sequence[OnChipAccess] = ()

    @property
    def entries(self) -> tuple[Any, ...]:
        """What is compared with the script."""
        if self.site is not None:
            return self.hook, self.site, self.base
        return (self.hook if self.awaited is None else self.awaited,)

    def is_like(self, other: "Cue") -> bool:
        has_same_tokens = self.awaited is other.awaited and self.given is other.given
        return self.hook is other.hook and self.site is other.site and has_same_tokens

    def play(self, shift: int) -> None:
        if self.site is not None:
            self.hook(self.site, self.base + shift)
        else:
            self.hook(*([] if self.awaited is None else [self.awaited]))


class _Snapshot(NamedTuple):
    """The checker's numbers between two laps."""

    detours: int
    clocks: list[tuple[Clock, Clock]]  # each with a copy; the tokens of the lap before are among them
    walks: dict[Allocation, tuple[Walk, int]]  # with the stamp that each expects next


class _Lap(NamedTuple):
    start: _Snapshot
    cues: list[Cue]


class _Stride(NamedTuple):
    """How far one lap moves each number."""

    cues: list[tuple[Cue, int]]  # of the first skipped lap, each with the advance of its base
    clocks: list[tuple[Clock, Clock]]  # each with its gains; the first counts what each pipe has issued
    walks: list[tuple[Allocation, Walk, int]]  # with the accesses that each gains


class Laps:
    """One core's loops. While `script` is not empty, each hook pops its entries from it, or else calls `hear`."""

    def __init__(self, clocks: Clocks, detours: Detours, state: LaunchState) -> None:
        self.script: list[Any] = []
        self._clocks = [clocks.issued, *clocks.of_pipe]
        self._detours = detours
        self._state = state
        self._studied: list[_Lap] = []
        self._stride: _Stride | None = None
        self._script_length = 0

    def consider(self, walk: Walk) -> bool:
        """A loop with much free space ahead of it may have far to go. Returns whether it will be studied."""
        if is_promising := walk.free_count >= 4 * _FEWEST_LAPS:
            self._study()
        return is_promising

    def stop(self) -> None:
        """Something else is about to happen, and needs the checker's true state."""
        if self.script:
            self.script.pop()
            self._leave_script()

    def hear(self, cue: Cue) -> bool:
        """A call did not match the script. Returns whether it needs no check all the same."""
        if self._stride is not None:
            is_used_up = not self.script
            self._leave_script()
            if is_used_up:
                self._study()
            return False
        studied = self._studied
        starts_lap = cue.is_like(studied[0].cues[0]) if studied else cue.site is not None
        if starts_lap and self._start_lap(cue):
            return True
        if studied:
            studied[-1].cues.append(cue)
        if len(studied) <= _LAPS_TO_STUDY and (not studied or len(studied[-1].cues) <= _LONGEST_LAP):
            self.script.append(_HALT)
        return False

    def _study(self) -> None:
        self._studied = []
        self.script[:] = [_HALT]

    def _start_lap(self, cue: Cue) -> bool:
        """Returns whether a script begins with this call."""
        now = self._take_snapshot()
        stride = _measure(self._studied[-2], self._studied[-1], now) if len(self._studied) >= 2 else None
        laps = self._laps_ahead(stride) if stride and stride.cues[0][0].base == cue.base else 0
        if stride is None or laps < _FEWEST_LAPS:
            self._studied.append(_Lap(now, []))
            return False
        self._write_script(stride, laps)
        del self.script[-len(cue.entries) :]
        return True

    def _take_snapshot(self) -> _Snapshot:
        tokens = {id(cue.given): cue.given for lap in self._studied[-1:] for cue in lap.cues if cue.given}
        return _Snapshot(
            self._detours.count,
            [(clock, clock.copy()) for clock in (*self._clocks, *tokens.values())],
            {allocation: (log.open_walk, log.open_walk.next_stamp) for allocation, log in self._state.logs.items()},
        )

    def _laps_ahead(self, stride: _Stride) -> int:
        """For how many laps every access to global memory is sure to pass."""
        laps = min([_MOST_LAPS, *(walk.free_count // count for _, walk, count in stride.walks)])
        for allocation, walk, count in stride.walks if laps >= _FEWEST_LAPS else ():
            footprint = walk.access.footprint
            if walk.access.mode == READ:
                is_plain = self._state.origins.shadow_of(allocation).is_defined(*walk.ahead(laps * count))
            else:
                is_plain = footprint.is_dense and footprint.length == abs(walk.step)
            if not is_plain:
                return 0
        return laps

    def _write_script(self, stride: _Stride, laps: int) -> None:
        """It is written backwards, to be popped from its end."""
        script, end = self.script, 0
        script[:] = reversed([entry for cue, _ in stride.cues for entry in cue.entries])
        length = len(script)
        script *= laps
        for cue, advance in stride.cues:
            end += len(cue.entries)
            if advance:
                script[-end::-length] = range(cue.base, cue.base + laps * advance, advance)
        script.insert(0, _HALT)
        self._stride, self._script_length = stride, len(self.script)

    def _leave_script(self) -> None:
        """The last entry popped belongs to a call that did not come. Account for all the calls before it."""
        stride, matched = self._stride, self._script_length - len(self.script) - 1
        self.script.clear()
        self._stride = None
        if stride is None:
            return
        laps, rest = divmod(matched, sum(len(cue.entries) for cue, _ in stride.cues))
        self._advance(stride, laps)
        for cue, advance in stride.cues:
            rest -= len(cue.entries)
            if rest < 0:
                break
            cue.play(laps * advance)

    def _advance(self, stride: _Stride, laps: int) -> None:
        for clock, gains in stride.clocks:
            clock[:] = [value + laps * gain for value, gain in zip(clock, gains, strict=True)]
        issued = stride.clocks[0][1]
        for access in {access for cue, _ in stride.cues for access in cue.accesses}:
            access.stamp += laps * issued[access.pipe]
        for allocation, walk, count in stride.walks if laps else ():
            if walk.access.mode != READ:
                self._state.origins.shadow_of(allocation).define(*walk.ahead(laps * count))
            walk.next_low += laps * count * walk.step
            walk.next_stamp += laps * count * walk.stamp_step


def _measure(earlier: _Lap, later: _Lap, end: _Snapshot) -> _Stride | None:
    """What the later of two laps changed, if both were alike and took no detour."""
    start = later.start
    is_alike = len(earlier.cues) == len(later.cues) and all(map(Cue.is_like, earlier.cues, later.cues))
    if not is_alike or earlier.start.detours != end.detours or start.walks.keys() != end.walks.keys():
        return None
    clocks = [(clock, [new - old for old, new in zip(before, clock, strict=True)]) for clock, before in start.clocks]
    # What a clock knows of a pipe must keep pace with that pipe, or date from before the loop.
    if any(gain not in (0, issued) for _, gains in clocks for gain, issued in zip(gains, clocks[0][1], strict=True)):
        return None
    pairs = zip(earlier.cues, later.cues, strict=True)
    cues = [(b._replace(base=2 * b.base - a.base), b.base - a.base) for a, b in pairs]
    walks = [
        (allocation, walk, (walk.next_stamp - stamp) // walk.stamp_step)
        for allocation, (walk, stamp) in start.walks.items()
        if walk.next_stamp != stamp
    ]
    return _Stride(cues, clocks, walks)
