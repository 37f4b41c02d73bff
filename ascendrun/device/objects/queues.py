"""Queues. A queue hands its slots from one pipe to another, with an event each way."""

from collections import deque
from sys import _getframe
from typing import Any, NamedTuple

from ascendrun.device.declare.c_types import I32, I64, LocalT, TypeT
from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.declare.table import Faces
from ascendrun.device.engine.core import Core, running_core
from ascendrun.device.enums import M, TPosition, V
from ascendrun.device.memory.spaces import FREE, QUEUED, LocalBuffer
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.objects.holder import BufferHolder
from ascendrun.device.objects.routes import Route, event_of, may_be_named_in_a_call, position_of, route_in_cpp, route_of
from ascendrun.device.objects.slot import InPlaceSlot, Slot
from ascendrun.device.sync.events import NO_EVENT, TAKE_LOWEST, Event, name_of
from ascendrun.dtypes import DType
from ascendrun.report.faults import DeviceFault, Mention, Violation, unportable
from ascendrun.report.kinds import Kind, Severity

_NO_SLOT: Any = object.__new__(Slot)
_NO_SLOT.holder = None

_ROUTE = "TPosition srcUserPos, TPosition dstUserPos, typename T"
_CPP_MEMBERS = """
    template <typename T> void DeQue(LocalTensor<T>& tensor) const { tensor = deque_in_place(tensor); }
    TBufHandle DeQue() const { return DeQue<uint8_t>().GetBufferHandle(); }
    bool EnQue(TBufHandle buffer) const { return EnQue(::ascendrun::tensor_of(buffer)); }
    void FreeBuffer(TBufHandle buffer) const { auto tensor = ::ascendrun::tensor_of(buffer); FreeTensor(tensor); }
"""


class QueueConfig(NamedTuple):
    """What matters of a queue's last template argument. Its bits for ND and NZ change nothing on these chips."""

    is_shared_by_block: bool  # the vector cores of a block have one TSCM buffer between them
    buffer_count: int  # 0 leaves it open
    buffer_length: int

    @staticmethod
    def of(mask: int) -> "QueueConfig":
        """buffers.h puts a TQueConfig's two numbers above the bits."""
        return QueueConfig(bool(mask & 4), mask >> 24 & 0xFF, mask >> 32)


class _HandOver(NamedTuple):
    """An entry that does not follow the queue's own route, or is no slot of it."""

    event: Event
    id_bit: int
    token: Any


