"""TPipe: lays buffers end to end in each on-chip memory, and hands out event ids."""

from typing import TYPE_CHECKING, Any

from ascendrun.device.core import running_core
from ascendrun.device.enums import HardEvent, TPosition
from ascendrun.device.memory import Buffer, OnChipMemory, round_up
from ascendrun.device.queues import Slot, TBuf, TQueBind
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.stack_buffer import no_tpipe
from ascendrun.report.faults import DeviceFault, Violation, illegal, whole
from ascendrun.report.kinds import Kind, Severity

if TYPE_CHECKING:
    from ascendrun.device.core import Core
    from ascendrun.device.pools import TBufPool

MAX_BUFFERS = 64


class BufferOwner:
    """What a TPipe and a pool share: giving memory to queues and TBufs, and taking it back."""

    _core: "Core"

    def __init__(self, max_buffers: int) -> None:
        self._max_buffers = max_buffers
        self._buffer_count = 0
        self._queues: list[TQueBind] = []
        self._pools: list[TBufPool] = []

    def reserve(self, position: TPosition, size: int) -> tuple[OnChipMemory, int]:
        """The memory and the address of the next `size` bytes."""
        raise NotImplementedError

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
            buffers = [Buffer(memory, holder.position, start, size, site)]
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


class TPipe(BufferOwner):
    def __init__(self) -> None:
        super().__init__(MAX_BUFFERS)
        self._core = running_core()
        self._cursors: dict[str, int] = {}
        self.init()

    def init(self) -> None:
        core = self._core
        if core.tpipe is not None and core.tpipe is not self:
            help = "both lay their buffers over the same memory; destroy the first, or share it"
            core.violate(Violation(Kind.QUEUE, "a second TPipe is made while one is alive", help, Severity.WARNING))
        self.reset()
        core.tpipe = self

    def used_bytes(self, memory_name: str) -> int:
        return self._cursors.get(memory_name, 0)

    def reserve(self, position: TPosition, size: int) -> tuple[OnChipMemory, int]:
        memory = self._core.memory_at(position)
        start = self.used_bytes(memory.name)
        self._cursors[memory.name] = start + size
        return memory, start

    def reset(self) -> None:
        self.take_back()
        self._cursors.clear()
        self._core.events.release_all_ids()

    def destroy(self) -> None:
        self.destroy_without_pipe_all()
        self._core.observer.barrier(None)

    def destroy_without_pipe_all(self) -> None:
        self.reset()
        if self._core.tpipe is self:
            self._core.tpipe = None

    def get_base_addr(self, logic_pos: TPosition) -> int:
        """Where the position's memory lies in this process, which is what C++ pointers into it count from."""
        return self._core.memory_at(TPosition(logic_pos)).address

    def init_spm_buffer(self, *args: Any, **kwargs: Any) -> None:
        self._spill("init_spm_buffer", args, kwargs)

    def write_spm_buffer(self, *args: Any, **kwargs: Any) -> None:
        self._spill("write_spm_buffer", args, kwargs)

    def read_spm_buffer(self, *args: Any, **kwargs: Any) -> None:
        self._spill("read_spm_buffer", args, kwargs)

    def _spill(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """These calls are made of instructions, so they are rows of the table."""
        from ascendrun.device.isa import spill, table  # noqa: F401

        table.CALLS[name](self._core, *args, **kwargs)

    def fetch_event_id(self, event: HardEvent) -> int:
        return self._core.events.fetch_id(event)

    def alloc_event_id(self, event: HardEvent) -> int:
        return self._core.events.allocate_id(event)

    def release_event_id(self, id: int, event: HardEvent) -> None:
        self._core.events.release_id(event, id)


def current_tpipe(core: "Core") -> TPipe:
    if not isinstance(core.tpipe, TPipe):
        raise no_tpipe()
    return core.tpipe
