"""Queues. A queue hands its slots from one pipe to another, with an event each way."""

from collections import deque
from collections.abc import Callable
from sys import _getframe
from typing import Any

from ascendrun.device.declare.c_types import I32, LocalT, TypeT
from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.declare.table import Faces
from ascendrun.device.engine.core import Core, running_core
from ascendrun.device.enums import EVENT_PIPES, MEMORY_AT, HardEvent, TPosition
from ascendrun.device.memory.spaces import FREE, QUEUED, LocalBuffer, OnChipMemory
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.objects.holder import BufferHolder
from ascendrun.dtypes import DType
from ascendrun.errors import Unsupported
from ascendrun.report.faults import DeviceFault, Mention, Violation, unportable
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import UNKNOWN_SITE, Site

# The event that hands data on, by the memories that it travels between.
_FORWARD_EVENTS = {
    ("GM", "UB"): "MTE2_V",
    ("GM", "L1"): "MTE2_MTE1",
    ("GM", "L0A"): "MTE2_M",
    ("GM", "L0B"): "MTE2_M",
    ("UB", "GM"): "V_MTE3",
    ("UB", "L1"): "MTE3_MTE1",
    ("UB", "UB"): "MTE2_MTE3",
    ("L1", "L0A"): "MTE1_M",
    ("L1", "L0B"): "MTE1_M",
    ("L1", "BT"): "MTE1_M",
    ("L1", "FB"): "MTE1_FIX",
    ("L0C", "GM"): "M_FIX",
    ("L0C", "L1"): "M_FIX",
}
# Where the data of a TQue comes from and goes to.
_ROUTES = {
    TPosition.VECOUT: (TPosition.VECOUT, TPosition.GM),
    TPosition.CO1: (TPosition.CO1, TPosition.GM),
    TPosition.A2: (TPosition.A1, TPosition.A2),
    TPosition.B2: (TPosition.B1, TPosition.B2),
    TPosition.C2: (TPosition.C1, TPosition.C2),
    TPosition.C2PIPE2GM: (TPosition.B1, TPosition.C2PIPE2GM),
}


def route_of(position: TPosition) -> tuple[TPosition, TPosition]:
    return _ROUTES.get(position, (TPosition.GM, position))


def _forward_event(src: TPosition, dst: TPosition) -> HardEvent:
    name = _FORWARD_EVENTS.get((MEMORY_AT.get(src, "GM"), MEMORY_AT.get(dst, "GM")))
    if name is None:
        raise Unsupported(f"a queue from {src.name} to {dst.name} is not simulated")
    return HardEvent[name]


def _user_pipes(src: TPosition, dst: TPosition | None) -> tuple[int, ...]:
    """A call may name the route of one hand-over itself."""
    return EVENT_PIPES[_forward_event(src, TPosition.GM if dst is None else dst)]


_NO_EVENT = object()


class Slot(LocalBuffer):
    """One buffer of a queue."""

    __slots__ = ("following", "hand_on", "queue", "release", "take", "taken_at", "tensors", "token")
    following: "Slot"
    hand_on: Callable[[], Any]
    release: Callable[[], Any]
    take: Callable[[Any], None]

    def __init__(self, queue: "TQueBind", memory: OnChipMemory, start: int, size: int, site: Site, number: int) -> None:
        super().__init__(memory, queue.position, start, size, site, number)
        self.queue = queue
        self.taken_at = UNKNOWN_SITE
        self.tensors: dict[Any, LocalTensor] = {}
        self.token: Any = _NO_EVENT  # of the event that was set when it was enqueued or freed

    @property
    def is_retired(self) -> bool:
        """Its queue was reset or given other memory, so it stays free for good."""
        return self.is_free and self not in self.queue.slots


_NO_SLOT: Any = object.__new__(Slot)
_NO_SLOT.holder = None


_IN_PLACE = Faces(cpp_by_reference="void")
_ROUTE = "TPosition srcUserPos, TPosition dstUserPos, typename T"


_CPP_MEMBERS = (
    "template <typename T> void DeQue(LocalTensor<T>& tensor) const { tensor.place_ = deque_in_place(tensor).place_; }"
)


