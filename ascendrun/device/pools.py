"""The other ways to lay out on-chip memory: pools, and the allocator for static tensors."""

from collections.abc import Sequence

from ascendrun.device.core import Core, running_core
from ascendrun.device.enums import MEMORY_AT, Hardware, TPosition
from ascendrun.device.memory import OnChipMemory
from ascendrun.device.pipe import BufferOwner
from ascendrun.device.queues import TBuf, TQueBind
from ascendrun.device.tensors import LocalTensor
from ascendrun.dtypes import DType
from ascendrun.report.faults import DeviceFault, Violation, illegal
from ascendrun.report.kinds import Kind, Severity

_DEFAULT_POSITIONS = {
    Hardware.UB: TPosition.VECCALC,
    Hardware.L1: TPosition.A1,
    Hardware.L0A: TPosition.A2,
    Hardware.L0B: TPosition.B2,
    Hardware.L0C: TPosition.CO1,
    Hardware.BIAS: TPosition.C2,
    Hardware.FIXBUF: TPosition.C2PIPE2GM,
}


def _require_same_memory(holder: str, own: TPosition, asked: TPosition) -> None:
    if MEMORY_AT.get(asked) != MEMORY_AT[own]:
        raise illegal(f"{holder} lies in {MEMORY_AT[own]}, and position {asked.name} does not")


class TBufPool(BufferOwner):
    """A part of UB or L1 that is laid out on its own. Pools may share memory and take turns with it."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: int = 4) -> None:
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
        _require_same_memory("the shared pool", self.position, position)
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

    def get_cur_addr(self) -> int:
        self._require_memory()
        return self._start + self._used

    def set_cur_addr(self, address: int) -> None:
        self._used = address - self._start

    def init_buffer_at(self, holder: TQueBind | TBuf, addresses: Sequence[int], length: int) -> None:
        """For a pool class of the kernel's own, which places each buffer itself."""
        self._chosen = list(addresses)
        self.init_buffer(holder, None if isinstance(holder, TBuf) else len(addresses), length)

    def reserve(self, position: TPosition, size: int) -> tuple[OnChipMemory, int]:
        self._require_memory()
        _require_same_memory("this TBufPool", self.position, position)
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

    def reset(self) -> None:
        """Wait until the freed buffers are idle, so that another pool can use the memory. Queues stay usable."""
        for queue in self._queues:
            queue.free_all_event()
        self._used = self._buffer_count = 0
        self._was_reset = True

    def _require_memory(self) -> None:
        if not hasattr(self, "_core"):
            raise DeviceFault(Kind.QUEUE, "this TBufPool has no memory", "call InitBufPool on it first")


class LocalMemAllocator:
    """Lays static tensors end to end. Unlike a TPipe, it does not round their lengths up."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        if hard not in _DEFAULT_POSITIONS:
            raise illegal(f"a LocalMemAllocator manages an on-chip memory, not {hard.name}")
        self._core = running_core()
        self._position = _DEFAULT_POSITIONS[hard]
        self._next_address = 0

    def get_cur_addr(self) -> int:
        return self._next_address

    def alloc(self, pos: TPosition | None, data_type: DType, tile_size: int) -> LocalTensor:
        """The next `tile_size` elements. Without a position, they get the memory's usual one."""
        position = self._position if pos is None else pos
        _require_same_memory("this LocalMemAllocator", self._position, position)
        if tile_size < 0:
            raise illegal(f"alloc is asked for {tile_size} elements")
        tensor = self._core.static_tensor(data_type, position, self._next_address, int(tile_size))
        self._next_address += int(tile_size) * data_type.bits // 8
        return tensor
