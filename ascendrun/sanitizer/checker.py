"""The observer of one core. It turns each step into a function that runs every check on it."""

from collections.abc import Callable, Sequence
from typing import Any

from ascendrun.device.core import Core
from ascendrun.device.enums import FIX, MTE1, MTE2, MTE3, M, S, V
from ascendrun.device.memory import Allocation, Buffer
from ascendrun.device.observer import Announce, Observer, ignore_step
from ascendrun.device.region import Region
from ascendrun.device.step import Step
from ascendrun.dtypes import DType, int32
from ascendrun.report.faults import Violation
from ascendrun.report.site import Site
from ascendrun.sanitizer import bounds
from ascendrun.sanitizer.clocks import Clock, Clocks, Knowledge
from ascendrun.sanitizer.definedness import Definedness
from ascendrun.sanitizer.global_checker import GlobalCheck, GlobalChecker
from ascendrun.sanitizer.global_races import ATOMIC, READ, WRITE
from ascendrun.sanitizer.laps import Call, Laps
from ascendrun.sanitizer.launch_state import LaunchState
from ascendrun.sanitizer.local_races import UNLINKED, Access, AccessGraph
from ascendrun.sanitizer.naming import buffer_of, name_elements
from ascendrun.sanitizer.ordering import BuiltInOrder
from ascendrun.sanitizer.race_report import Party
from ascendrun.sanitizer.scalars import ScalarAccesses
from ascendrun.sanitizer.shadow import DEFINED
from ascendrun.sanitizer.signals import FreshLines


def _in_turn(functions: Sequence[Callable[..., None]]) -> Callable[..., None]:
    if len(functions) == 1:
        return functions[0]

    def call_all(*args: Any) -> None:
        for function in functions:
            function(*args)

    return call_all


