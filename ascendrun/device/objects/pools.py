"""Pools of on-chip memory, which give it to queues, TBufs and smaller pools."""

from collections.abc import Sequence
from typing import Annotated, Any

from ascendrun.device.declare.c_types import U8, U32, held
from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import MEMORY_AT, TPosition
from ascendrun.device.memory.spaces import LocalBuffer, OnChipMemory, round_up
from ascendrun.device.objects.queues import Slot, TQueBind
from ascendrun.device.objects.tbuf import TBuf
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.report.faults import DeviceFault, Violation, illegal, whole
from ascendrun.report.kinds import Kind, Severity

_AnyT = Annotated[Any, held("T&")]


def require_same_memory(holder: str, own: TPosition, asked: TPosition) -> None:
    if MEMORY_AT.get(asked) != MEMORY_AT[own]:
        raise illegal(f"{holder} lies in {MEMORY_AT[own]}, and position {asked.name} does not")


@api_class()
class BufferOwner:
    """What a TPipe and a pool share: giving memory to queues and TBufs, and taking it back."""

    _core: Core

    def __init__(self, max_buffers: int) -> None:
        self._max_buffers = max_buffers
        self._buffer_count = 0
        self._queues: list[TQueBind] = []
        self._pools: list[TBufPool] = []

    def reserve(self, position: TPosition, size: int) -> tuple[OnChipMemory, int]:
        """The memory and the address of the next `size` bytes."""
        raise NotImplementedError

    @method("InitBuffer", "typename T", que=_AnyT, num=U8, len=U32)
    @method("InitBuffer", "TPosition pos", buf=Annotated[Any, held("TBuf<pos>&")], len=U32)
    def init_buffer(
        self,
        que: TQueBind | TBuf | None = None,
        num: int | None = None,
        len: int | None = None,
        buf: TBuf | None = None,
    ) -> bool:
        """`init_buffer(que, num, len)` gives a queue `num` slots of `len` bytes; `(buf, len)` fills a TBuf."""
        holder, core, site = que or buf, self._core, self._core.where()
        if isinstance(holder, TBuf) and (num is None) != (len is None):
            size = self._admit(1, num or len or 0)
            memory, start = self.reserve(holder.position, size)
            buffers = [LocalBuffer(memory, holder.position, start, size, site)]
            holder.attach(core, buffers[0])
        elif isinstance(holder, TQueBind) and num is not None and len is not None:
            size = self._admit(whole("the number of buffers", num), len)
            places = [self.reserve(holder.position, size) for _ in range(num)]
            slots = [Slot(holder, *place, size, site, number) for number, place in enumerate(places)]
            if holder in self._queues:
                holder.detach()
            holder.attach(core, slots)
            if holder not in self._queues:
                self._queues.append(holder)
            buffers = list(slots)
        else:
            raise illegal("init_buffer takes a queue, a count and a length, or a TBuf and a length")
        for buffer in buffers:
            core.observer.add_buffer(buffer)
        return True

    @method("InitBufPool", "typename T", buf_pool=_AnyT, len=U32)
    @method("InitBufPool", "typename T, typename U", buf_pool=_AnyT, len=U32, share_buf=Annotated[Any, held("U&")])
    def init_buf_pool(self, buf_pool: "TBufPool", len: int = 0, share_buf: "TBufPool | None" = None) -> bool:
        """Give a pool the next `len` bytes, or lay it over the start of `share_buf`."""
        if len < 0:
            raise illegal(f"InitBufPool is asked for {len} bytes")
        size = round_up(whole("the length", len), BLOCK_BYTES)
        if share_buf is None:
            _, start = self.reserve(buf_pool.position, size)
        else:
            start = share_buf.share(buf_pool.position, size)
        buf_pool.attach(self._core, start, size)
        if buf_pool not in self._pools:
            self._pools.append(buf_pool)
        return True

    def _admit(self, count: int, length: int) -> int:
        """The size that each of `count` more buffers will take."""
        if count < 1 or length < 0:
            raise illegal(f"InitBuffer is asked for {count} buffers of {length} bytes")
        if length == 0:
            help = "the vendor's CPU debugger asserts here; let a core with no work return before InitBuffer"
            self._core.violate(Violation(Kind.CAPACITY, "a buffer of 0 bytes is set up", help, Severity.WARNING))
        self._buffer_count += count
        if self._buffer_count > self._max_buffers:
            message = f"{self._buffer_count} buffers are set up; this {type(self).__name__} holds {self._max_buffers}"
            raise DeviceFault(Kind.CAPACITY, message, "merge scratch buffers into one and take parts of it")
        return round_up(whole("the length", length), BLOCK_BYTES)

    def take_back(self) -> None:
        """End the life of every queue and pool that was set up here."""
        for queue in self._queues:
            queue.detach()
        for pool in self._pools:
            pool.take_back()
        self._queues.clear()
        self._pools.clear()
        self._buffer_count = 0


