"""Events between the pipes of one core: a bit for each pair of pipes and id, and the TPipe's account of the ids."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from ascendrun.device.enums import EVENT_PIPES, FIX, PIPE_NAMES, PipeID, V, pipe_index
from ascendrun.device.steps.observer import Observer
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import Site

Event = tuple[int, ...]  # the pipe that sets it, and the pipe that waits for it
EVENT_IDS = 8
NO_EVENT = object()  # in place of a token

_ALL_TAKEN = (1 << EVENT_IDS) - 1
_WATCHED = 1 << EVENT_IDS
# By `EventIds.taken`: the bit of the lowest free id, and the ids taken with it. An index past its end sends a queue to
# `Events.take_id`.
TAKE_LOWEST = [(~taken & (taken + 1), taken | (taken + 1)) for taken in range(_ALL_TAKEN)]


class _Core(Protocol):
    observer: Observer

    @property
    def pipes(self) -> Sequence[int]: ...
    def where(self) -> Site: ...


def name_of(event: Event) -> str:
    return "_".join(PIPE_NAMES[pipe] for pipe in event)


def event_between(src: PipeID, dst: PipeID) -> Event:
    """The chip has more pairs than HardEvent names, but none between a vector pipe and a cube's."""
    if PipeID.PIPE_ALL not in (src, dst):
        event = (pipe_index(src), pipe_index(dst))
        if (src is not dst and event != (V, FIX) != event[::-1]) or event in EVENT_PIPES.values():
            return event
    raise illegal(f"there is no event from {src.name} to {dst.name}")


class EventIds:
    """The ids of one kind of event. Each number has a bit for each id."""

    __slots__ = ("allocated", "lost", "pending", "taken")

    def __init__(self) -> None:
        self.taken = 0  # also _WATCHED, while an id that a queue could take is set
        self.allocated = 0  # taken until further notice; a queue has the others only from a set to its wait
        self.lost = 0  # allocated to nobody
        self.pending = 0  # set by id

    def update_watch(self) -> None:
        self.taken = self.taken & _ALL_TAKEN | (_WATCHED if self.pending & ~self.allocated else 0)

    def release(self, bits: int) -> None:
        self.taken -= bits & self.allocated
        self.allocated &= ~bits
        self.lost &= ~bits
        self.update_watch()


class _Set(NamedTuple):
    token: Any
    site: Site
    setter: str  # empty if the kernel set it itself


QUEUE, TPIPE, CALL = "a queue", "the TPipe of a cube core", "this call"


