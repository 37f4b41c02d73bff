"""The numbers by which one core's C++ code knows the device's objects."""

import struct
from collections.abc import Callable
from typing import Any, TypeVar

from ascendrun.device.core import Core
from ascendrun.device.memory import Allocation, Buffer
from ascendrun.device.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendrun.dtypes import DType
from ascendrun.report.faults import DeviceFault, illegal
from ascendrun.report.kinds import Kind

Held = TypeVar("Held")


class Handles:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._objects: dict[int, Any] = {}
        self._numbers: dict[Any, int] = {}
        self._places: dict[LocalTensor, bytes] = {}

    def number(self, held: object) -> int:
        if held not in self._numbers:
            number = self._numbers[held] = len(self._objects) + 1
            self._objects[number] = held
        return self._numbers[held]

    def find(self, number: int, kind: type[Held], make: Callable[[], Held]) -> Held:
        """The object behind a handle. One that was never set up gets a new object, which knows what to report."""
        held = self._objects.get(number)
        return held if isinstance(held, kind) else make()

    def place(self, tensor: LocalTensor) -> bytes:
        """An ascendrun::Place."""
        try:
            return self._places[tensor]
        except KeyError:
            place = self._places[tensor] = struct.pack("3q", self.number(tensor.buffer), tensor.start, tensor.size)
            return place

    def local_tensor(self, dtype: DType, buffer: int, start: int, size: int) -> LocalTensor:
        held = self._objects.get(buffer)
        if isinstance(held, Buffer):
            return LocalTensor.at(self._core, held, start, dtype, size)
        unbound = LocalTensor()  # a call may take one that it does not use
        unbound.dtype = dtype
        return unbound

    def global_tensor(self, dtype: DType, allocation: int, offset: int, size: int) -> GlobalTensor:
        tensor = GlobalTensor()
        tensor.set_global_buffer(GlobalAddress(self._allocation(allocation), offset, dtype), size)
        return tensor

    def pointer(self, dtype: DType, address: int) -> GlobalAddress:
        allocation = self._allocation(address)
        return GlobalAddress(allocation, address - allocation.address, dtype)

    def _allocation(self, address: int) -> Allocation:
        allocation = self._core.launch.memory.find(address)
        if allocation is None:
            help = "call SetGlobalBuffer first, with memory from aclrtMalloc, and check the offset that is added to it"
            raise DeviceFault(Kind.OUT_OF_BOUNDS, "a global tensor or pointer lies in no device allocation", help)
        return allocation


def bound(tensor: LocalTensor) -> LocalTensor:
    if not hasattr(tensor, "origin"):
        raise illegal("this LocalTensor points nowhere yet", "take it from a queue or a TBuf before using it")
    return tensor
