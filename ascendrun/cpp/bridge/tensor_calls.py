"""What the headers ask of the device about tensors, their elements and the kernel's tiling."""

import os
from collections.abc import Sequence

from ascendrun import dtypes
from ascendrun.cpp.bridge.handles import Handles
from ascendrun.cpp.bridge.row_calls import Prepared
from ascendrun.cpp.bridge.services import MISSING_RETURN, Services, assertion_message, hot, require_tiling_key
from ascendrun.device.engine.core import Core
from ascendrun.device.memory import scalar_access
from ascendrun.device.memory.dump import dump_text
from ascendrun.device.memory.spaces import Memory
from ascendrun.device.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor, origin_of
from ascendrun.device.objects.tensor_list import ListTensorDesc, TensorDesc
from ascendrun.dtypes import DType
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.faults import DeviceFault, Violation
from ascendrun.report.kinds import Kind, Severity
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
        print_text(dump_text(*_first_byte(tensor), tensor.dtype, label, count, shape))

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

    def remainder_by_zero(self) -> None:
        message = "a remainder is taken by 0, which C++ leaves undefined; a chip goes on"
        help = "harmless only if nothing uses the result; skip it when the divisor is 0"
        self._core.violate(Violation(Kind.ILLEGAL_OPERAND, message, help, Severity.WARNING))

    def parameters_differ(self) -> None:
        raise BadInput("an #if gives the kernel's parameters other sizes on the host than on this core")

    def refuse(self, what: str) -> None:
        raise Unsupported(f"{what} is not simulated")


def print_text(text: str) -> None:
    left = text.encode()
    while left:
        left = left[os.write(_STDOUT, left) :]


def _first_byte(tensor: LocalTensor | GlobalTensor) -> tuple[Memory, int]:
    if isinstance(tensor, GlobalTensor):
        return tensor.origin.memory, tensor.base
    return origin_of(tensor).memory, tensor.start
