"""The observer of one core. It turns each step into a function that runs every check on it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from ascendrun.device.core import Core
from ascendrun.device.enums import S
from ascendrun.device.faults import Violation
from ascendrun.device.launch import Launch
from ascendrun.device.memory import Allocation, Buffer
from ascendrun.device.observer import Announce, Observer
from ascendrun.device.region import Region
from ascendrun.device.source import Site
from ascendrun.device.step import Step
from ascendrun.dtypes import DType, int32
from ascendrun.sanitizer import bounds
from ascendrun.sanitizer.clocks import Clock, Clocks, Knowledge, merged
from ascendrun.sanitizer.cross_core import CacheLines, Counters
from ascendrun.sanitizer.definedness import Definedness, Origins
from ascendrun.sanitizer.footprint import Footprints
from ascendrun.sanitizer.global_races import ATOMIC, READ, WRITE, AccessLog, Pattern
from ascendrun.sanitizer.local_races import NEEDS_LINKING, Access, AccessGraph
from ascendrun.sanitizer.naming import buffer_of, name_elements
from ascendrun.sanitizer.ordering import BuiltInOrder
from ascendrun.sanitizer.race_report import Party, describe_race
from ascendrun.sanitizer.scalars import ScalarAccesses
from ascendrun.sanitizer.shadow import DEFINED

# Checks one access to global memory, given its site, its base and its stamp.
GlobalCheck = Callable[[Site, int, int], None]


class LaunchState:
    """What the checkers of a launch's cores share."""

    def __init__(self, launch: Launch, origins: Origins, auto_sync: bool) -> None:
        self.launch = launch
        self.origins = origins
        self.auto_sync = auto_sync
        self.footprints = Footprints()
        self.logs: dict[Allocation, AccessLog] = defaultdict(AccessLog)
        self.counters = Counters(launch)
        self.cache_lines = CacheLines(launch)
        self.findings: dict[Hashable, Any] = {}  # spares a repeat the cost of its wording
        self._merged: tuple[Sequence[Knowledge], Knowledge] = ((), {})

    def merge(self, tokens: Sequence[Knowledge]) -> Knowledge:
        """Every core that a barrier releases learns the same, so the last answer is kept."""
        held = self._merged[0]
        if len(held) != len(tokens) or any(a is not b for a, b in zip(held, tokens, strict=True)):
            self._merged = (tokens, merged(tokens))
        return self._merged[1]


