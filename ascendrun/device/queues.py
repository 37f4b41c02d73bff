"""Queues and plain buffers. A queue hands its slots from one pipe to another, with an event each way."""

from collections import deque
from heapq import heappop, heappush
from sys import _getframe
from typing import TYPE_CHECKING, Any

from ascendrun.device.enums import EVENT_PIPES, MEMORY_AT, HardEvent, TPosition
from ascendrun.device.events import ids_exhausted
from ascendrun.device.faults import DeviceFault, Place, Violation
from ascendrun.device.memory import Buffer, OnChipMemory
from ascendrun.device.source import UNKNOWN_SITE, Site
from ascendrun.device.tensors import LocalTensor
from ascendrun.dtypes import DType
from ascendrun.errors import Unsupported

if TYPE_CHECKING:
    from ascendrun.device.core import Core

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


class _Channel:
    """One kind of event, as a queue uses it."""

    __slots__ = ("event", "free_ids", "setter", "waiter")

    def __init__(self, core: "Core", event: HardEvent) -> None:
        self.event = event
        self.setter, self.waiter = EVENT_PIPES[event]
        self.free_ids = core.events.free_ids[event]


class Slot(Buffer):
    """One buffer of a queue."""

    __slots__ = ("channel", "event_id", "following", "is_queued", "queue", "taken_at", "tensors", "token")
    following: "Slot"

    def __init__(self, queue: "TQueBind", memory: OnChipMemory, start: int, size: int, site: Site, number: int) -> None:
        super().__init__(memory, queue.position, start, size, site, number)
        self.queue = queue
        self.is_queued = False
        self.taken_at = UNKNOWN_SITE
        self.tensors: dict[DType, LocalTensor] = {}
        # The event that was set for this slot and not yet waited for.
        self.channel: _Channel | None = None
        self.event_id = 0
        self.token: Any = None


def _not_initialised(holder: object) -> DeviceFault:
    message = f"this {type(holder).__name__} has no memory"
    return DeviceFault("queue", message, "call init_buffer on it first, and again after a reset")


