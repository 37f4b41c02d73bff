"""What the cores of one launch did, as a tape of numbers each. Long tapes go to a temporary file."""

from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

import numpy as np

from ascendrun.device.engine.launch import DeviceLaunch
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.profiler.costs.work import Work
from ascendrun.report.site import Site

# An entry of a tape is `subject << SUBJECT_SHIFT | pipe << PIPE_SHIFT | kind`.
PIPE_SHIFT, SUBJECT_SHIFT = 4, 7
# The subject of the first three kinds is a number in `Recording.actions`, and that of the next four an event.
RUN, TRANSFER, SCALAR, SIGNAL, QUEUE_SIGNAL, WAIT, QUEUE_WAIT = range(7)
BARRIER, BARRIER_ALL, AWAIT_PIPE, SET_FLAG, TAKE_FLAG, FETCH = range(7, 13)
KIND_MASK, PIPE_MASK = 15, 7

CHUNK_ENTRIES = 4096
MEMORY_LIMIT_BYTES = 16 << 20
_FARTHEST_BASE = 1 << 60


def entry(kind: int, pipe: int = 0, subject: int = 0) -> int:
    return subject << SUBJECT_SHIFT | pipe << PIPE_SHIFT | kind


class Action(NamedTuple):
    work: Work
    site: Site
    is_cube: bool


class Tape:
    """One core's entries, and the base in global memory of each of its transfers."""

    def __init__(self, label: str, block: int, is_cube: bool) -> None:
        self.label = label
        self.block = block
        self.is_cube = is_cube
        self.events = 0
        self.instructions = 0
        self.moved_bytes = 0
        self.chunks: list[Array | tuple[int, int]] = []  # entries and then bases, or their place in the file


class Recording:
    def __init__(self, launch: DeviceLaunch, auto_sync: bool) -> None:
        self.kernel = launch.kernel.name
        self.resident_blocks = launch.resident_blocks
        self.auto_sync = auto_sync
        self.tapes: list[Tape] = []
        self.actions: list[Action] = []
        self.runs: Counter[int] = Counter()  # of each action
        self.flags = 0
        self.peak_bytes: dict[str, int] = {}
        self._numbers: dict[Action, int] = {}
        self._held_bytes = 0
        self._file: IO[bytes] | None = None

    def number_of(self, action: Action) -> int:
        number = self._numbers.setdefault(action, len(self.actions))
        if number == len(self.actions):
            self.actions.append(action)
        return number

    def store(self, tape: Tape, entries: list[int], bases: list[int]) -> None:
        """Move the lists' contents to the end of the tape."""
        words = array("q", [len(entries)])
        words.fromlist(entries)
        try:
            words.fromlist(bases)
        except OverflowError:  # a wild address, which the sanitizer reports
            words.fromlist([max(-_FARTHEST_BASE, min(base, _FARTHEST_BASE)) for base in bases])
        chunk = np.frombuffer(words, np.int64)
        self._count(tape, chunk[1 : 1 + len(entries)])
        entries.clear()
        bases.clear()
        if self._held_bytes + chunk.nbytes <= MEMORY_LIMIT_BYTES:
            self._held_bytes += chunk.nbytes
            tape.chunks.append(chunk)
            return
        with self._spill_file() as file:
            tape.chunks.append((file.seek(0, 2), chunk.nbytes))
            file.write(chunk.data)

    def play(self, tape: Tape) -> Iterator[tuple[Iterator[tuple[int, int, int]], Iterator[int]]]:
        """For each chunk, its entries as kind, pipe and subject, and its bases.

        A run of one scalar access comes as one entry, with its length in place of the pipe.
        """
        for chunk in tape.chunks:
            if isinstance(chunk, tuple):
                with self._spill_file() as file:
                    file.seek(chunk[0])
                    chunk = np.frombuffer(file.read(chunk[1]), np.int64)
            entries, bases = chunk[1 : 1 + chunk[0]], chunk[1 + chunk[0] :]
            is_scalar, pipes = entries & KIND_MASK == SCALAR, entries >> PIPE_SHIFT & PIPE_MASK
            if is_scalar.any():
                firsts = np.flatnonzero(~is_scalar | (np.diff(entries, prepend=-1) != 0))
                lengths = np.diff(firsts, append=len(entries))
                entries, pipes = entries[firsts], np.where(is_scalar[firsts], lengths, pipes[firsts])
            fields = (entries & KIND_MASK, pipes, entries >> SUBJECT_SHIFT)
            yield zip(*(field.tolist() for field in fields), strict=False), iter(bases.tolist())

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _count(self, tape: Tape, entries: Array) -> None:
        runs = np.bincount(entries[entries & KIND_MASK <= SCALAR] >> SUBJECT_SHIFT)
        numbers = np.flatnonzero(runs)
        for number, count in zip(numbers.tolist(), runs[numbers].tolist(), strict=True):
            self.runs[number] += count
            tape.instructions += count
            tape.moved_bytes += count * self.actions[number].work.moved_bytes

    @contextmanager
    def _spill_file(self) -> Iterator[IO[bytes]]:
        try:
            if self._file is None:
                import tempfile

                self._file = tempfile.TemporaryFile(prefix="ascendrun-profile-")  # noqa: SIM115
            yield self._file
        except OSError as error:
            raise BadInput(
                f"a long profile needs a temporary file: {error}; point TMPDIR at a roomier folder"
            ) from None
