"""The scalar unit's loads and stores in global memory."""

from typing import Any, Protocol

import numpy as np

from ascendrun.device.memory.address import GlobalAddress
from ascendrun.device.memory.spaces import Allocation, poison
from ascendrun.device.running import running_unit
from ascendrun.dtypes import Array, DType, uint8
from ascendrun.report.faults import illegal
from ascendrun.report.site import Site


class _Hooks(Protocol):
    def read_global(self, allocation: Allocation, offset: int, dtype: DType, count: int, site: Site) -> None: ...
    def write_global(
        self, allocation: Allocation, offset: int, dtype: DType, element: Any, cached: bool, site: Site
    ) -> None: ...


class ScalarUnit(Protocol):
    """A core, as far as these accesses need it."""

    @property
    def observer(self) -> _Hooks: ...
    def where(self) -> Site: ...
    def note_poll(self) -> None: ...


def to_kernel_value(element: Any) -> Any:
    """Integers become plain ints. Floats keep their width, so that arithmetic on them rounds as on a chip."""
    return element.item() if element.dtype.kind in "iub" else element


def require_whole_bytes(dtype: DType) -> None:
    if dtype.bits < 8:
        raise illegal(f"the scalar unit cannot address single {dtype} elements")


def load_global(core: ScalarUnit, address: GlobalAddress, count: int) -> Array:
    allocation, offset, dtype = address.allocation, address.offset, address.dtype
    require_whole_bytes(dtype)
    core.note_poll()
    core.observer.read_global(allocation, offset, dtype, count, core.where())
    if not _is_inside(allocation, offset, count * dtype.itemsize):
        return np.full(count, poison(dtype))
    return np.frombuffer(allocation.data, dtype.numpy, count, offset)


def store_global(
    core: ScalarUnit, address: GlobalAddress, value: Any, *, cached: bool = True, bits: DType | None = None
) -> None:
    """Store one element, through the core's data cache unless `cached` is off. `bits` is the type of a bit pattern."""
    allocation, offset, dtype = address.allocation, address.offset, address.dtype
    require_whole_bytes(dtype)
    stored = bits or dtype
    element = stored.scalar(value)
    core.observer.write_global(allocation, offset, dtype, element, cached, core.where())
    if _is_inside(allocation, offset, dtype.itemsize):
        np.frombuffer(allocation.data, stored.numpy, 1, offset)[0] = element


def read_global(address: GlobalAddress, size: int) -> bytes:
    """`size` bytes, as a kernel reads its tiling struct."""
    return load_global(running_unit(), address.view(uint8), size).tobytes()


def _is_inside(allocation: Allocation, offset: int, size: int) -> bool:
    return allocation.size - size >= offset >= 0
