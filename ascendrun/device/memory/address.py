"""Pointers into global memory."""

from ascendrun.device.memory.spaces import NOWHERE, Allocation
from ascendrun.dtypes import DType, uint8
from ascendrun.report.faults import whole


class GlobalAddress:
    """A typed pointer into global memory. Adding to it counts elements."""

    __slots__ = ("allocation", "dtype", "offset")

    def __init__(self, allocation: Allocation, offset: int = 0, dtype: DType = uint8) -> None:
        self.allocation = allocation
        self.offset = offset
        self.dtype = dtype

    def __bool__(self) -> bool:
        return self.allocation is not NOWHERE or self.offset != 0

    def __add__(self, elements: int) -> "GlobalAddress":
        return GlobalAddress(
            self.allocation, self.offset + whole("the offset", elements) * self.dtype.bits // 8, self.dtype
        )

    def view(self, dtype: DType) -> "GlobalAddress":
        return GlobalAddress(self.allocation, self.offset, dtype)