@api_class("TPosition src, TPosition dst, int32_t depth, auto mask = 0", cpp_members=_CPP_MEMBERS)
class TQueBind(BufferHolder):
    """A queue for data that travels from position `src` to position `dst`."""

    __slots__ = (
        *("_await_data", "_capacity", "_core", "_next", "_queued"),
        *("depth", "events", "is_crowded", "position", "route", "slots"),
    )
    _core: Core
    events: tuple[HardEvent, HardEvent]  # the one that hands data on, and the one that hands the slot back

    def __init__(
        self, src: TPosition = TPosition.VECIN, dst: TPosition = TPosition.VECIN, depth: I32 = 0, mask: I32 = 0
    ) -> None:
        if mask:
            raise Unsupported(f"a queue with mask {mask} (conversion between ND and NZ) is not simulated")
        super().__init__()
        self.route = (src, dst)
        self.position = dst if dst in MEMORY_AT else src
        self.depth = depth
        self.slots: list[Slot] = []
        self.is_crowded = False  # its events could run out of ids, so each has to be counted
        self._next: Slot = _NO_SLOT
        self._queued: deque[Slot] = deque()

    def attach(self, core: Core, slots: list[Slot]) -> None:
        """Take the memory that a pipe or a pool laid out."""
        forward = _forward_event(*self.route)
        self.events = (forward, HardEvent["_".join(reversed(forward.name.split("_")))])
        self._core, self.slots, self._next, self._capacity = core, slots, slots[0], self.depth or len(slots)
        self._queued.clear()
        observer, (producer, consumer) = core.observer, self.pipes
        self._await_data = observer.waiter(consumer)
        for slot, following in zip(slots, slots[1:] + slots[:1], strict=True):
            slot.following, slot.take = following, observer.taker(slot, producer)
            slot.hand_on, slot.release = observer.signaller(producer), observer.releaser(slot, consumer)
        if self not in core.events.queues:
            core.events.queues.append(self)
        core.events.recount()

    @property
    def pipes(self) -> tuple[int, ...]:
        return EVENT_PIPES[self.events[0]]

    def pending_events(self, event: HardEvent) -> int:
        if event is self.events[0]:
            return len(self._queued)
        return sum(slot.holder is FREE and slot.token is not _NO_EVENT for slot in self.slots)

    # The four calls below run a dozen times per tile, so all that is rare happens elsewhere. They load
    # a hook before they call it, since Python 3.11 is slow to call an attribute that is no method.

    @method("AllocTensor", "typename T", dtype=TypeT)
    def alloc_tensor(self, dtype: DType | LocalTensor) -> LocalT:
        slot = self._next
        if slot.holder is not FREE:
            slot = self._find_free_slot()
        self._next = slot.following
        take, token = slot.take, slot.token
        if token is not _NO_EVENT:
            take(token)
        else:
            self._core.observer.lend_fresh(slot)
        slot.holder = self
        core = self._core
        slot.taken_at = core.site or core.scopes[frame := _getframe(1)][frame.f_lasti]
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
        queued = self._queued
        if (slot.holder is not self or self.is_crowded or queued) and not self._may_enque(slot):
            return False
        slot.holder = QUEUED
        if src_user_pos is None:
            hand_on = slot.hand_on
            slot.token = hand_on()
        else:
            self._require_depth("EnQue with positions")
            slot.token = self._core.observer.signal(_user_pipes(src_user_pos, dst_user_pos)[0])
        queued.append(slot)
        return True

    @method("DeQue", "typename T", dtype=TypeT)
    @method("DeQue", _ROUTE, dtype=TypeT, src_user_pos=TPosition, dst_user_pos=TPosition)
    def deque(
        self, dtype: DType | LocalTensor, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> LocalT:
        try:
            slot = self._queued.popleft()
        except IndexError:
            raise self._empty() from None
        slot.holder = self
        if src_user_pos is None:
            wait = self._await_data
            wait(slot.token)
        else:
            self._core.observer.wait(_user_pipes(src_user_pos, dst_user_pos)[1], slot.token)
        try:
            return slot.tensors[dtype]
        except KeyError:
            return self._tensor(slot, dtype, "DeQue")

    @method("FreeTensor", "typename T")
    def free_tensor(self, tensor: LocalT) -> None:
        slot: Any = tensor.buffer
        if (slot.holder is not self or self.is_crowded) and not self._may_free(slot):
            return
        release = slot.release
        slot.token = release()
        slot.holder = FREE

    @method("AllocTensor", "typename T", faces=_IN_PLACE)
    def _alloc_in_place(self, dtype: TypeT) -> LocalT:
        return self.alloc_tensor(LocalTensor.unplaced(dtype))

    @method("deque_in_place", "typename T")
    def _deque_in_place(self, tensor: LocalT) -> LocalT:
        return self.deque(tensor)

    @method("FreeAllEvent")
    def free_all_event(self) -> None:
        self._require_depth("FreeAllEvent")
        self.await_freed()

    def await_freed(self) -> None:
        for slot in self.slots:
            if slot.is_free and slot.token is not _NO_EVENT:
                self._core.observer.wait(self.pipes[0], slot.token)
                slot.token = _NO_EVENT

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

    def detach(self) -> None:
        """The pipe or the pool takes its memory back."""
        self.await_freed()
        for slot in self.slots:
            if not slot.is_free:
                state = "enqueued but never dequeued" if slot.holder is QUEUED else "allocated but never freed"
                message = f"a tensor of {slot.name} is {state}"
                self._core.observer.violate(
                    Violation(Kind.LEAK, message, "call FreeTensor on every path", Severity.WARNING), slot.taken_at
                )
        if self.slots:
            self._core.events.queues.remove(self)
        self.slots, self._next = [], _NO_SLOT
        self._queued.clear()

    def _tensor(self, slot: Slot, wanted: DType | LocalTensor, call: str) -> LocalTensor:
        """The slot as a tensor of a type. The in-place forms pass a tensor, which is pointed at the slot."""
        if not isinstance(wanted, LocalTensor):
            tensor = LocalTensor.at(self._core, slot, slot.start, wanted)
            if self.depth:
                slot.tensors[wanted] = tensor
            else:
                message = f"{call} that returns a tensor does not compile for {slot.name}, whose depth is 0"
                self._core.violate(unportable(message, f"pass {call} the tensor, or give the queue a depth"))
            return tensor
        if self.depth:
            message = f"{call} in place does not compile for {slot.name}, whose depth is {self.depth}"
            self._core.violate(unportable(message, f"take the tensor that {call} returns, or give the queue depth 0"))
        tensor = LocalTensor.at(self._core, slot, slot.start, wanted.dtype)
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

    def _empty(self) -> DeviceFault:
        if not self.slots:
            return self._not_initialised()
        message = f"dequeues from {self.slots[0].name}, which is empty"
        return DeviceFault(Kind.QUEUE, message, "enqueue a tensor first, on every path", self._holders())

    def _may_enque(self, slot: Slot) -> bool:
        if slot.holder is not self:
            self._reject(slot, "enqueued")
            return False
        if len(self._queued) >= self._capacity:
            message = f"{slot.name} has depth {self.depth} and already holds {len(self._queued)}"
            self._core.violate(Violation(Kind.QUEUE, message, "dequeue first, or raise the queue's depth"))
        if self.is_crowded:
            self._core.events.fetch_id(self.events[0])
        return True

    def _may_free(self, slot: Slot) -> bool:
        if slot in self._queued:
            message = f"a tensor of {slot.name} is freed while it is still enqueued"
            help = "dequeue it first; otherwise nothing waits for the event that enqueueing set"
            self._core.violate(Violation(Kind.QUEUE, message, help, Severity.WARNING))
            self._queued.remove(slot)
        elif slot.holder is not self:
            self._reject(slot, "freed")
            return False
        self._core.events.fetch_id(self.events[1])
        return True

    def _reject(self, buffer: LocalBuffer, action: str) -> None:
        if not self.slots:
            raise self._not_initialised()
        if not isinstance(buffer, Slot) or buffer.queue is not self:
            message = f"a tensor of {buffer.name} is {action} through {self.slots[0].name}"
            raise DeviceFault(Kind.QUEUE, message, "a tensor goes back to the queue that it came from")
        state = "is already free" if buffer.is_free else "is already in the queue"
        message = f"a tensor of {buffer.name} is {action} but {state}"
        self._core.violate(Violation(Kind.QUEUE, message, places=[(buffer.taken_at, "allocated")]))


@api_class("TPosition pos, int32_t depth, auto mask = 0", base_arguments="pos, TPosition::MAX, depth, mask")
class TQue(TQueBind):
    __slots__ = ()

    def __init__(self, pos: TPosition = TPosition.VECIN, depth: I32 = 1, mask: I32 = 0) -> None:
        super().__init__(*route_of(pos), depth, mask)
