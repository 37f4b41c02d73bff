"""TBuf: scratch memory, which brings no events."""

from ascendrun.device.declare.c_types import U32, LocalT, TypeT
from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import MEMORY_AT, TPosition
from ascendrun.device.memory.spaces import LocalBuffer
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.objects.holder import BufferHolder
from ascendrun.dtypes import DType
from ascendrun.report.faults import DeviceFault, whole
from ascendrun.report.kinds import Kind

_CPP_MEMBERS = """
    TBufHandle DeQue() const { return Get<uint8_t>().GetBufferHandle(); }
    bool EnQue(TBufHandle) const { return true; }
    void FreeBuffer(TBufHandle) const {}
"""


class UnbackedTensor(LocalTensor):
    """What a TBuf without memory gives. A kernel may pass it around, and is stopped only if it uses it."""

    __slots__ = ()

    def unbound(self) -> DeviceFault:
        help = "call InitBuffer on it first; a TBufPool needs InitBufPool before that"
        return DeviceFault(Kind.QUEUE, "the TBuf of this tensor has no memory", help)


@api_class("TPosition pos = TPosition::LCM", cpp_members=_CPP_MEMBERS)
class TBuf(BufferHolder):
    __slots__ = ("_buffer", "_core", "_tensors", "position")
    _core: Core

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        super().__init__()
        self.position = pos
        self._buffer: LocalBuffer | None = None
        self._tensors: dict[DType, LocalTensor] = {}

    def attach(self, core: Core, buffer: LocalBuffer) -> None:
        self._core, self._buffer, self._tensors = core, buffer, {}

    @method("Get", "typename T", dtype=TypeT)
    @method("Get", "typename T", dtype=TypeT, len=U32)
    def get(self, dtype: DType, len: int | None = None) -> LocalT:
        if len is not None:
            return self.get_with_offset(len, 0, dtype)
        if dtype not in self._tensors:
            self._tensors[dtype] = self.get_with_offset(None, 0, dtype)
        return self._tensors[dtype]

    @method("GetWithOffset", "typename T", size=U32, buf_offset=U32, dtype=TypeT)
    def get_with_offset(self, size: int | None, buf_offset: int, dtype: DType) -> LocalT:
        """`size` elements from byte `buf_offset` on."""
        if self._buffer is None:
            if self.position not in MEMORY_AT:
                raise self._not_initialised()
            return self._tensors.setdefault(dtype, UnbackedTensor.unplaced(dtype))
        count = None if size is None else whole("the size", size)
        start = self._buffer.start + whole("the offset", buf_offset)
        return LocalTensor.at(self._core, self._buffer, start, dtype, count)

    # A TBuf can stand in for a queue. It has one tensor and no events, on a chip too.

    @method("AllocTensor", "typename T")
    def alloc_tensor(self, dtype: TypeT) -> LocalT:
        return self.get(dtype)

    @method("DeQue", "typename T")
    def deque(self, dtype: TypeT) -> LocalT:
        return self.get(dtype)

    @method("EnQue", "typename T")
    def enque(self, tensor: LocalT) -> None:
        pass

    @method("FreeTensor", "typename T")
    def free_tensor(self, tensor: LocalT) -> None:
        pass