class TQueBind:
    """A queue for data that travels from position `src` to position `dst`."""

    __slots__ = ("_back", "_core", "_forward", "_next", "_queued", "depth", "position", "route", "slots")
    _back: _Channel
    _core: "Core"
    _forward: _Channel

    def __init__(
        self,
        src: TPosition = TPosition.VECIN,
        dst: TPosition = TPosition.VECIN,
        depth: int = 0,
        mask: int = 0,
    ) -> None:
        self.route = (src, dst)
        self.position = dst if dst in MEMORY_AT else src
        self.depth = depth
        self.slots: list[Slot] = []
        self._next: Slot | None = None
        self._queued: deque[Slot] = deque()

    def attach(self, core: "Core", slots: list[Slot]) -> None:
        """Take the memory that a pipe or a pool laid out."""
        forward = _forward_event(*self.route)
        back = HardEvent["_".join(reversed(forward.name.split("_")))]
        self._core, self._forward, self._back = core, _Channel(core, forward), _Channel(core, back)
        self.slots, self._next = slots, slots[0]
        self._queued.clear()
        for slot, following in zip(slots, slots[1:] + slots[:1], strict=True):
            slot.following = following

    @property
    def pipes(self) -> tuple[int, int]:
        return self._forward.setter, self._forward.waiter

    # The four calls below run a dozen times per tile, so each sets or waits for its event in line.

    def alloc_tensor(self, dtype: DType | LocalTensor) -> Any:
        slot = self._next
        if slot is None or not slot.is_free:
            slot = self._find_free_slot()
        core, frame = self._core, _getframe(1)
        self._next = slot.following
        slot.is_free = False
        slot.taken_at = core.site or (frame.f_code, frame.f_lasti)
        channel = slot.channel
        if channel is not None:
            slot.channel = None
            heappush(channel.free_ids, slot.event_id)
            core.observer.wait(channel.waiter, slot.token)
        return slot.tensors.get(dtype) or self._tensor(slot, dtype)  # type: ignore[arg-type]

    def enque(
        self,
        tensor: LocalTensor,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
    ) -> bool:
        slot: Any = tensor.buffer
        if type(slot) is not Slot or slot.queue is not self or slot.is_free or slot.is_queued:
            self._reject(slot, "enqueued")
            return False
        if len(self._queued) >= (self.depth or len(self.slots)):
            self._report_full()
        channel = self._forward
        if src_user_pos is not None and dst_user_pos is not None:
            channel = _Channel(self._core, _forward_event(src_user_pos, dst_user_pos))
        if not channel.free_ids:
            raise ids_exhausted(channel.event)
        slot.is_queued = True
        slot.channel = channel
        slot.event_id = heappop(channel.free_ids)
        slot.token = self._core.observer.signal(channel.setter)
        self._queued.append(slot)
        return True

    def deque(
        self,
        dtype: DType | LocalTensor,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
    ) -> Any:
        if not self._queued:
            raise self._empty()
        slot = self._queued.popleft()
        slot.is_queued = False
        channel = slot.channel
        if channel is not None:
            slot.channel = None
            heappush(channel.free_ids, slot.event_id)
            self._core.observer.wait(channel.waiter, slot.token)
        return slot.tensors.get(dtype) or self._tensor(slot, dtype)  # type: ignore[arg-type]

    def free_tensor(self, tensor: LocalTensor) -> None:
        slot: Any = tensor.buffer
        if type(slot) is not Slot or slot.queue is not self or slot.is_free:
            self._reject(slot, "freed")
            return
        if slot.is_queued:
            self._drop_from_queue(slot)
        channel, observer = self._back, self._core.observer
        if not channel.free_ids:
            raise ids_exhausted(channel.event)
        observer.discard(slot)
        slot.is_free = True
        slot.channel = channel
        slot.event_id = heappop(channel.free_ids)
        slot.token = observer.signal(channel.setter)

    def free_all_event(self) -> None:
        for slot in self.slots:
            if slot.is_free:
                self._settle(slot)

    def has_idle_buffer(self) -> bool:
        return any(slot.is_free for slot in self.slots)

    def has_tensor_in_que(self) -> bool:
        return bool(self._queued)

    def get_tensor_count_in_que(self) -> int:
        return len(self._queued)

    def vacant_in_que(self) -> bool:
        return len(self._queued) < self.depth

    def detach(self) -> None:
        """The pipe or the pool takes its memory back."""
        self.free_all_event()
        for slot in self.slots:
            if not slot.is_free:
                state = "enqueued but never dequeued" if slot.is_queued else "allocated but never freed"
                violation = Violation(
                    "leak", f"a tensor of {slot.name} is {state}", "call free_tensor on every path", "warning"
                )
                self._core.observer.violate(violation, slot.taken_at)
                self._forget_event(slot)
        self.slots, self._next = [], None
        self._queued.clear()

    def _settle(self, slot: Slot) -> None:
        if slot.channel is not None:
            self._core.observer.wait(slot.channel.waiter, slot.token)
        self._forget_event(slot)

    def _forget_event(self, slot: Slot) -> None:
        if slot.channel is not None:
            heappush(slot.channel.free_ids, slot.event_id)
            slot.channel = None

    def _tensor(self, slot: Slot, wanted: DType | LocalTensor) -> LocalTensor:
        """The slot as a tensor of a type. The in-place forms pass a tensor, which is pointed at the slot."""
        dtype = wanted.dtype if isinstance(wanted, LocalTensor) else wanted
        tensor = slot.tensors[dtype] = LocalTensor.at(self._core, slot, slot.start, dtype)
        if isinstance(wanted, LocalTensor) and getattr(wanted, "origin", None) is not wanted:
            wanted.point_at(tensor)
        return tensor

    def _find_free_slot(self) -> Slot:
        slot = self._next
        if slot is None:
            raise _not_initialised(self)
        for _ in self.slots:
            if slot.is_free:
                return slot
            slot = slot.following
        raise DeviceFault(
            "queue",
            f"{slot.name} has no free buffer: all {len(self.slots)} are in use, and a chip would spin forever",
            "free a tensor first, or give the queue more buffers",
            self._holders(),
        )

    def _holders(self) -> list[Place]:
        return list({(slot.taken_at, "allocated, not freed"): None for slot in self.slots if not slot.is_free})

    def _empty(self) -> DeviceFault:
        if not self.slots:
            return _not_initialised(self)
        message = f"dequeues from {self.slots[0].name}, which is empty"
        return DeviceFault("queue", message, "enqueue a tensor first, on every path", self._holders())

    def _report_full(self) -> None:
        message = f"{self.slots[0].name} has depth {self.depth} and already holds {len(self._queued)}"
        self._core.violate(Violation("queue", message, "dequeue first, or raise the queue's depth"))

    def _reject(self, buffer: Buffer, action: str) -> None:
        if not self.slots:
            raise _not_initialised(self)
        if not isinstance(buffer, Slot) or buffer.queue is not self:
            message = f"a tensor of {buffer.name} is {action} through {self.slots[0].name}"
            raise DeviceFault("queue", message, "a tensor goes back to the queue that it came from")
        state = "is already free" if buffer.is_free else "is already in the queue"
        message = f"a tensor of {buffer.name} is {action} but {state}"
        self._core.violate(Violation("queue", message, places=[(buffer.taken_at, "allocated")]))

    def _drop_from_queue(self, slot: Slot) -> None:
        message = f"a tensor of {slot.name} is freed while it is still enqueued"
        help = "dequeue it first; otherwise nothing waits for the event that enqueueing set"
        self._core.violate(Violation("queue", message, help, "warning"))
        self._queued.remove(slot)
        self._forget_event(slot)
        slot.is_queued = False


class TQue(TQueBind):
    __slots__ = ()

    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 1) -> None:
        super().__init__(*route_of(pos), depth)


class TBuf:
    """Scratch memory. It brings no events."""

    __slots__ = ("_buffer", "_core", "_tensors", "position")
    _core: "Core"

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self.position = pos
        self._buffer: Buffer | None = None
        self._tensors: dict[DType, LocalTensor] = {}

    def attach(self, core: "Core", buffer: Buffer) -> None:
        self._core, self._buffer, self._tensors = core, buffer, {}

    def get(self, dtype: DType, len: int | None = None) -> LocalTensor:
        if len is not None:
            return self.get_with_offset(len, 0, dtype)
        if dtype not in self._tensors:
            self._tensors[dtype] = self.get_with_offset(None, 0, dtype)
        return self._tensors[dtype]

    def get_with_offset(self, size: int | None, buf_offset: int, dtype: DType) -> LocalTensor:
        """`size` elements from byte `buf_offset` on."""
        if self._buffer is None:
            raise _not_initialised(self)
        count = None if size is None else int(size)
        return LocalTensor.at(self._core, self._buffer, self._buffer.start + int(buf_offset), dtype, count)
