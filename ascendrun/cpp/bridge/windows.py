"""Windows, through which a line of C++ moves single elements without a call. They mirror include/ascendrun/link.h.

A window is one buffer or allocation. It is open until the core makes any other call or lets another core run, and
its journal is then announced as a whole.
"""

from array import array
from typing import NamedTuple

import numpy as np

from ascendrun.device.engine.core import Core
from ascendrun.device.memory.spaces import Allocation
from ascendrun.device.memory.tensors import BaseTensor, LocalTensor
from ascendrun.device.steps.observer import Permit
from ascendrun.dtypes import Array
from ascendrun.report.site import Site

_WINDOWS, _JOURNAL_LENGTH = 32, 1 << 14
_OPEN, IS_ASKING, _ASKER, _FIRST_WINDOW = 0, 3, slice(4, 6), 6
_COUNT, _RUNS, _NEXT, _WINDOW_WORDS = 6, 7, 8, 11
_SHUT = Permit(), 0, 0


class _Journal(NamedTuple):
    offsets: Array
    changes: Array
    addresses: tuple[int, int]


class _Window(NamedTuple):
    permit: Permit
    width: int
    polls: bool


class Windows:
    """One core's."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.words = array("q", bytes(8 * (_FIRST_WINDOW + _WINDOWS * _WINDOW_WORDS)))
        self._open: dict[bytes, _Window] = {}  # by the line and the owner
        self._journals: list[_Journal] = []

    def open(self, tensor: BaseTensor, writes: bool, site: Site | None) -> None:
        """For the line that is asking. Without a site, its reads are not announced."""
        words, core = self.words, self._core
        words[IS_ASKING], asker = 0, words[_ASKER]
        if asker.tobytes() in self._open:  # its journal is full
            self.close()
        (permit, low, high), number = self._terms(tensor, writes, site), len(self._open)
        if number == len(self._journals):
            offsets, changes = np.empty(_JOURNAL_LENGTH, np.int64), np.zeros(_JOURNAL_LENGTH, np.bool_)
            self._journals.append(_Journal(offsets, changes, (_address(offsets), _address(changes))))
        data, marks = _address(tensor.memory.data), 0 if permit.marks is None else _address(permit.marks)
        at = _FIRST_WINDOW + number * _WINDOW_WORDS
        words[at : at + _WINDOW_WORDS] = asker + array(
            "q", (low, high, data, marks, 0, 0, -1, *self._journals[number].addresses)
        )
        self._open[asker.tobytes()] = _Window(permit, tensor.dtype.itemsize, tensor.memory.is_global and not writes)
        words[_OPEN], core.catch_up = number + 1, self.announce

    def _terms(self, tensor: BaseTensor, writes: bool, site: Site | None) -> tuple[Permit, int, int]:
        core, memory = self._core, tensor.memory
        if isinstance(memory, Allocation):
            low, high = 0, min(memory.requested, memory.size)
        else:
            assert isinstance(tensor, LocalTensor)
            low, high = tensor.buffer.start, min(tensor.buffer.end, memory.size)
            tensor = LocalTensor.at(core, tensor.buffer, low, tensor.dtype)
        if not core.takes_shortcuts or low % tensor.dtype.itemsize or low >= high:
            return _SHUT
        permit = Permit() if site is None else core.observer.permit(tensor, writes, site)
        return _SHUT if permit is None else (permit, low, high)

    def close(self) -> None:
        if polls := self.announce():
            self._core.note_poll(polls)

    def announce(self) -> int:
        """Closes them all. Returns the number of reads of global memory."""
        words, windows, polls = self.words, self._open, 0
        words[_OPEN], self._open, self._core.catch_up = 0, {}, None
        for number, (permit, width, is_poll) in enumerate(windows.values()):
            at, journal = _FIRST_WINDOW + number * _WINDOW_WORDS, self._journals[number]
            count, end = words[at + _COUNT], words[at + _NEXT]
            polls += count * is_poll
            if count and permit.announce:
                is_run = words[at + _RUNS] == 1
                permit.announce(
                    range(end - count * width, end, width) if is_run else journal.offsets[:count], journal.changes
                )
        return polls


def _address(data: Array) -> int:
    return int(data.__array_interface__["data"][0])
