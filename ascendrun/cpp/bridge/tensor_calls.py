"""What the headers ask of the device about tensors, their elements and the kernel's tiling."""

import os
import struct
from collections.abc import Sequence

from ascendrun import dtypes
from ascendrun.cpp.bridge.handles import Handles
from ascendrun.cpp.bridge.row_calls import Prepared
from ascendrun.cpp.bridge.services import MISSING_RETURN, Services, assertion_message, hot, require_tiling_key
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import TPosition
from ascendrun.device.memory import scalar_access
from ascendrun.device.memory.dump import dump_text
from ascendrun.device.memory.spaces import LocalBuffer, Memory, OnChipMemory
from ascendrun.device.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor, origin_of
from ascendrun.device.objects.tensor_list import ListTensorDesc, TensorDesc
from ascendrun.dtypes import DType
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.faults import DeviceFault
from ascendrun.report.kinds import Kind
from ascendrun.report.site import Site

_STDOUT = 1


def _bits_type(dtype: DType) -> DType:
    """Elements cross as signed integers of their width, so that no bit changes."""
    scalar_access.require_whole_bytes(dtype)
    return dtypes.by_name(f"int{dtype.bits}")


class TensorCalls(Services):
    """A local tensor comes with an index beside the message, and a global one with a byte offset."""

    def __init__(self, core: Core, handles: Handles, tiling_key: int | None) -> None:
        super().__init__(core, handles)
        self._tiling_key = tiling_key
        self._addressed: dict[LocalBuffer, None] = {}  # the latest last
        self._wholes: dict[Memory, LocalBuffer] = {}

    def static_tensor(self, dtype: DType, position: int, address: int, size: int) -> bytes:
        start = _offset_in(self._core.memory_at(TPosition(position)), address)
        return self._handles.place(self._core.static_tensor(dtype, TPosition(position), start, size))

    def local_address(self, tensor: LocalTensor) -> int:
        buffer = origin_of(tensor).buffer
        self._core.observer.expose(buffer)
        self._addressed.pop(buffer, None)
        self._addressed[buffer] = None
        return tensor.memory.address + tensor.start

    @hot
    def tensor_at(self, site: Site, dtype: DType, position: int) -> Prepared:
        """Buffers may share bytes, so an address means the last one that the kernel took a pointer to."""
        core = self._core

        def find(address: int, _: int) -> bytes:
            core.site = site
            memory = self._memory_holding(address) or core.memory_at(TPosition(position))
            start = _offset_in(memory, address)
            holders = (b for b in reversed(self._addressed) if b.memory is memory and b.start <= start < b.end)
            buffer = next(holders, None) or self._whole(memory, TPosition(position))
            return self._handles.place(LocalTensor.at(core, buffer, start, dtype))

        return find

    def _memory_holding(self, address: int) -> Memory | None:
        return next((each for each in self._core.memories.values() if 0 <= address - each.address < each.size), None)

    def _whole(self, memory: Memory, position: TPosition) -> LocalBuffer:
        """For a kernel that lays out a memory by plain offsets."""
        if memory not in self._wholes:
            assert isinstance(memory, OnChipMemory)
            self._wholes[memory] = LocalBuffer(memory, position, 0, memory.size, self._core.where())
            memory.buffers.insert(0, memory.buffers.pop())  # it lies under the others
        return self._wholes[memory]

    def mask(self) -> bytes:
        high, low = self._core.mask
        return struct.pack("3Q", low, high, self._core.modes.is_counter)

    def restore_mask(self, low: int, high: int, is_counter: int) -> None:
        self._core.mask = high, low
        self._core.enter_modes(self._core.modes._replace(is_counter=bool(is_counter)))

    def position(self, tensor: LocalTensor) -> int:
        return origin_of(tensor).get_position()

    def set_user_tag(self, tensor: LocalTensor, tag: int) -> None:
        origin_of(tensor).set_user_tag(tag)

    def user_tag(self, tensor: LocalTensor) -> int:
        return origin_of(tensor).get_user_tag()

    @hot
    def find_allocation(self, site: Site) -> Prepared:
        find = self._core.launch.memory.find
        return lambda address, _: allocation.address if (allocation := find(address)) else 0

    @hot
    def get_value(self, site: Site, tensor: LocalTensor | GlobalTensor) -> Prepared:
        core, bits = self._core, _bits_type(tensor.dtype)
        if isinstance(tensor, GlobalTensor):
            allocation, dtype = tensor.origin.memory, tensor.dtype

            def load(offset: int, _: int) -> object:
                core.site = site
                return scalar_access.load_global(core, GlobalAddress(allocation, offset, dtype), 1).view(bits.numpy)[0]

            return load
        get = origin_of(tensor).reinterpret_cast(bits).get_value

        def read(index: int, _: int) -> object:
            core.site = site
            return get(index)

        return read

    @hot
    def set_value(self, site: Site, tensor: LocalTensor | GlobalTensor) -> Prepared:
        core, bits = self._core, _bits_type(tensor.dtype)
        if isinstance(tensor, GlobalTensor):
            allocation, dtype = tensor.origin.memory, tensor.dtype

            def store(offset: int, value: int) -> None:
                core.site = site
                scalar_access.store_global(core, GlobalAddress(allocation, offset, dtype), value, bits=bits)

            return store
        put = origin_of(tensor).reinterpret_cast(bits).set_value

        def write(index: int, value: int) -> None:
            core.site = site
            put(index, value)

        return write

    @hot
    def peek(self, site: Site, tensor: LocalTensor | GlobalTensor) -> Prepared:
        """An element, unannounced: `tensor(index)` does not know yet whether it will be read or written."""
        width = tensor.dtype.itemsize
        memory, start = _first_byte(tensor)
        start, scale = (0, 1) if memory.is_global else (start, width)

        def read(position: int, _: int) -> int:
            at = start + position * scale
            return int.from_bytes(memory.data[at : at + width].tobytes(), "little")

        return read

    def dump_tensor(self, tensor: LocalTensor | GlobalTensor, label: int, count: int, shape: Sequence[int]) -> None:
        _print(dump_text(*_first_byte(tensor), tensor.dtype, label, count, shape))

    def dump_address(self, dtype: DType, address: int, label: int, count: int) -> None:
        memory = self._memory_holding(address) or self._handles.pointer(dtype, address).allocation
        _print(dump_text(memory, address - memory.address, dtype, label, count, ()))

    def read_tiling(self, address: GlobalAddress, size: int) -> bytes:
        return scalar_access.read_global(address, size)

    def list_size(self, data: GlobalAddress, length: int, shape_size: int) -> int:
        return ListTensorDesc(data, length, shape_size).get_size()

    def list_pointer(self, data: GlobalAddress, index: int) -> int:
        address = ListTensorDesc(data).get_data_ptr(index, dtypes.uint8)
        return address.allocation.address + address.offset

    def list_extent(self, data: GlobalAddress, index: int, axis: int | None) -> int:
        """Without an axis, the rank."""
        description = TensorDesc()
        ListTensorDesc(data).get_desc(description, index)
        return description.get_dim() if axis is None else description.get_shape(axis)

    def tiling_key(self) -> int:
        return require_tiling_key(self._tiling_key)

    def fail_assertion(self, condition: str, note: str) -> None:
        raise DeviceFault(Kind.CRASH, assertion_message(condition, note))

    def missing_return(self) -> None:
        raise DeviceFault(Kind.CRASH, *MISSING_RETURN)

    def parameters_differ(self) -> None:
        raise BadInput("an #if gives the kernel's parameters other sizes on the host than on this core")

    def refuse(self, what: str) -> None:
        raise Unsupported(f"{what} is not simulated")


def _offset_in(memory: Memory, address: int) -> int:
    """The address may come from GetPhyAddr, whole or cut to 32 bits."""
    offset = (address - memory.address) % (1 << 32)
    return offset if address >= memory.size > offset else address % (1 << 32)


def _print(text: str) -> None:
    left = text.encode()
    while left:
        left = left[os.write(_STDOUT, left) :]


def _first_byte(tensor: LocalTensor | GlobalTensor) -> tuple[Memory, int]:
    if isinstance(tensor, GlobalTensor):
        return tensor.origin.memory, tensor.base
    return origin_of(tensor).memory, tensor.start
