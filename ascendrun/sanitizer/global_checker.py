"""One core's accesses to global memory: bounds, races, and the scalar unit's loads and stores."""

from collections.abc import Callable, Hashable
from functools import partial

from ascendrun.device.core import Core
from ascendrun.device.enums import S
from ascendrun.device.memory import Allocation
from ascendrun.device.region import Region
from ascendrun.dtypes import DType
from ascendrun.report.site import Site
from ascendrun.sanitizer import bounds
from ascendrun.sanitizer.clocks import Clocks
from ascendrun.sanitizer.detours import Detours
from ascendrun.sanitizer.global_races import READ, WRITE, Pattern, Run
from ascendrun.sanitizer.launch_state import LaunchState
from ascendrun.sanitizer.naming import name_elements
from ascendrun.sanitizer.ordering import BuiltInOrder
from ascendrun.sanitizer.race_report import Party

# Checks one access, given its site, its base and its stamp.
GlobalCheck = Callable[[Site, int, int], None]
_CROWD = 128  # more cores than any chip holds at once


class GlobalChecker:
    def __init__(self, core: Core, state: LaunchState, clocks: Clocks, order: BuiltInOrder, detours: Detours) -> None:
        self._detours = detours
        self._core = core
        self._state = state
        self._clocks = clocks
        self._order = order
        self._patterns: dict[Pattern, Pattern] = {}
        self._scalar_checks: dict[Hashable, GlobalCheck] = {}

    def check_for(self, name: str, pipe: int, mode: str, region: Region) -> GlobalCheck:
        allocation, offset = region.memory, region.low
        assert isinstance(allocation, Allocation)
        pattern = Pattern(name, self._core.number, pipe, mode, self._state.footprints.of(region), region.dtype)
        pattern = self._patterns.setdefault(pattern, pattern)
        log = self._state.log_of(allocation)

        def check(site: Site, base: int, now: int) -> None:
            low, run = base + offset, log.open_run
            if (
                low == run.next_low
                and now == run.next_stamp
                and now < run.free_until
                and run.pattern is pattern
                and run.site is site
            ):
                run.next_low = low + run.step
                run.next_stamp = now + run.stamp_step
            else:
                self._examine(allocation, pattern, site, low, now)

        return check

    def check_scalar(
        self, mode: str, allocation: Allocation, offset: int, dtype: DType, count: int, site: Site
    ) -> None:
        key = (allocation, mode, dtype, count)
        if key not in self._scalar_checks:
            region = Region(allocation, None, dtype, 0, (count,), (dtype.itemsize,))
            name = "a scalar store" if mode == WRITE else "a scalar read"
            self._scalar_checks[key] = self.check_for(name, S, mode, region)
        self._clocks.issued[S] += 1
        self._scalar_checks[key](site, offset, self._clocks.issued[S])

    def _examine(self, allocation: Allocation, pattern: Pattern, site: Site, low: int, now: int) -> None:
        self._detours.count += 1
        state, high = self._state, low + pattern.footprint.length
        size = min(allocation.requested, allocation.size)
        if pattern.mode != READ:
            state.origins.shadow_of(allocation).last_store = (site, pattern.dtype)
        if low < 0 or high > size:
            violation = bounds.outside_allocation(
                pattern.name, allocation, pattern.dtype, low, high, pattern.mode != READ
            )
            state.report.add(violation, site, self._core.label, subject=allocation.name)
            if low >= size or high <= 0:
                return
        log = state.log_of(allocation)
        reported: dict[Hashable, Run] = {}
        for run, start, end in list(log.unordered(pattern, low, self._clocks)):
            # Bytes outside the allocation were reported as that.
            if start < size and end > 0 and not self._is_ordered_anyway(run, pattern, now):
                report = partial(self._report, allocation, run, pattern, site, start, end)
                other = run.pattern
                may_be_poll = other.pipe == pattern.pipe == S and other.mode == READ
                if may_be_poll and state.signals.postpones(other.core_number, allocation, start, report):
                    continue
                # One report per line is enough. Of many cores that did exactly the same there, one stands for all.
                first = reported.setdefault((run.site, other.pipe, other.core_number == pattern.core_number), run)
                if first is run:
                    report()
                elif other.core_number >= _CROWD and state.takes_shortcuts and first.coincides_with(run):
                    log.forget(run)
        log.record(pattern, site, low, now, self._clocks)

    def _is_ordered_anyway(self, run: Run, pattern: Pattern, now: int) -> bool:
        other = run.pattern
        if other.core_number != pattern.core_number:
            return False
        is_same_instruction = other.pipe == pattern.pipe and run.last_stamp == now
        if is_same_instruction or self._order.holds(other.pipe, other.mode != READ, pattern.pipe):
            return True
        if self._order.inserts_wait(pattern.pipe):
            self._clocks.wait(S, self._clocks.signal(other.pipe))
            return True
        return False

    def _report(self, allocation: Allocation, run: Run, pattern: Pattern, site: Site, start: int, end: int) -> None:
        other, label = run.pattern, self._core.label
        is_same_core = other.core_number == pattern.core_number
        cores = ("", "") if is_same_core else (self._state.launch.core_label(other.core_number), label)
        earlier = Party(other.name, other.pipe, other.mode, run.site, cores[0])
        later = Party(pattern.name, pattern.pipe, pattern.mode, site, cores[1])
        self._state.report_race(
            earlier, later, label, lambda: (name_elements(allocation, None, pattern.dtype, start, end), None)
        )
