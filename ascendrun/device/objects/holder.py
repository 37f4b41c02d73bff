"""What queues and TBufs share: they hold buffers, which a pipe or a pool lays out."""

from collections.abc import Sequence
from typing import Annotated, Any, Protocol

from ascendrun.device.declare.c_types import U8, U32, CType, LocalT, Passed, held, local
from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.enums import MEMORY_AT, TPosition
from ascendrun.device.memory.spaces import memory_name_at
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.dtypes import uint8
from ascendrun.report.faults import DeviceFault, illegal
from ascendrun.report.kinds import Kind

# The device keeps its own record of each buffer, so the handles of a pool class lead nowhere.
_BufHandle = Annotated[Any, CType(Passed.UNUSED, "TBufHandle", (object,))]
_Bytes = Annotated[LocalTensor, local("uint8_t")]
_CPP_MEMBERS = """
    TBuffAddr GetBufferAddr(TBufHandle buffer) const
    {
        return whole_buffer(::ascendrun::tensor_of(buffer)).address_;
    }
    template <typename T> TBufState GetState(const LocalTensor<T>& tensor) const
    {
        return is_lent(tensor) ? TBufState::OCCUPIED : TBufState::FREE;
    }
"""


class _Pool(Protocol):
    def init_buffer_at(self, holder: Any, addresses: Sequence[int], length: int) -> None: ...


@api_class(cpp_members=_CPP_MEMBERS)
class BufferHolder:
    """Its methods serve a pool class of the kernel's own, which chooses the address of each buffer itself."""

    __slots__ = ("_announced", "_placed", "is_of_empty_pool")
    position: TPosition

    def __init__(self) -> None:
        self.is_of_empty_pool = False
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

    @method("whole_buffer")
    def _whole_buffer(self, tensor: _Bytes) -> _Bytes:
        buffer = tensor.buffer
        return LocalTensor.at(tensor.core, buffer, buffer.start, uint8)

    @method("is_lent", "typename T")
    def _is_lent(self, tensor: LocalT) -> bool:
        """Only the vendor's CPU build tells enqueued and dequeued tensors from others in use."""
        return hasattr(tensor, "origin") and tensor.buffer.slot is not None and not tensor.buffer.is_free

    def _not_initialised(self) -> DeviceFault:
        if self.position not in MEMORY_AT:
            memory_name_at(self.position)  # raises, by name
        if self.is_of_empty_pool:
            message = f"the TBufPool of this {type(self).__name__} has no memory"
            return DeviceFault(Kind.QUEUE, message, "call InitBufPool on the pool first")
        message = f"this {type(self).__name__} has no memory"
        return DeviceFault(Kind.QUEUE, message, "call InitBuffer on it first, and again after a Reset")
