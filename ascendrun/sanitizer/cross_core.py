"""Hazards between cores that are not races on bytes: flag counters and shared cache lines."""

from collections import defaultdict, deque
from collections.abc import Sequence

from ascendrun.device.enums import S
from ascendrun.device.flags import COUNTER_LIMIT
from ascendrun.device.launch import Launch
from ascendrun.device.memory import Allocation
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind
from ascendrun.report.site import Site
from ascendrun.sanitizer.clocks import NOTHING, Clocks, Knowledge

LINE_BYTES = 64
Line = tuple[Allocation, int]  # by its number


class Counters:
    """A counter stays within its limit under every timing only if set n follows wait n - 15."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._raised: dict[tuple[int, int], int] = defaultdict(int)
        self._waits: dict[tuple[int, int], deque[int]] = defaultdict(deque)  # stamps not yet relied on

    def note_wait(self, clocks: Clocks, flag_id: int) -> None:
        clocks.issued[S] += 1
        self._waits[clocks.core_number, flag_id].append(clocks.issued[S])

    def check_set(self, core_number: int, flag_id: int, tokens: Sequence[Knowledge]) -> Violation | None:
        key = (core_number, flag_id)
        self._raised[key] += 1
        waits = self._waits[key]
        while self._raised[key] > COUNTER_LIMIT and waits:
            if all(token.get(core_number, NOTHING)[S] < waits[0] for token in tokens):
                break
            waits.popleft()
            self._raised[key] -= 1
        if self._raised[key] <= COUNTER_LIMIT:
            return None
        message = f"flag {flag_id} of {self._launch.core_label(core_number)} can reach {self._raised[key]} "
        message += f"pending signals; the limit is {COUNTER_LIMIT}"
        return Violation(Kind.FLAG, message, "hold the producer back: have the consumer answer on another flag")


class CacheLines:
    """Scalar stores reach global memory as whole lines, so two cores that dirty one line can lose a store."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        # For each line, the core that stored last, where, and the stamp of its flush if it made one.
        self._lines: dict[Line, tuple[int, Site, int | None]] = {}
        self._dirty: dict[int, set[Line]] = defaultdict(set)

    def check_store(self, clocks: Clocks, allocation: Allocation, offset: int, site: Site) -> Violation | None:
        key, own = (allocation, offset // LINE_BYTES), clocks.core_number
        other, other_site, flushed = self._lines.get(key, (own, site, None))
        self._lines[key] = (own, site, None)
        self._dirty[own].add(key)
        if other == own or (flushed is not None and clocks.known(S, other, S) >= flushed):
            return None
        cores, start = self._launch.core_label, key[1] * LINE_BYTES
        message = f"{cores(other)} and {cores(own)} make scalar stores to the same {LINE_BYTES}-byte line of "
        message += f"{allocation.name}, bytes {start}:{start + LINE_BYTES}; one store may be lost"
        help = f"space the cores' elements {LINE_BYTES} bytes apart, or store them with DataCopyPad"
        return Violation(Kind.CACHE_LINE, message, help, places=[(other_site, f"scalar store of {cores(other)}")])

    def flush(self, clocks: Clocks, allocation: Allocation | None, offset: int) -> set[Line]:
        """The lines that are written back."""
        clocks.issued[S] += 1
        dirty = self._dirty[clocks.core_number]
        written = set(dirty) if allocation is None else dirty & {(allocation, offset // LINE_BYTES)}
        for key in written:
            dirty.remove(key)
            owner, site, _ = self._lines[key]
            if owner == clocks.core_number:
                self._lines[key] = (owner, site, clocks.issued[S])
        return written