@api_class("TPosition src, TPosition dst, int32_t depth, auto mask = 0", cpp_members=_CPP_MEMBERS)
class TQueBind(BufferHolder):
    """A queue for data that travels from position `src` to position `dst`."""

    __slots__ = (
        *("_await_data", "_data_ids", "_free_ids", "_hand_overs", "_is_unusual", "_last_out", "_next", "_queued"),
        *("config", "core", "depth", "events", "pipes", "position", "route", "slots"),
    )
    core: Core
    events: tuple[Event, Event]  # the one that hands data on, and the one that hands the slot back

    def __init__(
        self, src: TPosition = TPosition.VECIN, dst: TPosition = TPosition.VECIN, depth: I32 = 0, mask: I64 = 0
    ) -> None:
        super().__init__()
        self.route = (src, dst)
        self.position = position_of(self.route)
        self.pipes = event_of(self.route) or ()
        self.depth = depth
        self.config = QueueConfig.of(mask or 0)
        self.slots: list[Slot] = []
        self._is_unusual = True  # its calls take the long way
        self._next: Slot = _NO_SLOT
        self._last_out: Slot = _NO_SLOT
        self._queued: deque[Any] = deque()
        self._hand_overs: dict[LocalBuffer, _HandOver] = {}

    def attach(self, core: Core, slots: list[Slot]) -> None:
        """Take the memory that a pipe or a pool laid out. Slots that it had before stay as they are."""
        self._forget_entries()
        # A pipe that the core lacks stands in for a route without events.
        producer, consumer = forward = self.pipes or (V if core.is_cube else M,) * 2
        self.events = (forward, (consumer, producer))
        self._data_ids, self._free_ids = (core.events.ids[event] for event in self.events)
        self.core, self.slots, self._next = core, slots, slots[0]
        self._is_unusual = not (self.depth and core.takes_shortcuts)
        observer = core.observer
        self._await_data = observer.waiter(consumer)
        for slot, following in zip(slots, slots[1:] + slots[:1], strict=True):
            slot.following, slot.take = following, observer.taker(slot, producer)
            slot.hand_on, slot.release = observer.signaller(producer), observer.releaser(slot, consumer)
            slot.start_events()

    def drop(self, slot: Slot) -> None:
        """The slot's memory was taken back. So was that of the others that were laid out with it."""
        if slot in self.slots:
            self.detach()

    def detach(self) -> None:
        self._forget_entries()
        self.slots, self._next, self._last_out, self._is_unusual = [], _NO_SLOT, _NO_SLOT, True

    # The four calls below run a dozen times per tile, so all that is rare happens elsewhere. They load
    # a hook before they call it, since Python 3.11 is slow to call an attribute that is no method.

    @method("AllocTensor", "typename T", dtype=TypeT)
    def alloc_tensor(self, dtype: DType | LocalTensor) -> LocalT:
        slot = self._next
        if slot.holder is not FREE:
            slot = self._find_free_slot()
        self._next = slot.following
        take, token = slot.take, slot.token
        if token is not NO_EVENT:
            take(token)
            self._free_ids.taken -= slot.id_bit
        else:
            slot.lend_unawaited()
        slot.holder = self
        core = self.core
        slot.taken_at = core.site or core.scopes[frame := _getframe(1)][frame.f_lasti] or core.scopes.site_in(frame)
        try:
            return slot.tensors[dtype]
        except KeyError:
            return self._tensor(slot, dtype, "AllocTensor")

    @method("EnQue", "typename T", tensor=LocalT)
    @method("EnQue", _ROUTE, tensor=LocalT, src_user_pos=TPosition, dst_user_pos=TPosition)
    def enque(
        self, tensor: LocalTensor, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> bool:
        slot: Any = tensor.buffer
        if slot.holder is not self or self._is_unusual or src_user_pos is not None:
            return self._enque_any(slot, self._named_route("EnQue", src_user_pos, dst_user_pos))
        if self._queued and len(self._queued) >= self.depth:
            self._report_overfull()
        ids = self._data_ids
        try:
            slot.id_bit, ids.taken = TAKE_LOWEST[ids.taken]
        except IndexError:
            slot.id_bit = self.core.events.take_id(self.events[0])
        slot.holder = QUEUED
        hand_on = slot.hand_on
        slot.token = hand_on()
        self._queued.append(slot)
        return True

    @method("DeQue", "typename T", dtype=TypeT)
    @method("DeQue", _ROUTE, dtype=TypeT, src_user_pos=TPosition, dst_user_pos=TPosition)
    def deque(
        self, dtype: DType | LocalTensor, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> LocalT:
        if self._is_unusual or not self._queued or src_user_pos is not None:
            return self._deque_any(dtype, self._named_route("DeQue", src_user_pos, dst_user_pos))
        slot: Slot = self._queued.popleft()
        self._last_out = slot
        slot.holder = self
        wait = self._await_data
        wait(slot.token)
        self._data_ids.taken -= slot.id_bit
        try:
            return slot.tensors[dtype]
        except KeyError:
            return self._tensor(slot, dtype, "DeQue")

    @method("FreeTensor", "typename T")
    def free_tensor(self, tensor: LocalT) -> None:
        slot: Any = tensor.buffer
        if slot.holder is not self or self._is_unusual:
            return self._free_any(slot)
        ids = self._free_ids
        try:
            slot.id_bit, ids.taken = TAKE_LOWEST[ids.taken]
        except IndexError:
            slot.id_bit = self.core.events.take_id(self.events[1])
        release = slot.release
        slot.token = release()
        slot.holder = FREE

    @method("AllocTensor", "typename T", faces=Faces(cpp_by_reference="void"))
    def _alloc_in_place(self, dtype: TypeT) -> LocalT:
        return self.alloc_tensor(LocalTensor.unplaced(dtype))

    @method("deque_in_place", "typename T")
    def _deque_in_place(self, tensor: LocalT) -> LocalT:
        """C++ keeps its arguments for the next call, so one that would be moved is replaced."""
        return self.deque(tensor if hasattr(tensor, "origin") else LocalTensor.unplaced(tensor.dtype))

    @method("FreeAllEvent")
    def free_all_event(self) -> None:
        self._require_depth("FreeAllEvent")
        for slot in self.slots:
            slot.await_free_event(returns_id=True)

    @method("HasIdleBuffer")
    def has_idle_buffer(self) -> bool:
        self._require_depth("HasIdleBuffer")
        return any(slot.is_free for slot in self.slots)

    @method("HasTensorInQue")
    def has_tensor_in_que(self) -> bool:
        self._require_depth("HasTensorInQue")
        return bool(self._queued)

    @method("GetTensorCountInQue")
    def get_tensor_count_in_que(self) -> I32:
        self._require_depth("GetTensorCountInQue")
        return len(self._queued)

    @method("VacantInQue")
    def vacant_in_que(self) -> bool:
        self._require_depth("VacantInQue")
        return len(self._queued) < self.depth

    def _require_depth(self, call: str) -> None:
        if not self.depth:
            message = f"{call} does not compile for a queue of depth 0"
            running_core().violate(unportable(message, "give the queue a depth of 1 or more"))

    def _named_route(self, call: str, src: TPosition | None, dst: TPosition | None) -> Route | None:
        """A call may name the route of one hand-over itself."""
        if src is None:
            return None
        route = (src, TPosition.GM if dst is None else dst)
        self._require_depth(f"{call} with positions")
        if not may_be_named_in_a_call(route):
            message = f"{call} from {src.name} to {route[1].name} does not compile"
            running_core().violate(unportable(message, "name two positions in UB, or one of them and GM"))
        return route

    def _event_for(self, route: Route | None) -> Event:
        return (route and event_of(route)) or self.events[0]

    def _enque_any(self, buffer: LocalBuffer, route: Route | None) -> bool:
        own = self._own_slot(buffer, "enqueued")
        if buffer in self._queued or (own and own.holder is not self):
            self._report_state(buffer, "enqueued")
            return False
        if self.depth and len(self._queued) >= self.depth:
            self._report_overfull()
        events, event = self.core.events, self._event_for(route)
        if own is None or event != self.events[0]:
            self._is_unusual = True
            self._hand_overs[buffer] = _HandOver(event, events.take_id(event), self.core.observer.signal(event[0]))
        elif isinstance(own, InPlaceSlot):
            own.set_data_event()
        else:
            own.id_bit, own.token = events.take_id(event), own.hand_on()
        if own:
            own.holder = QUEUED
        self._queued.append(buffer)
        return True

    def _deque_any(self, wanted: DType | LocalTensor, route: Route | None) -> LocalTensor:
        if not self.slots:
            raise self._not_initialised()
        # Depth 0 keeps no order: the call waits for the event of the tensor that it is given, and leaves it as it is.
        given: Any = None if self.depth else getattr(wanted, "origin", None)
        if given is not None and given.buffer not in self._queued:
            if self._own_slot(given.buffer, "dequeued"):
                message = f"a tensor of {given.buffer.name} is dequeued but is not in the queue; a chip would hang"
                self.core.violate(Violation(Kind.QUEUE, message, "enqueue it first, on every path"))
        elif not self._queued:
            return self._tensor(self._dequeue_again(), wanted, "DeQue")
        else:
            if given is None and isinstance(wanted, LocalTensor) and not self.depth:
                message = f"DeQue on {self.slots[0].name}, whose depth is 0, is given a tensor that points nowhere"
                self.core.violate(Violation(Kind.QUEUE, message, "pass the tensor that was enqueued"))
            buffer = self._queued[0] if given is None else given.buffer
            self._await_entry(buffer, self._event_for(route))
            if given is None:
                return self._tensor(buffer, wanted, "DeQue")
        return given  # type: ignore[no-any-return]

    def _await_entry(self, buffer: LocalBuffer, awaited: Event) -> None:
        event, _, token = self._take_entry(buffer)
        if event != awaited:
            message = f"waits for {name_of(awaited)}, and the tensor was enqueued with {name_of(event)}"
            help = "name the same positions in EnQue and DeQue"
            self.core.violate(Violation(Kind.FLAG, f"{message}; a chip would hang", help))
        if token is NO_EVENT:
            return
        if event == self.events[0]:
            self._await_data(token)
        else:
            self.core.observer.wait(event[1], token)

    def _take_entry(self, buffer: Any) -> _HandOver:
        self._queued.remove(buffer)
        entry = self._hand_overs.pop(buffer, None)
        if entry is None and isinstance(buffer, InPlaceSlot):
            entry = _HandOver(self.events[0], 0, buffer.take_data_event())
        entry = entry or _HandOver(self.events[0], buffer.id_bit, buffer.token)
        self.core.events.ids[entry.event].taken -= entry.id_bit
        if isinstance(buffer, Slot) and buffer.queue is self:
            buffer.holder, self._last_out = self, buffer
        return entry

    def _forget_entries(self) -> None:
        """Their slots stay marked, for the report of a leak."""
        for buffer in list(self._queued):
            holder = buffer.holder
            self._take_entry(buffer)
            buffer.holder = holder

    def _dequeue_again(self) -> Slot:
        """An empty queue of depth 1 still has its last entry, and gives it out again with no wait."""
        message, help = f"dequeues from {self.slots[0].name}, which is empty", "enqueue a tensor first, on every path"
        if self.depth != 1 or self._last_out.holder is not self:
            raise DeviceFault(Kind.QUEUE, message, help, self._holders())
        self.core.violate(Violation(Kind.QUEUE, message, help, places=self._holders()))
        return self._last_out

    def _free_any(self, buffer: LocalBuffer) -> None:
        self._own_slot(buffer, "freed")
        if not isinstance(buffer, Slot):
            return
        owner: Any = buffer.queue
        if buffer in owner._queued:
            message = f"a tensor of {buffer.name} is freed while it is still enqueued"
            help = "dequeue it first; otherwise nothing waits for the event that enqueueing set"
            self.core.violate(Violation(Kind.QUEUE, message, help, Severity.WARNING))
            owner._take_entry(buffer)
        if buffer.is_free:
            self._report_state(buffer, "freed")
        else:
            buffer.set_free_event()
            buffer.holder = FREE

    def _tensor(self, buffer: LocalBuffer, wanted: DType | LocalTensor, call: str) -> LocalTensor:
        """The buffer as a tensor of a type. The in-place forms pass a tensor, which is pointed at the buffer."""
        if not isinstance(wanted, LocalTensor):
            tensor = LocalTensor.at(self.core, buffer, buffer.start, wanted)
            if not self.depth:
                message = f"{call} that returns a tensor does not compile for {buffer.name}, whose depth is 0"
                self.core.violate(unportable(message, f"pass {call} the tensor, or give the queue a depth"))
            elif isinstance(buffer, Slot):
                buffer.tensors[wanted] = tensor
            return tensor
        if self.depth:
            message = f"{call} in place does not compile for {buffer.name}, whose depth is {self.depth}"
            self.core.violate(unportable(message, f"take the tensor that {call} returns, or give the queue depth 0"))
        tensor = LocalTensor.at(self.core, buffer, buffer.start, wanted.dtype)
        if getattr(wanted, "origin", None) is not wanted:
            wanted.point_at(tensor)
        return tensor

    def _find_free_slot(self) -> Slot:
        if not self.slots:
            raise self._not_initialised()
        slot = self._next
        for _ in self.slots:
            if slot.is_free:
                return slot
            slot = slot.following
        raise DeviceFault(
            Kind.QUEUE,
            f"{slot.name} has no free buffer: all {len(self.slots)} are in use, and a chip would spin forever",
            "free a tensor first, or give the queue more buffers",
            self._holders(),
        )

    def _holders(self) -> list[Mention]:
        return list({(slot.taken_at, "allocated, not freed"): None for slot in self.slots if not slot.is_free})

    def _own_slot(self, buffer: LocalBuffer, action: str) -> Slot | None:
        if not self.slots:
            raise self._not_initialised()
        if isinstance(buffer, Slot) and buffer.queue is self:
            return buffer
        message = f"a tensor of {buffer.name} is {action} through {self.slots[0].name}"
        self.core.violate(Violation(Kind.QUEUE, message, "a tensor goes back to the queue that it came from"))
        return None

    def _report_overfull(self) -> None:
        message = f"{self.slots[0].name} has depth {self.depth} and already holds {len(self._queued)}"
        self.core.violate(Violation(Kind.QUEUE, message, "dequeue first, or raise the queue's depth"))

    def _report_state(self, buffer: LocalBuffer, action: str) -> None:
        state = "is already free" if buffer.is_free else "is already in the queue"
        places = [(buffer.taken_at, "allocated")] if isinstance(buffer, Slot) else []
        self.core.violate(Violation(Kind.QUEUE, f"a tensor of {buffer.name} is {action} but {state}", places=places))


@api_class("TPosition pos, int32_t depth, auto mask = 0", base_arguments=f"{route_in_cpp('pos')}, depth, mask")
class TQue(TQueBind):
    __slots__ = ()

    def __init__(self, pos: TPosition = TPosition.VECIN, depth: I32 = 1, mask: I64 = 0) -> None:
        super().__init__(*route_of(pos), depth, mask)
