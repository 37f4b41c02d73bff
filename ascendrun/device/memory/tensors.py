"""Tensors: typed positions in a memory. Instructions turn them into regions."""

from collections.abc import Hashable
from contextlib import suppress
from sys import _getframe
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from ascendrun.device.enums import CacheMode, TPosition
from ascendrun.device.memo import keep
from ascendrun.device.memory import scalar_access
from ascendrun.device.memory.address import GlobalAddress as GlobalAddress
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import LocalBuffer, Memory
from ascendrun.device.running import running_unit
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import DeviceFault, illegal, whole
from ascendrun.report.site import Site

_new = object.__new__
AnyTensor = TypeVar("AnyTensor", bound="BaseTensor")


class TensorOwner(Protocol):
    """A core, or the home of stand-ins."""

    tensors: dict[Hashable, "LocalTensor"]


class BaseTensor:
    """What local and global tensors share.

    Decoded steps are cached by their operands, so each tensor has an `origin`: one unchanging object that
    stands for every handle to the same place. `base` is how far a global tensor lies from its origin.
    """

    __slots__ = ("_regions", "base", "buffer", "dtype", "memory", "origin", "size", "start")
    _regions: dict[Any, Region]
    base: int
    buffer: LocalBuffer | None
    dtype: DType
    memory: Memory
    origin: Any
    size: int
    start: int
    __iter__ = None  # Python would otherwise count up through the subscripts, for ever

    def span(self, count: int, *, offset: int = 0, dtype: DType | None = None, align: int = 0) -> Region:
        """`count` elements in a row."""
        strides = ((dtype or self.dtype).itemsize,)
        return self.strided((count,), strides, offset=offset, dtype=dtype, align=align)

    def strided(
        self,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        *,
        offset: int = 0,
        dtype: DType | None = None,
        align: int = 0,
    ) -> Region:
        """Elements at byte strides, from `offset` bytes on. `align` replaces the memory's own rule."""
        key = (shape, strides, offset, dtype, align)
        return self._regions.get(key) or self._remember(
            key, self._region(self.buffer, dtype, offset, shape, strides, None, align)
        )

    def indexed(self, offsets: Array, *, dtype: DType | None = None, align: int = 0, confined: bool = True) -> Region:
        """One element at each byte offset. Unless `confined`, they may lie outside the tensor's buffer."""
        key = (offsets.tobytes(), offsets.shape, offsets.dtype, dtype, align, confined)
        buffer = self.buffer if confined else None
        return self._regions.get(key) or self._remember(
            key, self._region(buffer, dtype, 0, offsets.shape, (), offsets.astype(np.int64), align)
        )

    def _region(
        self,
        buffer: LocalBuffer | None,
        dtype: DType | None,
        offset: int,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        offsets: Array | None,
        align: int,
    ) -> Region:
        memory, start = self.memory, self.start
        alignment = align or memory.alignment
        dtype = dtype or self.dtype
        return Region(memory, buffer, dtype, start + offset, shape, strides, offsets, start, alignment)

    def _remember(self, key: Any, region: Region) -> Region:
        return keep(self._regions, key, region, 4096 if region.offsets is None else 64)

    @property
    def points_nowhere(self) -> bool:
        return not hasattr(self, "origin")

    def require_memory(self, role: str, *names: str) -> None:
        if self.points_nowhere:
            raise self.unbound()
        actual = "GM" if self.memory.is_global else self.memory.name
        if actual not in names:
            raise illegal(f"{role} lies in {actual}; this call takes it in {' or '.join(names)}")

    def get_size(self) -> int:
        return self.size

    def __call__(self, index: int) -> Any:
        return self.get_value(index)

    def get_value(self, index: int) -> Any:
        raise NotImplementedError

    def unbound(self) -> DeviceFault:
        remedy = "call SetGlobalBuffer" if isinstance(self, GlobalTensor) else "take it from a queue or a TBuf"
        return illegal(f"this {type(self).__name__} points nowhere yet", f"{remedy} before using it")


def _offset_in(key: slice | int) -> int:
    """`t[i:]` and `t[i]` both mean the tensor from element i on."""
    if not isinstance(key, slice):
        return whole("the offset", key)
    if key.stop is not None or key.step is not None:
        raise illegal("a tensor subscript takes an offset only, as in t[offset:]")
    return whole("the offset", key.start or 0)