class Events:
    def __init__(self, core: _Core) -> None:
        self._core = core
        self.ids: dict[Event, EventIds] = defaultdict(EventIds)
        self._pending: dict[tuple[Event, int], list[_Set]] = defaultdict(list)

    def exists(self, event: Event) -> bool:
        """An event of a pipe that this kind of core lacks compiles to nothing."""
        pipes = self._core.pipes
        return event[0] in pipes and event[1] in pipes

    def fetch_id(self, event: Event) -> int:
        """The lowest free id, which stays free. With none left it is one too high, as on a chip."""
        ids = self.ids[event]
        if ids.taken & _ALL_TAKEN == _ALL_TAKEN and self.exists(event):
            self._run_out(event)
        taken = ids.taken & _ALL_TAKEN
        return (~taken & (taken + 1)).bit_length() - 1

    def _run_out(self, event: Event) -> None:
        ids, message = self.ids[event], f"all {EVENT_IDS} ids of event {name_of(event)} are in use"
        if ids.lost:
            help = "a TBufPool's Reset keeps the ids of its queues' events; call FreeAllEvent on the queues first"
            self._violate(message, help, Severity.WARNING)
            ids.release(ids.lost)
        else:
            help = "queues share these ids: use at most 8 buffers per position, and release the ids that you allocate"
            self._violate(message, help)

    def allocate_id(self, event: Event) -> int:
        event_id, ids = self.fetch_id(event), self.ids[event]
        bit = 1 << event_id & _ALL_TAKEN
        ids.taken += bit
        ids.allocated += bit
        ids.update_watch()
        return event_id

    def release_id(self, event: Event, event_id: int) -> None:
        if 0 <= event_id < EVENT_IDS:
            self.ids[event].release(1 << event_id)

    def release_all_ids(self) -> None:
        for ids in self.ids.values():
            ids.release(_ALL_TAKEN)

    def take_id(self, event: Event) -> int:
        """The bit of the id that a queue is about to set. The queue subtracts it from `taken` when it has waited."""
        event_id, ids = self.fetch_id(event), self.ids[event]
        bit = 1 << event_id & _ALL_TAKEN
        if ids.pending & bit:
            self._report_second_set(event, event_id, QUEUE)
        ids.taken += bit
        return bit

    def borrow_ids(self, *events: Event) -> None:
        """A call sets each event inside itself, with the lowest free id, and waits for it at once."""
        for event in events:
            ids = self.ids[event]
            if ids.pending and ids.pending >> (event_id := self.fetch_id(event)) & 1:
                self._report_second_set(event, event_id, CALL)

    def lose_id(self, event: Event, bit: int) -> None:
        """A queue's event was waited for by a call that does not give the id back."""
        self.ids[event].allocated |= bit
        self.ids[event].lost |= bit

    def set(self, event: Event, event_id: int, setter: str = "", token: Any = NO_EVENT) -> None:
        """`token` is that of a signal which the caller has made already."""
        if not self.exists(event):
            return
        if not 0 <= event_id < EVENT_IDS:
            event_id = self._report_bad_id(event_id)
        core, ids, bit = self._core, self.ids[event], 1 << event_id
        if event[0] == event[1]:
            core.observer.barrier(event[0])
            return
        if ids.pending & bit:
            self._report_second_set(event, event_id, setter)
        elif ids.taken & ~ids.allocated & bit:
            self._report_id_of_queue(event, event_id)
        token = core.observer.signal(event[0]) if token is NO_EVENT else token
        self._pending[event, event_id].append(_Set(token, core.where(), setter))
        ids.pending |= bit
        ids.update_watch()

    def wait(self, event: Event, event_id: int) -> None:
        if (token := self.take(event, event_id)) is not NO_EVENT:
            self._core.observer.wait(event[1], token)

    def take(self, event: Event, event_id: int) -> Any:
        """Clear the event. Returns the token that its second pipe has to wait for."""
        if not self.exists(event):
            return NO_EVENT
        if not 0 <= event_id < EVENT_IDS:
            event_id = self._report_bad_id(event_id)
        if event[0] == event[1]:
            if event[0] != V:
                self._core.observer.barrier(event[0])
            return NO_EVENT
        ids, pending = self.ids[event], self._pending[event, event_id]
        if not pending:
            self._report_missing_set(event, event_id)
            return NO_EVENT
        if len(pending) == 1:
            ids.pending -= 1 << event_id
            ids.update_watch()
        return pending.pop(0).token

    def is_set(self, event: Event, event_id: int) -> bool:
        return bool(self.ids[event].pending >> event_id & 1)

    def report_pending(self) -> None:
        for (event, event_id), pending in self._pending.items():
            if pending:
                message = f"{name_of(event)} id {event_id} is still set when the kernel ends"
                help = "wait for it before returning; a bit left set disturbs the next kernel"
                self._core.observer.violate(Violation(Kind.FLAG, message, help, Severity.WARNING), pending[-1].site)

    def _report_bad_id(self, event_id: int) -> int:
        """The run goes on with its low bits, so that a set still meets its wait."""
        message = f"the event id is {event_id}; the chip takes 0 to {EVENT_IDS - 1}"
        self._core.observer.violate(Violation(Kind.ILLEGAL_OPERAND, message), self._core.where())
        return event_id % EVENT_IDS

    def _report_missing_set(self, event: Event, event_id: int) -> None:
        message = f"waits for {name_of(event)} id {event_id}, which no earlier call has set; a chip would hang"
        help = "set the event first, on every path; a ping-pong loop needs both ids set before it starts"
        near_misses = [
            (pending[-1].site, f"{name_of(other)} id {other_id} is set and unclaimed")
            for (other, other_id), pending in self._pending.items()
            if pending and not pending[-1].setter and (other == event or (other[::-1], other_id) == (event, event_id))
        ]
        if near_misses:
            message, help = (
                f"{message}; {near_misses[0][1]}",
                f"give the set and the wait the same event and id, or {help}",
            )
        self._core.observer.violate(Violation(Kind.FLAG, message, help, background=near_misses), self._core.where())

    def _report_second_set(self, event: Event, event_id: int, setter: str) -> None:
        first = self._pending[event, event_id][-1]
        if first.setter == QUEUE and not setter:
            self._report_id_of_queue(event, event_id)
            return
        help = "wait for the event before setting it again, or use another id"
        if first.setter == TPIPE:
            help = f"{TPIPE} keeps ids 0 to 2 set until it is destroyed; wait first, or use AllocEventID"
            help = "destroy the TPipe instead of resetting it or calling Init again" if setter else help
        elif setter:
            help = f"{setter} takes the lowest id that is not allocated: use AllocEventID, or wait before this call"
        message = f"{name_of(event)} id {event_id} is set again before any wait, which can hang the core"
        place = (first.site, f"set by {first.setter}" if first.setter else "set first")
        self._core.observer.violate(Violation(Kind.FLAG, message, help, places=[place]), self._core.where())

    def _report_id_of_queue(self, event: Event, event_id: int) -> None:
        message = f"{name_of(event)} id {event_id} is set while a queue has the same event pending"
        self._violate(message, "take the id from the TPipe with FetchEventID or AllocEventID", Severity.WARNING)

    def _violate(self, message: str, help: str, severity: Severity = Severity.ERROR) -> None:
        self._core.observer.violate(Violation(Kind.FLAG, message, help, severity), self._core.where())
