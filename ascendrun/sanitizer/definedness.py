"""Moves the marks of undefined bytes along with the data. They flow silently until `origins` reports them."""

from collections.abc import Callable, Hashable
from functools import reduce

import numpy as np

from ascendrun.device.memory import FREE, Allocation, Buffer, Memory
from ascendrun.device.observer import Announce
from ascendrun.device.queues import Slot
from ascendrun.device.region import Region
from ascendrun.device.step import Effect
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import Violation
from ascendrun.report.site import Site
from ascendrun.sanitizer import shadow
from ascendrun.sanitizer.bounds import used_after_free
from ascendrun.sanitizer.footprint import Footprints
from ascendrun.sanitizer.laps import Laps
from ascendrun.sanitizer.naming import buffer_of, name_elements
from ascendrun.sanitizer.origins import Origins
from ascendrun.sanitizer.shadow import DEFINED, UNWRITTEN, LocalShadow

_ZEROS = memoryview(bytes(1 << 20))
_UNWRITTEN = memoryview(bytes([UNWRITTEN]) * (1 << 20))


class Definedness:
    """One core's part.

    Nearly all data is defined, and tile loops use the same few places. So each distinct on-chip operand has a
    number, and `known` holds the numbers of those that are defined throughout. Only the others need their marks.
    """

    def __init__(
        self, origins: Origins, footprints: Footprints, laps: Laps, violate: Callable[[Violation, Site], None]
    ) -> None:
        self.origins = origins
        self.known: set[int] = set()
        self._footprints = footprints
        self._laps = laps
        self._violate = violate
        self._shadows: dict[Memory, LocalShadow] = {}
        self._numbers: dict[Hashable, int] = {}
        self._places: dict[int, Region] = {}
        self._in_slot: dict[Buffer, set[int]] = {}

    def shadow_of(self, memory: Memory) -> LocalShadow:
        if memory not in self._shadows:
            self._shadows[memory] = LocalShadow(memory.size)
        return self._shadows[memory]

    def erasure(self, slot: Buffer) -> tuple[memoryview, memoryview, set[int]]:
        """What freeing a slot changes: its marks, their new values, and the numbers that leave `known`."""
        self._forget_retired_slots()
        numbers = self._in_slot[slot] = {n for n, place in self._places.items() if _touches(place, slot)}
        view = self.shadow_of(slot.memory).view[slot.start : slot.end]
        return view, _UNWRITTEN[: len(view)], numbers

    def erase(self, slot: Buffer) -> None:
        """What an earlier layout left in the slot's memory is not the slot's data."""
        self.shadow_of(slot.memory).marks[slot.start : slot.end] = UNWRITTEN
        self.known -= self._in_slot[slot]

    def _forget_retired_slots(self) -> None:
        """A kernel may lay its queues out anew in every round."""
        for slot in [slot for slot in self._in_slot if isinstance(slot, Slot) and slot.is_retired]:
            for number in [n for n in self._in_slot.pop(slot) if self._places[n].buffer is slot]:
                del self._places[number]
                for numbers in self._in_slot.values():
                    numbers.discard(number)

    def _number(self, region: Region) -> int:
        owner = region.buffer if isinstance(region.buffer, Slot) else None  # only slots can be free
        key = (region.memory, owner, region.low, self._footprints.of(region))
        if key not in self._numbers:
            number = self._numbers[key] = len(self._numbers)
            self._places[number] = region
            for slot, numbers in self._in_slot.items():
                if _touches(region, slot):
                    numbers.add(number)
        return self._numbers[key]

    def tracker(self, name: str, effect: Effect) -> Announce:
        """What to do for each run of the effect."""
        dst, known = effect.dst, self.known
        operands = [(source, False) for source in effect.sources] + ([(dst, True)] if dst else [])
        local = [(region, writes) for region, writes in operands if not region.memory.is_global]

        def check_slots(site: Site) -> bool:
            freed = [(r.buffer, writes) for r, writes in local if r.buffer and self._is_free(r.buffer)]
            for slot, writes in freed:
                self._violate(used_after_free(name, slot, writes), site)
            return not freed

        def follow(site: Site, base: int) -> None:
            self._laps.disturb()
            check_slots(site)
            if dst is not None:
                self._follow(name, effect, dst, site, base)

        is_outside = any(region.low < 0 or region.high > region.memory.size for region, _ in local)
        is_mixed = len({region.memory.is_global for region in effect.sources}) > 1
        if dst is None or effect.is_arbitrary or effect.atomic or is_outside or is_mixed:
            return follow
        sources = {self._number(region): region for region, writes in local if not writes}
        needed = frozenset(sources)

        def learn_sources() -> bool:
            for number, region in sources.items():
                if number not in known:
                    if self._is_free(region.buffer) or not self._is_defined(region):
                        return False
                    known.add(number)
            return True

        if isinstance(dst.memory, Allocation):
            return self._store_tracker(dst, needed, learn_sources, follow)
        marks, number, buffer = self.shadow_of(dst.memory), self._number(dst), dst.buffer
        is_dense = self._footprints.of(dst).is_dense
        view, zeros = marks.view[dst.low : dst.high], _ZEROS[: dst.high - dst.low]
        remote = next((region for region in effect.sources if region.memory.is_global), None)
        state = self.origins.shadow_of(remote.memory) if remote else None  # type: ignore[arg-type]
        first, high = (-remote.low, remote.high) if remote else (0, 0)

        def track(site: Site, base: int) -> None:
            if state is None or remote is None:
                if not needed <= known and not learn_sources():
                    return follow(site, base)
            elif not first <= base <= state.defined_until - high and not state.defines(remote, base):
                return follow(site, base)
            if number not in known:
                if is_dense:
                    view[:] = zeros
                else:
                    shadow.write_words(marks.marks, dst, 0, DEFINED)
                if buffer is None or buffer.holder is not FREE or check_slots(site):
                    known.add(number)

        return track

    def _is_free(self, buffer: Buffer | None) -> bool:
        """A replayed call comes late, when the slot that it held may have been freed."""
        return buffer is not None and buffer.holder is FREE and not self._laps.is_replaying

    def _is_defined(self, region: Region) -> bool:
        marks = self.shadow_of(region.memory)
        if marks.bytes.startswith(_ZEROS[: region.high - region.low], region.low):
            return True
        return not region.is_dense and not shadow.read_words(marks.marks, region, 0).any()

    def _store_tracker(
        self, dst: Region, needed: frozenset[int], learn_sources: Callable[[], bool], follow: Announce
    ) -> Announce:
        assert isinstance(dst.memory, Allocation)
        state, known = self.origins.shadow_of(dst.memory), self.known
        low, high = dst.low, dst.high
        last = dst.memory.size - high if dst.is_dense else -low - 1

        def track(site: Site, base: int) -> None:
            if not (needed <= known or learn_sources()):
                follow(site, base)
            elif base + low == state.open_end and base <= last:
                state.open_end = base + high
            elif -low <= base <= last:
                state.define(base + low, base + high)
            else:
                state.define_region(dst, self._footprints.of(dst), base)

        return track

    def _marks(self, memory: Memory) -> Array:
        if isinstance(memory, Allocation):
            return self.origins.shadow_of(memory).marks
        return self.shadow_of(memory).marks

    def _follow(self, name: str, effect: Effect, dst: Region, site: Site, base: int) -> None:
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
        if np.any(words):
            if isinstance(dst.memory, Allocation):
                self.origins.shadow_of(dst.memory).marks_to_change()
            else:
                self.known.clear()
        shadow.write_words(self._marks(dst.memory), dst, base, words)

    def _read(self, name: str, region: Region, site: Site, base: int) -> Array:
        """The region's marks. Bytes that were merely unwritten now get the mark of this call."""
        memory = region.memory
        words = shadow.read_words(self._marks(memory), region, base)
        if not words.any():
            return words
        if region.buffer is not None and region.buffer.is_free:
            return np.zeros_like(words)  # reported already, as a use after free
        if isinstance(memory, Allocation) and self.origins.raw_pointers_seen:
            self._excuse(memory, region, base)
            words = shadow.read_words(self._marks(memory), region, base)
        words = np.array(words, order="C")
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
            if isinstance(memory, Allocation) and start >= memory.requested:
                return f"{where}, which {name} reads past the end of {memory.name}"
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


def _touches(region: Region, slot: Buffer) -> bool:
    return region.buffer is slot or (
        region.memory is slot.memory and region.low < slot.end and slot.start < region.high
    )
