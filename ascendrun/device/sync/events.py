"""Events between the pipes of one core: a bit for each kind and id."""

from collections import defaultdict
from collections.abc import Sequence, Sized
from typing import Any, Protocol

from ascendrun.device.enums import EVENT_PIPES, HardEvent, PipeID
from ascendrun.device.steps.observer import Observer
from ascendrun.report.faults import DeviceFault, Violation, illegal, require_range
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import Site

EVENT_IDS = 8


class _Core(Protocol):
    observer: Observer
    takes_shortcuts: bool

    @property
    def pipes(self) -> Sequence[int]: ...


class _Queue(Protocol):
    events: tuple[HardEvent, HardEvent]
    is_crowded: bool

    @property
    def slots(self) -> Sized: ...
    def pending_events(self, event: HardEvent) -> int: ...


def event_between(src: PipeID, dst: PipeID) -> HardEvent:
    name = f"{src.name}_{dst.name}".replace("PIPE_", "")
    if name not in HardEvent.__members__:
        raise illegal(f"there is no event from {src.name} to {dst.name}")
    return HardEvent[name]


class Events:
    """Queues draw on the same ids. They are taken to hold the lowest ones that the kernel has not allocated."""

    def __init__(self, core: _Core) -> None:
        self._core = core
        self.queues: list[_Queue] = []
        self._allocated: dict[HardEvent, set[int]] = defaultdict(set)
        self._pending: dict[tuple[HardEvent, int], list[tuple[Any, Site]]] = defaultdict(list)

    def _split_ids(self, event: HardEvent) -> tuple[list[int], list[int]]:
        """The ids that queues hold, and the free ones."""
        allocated = self._allocated[event]
        ids = [event_id for event_id in range(EVENT_IDS) if event_id not in allocated]
        held = sum(queue.pending_events(event) for queue in self.queues if event in queue.events)
        return ids[:held], ids[held:]

    def _may_run_out(self, event: HardEvent) -> bool:
        slots = sum(len(queue.slots) for queue in self.queues if event in queue.events)
        return slots + len(self._allocated[event]) > EVENT_IDS

    def fetch_id(self, event: HardEvent) -> int:
        free = self._split_ids(event)[1]
        if not free:
            help = "queues share these ids: use at most 8 buffers per position, and release the ids that you allocate"
            raise DeviceFault(Kind.FLAG, f"all {EVENT_IDS} ids of event {event.name} are in use", help)
        return free[0]

    def allocate_id(self, event: HardEvent) -> int:
        event_id = self.fetch_id(event)
        self._allocated[event].add(event_id)
        self.recount()
        return event_id

    def recount(self) -> None:
        scarce = set(filter(self._may_run_out, {event for queue in self.queues for event in queue.events}))
        for queue in self.queues:
            queue.is_crowded = not (self._core.takes_shortcuts and scarce.isdisjoint(queue.events))

    def release_id(self, event: HardEvent, event_id: int) -> None:
        self._allocated[event].discard(event_id)

    def release_all_ids(self) -> None:
        self._allocated.clear()

    def set(self, event: HardEvent, event_id: int, site: Site) -> None:
        if not self._exists(event, event_id):
            return
        observer, pending = self._core.observer, self._pending[event, event_id]
        if pending:
            message = f"{event.name} id {event_id} is set again before any wait, which can hang the core"
            help = "wait for the event before setting it again, or use another id"
            observer.violate(Violation(Kind.FLAG, message, help, places=[(pending[-1][1], "set first")]), site)
        elif event_id in self._split_ids(event)[0]:
            message = f"{event.name} id {event_id} is set while a queue has the same event pending"
            help = "take the id from the TPipe with FetchEventID or AllocEventID"
            observer.violate(Violation(Kind.FLAG, message, help, Severity.WARNING), site)
        pending.append((observer.signal(EVENT_PIPES[event][0]), site))

    def wait(self, event: HardEvent, event_id: int, site: Site) -> None:
        if not self._exists(event, event_id):
            return
        observer, pending = self._core.observer, self._pending[event, event_id]
        if pending:
            observer.wait(EVENT_PIPES[event][1], pending.pop(0)[0])
            return
        message = f"waits for {event.name} id {event_id}, which no earlier call has set; a chip would hang"
        help = "set the event first, on every path; a ping-pong loop needs both ids set before it starts"
        observer.violate(Violation(Kind.FLAG, message, help), site)

    def _exists(self, event: HardEvent, event_id: int) -> bool:
        """An event of a pipe that this kind of core lacks compiles to nothing."""
        require_range("the event id", event_id, 0, EVENT_IDS - 1)
        source, target = EVENT_PIPES[event]
        return source in self._core.pipes and target in self._core.pipes

    def report_pending(self) -> None:
        for (event, event_id), pending in self._pending.items():
            if pending:
                message = f"{event.name} id {event_id} is still set when the kernel ends"
                help = "wait for it before returning; a bit left set disturbs the next kernel"
                self._core.observer.violate(Violation(Kind.FLAG, message, help, Severity.WARNING), pending[-1][1])
