"""The observer that writes one core's tape. Its hooks run a dozen times per tile, so they only append."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from ascendrun.device.engine.core import Core
from ascendrun.device.enums import PIPES, S
from ascendrun.device.memory.spaces import Allocation, LocalBuffer
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2
from ascendrun.device.steps.observer import Announce, Observer
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import DType
from ascendrun.profiler.costs.constants import SCALAR_LINE_BYTES, SCALAR_LINES
from ascendrun.profiler.costs.cycles import require_known
from ascendrun.profiler.costs.work import SCALAR_ACCESS, SCALAR_MISS, Work, work_of
from ascendrun.profiler.record import recording as tapes
from ascendrun.profiler.record.recording import CHUNK_ENTRIES, SUBJECT_SHIFT, Action, Recording, Tape, entry
from ascendrun.report.site import Site

_BUFFER_BITS = 60


class _Token(int):
    """An event that the kernel set itself. Its number is used again once nothing can wait for it."""

    spare: list[int]

    def __del__(self) -> None:
        self.spare.append(int(self))


class Recorder(Observer):
    """A token is the number of an event, shifted into its place in an entry."""

    def __init__(self, core: Core, recording: Recording) -> None:
        self._recording = recording
        self._tape = Tape(core.label, core.block, core.is_cube)
        recording.tapes.append(self._tape)
        self._has_known_banks = core.soc.arch is A2
        self._syncs_scalars = recording.auto_sync and not core.is_cube
        self._entries: list[int] = []
        self._bases: list[int] = []
        self._spare_tokens: list[int] = []
        self._bits: dict[Hashable, int] = {None: 0}
        self._extents: dict[str, set[tuple[int, int]]] = {}
        # The buffers that each pipe has read and written, and the scalar accesses met since that last changed.
        self._read_by, self._written_by = [0] * len(PIPES), [0] * len(PIPES)
        self._known_reads: dict[tuple[Site, LocalBuffer], int] = {}
        self._known_writes: dict[tuple[Site, LocalBuffer], int] = {}
        self._fetched: set[Site] = set()
        self._cached_lines: set[tuple[Allocation, int]] = set()

    def watch(self, step: Step) -> Announce:
        require_known(step.name, step.cost, bool(step.effects))
        work = work_of(step, self._bit_of, self._has_known_banks)
        self._note_use(work)
        kind = tapes.RUN if work.transfer is None else tapes.TRANSFER
        entries, note, note_base = self._entries, self._entries.append, self._bases.append
        number_of, store = self._number_of, self._store
        last_site: Site | None = None
        code = 0

        def announce(site: Site, base: int) -> None:
            nonlocal last_site, code
            if site is not last_site:
                last_site, code = site, entry(kind, work.pipe, number_of(work, site))
            note(code)
            if kind:
                note_base(base)
            if len(entries) >= CHUNK_ENTRIES:
                store()

        return announce

    def signal(self, pipe: int) -> Any:
        token = _Token(self._spare_tokens.pop() if self._spare_tokens else self._new_token())
        token.spare = self._spare_tokens
        self._note(token | entry(tapes.SIGNAL, pipe))
        return token

    def wait(self, pipe: int, token: Any) -> None:
        self._entries.append(token | entry(tapes.WAIT, pipe))

    def signaller(self, pipe: int) -> Callable[[], Any]:
        token, note = self._new_token(), self._entries.append
        code = token | entry(tapes.QUEUE_SIGNAL, pipe)
        return lambda: note(code) or token

    def waiter(self, pipe: int) -> Callable[[Any], None]:
        code, note = entry(tapes.QUEUE_WAIT, pipe), self._entries.append
        return lambda token: note(token | code)

    def barrier(self, pipe: int | None) -> None:
        self._note(entry(tapes.BARRIER_ALL) if pipe is None else entry(tapes.BARRIER, pipe))

    def set_flag(self, pipe: int) -> Any:
        flag = self._recording.flags
        self._recording.flags += 1
        self._note(entry(tapes.SET_FLAG, pipe, flag))
        return flag

    def take_counter(self, flag_id: int | None, tokens: Sequence[Any]) -> None:
        for flag in tokens:
            self._note(entry(tapes.TAKE_FLAG, S, flag))

    def read_result(self, pipe: int) -> None:
        if self._syncs_scalars:
            self._note(entry(tapes.AWAIT_PIPE, pipe))

    def read_scalar(self, tensor: LocalTensor, index: int, site: Site) -> None:
        known = self._known_reads.get(key := (site, tensor.buffer))
        if known is None:
            known = self._known_reads[key] = self._meet_scalar(tensor.buffer, site, is_write=False)
        self._entries.append(known)
        if len(self._entries) >= CHUNK_ENTRIES:
            self._store()

    def write_scalar(self, tensor: LocalTensor, index: int, site: Site) -> None:
        known = self._known_writes.get(key := (site, tensor.buffer))
        if known is None:
            known = self._known_writes[key] = self._meet_scalar(tensor.buffer, site, is_write=True)
        self._entries.append(known)
        if len(self._entries) >= CHUNK_ENTRIES:
            self._store()

    def read_global(self, allocation: Allocation, offset: int, dtype: DType, count: int, site: Site) -> None:
        cost = self._cache_line(allocation, offset)
        self._note_scalar(Work("GetValue", S, cost, source="GM", target="S", moved_bytes=count * dtype.itemsize), site)

    def write_global(
        self,
        allocation: Allocation,
        offset: int,
        dtype: DType,
        count: int,
        replaced: bytes | None,
        cached: bool,
        site: Site,
    ) -> None:
        cost = self._cache_line(allocation, offset) if cached else SCALAR_MISS
        self._note_scalar(Work("SetValue", S, cost, source="S", target="GM", moved_bytes=count * dtype.itemsize), site)

    def flush_cache(self, allocation: Allocation | None, offset: int) -> None:
        if allocation is None:
            self._cached_lines.clear()
        else:
            self._cached_lines.discard((allocation, offset // SCALAR_LINE_BYTES))

    def add_buffer(self, buffer: LocalBuffer) -> None:
        self._extents.setdefault(buffer.memory.name, set()).add((buffer.start, buffer.end))

    def finish(self) -> None:
        self._store()
        peaks = self._recording.peak_bytes
        for memory, extents in self._extents.items():
            used = reached = 0
            for start, end in sorted(extents):
                used += max(end - max(start, reached), 0)
                reached = max(reached, end)
            peaks[memory] = max(peaks.get(memory, 0), used)

    def _note(self, code: int) -> None:
        self._entries.append(code)
        if len(self._entries) >= CHUNK_ENTRIES:
            self._store()

    def _note_scalar(self, work: Work, site: Site) -> None:
        self._note(entry(tapes.SCALAR, S, self._number_of(work, site)))

    def _number_of(self, work: Work, site: Site) -> int:
        if site not in self._fetched:
            self._fetched.add(site)
            self._entries.append(tapes.FETCH)
        return self._recording.number_of(Action(work, site, self._tape.is_cube))

    def _store(self) -> None:
        self._recording.store(self._tape, self._entries, self._bases)

    def _new_token(self) -> int:
        self._tape.events += 1
        return self._tape.events - 1 << SUBJECT_SHIFT

    def _bit_of(self, buffer: LocalBuffer | None) -> int:
        """Tensors that the kernel places on the same bytes are one, wherever each is declared."""
        key = (buffer.memory, buffer.start, buffer.end) if buffer and buffer.is_hand_placed else buffer
        return self._bits.setdefault(key, 1 << len(self._bits) % _BUFFER_BITS)

    def _note_use(self, work: Work) -> None:
        if work.reads & ~self._read_by[work.pipe] or work.writes & ~self._written_by[work.pipe]:
            self._read_by[work.pipe] |= work.reads
            self._written_by[work.pipe] |= work.writes
            self._known_reads.clear()
            self._known_writes.clear()

    def _meet_scalar(self, buffer: LocalBuffer, site: Site, is_write: bool) -> int:
        bit = self._bit_of(buffer) * self._syncs_scalars
        awaits = tuple(pipe for pipe in PIPES if bit & (self._written_by[pipe] | self._read_by[pipe] * is_write))
        work = Work("SetValue" if is_write else "GetValue", S, SCALAR_ACCESS, awaits=awaits)
        return entry(tapes.SCALAR, S, self._number_of(work, site))

    def _cache_line(self, allocation: Allocation, offset: int) -> str:
        line = (allocation, offset // SCALAR_LINE_BYTES)
        if line in self._cached_lines:
            return SCALAR_ACCESS
        if len(self._cached_lines) >= SCALAR_LINES:
            self._cached_lines.clear()
        self._cached_lines.add(line)
        return SCALAR_MISS
