"""Cores that store into one line of the data cache, though not the same values into the same bytes."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ascendrun.device.engine.launch import DeviceLaunch
from ascendrun.device.enums import S
from ascendrun.device.memory.spaces import Allocation
from ascendrun.dtypes import Array
from ascendrun.report.faults import Violation
from ascendrun.report.findings import Report
from ascendrun.report.kinds import Kind
from ascendrun.report.site import Site
from ascendrun.sanitizer.order.clocks import Clocks
from ascendrun.sanitizer.order.polling import LINE_BYTES, CacheLine
from ascendrun.sanitizer.ranges.spans import distinct


class _Copy:
    """One core's copy of a line."""

    __slots__ = ("flushed", "site", "stored")

    def __init__(self, site: Site) -> None:
        self.site = site  # of its last store
        self.stored = 0  # a bit for each byte whose present value it has stored
        self.flushed: int | None = None  # the stamp of the flush after that store


class CacheLines:
    """Scalar stores reach global memory as whole lines, so two cores that dirty one line can lose a store.

    None is lost if all have stored the same bytes. That is known only when the line changes hands or the launch ends.
    """

    def __init__(self, launch: DeviceLaunch, report: Report) -> None:
        self._launch = launch
        self._report = report
        self._lines: dict[CacheLine, dict[int, _Copy]] = defaultdict(dict)  # by core, the last to join last
        self._shared: dict[CacheLine, None] = {}
        self._dirty: dict[int, set[CacheLine]] = defaultdict(set)

    def check_store(
        self, clocks: Clocks, allocation: Allocation, offset: int, width: int, changes: bool, site: Site
    ) -> None:
        key, own = (allocation, offset // LINE_BYTES), clocks.core_number
        copies, bits = self._lines[key], (1 << width) - 1 << offset % LINE_BYTES
        if len(copies) > (own in copies):
            self._meet_others(clocks, key, bits, changes, site)
        self._store(own, key, bits, site)

    def admit_stores(self, own: int, allocation: Allocation, offsets: Array, width: int, site: Site) -> bool:
        """Notes stores, which come in the order of their addresses, unless another core has one of their lines."""
        numbers = distinct(offsets // LINE_BYTES)
        keys = [(allocation, number) for number in numbers.tolist()]
        if any(len(copies) > (own in copies) for copies in filter(None, map(self._lines.get, keys))):
            return False
        firsts = np.searchsorted(offsets, numbers * LINE_BYTES)
        masks = np.bitwise_or.reduceat(np.uint64((1 << width) - 1) << (offsets % LINE_BYTES).astype(np.uint64), firsts)
        for key, bits in zip(keys, masks.tolist(), strict=True):
            self._store(own, key, bits, site)
        return True

    def _store(self, own: int, key: CacheLine, bits: int, site: Site) -> None:
        self._dirty[own].add(key)
        copy = self._lines[key].get(own) or self._lines[key].setdefault(own, _Copy(site))
        copy.site, copy.stored, copy.flushed = site, copy.stored | bits, None

    def _meet_others(self, clocks: Clocks, key: CacheLine, bits: int, changes: bool, site: Site) -> None:
        copies, own = self._lines[key], clocks.core_number
        rival = next(_unordered(copies, clocks), None)
        if rival is None:
            self._judge(key)
        elif own in copies or not (changes or bits & ~copies[rival].stored):
            self._shared[key] = None
            for copy in copies.values() if changes else ():
                copy.stored &= ~bits
            return
        else:
            self._report_loss(key, rival, copies[rival].site, own, site)
        copies.clear()
        self._shared.pop(key, None)

    def finish(self) -> None:
        for key in self._shared:
            self._judge(key)

    def _judge(self, key: CacheLine) -> None:
        (first, copy), *others = self._lines[key].items()
        for core, other in others:
            if other.stored != copy.stored:
                self._report_loss(key, first, copy.site, core, other.site)

    def _report_loss(self, key: CacheLine, first: int, first_site: Site, second: int, site: Site) -> None:
        cores, start = self._launch.core_label, key[1] * LINE_BYTES
        message = f"{cores(first)} and {cores(second)} make scalar stores to the same {LINE_BYTES}-byte line of "
        message += f"{key[0].name}, bytes {start}:{start + LINE_BYTES}; one store may be lost"
        help = f"space the cores' elements {LINE_BYTES} bytes apart, or store them with DataCopyPad"
        violation = Violation(Kind.CACHE_LINE, message, help, places=[(first_site, f"scalar store of {cores(first)}")])
        self._report.add(violation, site, cores(second), note=f"scalar store of {cores(second)}")

    def flush(self, clocks: Clocks, allocation: Allocation | None, offset: int) -> set[CacheLine]:
        """The lines that are written back."""
        clocks.issued[S] += 1
        dirty = self._dirty[clocks.core_number]
        written = set(dirty) if allocation is None else dirty & {(allocation, offset // LINE_BYTES)}
        for key in written:
            dirty.remove(key)
            if copy := self._lines[key].get(clocks.core_number):
                copy.flushed = clocks.issued[S]
        return written


def _unordered(copies: dict[int, _Copy], clocks: Clocks) -> Iterator[int]:
    """The other cores whose copies may reach memory after this core has read the line."""
    for core, copy in reversed(copies.items()):
        if core != clocks.core_number and (copy.flushed is None or clocks.known(S, core, S) < copy.flushed):
            yield core
