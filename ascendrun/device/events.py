"""Events between the pipes of one core: a bit for each kind and id."""

from collections import defaultdict
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any

from ascendrun.device.enums import EVENT_PIPES, HardEvent
from ascendrun.device.faults import DeviceFault, Violation, require_range
from ascendrun.device.source import Site

if TYPE_CHECKING:
    from ascendrun.device.core import Core

EVENT_IDS = 8


def ids_exhausted(event: HardEvent) -> DeviceFault:
    return DeviceFault(
        "flag",
        f"all {EVENT_IDS} ids of event {event.name} are in use",
        "queues share these ids: use at most 8 buffers per position, and release the ids that you allocate",
    )


class Events:
    def __init__(self, core: "Core") -> None:
        self._core = core
        # A heap per kind, since the lowest free id goes first. Queues draw on the same heaps.
        self.free_ids: dict[HardEvent, list[int]] = defaultdict(lambda: list(range(EVENT_IDS)))
        self._allocated: set[tuple[HardEvent, int]] = set()
        self._pending: dict[tuple[HardEvent, int], list[tuple[Any, Site]]] = defaultdict(list)

    def fetch_id(self, event: HardEvent) -> int:
        if not self.free_ids[event]:
            raise ids_exhausted(event)
        return self.free_ids[event][0]

    def allocate_id(self, event: HardEvent) -> int:
        self._allocated.add((event, self.fetch_id(event)))
        return heappop(self.free_ids[event])

    def release_id(self, event: HardEvent, event_id: int) -> None:
        if (event, event_id) in self._allocated:
            self._allocated.remove((event, event_id))
            heappush(self.free_ids[event], event_id)
        elif event_id not in self.free_ids[event]:
            self._core.violate(Violation("flag", f"{event.name} id {event_id} is released but was not allocated"))

    def release_all_ids(self) -> None:
        for event, event_id in sorted(self._allocated):
            self.release_id(event, event_id)

    def set(self, event: HardEvent, event_id: int, site: Site) -> None:
        if not self._exists(event, event_id):
            return
        observer, pending = self._core.observer, self._pending[event, event_id]
        if pending:
            message = f"{event.name} id {event_id} is set again before any wait, which can hang the core"
            help = "wait for the event before setting it again, or use another id"
            observer.violate(Violation("flag", message, help, places=[(pending[-1][1], "set first")]), site)
        elif event_id not in self.free_ids[event] and (event, event_id) not in self._allocated:
            message = f"{event.name} id {event_id} is set while a queue has the same event pending"
            help = "take the id from the TPipe with fetch_event_id or alloc_event_id"
            observer.violate(Violation("flag", message, help, "warning"), site)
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
        observer.violate(Violation("flag", message, help), site)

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
                self._core.observer.violate(Violation("flag", message, help, "warning"), pending[-1][1])
