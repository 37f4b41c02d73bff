"""Undefined bytes. They flow silently, and are reported at the host or at a scalar read."""

from collections.abc import Callable, Hashable
from functools import reduce
from typing import NamedTuple

import numpy as np

from ascendrun.device.faults import Violation
from ascendrun.device.memory import Allocation, Buffer, Memory
from ascendrun.device.region import Region
from ascendrun.device.source import Site
from ascendrun.device.step import Effect
from ascendrun.dtypes import Array, DType
from ascendrun.sanitizer import shadow
from ascendrun.sanitizer.findings import Report
from ascendrun.sanitizer.naming import buffer_of, name_elements
from ascendrun.sanitizer.shadow import DEFINED, UNWRITTEN, GlobalShadow, LocalShadow

Track = Callable[[Site, int], None]

_FIRST_CERTAIN = 192  # marks from here up are errors for any host, and win where marks mix
_ZEROS = memoryview(bytes(1 << 20))
_UNWRITTEN = memoryview(bytes([UNWRITTEN]) * (1 << 20))
_HELP = "write these bytes first, or keep them out of the result"


class Origin(NamedTuple):
    site: Site
    story: str


class Origins:
    """What each mark stands for, and the marks of global memory. Both outlive a launch."""

    def __init__(self, report: Report, is_lenient: bool) -> None:
        self.report = report
        self.raw_pointers_seen = False
        self._is_lenient = is_lenient
        self._marks: dict[Hashable, int] = {}
        self._origins: dict[int, Origin] = {}
        self._next = {False: UNWRITTEN + 1, True: _FIRST_CERTAIN}
        self._shadows: dict[Allocation, GlobalShadow] = {}

    def shadow_of(self, allocation: Allocation) -> GlobalShadow:
        if allocation not in self._shadows:
            self._shadows[allocation] = GlobalShadow(allocation)
        return self._shadows[allocation]

    def forget(self, allocation: Allocation) -> None:
        self._shadows.pop(allocation, None)

    def mark(self, site: Site, subject: Hashable, is_certain: bool, story: Callable[[], str]) -> int:
        key = (site, subject, is_certain)
        if key not in self._marks:
            mark, last = self._next[is_certain], 255 if is_certain else _FIRST_CERTAIN - 1
            self._next[is_certain] = min(mark + 1, last)
            self._origins[mark] = Origin(site, story()) if mark < last else Origin(("", 0), "memory that nobody wrote")
            self._marks[key] = mark
        return self._marks[key]

    def excuse_raw_stores(self, allocation: Allocation) -> None:
        """Fresh global memory is zero, so an unwritten byte that is not was stored through a raw pointer."""
        state = self.shadow_of(allocation)
        if self.raw_pointers_seen and not state.has_raw_stores:
            unwritten = state.marks == UNWRITTEN
            if allocation.data[unwritten].any():
                state.has_raw_stores = True
                state.marks[unwritten] = DEFINED

    def check_host_read(self, allocation: Allocation, start: int, end: int, site: Site) -> None:
        state = self.shadow_of(allocation)
        if state.is_defined(start, end):
            return
        self.excuse_raw_stores(allocation)
        marks = state.marks[start:end]
        store_site, dtype = state.last_store
        for mark in np.unique(marks[marks != DEFINED]).tolist():
            is_marked = marks == mark
            first = int(is_marked.argmax())
            length = int(is_marked[first:].argmin()) or len(marks) - first
            where = name_elements(allocation, None, dtype, start + first, start + first + length)
            if more := (int(is_marked.sum()) - length) // dtype.itemsize:
                where += f" and {more:,} more elements"
            severity = "warning" if self._is_lenient and mark < _FIRST_CERTAIN else "error"
            if mark == UNWRITTEN:
                message, help = (
                    f"the host reads {where}, which nothing wrote",
                    "check the tail and each core's share",
                )
                places = [(store_site, "the last store to it")]
            else:
                origin = self._origins[mark]
                message, help = f"the host reads {where}, which comes from {origin.story}", _HELP
                places = [(origin.site, "undefined bytes enter here")]
            violation = Violation("undefined", message, help, severity, places)
            self.report.add(violation, site, note="read by the host", subject=allocation.name)

    def report_scalar_read(self, mark: int, where: str, site: Site, core: str) -> None:
        if mark == UNWRITTEN:
            violation = Violation("undefined", f"a scalar read of {where}, which nothing wrote", _HELP)
        else:
            origin = self._origins[mark]
            message = f"a scalar read of {where}, which comes from {origin.story}"
            violation = Violation("undefined", message, _HELP, places=[(origin.site, "undefined bytes enter here")])
        self.report.add(violation, site, core, note="scalar read")