class CoreChecker(Observer):
    def __init__(self, core: Core, state: LaunchState) -> None:
        self._core = core
        self._state = state
        self._order = BuiltInOrder(core, state.auto_sync)
        self._clocks = Clocks(core.number)
        self._graph = AccessGraph(self._order)
        self._laps = Laps(self._clocks, state)
        self._global = GlobalChecker(core, state, self._clocks, self._order, self._laps)
        self._definedness = Definedness(state.origins, state.footprints, self._laps, self.violate)
        self._scalars = ScalarAccesses(self.watch, self._definedness, self._laps, core.label)
        self._fresh = FreshLines()
        self._overflowing: dict[str, Buffer] = {}
        self.read_scalar = self._scalars.read  # type: ignore[method-assign]
        self.write_scalar = self._scalars.write  # type: ignore[method-assign]

    def watch(self, step: Step) -> Announce:
        pipe, issued, clock = step.pipe, self._clocks.issued, self._clocks.of_pipe[step.pipe]
        violations = [v._replace(message=f"{step.name}: {v.message}") for v in step.violations]
        on_chip: dict[Access, Region] = {}  # an access may have been met first through a buffer that is gone
        global_checks: list[GlobalCheck] = []
        for region, writes in step.regions():
            if region.memory.is_global:
                is_atomic = any(effect.atomic and effect.dst is region for effect in step.effects)
                mode = ATOMIC if is_atomic else WRITE if writes else READ
                global_checks.append(self._global.check_for(step.name, pipe, mode, region))
            else:
                violations += bounds.check_on_chip(step.name, region, writes)
                on_chip[self._graph.access(step, region, self._state.footprints.of(region), writes)] = region

        def conclude(site: Site, base: int) -> None:
            for violation in violations:
                self.violate(violation, site)
            if step.drains:
                clock[pipe] = issued[pipe]

        trackers = [self._definedness.tracker(step.name, effect) for effect in step.effects]
        accesses, pending = tuple(on_chip), self._scalars.pending
        check = _in_turn(global_checks) if global_checks else None
        track = _in_turn([*trackers, conclude] if violations or step.drains else trackers or [ignore_step])

        laps, script = self._laps, self._laps.script

        def announce(site: Site, base: int) -> None:
            if script and (
                (script.pop() is announce and script.pop() == site and script.pop() == base)
                or laps.hear(Call(announce, None, site, base, accesses))
            ):
                return
            if pending:
                self._scalars.flush()
            now = issued[pipe] = issued[pipe] + 1
            for access in accesses:
                for rival in access.rivals:
                    if rival.stamp > clock[rival.pipe]:
                        self._examine(access, on_chip[access], site, now)
                        break
                access.stamp = now
                access.site = site
            if check is not None:
                check(site, base, now)
            track(site, base)

        return announce

    def _examine(self, access: Access, region: Region, site: Site, now: int) -> None:
        """Look closely at an on-chip access that may race."""
        self._laps.disturb()
        neighbours = self._graph.link(access) if access.rivals is UNLINKED else []
        clock = self._clocks.of_pipe[access.pipe]
        for rival in access.rivals:
            if rival.stamp <= clock[rival.pipe] or (rival.pipe == access.pipe and rival.stamp == now):
                continue
            if self._order.inserts_wait(access.pipe):
                self._clocks.wait(S, self._clocks.signal(rival.pipe))
            elif access.uses_unit_flag and rival.uses_unit_flag and access.region.memory.name == "L0C":
                clock[rival.pipe] = rival.stamp
            else:
                self._report_race(rival, access, region, site)
        if neighbours:
            self._graph.thin_out(access, neighbours)

    def _report_race(self, rival: Access, access: Access, region: Region, site: Site) -> None:
        def locate() -> tuple[str, Buffer | None]:
            start, end = access.meet(rival) or (0, 0)
            buffer = buffer_of(region, start)
            return name_elements(region.memory, buffer, region.dtype, start, end), buffer

        earlier = Party(rival.name, rival.pipe, WRITE if rival.writes else READ, rival.site)
        later = Party(access.name, access.pipe, WRITE if access.writes else READ, site)
        self._state.report_race(earlier, later, self._core.label, locate)

    def signal(self, pipe: int) -> Clock:
        self.pause()
        return self._clocks.signal(pipe)

    def wait(self, pipe: int, token: Clock) -> None:
        self.pause()
        self._clocks.wait(pipe, token)

    def pause(self) -> None:
        """Catch up on all that was put off."""
        self._laps.stop()
        self._scalars.flush()

    # Queues never use the scalar pipe, and come to these a dozen times per tile. So they are spelled out.

    def signaller(self, pipe: int) -> Callable[[], Clock]:
        clock, issued, laps, script = self._clocks.of_pipe[pipe], self._clocks.issued, self._laps, self._laps.script
        token = laps.new_token()

        def signal() -> Clock:
            if script and (script.pop() is signal or laps.hear(Call(signal))):
                return token
            token[:] = clock
            token[pipe] = issued[pipe]
            return token

        return signal

    def releaser(self, slot: Buffer, pipe: int) -> Callable[[], Clock]:
        self.pause()
        clock, issued, laps, script = self._clocks.of_pipe[pipe], self._clocks.issued, self._laps, self._laps.script
        (marks, unwritten, places), known = self._definedness.erasure(slot), self._definedness.known
        token, pending = laps.new_token(), self._scalars.pending

        def release() -> Clock:
            if script and (script.pop() is release or laps.hear(Call(release))):
                return token
            if pending:
                self._scalars.flush()
            marks[:] = unwritten
            known.difference_update(places)
            token[:] = clock
            token[pipe] = issued[pipe]
            return token

        return release

    def waiter(self, pipe: int) -> Callable[[Clock], None]:
        clock, pending, is_cube = self._clocks.of_pipe[pipe], self._scalars.pending, self._core.is_cube
        laps, script = self._laps, self._laps.script

        def wait(token: Clock) -> None:
            if script and (script.pop() is token or laps.hear(Call(wait, token))):
                return
            if pending:
                self._scalars.flush()
            s, v, mte2, mte3, mte1, m, fix = token
            if s > clock[S]:
                clock[S] = s
            if v > clock[V]:
                clock[V] = v
            if mte2 > clock[MTE2]:
                clock[MTE2] = mte2
            if mte3 > clock[MTE3]:
                clock[MTE3] = mte3
            if is_cube:
                clock[MTE1:] = max(mte1, clock[MTE1]), max(m, clock[M]), max(fix, clock[FIX])

        return wait

    def read_result(self, pipe: int) -> None:
        if self._order.inserts_wait(S):
            self.wait(S, self.signal(pipe))

    def barrier(self, pipe: int | None) -> None:
        self.pause()
        self._clocks.barrier(pipe)

    def set_flag(self, pipe: int) -> Knowledge:
        self.pause()
        return self._clocks.publish(pipe)

    def raise_counter(self, core_number: int, flag_id: int, tokens: Sequence[Knowledge], site: Site) -> None:
        if violation := self._state.counters.check_set(core_number, flag_id, tokens):
            self.violate(violation, site)

    def take_counter(self, flag_id: int | None, tokens: Sequence[Knowledge]) -> None:
        self.pause()
        self._clocks.learn(self._state.merge(tokens))
        if flag_id is not None:
            self._state.counters.note_wait(self._clocks, flag_id)

    def read_global(self, allocation: Allocation, offset: int, dtype: DType, count: int, site: Site) -> None:
        self.pause()
        if self._fresh.load(allocation, offset):
            self._state.signals.poll(self._clocks, allocation, offset)
        self._global.check_scalar(READ, allocation, offset, dtype, count, site)
        end = offset + count * dtype.itemsize
        if end <= allocation.requested and not self._state.origins.shadow_of(allocation).is_defined(offset, end):
            self._definedness.check_scalar_read(allocation, None, dtype, offset, end, site, self._core.label)

    def write_global(self, allocation: Allocation, offset: int, dtype: DType, cached: bool, site: Site) -> None:
        self.pause()
        self._global.check_scalar(WRITE, allocation, offset, dtype, 1, site)
        if 0 <= offset <= allocation.size - dtype.itemsize:
            self._state.origins.shadow_of(allocation).define(offset, offset + dtype.itemsize)
        if not cached:
            self._state.signals.publish_word(self._clocks, allocation, offset)
        elif violation := self._state.cache_lines.check_store(self._clocks, allocation, offset, site):
            self._state.report.add(violation, site, self._core.label, note=f"scalar store of {self._core.label}")

    def handshake(self, allocation: Allocation, start: int, end: int, reads: bool, site: Site) -> None:
        self.pause()
        if reads:
            self._definedness.check_scalar_read(allocation, None, int32, start, end, site, self._core.label)
        self._state.origins.shadow_of(allocation).define(start, end)

    def flush_cache(self, allocation: Allocation | None, offset: int) -> None:
        self.pause()
        self._fresh.flush(allocation, offset)
        if written := self._state.cache_lines.flush(self._clocks, allocation, offset):
            self._state.signals.publish_lines(self._clocks, written)

    def bypass_cache(self) -> None:
        self._fresh.is_bypassed = True

    def add_buffer(self, buffer: Buffer) -> None:
        if buffer.end > buffer.memory.size:
            self._overflowing.setdefault(buffer.memory.name, buffer)

    def lend_fresh(self, slot: Buffer) -> None:
        self.pause()
        self._definedness.erase(slot)

    def expose(self, buffer: Buffer) -> None:
        self.pause()
        self._definedness.shadow_of(buffer.memory).marks[buffer.start : buffer.end] = DEFINED

    def violate(self, violation: Violation, site: Site) -> None:
        self._laps.disturb()
        self._state.report.add(violation, site, self._core.label)

    def finish(self) -> None:
        self.pause()
        self._state.signals.finish(self._core.number)
        for buffer in self._overflowing.values():
            self._state.report.add(
                bounds.over_committed(self._core.memories[buffer.memory.name], buffer), None, self._core.label
            )
