"""Names for bytes, in the kernel's own terms."""

from collections.abc import Callable

from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import LocalBuffer, Memory, OnChipMemory
from ascendrun.dtypes import DType


class Late:
    """A text that is put together only if it is shown. The name of a C++ buffer takes a symbolizer to find."""

    def __init__(self, compose: Callable[[], str]) -> None:
        self._compose = compose

    def __str__(self) -> str:
        return self._compose()


def buffer_of(region: Region, address: int) -> LocalBuffer | None:
    buffer, memory = region.buffer, region.memory
    if buffer is not None and buffer.start <= address < buffer.end:
        return buffer
    return (memory.buffer_at(address) if isinstance(memory, OnChipMemory) else None) or buffer


def name_elements(memory: Memory, buffer: LocalBuffer | None, dtype: DType, start: int, end: int) -> str:
    """Such as `x[8:12]`: the elements of an allocation or a buffer that hold these bytes."""
    name, origin = (buffer.name, buffer.start) if buffer else (memory.name, 0)
    return f"{name}[{(start - origin) // dtype.itemsize}:{-((origin - end) // dtype.itemsize)}]"