class Definedness:
    """Moves the marks of one core's memories along with the data."""

    def __init__(self, origins: Origins) -> None:
        self.origins = origins
        self._shadows: dict[Memory, LocalShadow] = {}
        self._erasers: dict[Buffer, tuple[memoryview, memoryview]] = {}

    def shadow_of(self, memory: Memory) -> LocalShadow:
        if memory not in self._shadows:
            self._shadows[memory] = LocalShadow(memory.size)
        return self._shadows[memory]

    def discard(self, buffer: Buffer) -> None:
        eraser = self._erasers.get(buffer)
        if eraser is None:
            view = self.shadow_of(buffer.memory).view[buffer.start : buffer.end]
            eraser = self._erasers[buffer] = (view, _UNWRITTEN[: len(view)])
        eraser[0][:] = eraser[1]

    def tracker(self, name: str, effect: Effect) -> Track:
        """What to do for each run of the effect. Sources are nearly always defined, so that case is quick."""

        def follow(site: Site, base: int) -> None:
            self._follow(name, effect, site, base)

        dst, regions = effect.dst, [*effect.sources, *([effect.dst] if effect.dst else [])]
        is_outside = any(not r.memory.is_global and (r.low < 0 or r.high > r.memory.size) for r in regions)
        if dst is None or effect.is_arbitrary or effect.atomic or is_outside:
            return follow
        local = [
            (self.shadow_of(src.memory).bytes.startswith, _ZEROS[: src.high - src.low], src.low)
            for src in effect.sources
            if not src.memory.is_global
        ]
        if dst.memory.is_global:
            return self._store_tracker(dst, local, follow)
        marks = self.shadow_of(dst.memory)
        view, zeros = marks.view[dst.low : dst.high], _ZEROS[: dst.high - dst.low]
        remote = next((src for src in effect.sources if isinstance(src.memory, Allocation)), None)
        state = self.origins.shadow_of(remote.memory) if remote else None  # type: ignore[arg-type]
        low, high = (remote.low, remote.high) if remote else (0, 0)
        is_dense = dst.is_dense

        def track(site: Site, base: int) -> None:
            for starts_with, defined, start in local:
                if not starts_with(defined, start):
                    return follow(site, base)
            is_quick = state is None or -low <= base <= state.defined_until - high
            if not is_quick and not state.is_defined(base + low, base + high):  # type: ignore[union-attr]
                return follow(site, base)
            if is_dense:
                view[:] = zeros
            else:
                shadow.write_words(marks.marks, dst, 0, DEFINED)

        return track

    def _store_tracker(
        self, dst: Region, local: list[tuple[Callable[..., bool], memoryview, int]], follow: Track
    ) -> Track:
        assert isinstance(dst.memory, Allocation)
        state, dtype = self.origins.shadow_of(dst.memory), dst.dtype
        low, high, last = dst.low, dst.high, dst.memory.size - dst.high
        is_dense = dst.is_dense

        def track(site: Site, base: int) -> None:
            state.last_store = (site, dtype)
            for starts_with, defined, start in local:
                if not starts_with(defined, start):
                    return follow(site, base)
            if is_dense and -low <= base <= last:
                state.define(base + low, base + high)
            else:
                shadow.write_words(state.marks, dst, base, DEFINED)

        return track

    def _marks(self, memory: Memory) -> Array:
        if isinstance(memory, Allocation):
            return self.origins.shadow_of(memory).marks
        return self.shadow_of(memory).marks

    def _follow(self, name: str, effect: Effect, site: Site, base: int) -> None:
        dst = effect.dst
        if dst is None:
            return
        words: Array | int = DEFINED
        sources = [self._read(name, src, site, base) for src in effect.sources]
        if effect.is_arbitrary:
            mark = self.origins.mark(site, name, False, lambda: f"bytes that {name} leaves undefined")
            words = shadow.spread(np.array(mark), dst)
        elif any(source.any() for source in sources):
            words = _flow(effect, dst, sources)
        if effect.atomic:
            held = self._read(name, dst, site, base)
            words = np.maximum(held, words) if held.any() else words
        if isinstance(dst.memory, Allocation):
            state = self.origins.shadow_of(dst.memory)
            state.last_store = (site, dst.dtype)
            if np.any(words):
                state.marks_to_change()
        shadow.write_words(self._marks(dst.memory), dst, base, words)

    def _read(self, name: str, region: Region, site: Site, base: int) -> Array:
        """The region's marks. Bytes that were merely unwritten now get the mark of this call."""
        memory = region.memory
        words = shadow.read_words(self._marks(memory), region, base)
        if not words.any():
            return words
        if isinstance(memory, Allocation) and self.origins.raw_pointers_seen:
            self._excuse(memory, region, base)
        words = np.array(shadow.read_words(self._marks(memory), region, base), order="C")
        marks = words.view(np.uint8)
        is_unwritten = marks == UNWRITTEN
        if is_unwritten.any():
            marks[is_unwritten] = self._entry_mark(name, region, site, base, is_unwritten)
        return words

    def _excuse(self, allocation: Allocation, region: Region, base: int) -> None:
        """Looks at the region first, since looking at the whole allocation on every call would be slow."""
        unwritten = shadow.highest_marks(shadow.read_words(self._marks(allocation), region, base)) == UNWRITTEN
        if shadow.read_words(allocation.data, region, base)[unwritten].any():
            self.origins.excuse_raw_stores(allocation)

    def _entry_mark(self, name: str, region: Region, site: Site, base: int, is_unwritten: Array) -> int:
        memory, buffer = region.memory, region.buffer
        is_stale = False
        if buffer is not None and buffer.slot is not None and buffer.end <= memory.size:
            is_stale = self.shadow_of(memory).bytes.startswith(_UNWRITTEN[: buffer.end - buffer.start], buffer.start)

        def story() -> str:
            if buffer is not None and is_stale:
                return f"a slot of {buffer.name} that {name} reads with nothing written since its allocation"
            elements = np.flatnonzero(is_unwritten) // region.dtype.itemsize
            addresses = region.addresses().ravel()[elements] + (base if memory.is_global else 0)
            start, end = int(addresses.min()), int(addresses.max()) + region.dtype.itemsize
            where = name_elements(memory, buffer_of(region, start), region.dtype, start, end)
            return f"{where}, which {name} reads before anything wrote it"

        return self.origins.mark(site, buffer.site if buffer else memory.name, is_stale, story)

    def check_scalar_read(
        self, memory: Memory, buffer: Buffer | None, dtype: DType, start: int, end: int, site: Site, core: str
    ) -> None:
        if isinstance(memory, Allocation) and memory.data[max(start, 0) : max(end, 0)].any():
            self.origins.excuse_raw_stores(memory)
        mark = int(self._marks(memory)[max(start, 0) : max(end, 0)].max(initial=DEFINED))
        if mark != DEFINED:
            self.origins.report_scalar_read(mark, name_elements(memory, buffer, dtype, start, end), site, core)


def _flow(effect: Effect, dst: Region, sources: list[Array]) -> Array:
    if effect.compute is None and sources[0].itemsize == dst.dtype.itemsize and effect.sources[0].dtype is dst.dtype:
        return sources[0]  # a copy moves the mark of each byte
    marks = [shadow.highest_marks(words) for words in sources]
    return shadow.spread(effect.flow(*marks) if effect.flow else reduce(np.maximum, marks), dst)
