"""Words of global memory by which cores signal to each other, with scalar stores and polling loads.

A store is published when it bypasses the data cache or its line is flushed. A load is fresh when it bypasses the
cache or is the first from a flushed line. A fresh load of a published store learns all that the storing core's
scalar unit had waited for. A fresh load that came too early is a poll if the core loads that word again, and a
race if it never does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ascendrun.device.enums import S
from ascendrun.device.memory.spaces import Allocation
from ascendrun.sanitizer.order.clocks import Clocks, Knowledge

LINE_BYTES = 64
CacheLine = tuple[Allocation, int]  # by its number
Word = tuple[Allocation, int]  # by its byte offset


class PolledWords:
    """What the cores of a launch have published, and the loads that may yet turn out to be polls."""

    def __init__(self) -> None:
        self._in_words: dict[Word, Knowledge] = {}
        self._in_lines: dict[CacheLine, Knowledge] = {}
        # By core, its fresh loads, each with the races to report unless it is repeated.
        self._loads: dict[int, dict[Word, list[Callable[[], None]]]] = defaultdict(dict)

    def publish_word(self, clocks: Clocks, allocation: Allocation, offset: int) -> None:
        self._in_words[allocation, offset] = clocks.publish(S)

    def publish_lines(self, clocks: Clocks, lines: Iterable[CacheLine]) -> None:
        self._in_lines.update(dict.fromkeys(lines, clocks.publish(S)))

    def poll(self, clocks: Clocks, allocation: Allocation, offset: int) -> None:
        self._loads[clocks.core_number][allocation, offset] = []
        clocks.learn(self._in_words.get((allocation, offset), {}))
        clocks.learn(self._in_lines.get((allocation, offset // LINE_BYTES), {}))

    def postpones(self, reader: int, allocation: Allocation, offset: int, report: Callable[[], None]) -> bool:
        """Whether the reader may be polling this word. If so, `report` runs only if it turns out not to be."""
        reports = self._loads[reader].get((allocation, offset))
        if reports is not None:
            reports.append(report)
        return reports is not None

    def finish(self, core_number: int) -> None:
        for reports in self._loads.pop(core_number, {}).values():
            for report in reports:
                report()


class FreshLines:
    """The lines that one core's data cache is known not to hold."""

    def __init__(self) -> None:
        self.is_bypassed = False  # for the next load only
        self._by_default = False
        self._exceptions: set[CacheLine] = set()

    def __bool__(self) -> bool:
        """Whether a load may be a poll."""
        return self.is_bypassed or self._by_default or bool(self._exceptions)

    def flush(self, allocation: Allocation | None, offset: int) -> None:
        if allocation is None:
            self._by_default, self._exceptions = True, set()
        else:
            self._mark((allocation, offset // LINE_BYTES), True)

    def load(self, allocation: Allocation, offset: int) -> bool:
        """Whether this load comes from memory for certain."""
        if self.is_bypassed:
            self.is_bypassed = False
            return True
        line = (allocation, offset // LINE_BYTES)
        is_fresh = self._by_default != (line in self._exceptions)
        if is_fresh:
            self._mark(line, False)
        return is_fresh

    def _mark(self, line: CacheLine, is_fresh: bool) -> None:
        (self._exceptions.discard if is_fresh == self._by_default else self._exceptions.add)(line)
