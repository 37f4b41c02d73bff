"""The observer of one core. It turns each step into a function that runs every check on it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ascendrun.device.engine.core import Core
from ascendrun.device.enums import FIX, MTE1, MTE2, MTE3, M, S, V
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import Allocation, LocalBuffer
from ascendrun.device.steps.observer import Announce, Observer
from ascendrun.device.steps.step import Lead, Step
from ascendrun.dtypes import DType, int32
from ascendrun.report.faults import Violation
from ascendrun.report.site import Site
from ascendrun.sanitizer import bounds
from ascendrun.sanitizer.detours import Detours
from ascendrun.sanitizer.global_checker import GlobalCheck, GlobalChecker
from ascendrun.sanitizer.launch_state import LaunchState
from ascendrun.sanitizer.naming import buffer_of, name_elements
from ascendrun.sanitizer.order.built_in import BuiltInOrder
from ascendrun.sanitizer.order.clocks import NOTHING, Clock, Clocks, Knowledge
from ascendrun.sanitizer.order.polling import FreshLines
from ascendrun.sanitizer.order.unit_flags import UnitFlagOrder
from ascendrun.sanitizer.races.equal_stores import changes_of_step
from ascendrun.sanitizer.races.global_log import ATOMIC, READ, WRITE, GlobalLog
from ascendrun.sanitizer.races.on_chip import UNLINKED, AccessGraph, OnChipAccess
from ascendrun.sanitizer.races.wording import Party
from ascendrun.sanitizer.scalar_batches import BatchedScalars, ScalarAccesses
from ascendrun.sanitizer.undefined.flow import Definedness
from ascendrun.sanitizer.undefined.shadow import DEFINED


def _in_turn(functions: Sequence[Callable[..., None]]) -> Callable[..., None]:
    if len(functions) == 1:
        return functions[0]

    def call_all(*args: Any) -> None:
        for function in functions:
            function(*args)

    return call_all


class CoreChecker(Observer):
    def __init__(self, core: Core, state: LaunchState) -> None:
        self.clocks = Clocks(core.number, core.pipes)
        self.detours = Detours()
        self._core = core
        self._state = state
        self._order = BuiltInOrder(core, state.auto_sync)
        self._graph = AccessGraph(self._order, state.takes_shortcuts)
        self._global = GlobalChecker(core, state, self.clocks, self._order, self.detours)
        self._definedness = Definedness(
            state.origins, state.footprints, self.detours, core.label, state.takes_shortcuts
        )
        scalars = BatchedScalars if state.takes_shortcuts else ScalarAccesses
        self._scalars = scalars(self.watch, self._definedness)
        self._fresh = FreshLines()
        self._unit_flags = UnitFlagOrder(self.clocks, self.detours)
        self._overflowing: dict[str, LocalBuffer] = {}
        self.read_scalar = self._scalars.read  # type: ignore[method-assign]
        self.write_scalar = self._scalars.write  # type: ignore[method-assign]

    def watch(self, step: Step) -> Announce:
        return self.prepare(step)[0]

    def prepare(self, step: Step) -> tuple[Announce, tuple[OnChipAccess, ...], GlobalLog | None]:
        """The step's check, the accesses that it stamps on chip, and the log of global memory that it adds to."""
        name, pipe, footprint_of = step.name, step.pipe, self._state.footprints.of
        violations = [v._replace(message=f"{name}: {v.message}") for v in step.violations] if step.violations else []
        on_chip: dict[OnChipAccess, Region] = {}  # an access may have been met first through a buffer that is gone
        global_checks: list[GlobalCheck] = []
        log, lead = None, step.lead
        if lead is not None and lead.pipe == pipe and pipe in self._order.self_ordered:
            lead = None
        for region, writes in step.regions():
            if isinstance(region.memory, Allocation):
                is_atomic = any(effect.atomic and effect.dst is region for effect in step.effects)
                mode = ATOMIC if is_atomic else WRITE if writes else READ
                global_checks.append(
                    self._global.check_for(
                        name, pipe, mode, region, partial(changes_of_step, step, region), step.remedy
                    )
                )
                log = self._state.log_of(region.memory)
            else:
                violations += bounds.check_on_chip(name, region, writes)
                if lead is None or region not in (lead.enclosed if writes else lead.reads):
                    on_chip[self._graph.access(step, region, footprint_of(region), writes)] = region
        trackers = [self._definedness.tracker(name, effect) for effect in step.effects]
        drains = step.drains and pipe not in self._order.self_ordered
        if violations or drains:
            trackers.append(partial(self._conclude, violations, pipe if drains else None))
        announce = self._announcer(
            pipe, on_chip, _in_turn(global_checks) if global_checks else None, _in_turn(trackers)
        )
        if step.unit_flags:
            announce = self._unit_flags.around(announce, pipe, step.unit_flags)
        if lead is None:
            return announce, tuple(on_chip), log
        announce_lead, first = self._prepare_lead(step, lead)
        return _in_turn([announce_lead, announce]), (*first, *on_chip), log

    def _prepare_lead(self, step: Step, lead: Lead) -> tuple[Announce, tuple[OnChipAccess, ...]]:
        part, clocks, footprint_of = Step(lead.pipe), self.clocks, self._state.footprints.of
        part.name = step.name
        on_chip = {
            self._graph.access(part, region, footprint_of(region), writes): region
            for regions, writes in ((lead.reads, False), (lead.writes, True))
            for region in regions
            if region.size
        }

        def hand_over(site: Site, base: int) -> None:
            clocks.wait(step.pipe, clocks.signal(lead.pipe))

        announce, awaited = self._announcer(lead.pipe, on_chip, None, hand_over), lead.after
        if awaited is not None:
            announce = _in_turn([lambda site, base: self.wait(lead.pipe, self.signal(awaited)), announce])
        return announce, tuple(on_chip)

    def _announcer(
        self, pipe: int, on_chip: dict[OnChipAccess, Region], check: GlobalCheck | None, track: Announce
    ) -> Announce:
        issued, clock = self.clocks.issued, self.clocks.of_pipe[pipe]
        accesses, pending = tuple(on_chip), self._scalars.pending

        def announce(site: Site, base: int) -> None:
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

    def _conclude(self, violations: list[Violation], drained: int | None, site: Site, base: int) -> None:
        for violation in violations:
            self.violate(violation, site)
        if drained is not None:
            self.clocks.barrier(drained)

    def _examine(self, access: OnChipAccess, region: Region, site: Site, now: int) -> None:
        """Look closely at an on-chip access that may race."""
        self.detours.count += 1
        if access.rivals is UNLINKED:
            if self._graph.is_crowded:
                self._graph.thin_out()
            self._graph.link(access)
        clock = self.clocks.of_pipe[access.pipe]
        for rival in access.rivals:
            if rival.stamp <= clock[rival.pipe] or (rival.pipe == access.pipe and rival.stamp == now):
                continue
            if self._order.inserts_wait(access.pipe):
                self.clocks.wait(S, self.clocks.signal(rival.pipe))
            elif (access.pipe, rival.pipe) != (M, FIX) or rival.writes or not self._unit_flags.has_read(rival.stamp):
                self._report_race(rival, access, region, site)

    def _report_race(self, rival: OnChipAccess, access: OnChipAccess, region: Region, site: Site) -> None:
        def locate() -> tuple[str, LocalBuffer | None]:
            start, end = access.meet(rival) or (0, 0)
            buffer = buffer_of(region, start)
            return name_elements(region.memory, buffer, region.dtype, start, end), buffer

        earlier = Party(rival.name, rival.pipe, WRITE if rival.writes else READ, rival.site)
        later = Party(access.name, access.pipe, WRITE if access.writes else READ, site)
        self._state.report_race(earlier, later, self._core.label, locate)

    def signal(self, pipe: int) -> Clock:
        self.pause()
        return self.clocks.signal(pipe)

    def wait(self, pipe: int, token: Clock) -> None:
        self.pause()
        self.clocks.wait(pipe, token)

    def pause(self) -> None:
        """Catch up on the scalar accesses that were put off."""
        if self._scalars.pending:
            self._scalars.flush()

    # Queues never use the scalar pipe, and come to these a dozen times per tile. Each slot reuses its tokens.

    def signaller(self, pipe: int) -> Callable[[], Clock]:
        clock, issued, token = self.clocks.of_pipe[pipe], self.clocks.issued, list(NOTHING)

        def signal() -> Clock:
            token[:] = clock
            token[pipe] = issued[pipe]
            return token

        return signal

    def releaser(self, slot: LocalBuffer, pipe: int) -> Callable[[], Clock]:
        self.pause()
        clock, issued, token = self.clocks.of_pipe[pipe], self.clocks.issued, list(NOTHING)
        marks, unwritten, places = self._definedness.add_slot(slot)
        known, free_slots, pending = self._definedness.known, self._definedness.free_slots, self._scalars.pending

        def release() -> Clock:
            if pending:
                self._scalars.flush()
            free_slots.add(slot)
            marks[:] = unwritten
            known.difference_update(places)
            token[:] = clock
            token[pipe] = issued[pipe]
            return token

        return release

    def waiter(self, pipe: int) -> Callable[[Clock], None]:
        return self.taker(None, pipe)

    def taker(self, slot: LocalBuffer | None, pipe: int) -> Callable[[Clock], None]:
        """`Clocks.wait` is spelled out, since its loop would take three times as long."""
        clock, free_slots, pending = self.clocks.of_pipe[pipe], self._definedness.free_slots, self._scalars.pending
        is_cube = self._core.is_cube

        def wait(token: Clock) -> None:
            if pending:
                self._scalars.flush()
            if slot is not None:
                free_slots.discard(slot)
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
        self.clocks.barrier(pipe)

    def set_flag(self, pipe: int) -> Knowledge:
        self.pause()
        return self.clocks.publish(pipe)

    def raise_counter(self, core_number: int, flag_id: int, tokens: Sequence[Knowledge], site: Site) -> None:
        if violation := self._state.counters.check_set(core_number, flag_id, tokens):
            self.violate(violation, site)

    def take_counter(self, flag_id: int | None, tokens: Sequence[Knowledge]) -> None:
        self.pause()
        self.clocks.learn(self._state.merge(tokens))
        if flag_id is not None:
            self._state.counters.note_wait(self.clocks, flag_id)

    def serve(self, client: int | None) -> None:
        self.pause()
        self.clocks.serve(client)

    def read_global(self, allocation: Allocation, offset: int, dtype: DType, count: int, site: Site) -> None:
        self.pause()
        if self._fresh.load(allocation, offset):
            self._state.polled_words.poll(self.clocks, allocation, offset)
        self._global.check_scalar(READ, allocation, offset, dtype, count, site)
        end = offset + count * dtype.itemsize
        if end <= allocation.requested and not self._state.origins.shadow_of(allocation).is_defined(offset, end):
            self._definedness.check_scalar_read(allocation, None, dtype, offset, end, site)

    def write_global(
        self, allocation: Allocation, offset: int, dtype: DType, element: Any, cached: bool, site: Site
    ) -> None:
        self.pause()
        self._global.check_scalar(WRITE, allocation, offset, dtype, 1, site, element)
        if 0 <= offset <= allocation.size - dtype.itemsize:
            self._state.origins.shadow_of(allocation).define(offset, offset + dtype.itemsize)
        if not cached:
            self._state.polled_words.publish_word(self.clocks, allocation, offset)
        else:
            self._state.cache_lines.check_store(self.clocks, allocation, offset, element, site)

    def handshake(self, allocation: Allocation, start: int, end: int, reads: bool, site: Site) -> None:
        self.pause()
        if reads:
            self._definedness.check_scalar_read(allocation, None, int32, start, end, site)
        self._state.origins.shadow_of(allocation).define(start, end)

    def flush_cache(self, allocation: Allocation | None, offset: int) -> None:
        self.pause()
        self._fresh.flush(allocation, offset)
        if written := self._state.cache_lines.flush(self.clocks, allocation, offset):
            self._state.polled_words.publish_lines(self.clocks, written)

    def bypass_cache(self) -> None:
        self._fresh.is_bypassed = True

    def add_buffer(self, buffer: LocalBuffer) -> None:
        if buffer.end > self._core.soc.arch.room_for_buffers(buffer.memory.name):
            self._overflowing.setdefault(buffer.memory.name, buffer)

    def lend_fresh(self, slot: LocalBuffer) -> None:
        self.pause()
        self._definedness.lend_fresh(slot)

    def expose(self, buffer: LocalBuffer) -> None:
        self.pause()
        self._definedness.shadow_of(buffer.memory).marks[buffer.start : buffer.end] = DEFINED

    def violate(self, violation: Violation, site: Site) -> None:
        self.detours.count += 1
        self._state.report.add(violation, site, self._core.label)

    def finish(self) -> None:
        self.pause()
        self._state.polled_words.finish(self._core.number)
        for buffer in self._overflowing.values():
            self._state.report.add(
                bounds.over_committed(self._core.memories[buffer.memory.name], buffer), None, self._core.label
            )
