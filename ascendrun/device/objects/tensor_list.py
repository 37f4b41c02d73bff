"""Lists of tensors in global memory, as operators with a variable number of inputs get them.

A list is a run of 64-bit words: the byte offset of the pointers; for each tensor a header (its rank in the low
half) and its shape; then the pointers. The high half of the first header is the count or, if it is 0, the high
half of the last header is the last index. A list of rank 0 has no shapes, only the word 0xffffffff.
"""

from collections.abc import Sequence
from math import prod
from typing import Annotated

from ascendrun.device.declare.c_types import U32, U64, GlobalT, TypeT, address, held
from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.declare.table import Faces
from ascendrun.device.engine.core import running_core
from ascendrun.device.memory.scalar_access import load_global
from ascendrun.device.memory.tensors import GlobalAddress, GlobalTensor
from ascendrun.dtypes import DType, float32, int64, uint64
from ascendrun.report.faults import DeviceFault, illegal, require_range
from ascendrun.report.kinds import Kind

_UNCHECKED = 0xFFFFFFFF
_WORD_BYTES = 8
_Pointer = Annotated[GlobalAddress, address("T")]


def list_descriptor(addresses: Sequence[GlobalAddress], shapes: Sequence[Sequence[int]]) -> list[int]:
    """The words that the host writes. A list has one rank, so tensors that differ in theirs get no shapes."""
    count, rank = len(shapes), len(shapes[0])
    if rank and all(len(shape) == rank for shape in shapes):
        words = [word for shape in shapes for word in (count << 32 | rank, *shape)]
    else:
        words = [count << 32, _UNCHECKED]
    return [(1 + len(words)) * _WORD_BYTES, *words, *(each.allocation.address + each.offset for each in addresses)]


@api_class(is_value=True)
class TensorDesc:
    """One tensor of a list, once `ListTensorDesc.get_desc` has filled it in."""

    def __init__(self, dtype: DType = float32) -> None:
        self.dtype = dtype
        self.index = 0
        self.shape: list[int] = []
        self.address: GlobalAddress | None = None

    @method("SetShapeAddr", shape_ptr=U64)
    def set_shape_addr(self, shape_ptr: object) -> None:
        """C++ lends the storage for the shape here. A Python descriptor has its own."""

    @method("GetDim")
    def get_dim(self) -> U64:
        return len(self.shape)

    @method("GetIndex")
    def get_index(self) -> U64:
        return self.index

    @method("GetShape", faces=Faces(pyasc_result=int64))
    def get_shape(self, offset: U32) -> U64:
        require_range("the dimension", offset, 0, len(self.shape) - 1)
        return self.shape[offset]

    @method("GetDataPtr")
    def get_data_ptr(self) -> _Pointer:
        if self.address is None:
            raise illegal("this TensorDesc describes nothing yet", "pass it to GetDesc first")
        return self.address

    @method("GetDataObj")
    def get_data_obj(self) -> GlobalT:
        tensor = GlobalTensor()
        # The vendor's library gives the size in bytes here, not in elements.
        tensor.set_global_buffer(self.get_data_ptr(), prod(self.shape) * self.dtype.itemsize)
        return tensor


@api_class(is_value=True)
class ListTensorDesc:
    def __init__(
        self, data: GlobalAddress | None = None, length: int = _UNCHECKED, shape_size: int = _UNCHECKED
    ) -> None:
        self._count = 0
        if data is not None:
            self.init(data, length, shape_size)

    @method("Init")
    def init(self, data: _Pointer, length: U32 = _UNCHECKED, shape_size: U32 = _UNCHECKED) -> None:
        self._words = data.view(uint64)
        offset, header = self._read(0, 2)
        self._pointers, self._rank = offset // _WORD_BYTES, header & 0xFFFFFFFF
        entry = 1 + max(self._rank, 1)
        self._count = header >> 32 or (self._read(self._pointers - entry, 1)[0] >> 32) + 1
        if self._pointers != 1 + entry * (self._count if self._rank else 1):
            raise illegal(f"a list of {self._count} tensors of rank {self._rank} cannot have pointers at byte {offset}")
        size = offset + self._count * _WORD_BYTES
        if _UNCHECKED not in (length, shape_size) and (length, shape_size) != (size, self._count):
            raise illegal(f"the list holds {self._count} tensors in {size} bytes, not {shape_size} in {length}")

    @method("GetSize")
    def get_size(self) -> U32:
        return self._count

    @method("GetDataPtr", "typename T")
    def get_data_ptr(self, index: U32, dtype: TypeT) -> _Pointer:
        if not 0 <= index < self._count:
            raise illegal(f"tensor {index} is asked of a list that holds {self._count}")
        [pointer] = self._read(self._pointers + index, 1)
        allocation = running_core().launch.memory.find(pointer)
        if allocation is None:
            raise DeviceFault(Kind.OUT_OF_BOUNDS, f"tensor {index} of the list points outside device memory")
        return GlobalAddress(allocation, pointer - allocation.address, dtype)

    @method("GetDesc", "typename T")
    def get_desc(self, desc: Annotated[TensorDesc, held("TensorDesc<T>&")], index: U32) -> None:
        desc.address, desc.index = self.get_data_ptr(index, desc.dtype), index
        if not self._rank:
            raise illegal("this list holds no shapes", "use GetDataPtr")
        desc.shape = self._read(2 + index * (1 + self._rank), self._rank)

    def _read(self, first: int, count: int) -> list[int]:
        return [int(word) for word in load_global(running_core(), self._words + first, count)]