class LocalTensor(BaseTensor):
    """A tensor in an on-chip memory."""

    __slots__ = ("_batch", "_batch_site", "_elements", "_views", "core")
    _batch: set[int] | None  # what the observer returned for the last scalar store
    _batch_site: Site | None
    _elements: Array | None
    _views: dict[int, "LocalTensor"]
    buffer: LocalBuffer
    core: Any  # its owner; the scalar unit of a core, unless this is a stand-in

    if TYPE_CHECKING:  # the kernel language's constructor, which lang/helpers.py supplies

        def __init__(self, dtype: DType = ..., pos: TPosition | None = ..., addr: int = ..., tile_size: int = ...): ...

    @staticmethod
    def at(core: TensorOwner, buffer: LocalBuffer, start: int, dtype: DType, size: int | None = None) -> "LocalTensor":
        """The one tensor of this type and size at this address. By default it runs to the buffer's end."""
        if size is None:
            size = max(buffer.end - start, 0) * 8 // dtype.bits
        key = (buffer, start, dtype, size)
        tensor = core.tensors.get(key)
        if tensor is None:
            tensor = core.tensors[key] = _new(LocalTensor)
            tensor.core, tensor.buffer, tensor.memory = core, buffer, buffer.memory
            tensor.start, tensor.base, tensor.dtype, tensor.size = start, 0, dtype, size
            tensor.origin, tensor._regions, tensor._views, tensor._elements = tensor, {}, {}, None
            tensor._batch = tensor._batch_site = None
        return tensor

    @classmethod
    def unplaced(cls, dtype: DType) -> "LocalTensor":
        """A handle that points nowhere yet. So do its parts and its views as other types."""
        handle = _new(cls)
        handle.dtype, handle.size = dtype, 0
        return handle

    def point_at(self, other: "LocalTensor") -> None:
        """Make this handle mean the same as `other`."""
        for name in (*BaseTensor.__slots__, *LocalTensor.__slots__):
            setattr(self, name, getattr(other, name))

    def __getitem__(self, key: slice | int) -> "LocalTensor":
        offset = _offset_in(key)
        try:
            view = self._views.get(offset)
        except AttributeError:
            return self.unplaced(self.dtype)
        if view is None:
            start = self.start + offset * self.dtype.bits // 8
            view = LocalTensor.at(self.core, self.buffer, start, self.dtype, max(self.size - offset, 0))
            self._views[offset] = view
        return view

    def reinterpret_cast(self, dtype: DType) -> "LocalTensor":
        if not hasattr(self, "origin"):
            return self.unplaced(dtype)
        size = self.size * self.dtype.bits // dtype.bits
        return LocalTensor.at(self.core, self.buffer, self.start, dtype, size)

    def get_length(self) -> int:
        return self.size * self.dtype.bits // 8

    def set_addr_with_offset(self, src: "LocalTensor", offset: int) -> None:
        """Move to element `offset` of `src`. The type stays, and the length in bytes becomes that of `src`."""
        if getattr(self, "origin", None) is self:
            raise illegal("only a handle can be moved", "make one with asc.LocalTensor(dtype)")
        size = src.get_length() * 8 // self.dtype.bits
        self.point_at(LocalTensor.at(src.core, src.buffer, src[offset].start, self.dtype, size))

    def set_user_tag(self, tag: int = 0) -> None:
        """The tag is the buffer's, so it travels through a queue."""
        self.buffer.user_tag = tag

    def get_user_tag(self) -> int:
        return self.buffer.user_tag

    def get_position(self) -> TPosition:
        return self.buffer.position

    def get_value(self, index: int) -> Any:
        core = self.core
        if type(index) is not int:
            index = whole("the index", index)
        if core.is_observed:
            read = core.observer.read_scalar
            site = core.site or core.scopes[frame := _getframe(1)][frame.f_lasti] or core.scopes.site_in(frame)
            read(self.origin, index, site)
        elements = self._own_elements() if self._elements is None else self._elements
        if 0 <= index < len(elements):
            return scalar_access.to_kernel_value(elements[index])
        return scalar_access.to_kernel_value(self._element(index).load()[0])

    def set_value(self, index: int, value: Any) -> None:
        core = self.core
        if type(index) is not int:
            index = whole("the index", index)
        if core.is_observed:
            site = core.site or core.scopes[frame := _getframe(1)][frame.f_lasti] or core.scopes.site_in(frame)
            if self._batch and site is self._batch_site:
                self._batch.add(index)
            else:
                write = core.observer.write_scalar
                self._batch, self._batch_site = write(self.origin, index, site), site
        if index >= 0:
            try:
                self._elements[index] = value  # type: ignore[index]
                return
            except (TypeError, IndexError, OverflowError):  # no view yet, past the memory, or a value that wraps
                self._own_elements()
        self._element(index).store(self.dtype.scalar(value))

    def _element(self, index: int) -> Region:
        return self.span(1, offset=index * self.dtype.itemsize)

    def _own_elements(self) -> Array:
        """Everything from the tensor's start to the end of the memory."""
        scalar_access.require_whole_bytes(self.dtype)
        tail = self.memory.data[self.start :] if self.start >= 0 else self.memory.data[:0]
        self._elements = np.frombuffer(tail, self.dtype.numpy, len(tail) // self.dtype.itemsize)
        return self._elements


class GlobalTensor(BaseTensor):
    """A tensor in global memory. Its size is a note only: the allocation sets the bounds."""

    __slots__ = ("bypasses_l2", "skew")
    bypasses_l2: bool  # of an origin
    skew: int  # of an origin: by how many bytes its tensors miss the alignment of their elements

    def set_global_buffer(self, buffer: GlobalAddress | None, buffer_size: int = 0) -> None:
        """None, as for an absent input, is a null pointer: a fault only once the tensor is used."""
        if buffer is None:
            self.size = buffer_size
            with suppress(AttributeError):
                del self.origin
        elif isinstance(buffer, GlobalAddress):
            self._place(buffer, buffer_size, False)
        else:
            raise illegal(f"set_global_buffer takes a global address, not {type(buffer).__name__}")

    def set_l2_cache_hint(self, mode: CacheMode) -> None:
        """It changes how long a copy takes, never what it gives. Only the profiler looks at it."""
        if hasattr(self, "origin"):
            self._place(self.get_phy_addr(), self.size, mode == CacheMode.CACHE_MODE_DISABLE)

    def _remember(self, key: Any, region: Region) -> Region:
        region.bypasses_l2 = self.bypasses_l2
        return super()._remember(key, region)

    def _place(self, buffer: GlobalAddress, buffer_size: int, bypasses_l2: bool) -> None:
        origins, skew = buffer.allocation.origins.setdefault(buffer.dtype, {}), buffer.offset % buffer.dtype.itemsize
        origin = origins.get((skew, bypasses_l2))
        if origin is None:
            origin = origins[skew, bypasses_l2] = global_origin(buffer.allocation, buffer.dtype, skew, bypasses_l2)
        self.origin, self.dtype, self.base, self.size = origin, buffer.dtype, buffer.offset, buffer_size

    def __getitem__(self, key: slice | int) -> "GlobalTensor":
        # One of these is made per copy, so it carries only what differs from its origin.
        view = GlobalTensor()
        try:
            offset = key.start  # type: ignore[union-attr]
            if type(offset) is not int or key.stop is not key.step:  # type: ignore[union-attr]
                offset = _offset_in(key)
            view.origin = self.origin
        except AttributeError:
            offset = _offset_in(key)
            if not hasattr(self, "origin"):
                view.size = 0
                return view
            view.origin = self.origin
        view.dtype = dtype = self.dtype
        view.base = self.base + (offset * dtype.bits >> 3)
        view.size = self.size - offset
        return view

    def get_size(self) -> int:
        return max(self.size, 0)

    def get_phy_addr(self, offset: int = 0) -> GlobalAddress:
        if not hasattr(self, "origin"):
            raise self.unbound()
        return GlobalAddress(self.origin.memory, self.base, self.dtype) + offset

    def reinterpret_cast(self, dtype: DType) -> "GlobalTensor":
        view = GlobalTensor()
        if hasattr(self, "origin"):
            address = self.get_phy_addr().view(dtype)
            view._place(address, self.size * self.dtype.bits // dtype.bits, self.origin.bypasses_l2)
        return view

    def get_value(self, index: int) -> Any:
        return scalar_access.to_kernel_value(scalar_access.load_global(running_unit(), self.get_phy_addr(index), 1)[0])

    def set_value(self, index: int, value: Any) -> None:
        scalar_access.store_global(running_unit(), self.get_phy_addr(index), value)


def global_origin(memory: Memory, dtype: DType, skew: int, bypasses_l2: bool) -> GlobalTensor:
    origin = _new(GlobalTensor)
    origin.memory, origin.buffer, origin.dtype, origin.skew, origin.bypasses_l2 = memory, None, dtype, skew, bypasses_l2
    origin.origin, origin.start, origin.base, origin.size, origin._regions = origin, 0, 0, 0, {}
    return origin


def origin_of(tensor: AnyTensor) -> AnyTensor:
    try:
        return tensor.origin  # type: ignore[no-any-return]
    except AttributeError:
        raise tensor.unbound() from None
