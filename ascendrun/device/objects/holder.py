"""What queues and TBufs share: they hold buffers, which a pipe or a pool lays out."""

from collections.abc import Sequence
from typing import Annotated, Any, Protocol

from ascendrun.device.declare.c_types import U8, U32, CType, Passed, held
from ascendrun.device.declare.classes import api_class, method
from ascendrun.report.faults import DeviceFault, illegal
from ascendrun.report.kinds import Kind

# The device keeps its own record of each buffer, so a TBufHandle leads nowhere.
_BufHandle = Annotated[Any, CType(Passed.UNUSED, "TBufHandle", (object,))]


class _Pool(Protocol):
    def init_buffer_at(self, holder: Any, addresses: Sequence[int], length: int) -> None: ...


@api_class()
class BufferHolder:
    """Its methods serve a pool class of the kernel's own, which chooses the address of each buffer itself."""

    __slots__ = ("_announced", "_placed")

    def __init__(self) -> None:
        self._announced = 0
        self._placed: dict[int, int] = {}

    @method("InitStartBufHandle")
    def init_start_buf_handle(self, start_buf_handle: _BufHandle, num: U8, len: U32) -> None:
        self._announced, self._placed = num, {}

    @method("InitBufHandle", "typename T")
    def init_buf_handle(
        self, buf_pool: Annotated[_Pool, held("T*")], index: U32, buf_handle: _BufHandle, cur_pool_addr: U32, len: U32
    ) -> None:
        """The holder gets its memory when each of its buffers has an address."""
        if index >= self._announced:
            raise illegal(f"InitBufHandle names buffer {index}, and InitStartBufHandle has announced {self._announced}")
        self._placed[index] = cur_pool_addr
        if self._placed.keys() == set(range(self._announced)):
            addresses, self._placed = [address for _, address in sorted(self._placed.items())], {}
            buf_pool.init_buffer_at(self, addresses, len)

    def _not_initialised(self) -> DeviceFault:
        message = f"this {type(self).__name__} has no memory"
        return DeviceFault(Kind.QUEUE, message, "call InitBuffer on it first, and again after a Reset")
