"""Synchronisation through words of global memory: the software SyncAll, IBSet and IBWait, and ordered blocks.

The words are really stored and polled, so a workspace that is not zero misleads these calls as it does on a
chip. Polling races by design, so the words are checked for bounds and for being written, but not for races.
The UB workspace counts as undefined afterwards. Cube cores skip all of these calls.
"""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from ascendrun.device.declare.c_types import I32, global_, local
from ascendrun.device.declare.table import immediate
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import MTE2, S
from ascendrun.device.memory.tensors import GlobalTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Step, clobber
from ascendrun.report.faults import DeviceFault, illegal, require_range
from ascendrun.report.kinds import Kind

GlobalWords = Annotated[GlobalTensor, global_("int32_t")]
LocalWords = Annotated[LocalTensor, local("int32_t")]
_AIV_ONLY = "bool isAivOnly = true"
_SLOT_WORDS = 8


class _Slots:
    """The 32-byte slots of a workspace that one call uses. The first word of each carries the signal."""

    def __init__(self, core: Core, name: str, workspace: GlobalTensor, first: int, count: int) -> None:
        address = workspace.get_phy_addr(first * _SLOT_WORDS)
        self._core, self._allocation, self._start = core, address.allocation, address.offset
        end, size = self._start + count * BLOCK_BYTES, min(self._allocation.requested, self._allocation.size)
        if self._start < 0 or end > size:
            message = f"{name} needs bytes {self._start}:{end} of {self._allocation.name}, which has {size}"
            raise DeviceFault(Kind.OUT_OF_BOUNDS, message, "the workspace takes 32 bytes per core and event")
        self.words = np.frombuffer(self._allocation.data, np.int32, count * _SLOT_WORDS, self._start)[::_SLOT_WORDS]

    def announce(self, slot: int, count: int = 1, *, reads: bool) -> None:
        start = self._start + slot * BLOCK_BYTES
        size = self.words.itemsize if reads else count * BLOCK_BYTES
        self._core.observer.handshake(self._allocation, start, start + size, reads, self._core.where())

    def clear(self) -> None:
        self.announce(0, len(self.words), reads=False)
        self._allocation.data[self._start : self._start + len(self.words) * BLOCK_BYTES] = 0

    def publish(self, slot: int, label: int = 0) -> None:
        """Leave a note of all that this core has done, for whoever sees the slot change."""
        notes = self._notes(slot)
        notes[label] = self._core.observer.set_flag(S)
        notes.pop(label - 2, None)  # no core falls two rounds behind

    def learn(self, slots: range, label: int = 0) -> None:
        self._core.observer.take_counter(None, [notes[label] for notes in map(self._notes, slots) if label in notes])

    def _notes(self, slot: int) -> dict[int, Any]:
        return self._core.launch.handshake_notes.setdefault((self._allocation, self._start + slot * BLOCK_BYTES), {})


def _drain_and_use(core: Core, name: str, workspace: LocalTensor, slots: int) -> None:
    workspace.require_memory("ubWorkspace", "UB")
    core.observer.barrier(None)
    core.run_once(name, Step(MTE2, clobber(workspace.span(slots * _SLOT_WORDS)), cost="copy", repeats=1))
    core.observer.barrier(None)


