"""One buffer of a queue, with the events that hand it from pipe to pipe."""

from collections.abc import Callable
from typing import Any, Protocol

from ascendrun.device.engine.core import Core
from ascendrun.device.enums import TPosition
from ascendrun.device.memory.spaces import QUEUED, LocalBuffer, OnChipMemory
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.sync.events import EVENT_IDS, NO_EVENT, QUEUE, Event
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import UNKNOWN_SITE, Site


class _Queue(Protocol):
    core: Core
    position: TPosition
    pipes: Event
    events: tuple[Event, Event]
    slots: list["Slot"]

    def drop(self, slot: "Slot") -> None: ...


class Slot(LocalBuffer):
    """It takes an id for each event that it sets, and gives the id back after the wait."""

    __slots__ = ("following", "hand_on", "id_bit", "queue", "release", "take", "taken_at", "tensors", "token")
    following: "Slot"
    hand_on: Callable[[], Any]
    release: Callable[[], Any]
    take: Callable[[Any], None]

    def __init__(self, queue: _Queue, memory: OnChipMemory, start: int, size: int, site: Site, number: int) -> None:
        super().__init__(memory, queue.position, start, size, site, number)
        self.queue = queue
        self.taken_at = UNKNOWN_SITE
        self.tensors: dict[Any, LocalTensor] = {}
        self.token: Any = NO_EVENT  # of the event that was set when it was enqueued or freed
        self.id_bit = 0  # of that event

    @property
    def has_free_event(self) -> bool:
        return self.is_free and self.token is not NO_EVENT

    @property
    def is_retired(self) -> bool:
        """Its queue was reset or given other memory, so it stays free for good."""
        return self.is_free and self not in self.queue.slots

    def start_events(self) -> None:
        """Its queue has just been given it."""

    def lend_unawaited(self) -> None:
        """It is allocated, and has no token of its own to wait for."""
        self.queue.core.observer.lend_fresh(self)

    def set_free_event(self) -> None:
        self.id_bit = self.queue.core.events.take_id(self.queue.events[1])
        self.token = self.release()

    def await_free_event(self, *, returns_id: bool) -> None:
        if self.has_free_event:
            core, event = self.queue.core, self.queue.events[1]
            core.observer.wait(event[1], self.token)
            self.token = NO_EVENT
            if returns_id:
                core.events.ids[event].taken -= self.id_bit
            else:
                core.events.lose_id(event, self.id_bit)

    def retire(self) -> None:
        """Its pipe or its pool takes the memory back."""
        self.await_free_event(returns_id=True)
        if not self.is_free:
            state = "enqueued but never dequeued" if self.holder is QUEUED else "allocated but never freed"
            leak = Violation(Kind.LEAK, f"a tensor of {self.name} is {state}", "call FreeTensor on every path")
            self.queue.core.observer.violate(leak._replace(severity=Severity.WARNING), self.taken_at)
        self.queue.drop(self)


class InPlaceSlot(Slot):
    """Of a queue of depth 0. It has an id of each event for good, and the free event is set from the start."""

    __slots__ = ("_ids", "_is_free_event_set")

    @property
    def has_free_event(self) -> bool:
        return self.is_free and self._is_free_event_set

    def start_events(self) -> None:
        events = self.queue.core.events
        self._ids = [events.allocate_id(event) % EVENT_IDS for event in self.queue.events]
        self.set_free_event()

    def lend_unawaited(self) -> None:
        queue = self.queue
        token = queue.core.events.take(queue.events[1], self._ids[1]) if self._is_free_event_set else NO_EVENT
        if token is NO_EVENT:
            super().lend_unawaited()
        else:
            self.take(token)

    def set_free_event(self) -> None:
        self.queue.core.events.set(self.queue.events[1], self._ids[1], QUEUE, self.release())
        self._is_free_event_set = True

    def await_free_event(self, *, returns_id: bool) -> None:
        if self.has_free_event:
            self.queue.core.events.wait(self.queue.events[1], self._ids[1])
            self._is_free_event_set = False

    def set_data_event(self) -> None:
        self.queue.core.events.set(self.queue.events[0], self._ids[0], QUEUE, self.hand_on())

    def take_data_event(self) -> Any:
        return self.queue.core.events.take(self.queue.events[0], self._ids[0])

    def release_ids(self) -> None:
        for event, event_id in zip(self.queue.events, self._ids, strict=True):
            self.queue.core.events.release_id(event, event_id)