class CoreChecker(Observer):
    def __init__(self, core: Core, state: LaunchState) -> None:
        self._core = core
        self._state = state
        self._report = state.origins.report
        self._order = BuiltInOrder(core, state.auto_sync)
        self._clocks = Clocks(core.number)
        self._issued, self._of_pipe = self._clocks.issued, self._clocks.of_pipe
        self._graph = AccessGraph(self._order)
        self._definedness = Definedness(state.origins)
        self._scalars = ScalarAccesses(self._watch_accesses, self._definedness, core.label)
        self._pending_scalars = self._scalars.pending
        self._patterns: dict[Pattern, Pattern] = {}
        self._scalar_checks: dict[Hashable, GlobalCheck] = {}
        self._overflowing: dict[str, Buffer] = {}
        self.read_scalar = self._scalars.read  # type: ignore[method-assign]
        self.write_scalar = self._scalars.write  # type: ignore[method-assign]
        self.discard = self._definedness.discard  # type: ignore[method-assign]

    def watch(self, step: Step) -> Announce:
        trackers = [self._definedness.tracker(step.name, effect) for effect in step.effects]
        slots = {
            region.buffer: writes
            for region, writes in step.regions()
            if region.buffer is not None and region.buffer.slot is not None
        }
        return self._watch_accesses(step, trackers, slots)

    def _watch_accesses(
        self, step: Step, trackers: Sequence[Announce] = (), slots: dict[Buffer, bool] | None = None
    ) -> Announce:
        pipe, drains, issued, clock = step.pipe, step.drains, self._issued, self._of_pipe[step.pipe]
        pending, slots = self._pending_scalars, slots or {}
        violations = [v._replace(message=f"{step.name}: {v.message}") for v in step.violations]
        accesses: dict[Access, None] = {}
        global_checks: list[GlobalCheck] = []
        for region, writes in step.regions():
            footprint = self._state.footprints.of(region)
            if isinstance(region.memory, Allocation):
                is_atomic = any(effect.atomic and effect.dst is region for effect in step.effects)
                mode = ATOMIC if is_atomic else WRITE if writes else READ
                pattern = Pattern(step.name, self._core.number, pipe, mode, footprint, region.dtype)
                global_checks.append(self._global_check(region.memory, pattern, region.low))
            else:
                violations += bounds.check_on_chip(step.name, region, writes)
                accesses[self._graph.access(step, region, footprint, writes)] = None
        local_accesses, watched_slots = tuple(accesses), tuple(slots)

        def announce(site: Site, base: int) -> None:
            if pending:
                self._scalars.flush()
            now = issued[pipe] = issued[pipe] + 1
            for access in local_accesses:
                for rival in access.rivals:
                    if rival.stamp > clock[rival.pipe]:
                        self._examine(access, site, now)
                        break
                access.stamp = now
                access.site = site
            for check in global_checks:
                check(site, base, now)
            for track in trackers:
                track(site, base)
            for slot in watched_slots:
                if slot.is_free:
                    self.violate(bounds.used_after_free(step.name, slot, slots[slot]), site)
            if violations:
                self._violate_all(violations, site)
            if drains:
                clock[pipe] = now

        return announce

    def _examine(self, access: Access, site: Site, now: int) -> None:
        """Look closely at an on-chip access that may race."""
        neighbours = self._graph.link(access) if NEEDS_LINKING in access.rivals else []
        clock = self._of_pipe[access.pipe]
        for rival in access.rivals:
            if rival.stamp <= clock[rival.pipe] or (rival.pipe == access.pipe and rival.stamp == now):
                continue
            if self._order.inserts_wait(access.pipe):
                self._clocks.wait(S, self._clocks.signal(rival.pipe))
            elif access.uses_unit_flag and rival.uses_unit_flag and access.region.memory.name == "L0C":
                clock[rival.pipe] = rival.stamp
            elif not self._repeats_finding((rival.site, site, rival.pipe, access.pipe, access.region.low)):
                self._report_local_race(rival, access, site)
        self._graph.thin_out(access, neighbours)

    def _repeats_finding(self, key: Hashable) -> bool:
        self._last_key = key
        finding = self._state.findings.get(key)
        if finding is not None:
            finding.repeat(self._core.label)
        return finding is not None

    def _report_local_race(self, rival: Access, access: Access, site: Site) -> None:
        start, end = access.meet(rival) or (0, 0)
        buffer = buffer_of(access.region, start)
        earlier = Party(rival.name, rival.pipe, WRITE if rival.writes else READ, rival.site)
        later = Party(access.name, access.pipe, WRITE if access.writes else READ, site)
        where = name_elements(access.region.memory, buffer, access.region.dtype, start, end)
        self._report_race(earlier, later, where, buffer)

    def _report_race(self, earlier: Party, later: Party, where: str, buffer: Buffer | None) -> None:
        violation = describe_race(earlier, later, where, buffer)
        subject = (bool(earlier.core), frozenset({earlier.pipe, later.pipe}))
        finding = self._report.add(violation, later.site, self._core.label, note=later.role, subject=subject)
        self._state.findings[self._last_key] = finding

    def _global_check(self, allocation: Allocation, pattern: Pattern, offset: int) -> GlobalCheck:
        pattern = self._patterns.setdefault(pattern, pattern)
        log, length = self._state.logs[allocation], pattern.footprint.length
        last_low = (0 if allocation.is_freed else allocation.requested) - length

        def check(site: Site, base: int, now: int) -> None:
            low, run = base + offset, log.open_run
            if not 0 <= low <= last_low:
                writes = pattern.mode != READ
                violation = bounds.outside_allocation(
                    pattern.name, allocation, pattern.dtype, low, low + length, writes
                )
                self._report.add(violation, site, self._core.label, subject=allocation.name)
                if low >= allocation.requested or low + length <= 0:
                    return
            if (
                low == run.next_low < run.free_until
                and now == run.next_stamp
                and run.pattern is pattern
                and run.site == site
            ):
                run.next_low = low + run.step
                run.next_stamp = now + run.stamp_step
            else:
                self._examine_global(allocation, pattern, site, low, now)

        return check

    def _examine_global(self, allocation: Allocation, pattern: Pattern, site: Site, low: int, now: int) -> None:
        log, clocks = self._state.logs[allocation], self._clocks
        for run, start, end in log.unordered(pattern, low, now, clocks):
            other = run.pattern
            is_same_core = other.core_number == pattern.core_number
            if start >= allocation.requested or end <= 0:
                continue  # both are out of bounds, and were reported as that
            if is_same_core:
                if self._order.holds(other.pipe, other.mode != READ, pattern.pipe):
                    continue
                if other.pipe == pattern.pipe and now == (
                    run.next_stamp - run.stamp_step if run.step else run.first_stamp
                ):
                    continue  # another part of this instruction
                if self._order.inserts_wait(pattern.pipe):
                    clocks.wait(S, clocks.signal(other.pipe))
                    continue
            if not self._repeats_finding((run.site, site, other.pipe, pattern.pipe, is_same_core)):
                label = self._state.launch.core_label
                cores = ("", "") if is_same_core else (label(other.core_number), self._core.label)
                earlier = Party(other.name, other.pipe, other.mode, run.site, cores[0])
                later = Party(pattern.name, pattern.pipe, pattern.mode, site, cores[1])
                self._report_race(earlier, later, name_elements(allocation, None, pattern.dtype, start, end), None)
        log.record(pattern, site, low, now)

    def signal(self, pipe: int) -> Clock:
        if self._pending_scalars:
            self._scalars.flush()
        token = self._of_pipe[pipe].copy()
        token[pipe] = self._issued[pipe]
        return token

    def wait(self, pipe: int, token: Clock) -> None:
        if self._pending_scalars:
            self._scalars.flush()
        if pipe == S:
            return self._clocks.wait(pipe, token)
        # Queues come here six times per tile, and this is three times faster than a loop.
        clock = self._of_pipe[pipe]
        s, v, mte2, mte3, mte1, m, fix = token
        if s > clock[0]:
            clock[0] = s
        if v > clock[1]:
            clock[1] = v
        if mte2 > clock[2]:
            clock[2] = mte2
        if mte3 > clock[3]:
            clock[3] = mte3
        if mte1 or m or fix:
            clock[4:] = max(mte1, clock[4]), max(m, clock[5]), max(fix, clock[6])

    def barrier(self, pipe: int | None) -> None:
        self._scalars.flush()
        self._clocks.barrier(pipe)

    def set_flag(self, pipe: int) -> Knowledge:
        self._scalars.flush()
        return self._clocks.publish(pipe)

    def raise_counter(self, core_number: int, flag_id: int, tokens: Sequence[Knowledge], site: Site) -> None:
        if violation := self._state.counters.check_set(core_number, flag_id, tokens):
            self.violate(violation, site)

    def take_counter(self, flag_id: int | None, tokens: Sequence[Knowledge]) -> None:
        self._scalars.flush()
        self._clocks.learn(self._state.merge(tokens))
        if flag_id is not None:
            self._state.counters.note_wait(self._clocks, flag_id)

    def read_global(self, allocation: Allocation, offset: int, dtype: DType, count: int, site: Site) -> None:
        self._scalar_global("a scalar read", READ, allocation, offset, dtype, count, site)
        end = offset + count * dtype.itemsize
        if end <= allocation.requested and not self._state.origins.shadow_of(allocation).is_defined(offset, end):
            self._definedness.check_scalar_read(allocation, None, dtype, offset, end, site, self._core.label)

    def write_global(self, allocation: Allocation, offset: int, dtype: DType, cached: bool, site: Site) -> None:
        self._scalar_global("a scalar store", WRITE, allocation, offset, dtype, 1, site)
        if 0 <= offset <= allocation.size - dtype.itemsize:
            shadow = self._state.origins.shadow_of(allocation)
            shadow.define(offset, offset + dtype.itemsize)
            shadow.last_store = (site, dtype)
        if cached and (violation := self._state.cache_lines.check_store(self._clocks, allocation, offset, site)):
            self._report.add(violation, site, self._core.label, note=f"scalar store of {self._core.label}")

    def _scalar_global(
        self, name: str, mode: str, allocation: Allocation, offset: int, dtype: DType, count: int, site: Site
    ) -> None:
        self._scalars.flush()
        key = (allocation, mode, dtype, count)
        if key not in self._scalar_checks:
            footprint = self._state.footprints.of(Region(allocation, None, dtype, 0, (count,), (dtype.itemsize,)))
            pattern = Pattern(name, self._core.number, S, mode, footprint, dtype)
            self._scalar_checks[key] = self._global_check(allocation, pattern, 0)
        self._issued[S] += 1
        self._scalar_checks[key](site, offset, self._issued[S])

    def handshake(self, allocation: Allocation, start: int, end: int, reads: bool, site: Site) -> None:
        if reads:
            self._definedness.check_scalar_read(allocation, None, int32, start, end, site, self._core.label)
        self._state.origins.shadow_of(allocation).define(start, end)

    def flush_cache(self, allocation: Allocation | None, offset: int) -> None:
        self._state.cache_lines.flush(self._clocks, allocation, offset)

    def add_buffer(self, buffer: Buffer) -> None:
        if buffer.end > buffer.memory.size:
            self._overflowing.setdefault(buffer.memory.name, buffer)

    def expose(self, buffer: Buffer) -> None:
        self._definedness.shadow_of(buffer.memory).marks[buffer.start : buffer.end] = DEFINED

    def violate(self, violation: Violation, site: Site) -> None:
        self._report.add(violation, site, self._core.label)

    def _violate_all(self, violations: list[Violation], site: Site) -> None:
        for violation in violations:
            self.violate(violation, site)

    def finish(self) -> None:
        self._scalars.flush()
        for buffer in self._overflowing.values():
            self._report.add(bounds.over_committed(buffer.memory, buffer), None, self._core.label)