@immediate("SyncAll", template=_AIV_ONLY)
def soft_sync_all(
    core: Core, gm_workspace: GlobalWords, ub_workspace: LocalWords, used_cores: I32 = 0, is_aiv_only: bool = True
) -> None:
    """Each core counts its calls in its own slot, and waits until the slots' sum shows that all have."""
    if core.is_cube:
        return
    vector_cores = len(core.launch.cores_of_kind(False))
    require_range("usedCores", used_cores, 0, vector_cores)
    total = used_cores or (core.launch.blocks if is_aiv_only else vector_cores)
    own = core.block if is_aiv_only else core.number
    slots = _Slots(core, "SyncAll", gm_workspace, 0, max(total, own + 1))
    _drain_and_use(core, "SyncAll", ub_workspace, len(slots.words))
    slots.announce(own, reads=True)
    slots.announce(own, reads=False)
    words, call = slots.words, int(slots.words[own]) + 1
    slots.publish(own, call)

    def have_all_arrived() -> bool:
        return int(words[:total].sum()) >= total * call

    def was_erased() -> bool:
        """Every core may zero the whole workspace before its first call, so that call keeps storing."""
        return call == 1 and not words[own]

    words[own] = call
    while not have_all_arrived():
        core.block_until(lambda: have_all_arrived() or was_erased(), f"in the software SyncAll (call {call})")
        if was_erased():
            words[own] = call
    slots.learn(range(total), call)


def _declare_mailbox(name: str, python: str, awaited: int, waiting: str) -> None:
    @immediate(name, template=_AIV_ONLY, python=python)
    def flip(
        core: Core,
        gm_workspace: GlobalWords,
        ub_workspace: LocalWords,
        block_idx: I32,
        event_id: I32,
        is_aiv_only: bool = True,
    ) -> None:
        if core.is_cube:
            return
        cores = core.launch.blocks * (1 if is_aiv_only else 2)
        require_range("blockIdx", block_idx, 0, max(cores, len(core.launch.cores_of_kind(False))) - 1)
        slot = _Slots(core, name, gm_workspace, cores * event_id + block_idx, 1)
        _drain_and_use(core, name, ub_workspace, 1)
        what = f"in {name} for event {event_id} of block {block_idx} {waiting}"
        core.block_until(lambda: bool(slot.words[0] == awaited), what)
        slot.announce(0, reads=True)
        slot.learn(range(1))
        slot.words[0] = 1 - awaited
        slot.publish(0)


_declare_mailbox("IBSet", "ib_set", 0, "to be clear")
_declare_mailbox("IBWait", "ib_wait", 1, "to be set")


def _on_vector_cores(name: str) -> Callable[[Callable[[Core, _Slots, LocalTensor], None]], None]:
    """Declare a call of the ordered blocks. Its body gets the word of UB that counts this core's rounds."""

    def declare(body: Callable[[Core, _Slots, LocalTensor], None]) -> None:
        @immediate(name)
        def call(core: Core, gm_workspace: GlobalWords, ub_workspace: LocalWords) -> None:
            blocks = core.launch.blocks
            if core.is_cube:
                return
            if core.number >= blocks:
                raise illegal(f"{name} orders one vector core per block, and this kernel has two")
            _drain_and_use(core, name, ub_workspace, blocks)
            body(core, _Slots(core, name, gm_workspace, 0, blocks), ub_workspace[blocks * _SLOT_WORDS])
            core.observer.barrier(None)

    return declare


@_on_vector_cores("InitDetermineComputeWorkspace")
def _start_rounds(core: Core, slots: _Slots, round_word: LocalTensor) -> None:
    if core.number == 0:
        slots.clear()
    round_word.set_value(0, 1)


@_on_vector_cores("WaitPreBlock")
def _wait_for_turn(core: Core, slots: _Slots, round_word: LocalTensor) -> None:
    current, before, after = round_word.get_value(0), slots.words[: core.number], slots.words[core.number :]
    core.block_until(lambda: bool((before == current).all() and not after.any()), f"in WaitPreBlock (call {current})")
    slots.learn(range(1))


@_on_vector_cores("NotifyNextBlock")
def _pass_turn(core: Core, slots: _Slots, round_word: LocalTensor) -> None:
    current = round_word.get_value(0)
    if core.number + 1 == len(slots.words):
        slots.clear()
    else:
        slots.announce(core.number, reads=False)
        slots.words[core.number] = current
    slots.publish(0)  # the turn passes through every core, so one note serves all slots
    round_word.set_value(0, current + 1)
