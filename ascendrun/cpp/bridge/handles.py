"""The numbers by which one core's C++ code knows the device's objects."""

import struct
from collections.abc import Callable, Hashable
from typing import Any

from ascendrun.device.engine.core import Core
from ascendrun.device.memory.spaces import Allocation, LocalBuffer
from ascendrun.device.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendrun.device.objects.tbuf import UnbackedTensor
from ascendrun.device.objects.tpipe import NO_PIPE
from ascendrun.dtypes import DType
from ascendrun.report.faults import DeviceFault
from ascendrun.report.kinds import Kind

_UNBACKED = -1  # the number of the buffer of a TBuf that has none


class Handles:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._objects: dict[int, Any] = {}
        self._numbers: dict[Any, int] = {}
        self._recipes: dict[int, Hashable] = {}
        self.scoped: dict[int, Any] = {}  # by address
        self._places: dict[LocalTensor, bytes] = {}

    def number(self, held: object) -> int:
        if held not in self._numbers:
            number = self._numbers[held] = len(self._objects) + 1
            self._objects[number] = held
        return self._numbers[held]

    def held(self, number: int) -> Any:
        return self._objects[number] if number else NO_PIPE

    def number_for(self, number: int, recipe: Hashable, make: Callable[[], object]) -> int:
        """A global variable keeps its number from core to core. It holds here too if it was made alike here."""
        if self._recipes.get(number) != recipe:
            number = self.number(make())
            self._recipes[number] = recipe
        return number

    def address_of(self, held: object) -> int:
        """Of the C++ object that stands for it."""
        return next(address for address, each in self.scoped.items() if each is held) if held else 0

    def place(self, tensor: LocalTensor) -> bytes:
        """An ascendrun::Place."""
        try:
            return self._places[tensor]
        except KeyError:
            if not hasattr(tensor, "origin"):
                return struct.pack("3q", _UNBACKED * isinstance(tensor, UnbackedTensor), 0, 0)
            place = self._places[tensor] = struct.pack("3q", self.number(tensor.buffer), tensor.start, tensor.size)
            return place

    def local_tensor(self, dtype: DType, buffer: int, start: int, size: int) -> LocalTensor:
        held = self._objects.get(buffer)
        if isinstance(held, LocalBuffer):
            return LocalTensor.at(self._core, held, start, dtype, size)
        # A call may take one that it does not use.
        return (UnbackedTensor if buffer == _UNBACKED else LocalTensor).unplaced(dtype)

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
