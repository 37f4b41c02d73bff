"""Cores that store into one line of the data cache, though not into the same bytes."""

from collections import defaultdict

from ascendrun.device.engine.launch import DeviceLaunch
from ascendrun.device.enums import S
from ascendrun.device.memory.spaces import Allocation
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind
from ascendrun.report.site import Site
from ascendrun.sanitizer.order.clocks import Clocks
from ascendrun.sanitizer.order.polling import LINE_BYTES, CacheLine


class CacheLines:
    """Scalar stores reach global memory as whole lines, so two cores that dirty one line can lose a store."""

    def __init__(self, launch: DeviceLaunch) -> None:
        self._launch = launch
        # For each line, the core that stored last, where, and the stamp of its flush if it made one.
        self._lines: dict[CacheLine, tuple[int, Site, int | None]] = {}
        self._dirty: dict[int, set[CacheLine]] = defaultdict(set)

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

    def flush(self, clocks: Clocks, allocation: Allocation | None, offset: int) -> set[CacheLine]:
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