@api_class("TPosition pos, uint32_t bufIdSize = 4", cpp_members="static constexpr TPosition poolPos = pos;")
class TBufPool(BufferOwner):
    """A part of UB or L1 that is laid out on its own. Pools may share memory and take turns with it."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: U32 = 4) -> None:
        if MEMORY_AT.get(pos) not in ("UB", "L1"):
            raise illegal(f"a TBufPool lies in UB or L1, not at position {pos.name}")
        super().__init__(buf_id_size)
        self.position = pos
        self._start = self._size = self._used = 0
        self._was_reset = False
        self._chosen: list[int] = []  # the addresses of the next buffers, where the kernel gives them

    def attach(self, core: Core, start: int, size: int) -> None:
        """Take the memory that a pipe or a larger pool laid out."""
        self._core, self._start, self._size, self._used = core, start, size, 0
        self._was_reset = False

    def share(self, position: TPosition, size: int) -> int:
        """The address of another pool that is laid over this one."""
        self._require_memory()
        require_same_memory("the shared pool", self.position, position)
        if size > self._size:
            message = f"a pool of {size:,} bytes is laid over one of {self._size:,}"
            self._core.violate(Violation(Kind.CAPACITY, message, "set up the larger pool first, and share that one"))
        return self._start

    def init_buffer(
        self,
        que: TQueBind | TBuf | None = None,
        num: int | None = None,
        len: int | None = None,
        buf: TBuf | None = None,
    ) -> bool:
        self._require_memory()
        return super().init_buffer(que, num, len, buf)

    @method("GetCurAddr")
    def get_cur_addr(self) -> U32:
        self._require_memory()
        return self._start + self._used

    @method("SetCurAddr")
    def set_cur_addr(self, address: U32) -> None:
        self._used = address - self._start

    def init_buffer_at(self, holder: TQueBind | TBuf, addresses: Sequence[int], length: int) -> None:
        """For a pool class of the kernel's own, which places each buffer itself."""
        self._chosen = list(addresses)
        self.init_buffer(holder, None if isinstance(holder, TBuf) else len(addresses), length)

    def reserve(self, position: TPosition, size: int) -> tuple[OnChipMemory, int]:
        self._require_memory()
        require_same_memory("this TBufPool", self.position, position)
        if self._chosen:
            return self._core.memory_at(position), self._next_chosen(size)
        if self._was_reset and self._start:
            message = f"a pool at byte {self._start} is laid out again after Reset, which a chip does from byte 0"
            self._core.violate(
                Violation(Kind.CAPACITY, message, "call InitBufPool on it again first", Severity.WARNING)
            )
        start = self._start + self._used
        self._used += size
        if self._used > self._size:
            message = f"{self._used:,} bytes are asked of a TBufPool that has {self._size:,}"
            self._core.violate(Violation(Kind.CAPACITY, message, "enlarge the pool, or use smaller buffers"))
        return self._core.memory_at(position), start

    def _next_chosen(self, size: int) -> int:
        start, end = self._chosen.pop(0), self._start + self._size
        if not self._start <= start <= end - size:
            message = f"a buffer is placed at bytes {start}:{start + size}, and its pool has {self._start}:{end}"
            self._core.violate(Violation(Kind.CAPACITY, message, "enlarge the pool, or use smaller buffers"))
        return start

    @method("Reset")
    def reset(self) -> None:
        """Wait until the freed buffers are idle, so that another pool can use the memory. Queues stay usable."""
        for queue in self._queues:
            queue.await_freed()
        self._used = self._buffer_count = 0
        self._was_reset = True

    def _require_memory(self) -> None:
        if not hasattr(self, "_core"):
            raise DeviceFault(Kind.QUEUE, "this TBufPool has no memory", "call InitBufPool on it first")
