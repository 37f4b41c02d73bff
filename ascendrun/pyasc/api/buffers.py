"""pyasc's pipes, queues and buffers, with what its compiler does to them when it inserts synchronisation.

It then drops the kernel's own enqueues, and a dequeue means the tensor that the queue gave out last.
"""

from math import prod
from sys import _getframe
from typing import Any

from ascendrun import lang
from ascendrun.device.engine.core import running_core
from ascendrun.device.enums import HardEvent, TPosition
from ascendrun.device.objects.tbuf import UnbackedTensor
from ascendrun.dtypes import DType, int32
from ascendrun.pyasc.api.tensors import LocalTensor
from ascendrun.pyasc.values.crossing import Handle, core_state, lift, lower, on_device
from ascendrun.pyasc.values.missing import refuse
from ascendrun.pyasc.values.scalars import Scalar
from ascendrun.report.faults import DeviceFault
from ascendrun.report.kinds import Kind

_new = object.__new__
Handle.by_device_class[UnbackedTensor] = LocalTensor


class _Holder(Handle):
    __slots__ = ()

    def init_buf_handle(self, *args: Any, **kwargs: Any) -> None:
        refuse("init_buf_handle (pools of the kernel's own making)")

    def init_start_buf_handle(self, *args: Any, **kwargs: Any) -> None:
        refuse("init_start_buf_handle (pools of the kernel's own making)")


class TQueBind(_Holder, wraps=lang.TQueBind):
    """Four of its calls run a dozen times per tile. Each goes straight to the device in its commonest form."""

    _device_class: type = lang.TQueBind

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._core, self._state = running_core(), core_state()
        self._allocated: Any = None
        self.on_core = on_device(self._device_class, *args, **kwargs)

    def alloc_tensor(self, dtype: DType | LocalTensor | None = None, *, tensor: LocalTensor | None = None) -> Any:
        if type(dtype) is not DType or self._state.inserts_sync:
            self._allocated = on_device(self.on_core.alloc_tensor, _asked(tensor or dtype))
            return _deliver(self._allocated, tensor or dtype)
        core, given = self._core, _new(LocalTensor)
        core.site = core.scopes[frame := _getframe(1)][frame.f_lasti] or core.scopes.site_in(frame)
        try:
            given.on_core = self._allocated = self.on_core.alloc_tensor(dtype)
        finally:
            core.site = None
        return given

    def enque(self, tensor: LocalTensor, src_user_pos: Any = None, dst_user_pos: Any = None) -> None:
        if not self._state.inserts_sync:
            self.on_core.enque(tensor.on_core, src_user_pos, dst_user_pos)

    def deque(
        self,
        dtype: DType | LocalTensor | None = None,
        src_user_pos: Any = None,
        dst_user_pos: Any = None,
        *,
        tensor: LocalTensor | None = None,
    ) -> Any:
        wanted = tensor or dtype
        if self._state.inserts_sync:
            if self._allocated is None:
                message = "dequeues from a queue that has given out no tensor"
                raise DeviceFault(Kind.QUEUE, message, "call alloc_tensor first")
            return _deliver(self._allocated.reinterpret_cast(_type_of(wanted)), wanted)
        if type(wanted) is not DType:
            return _deliver(self.on_core.deque(_asked(wanted), src_user_pos, dst_user_pos), wanted)
        given = _new(LocalTensor)
        given.on_core = self.on_core.deque(wanted, src_user_pos, dst_user_pos)
        return given

    def free_tensor(self, tensor: LocalTensor) -> None:
        if self._state.inserts_sync:
            on_device(self.on_core.free_tensor, tensor)
        else:
            self.on_core.free_tensor(tensor.on_core)


class TQue(TQueBind):
    _device_class = lang.TQue


def _extents(shape: Any) -> tuple[int, ...]:
    extents = lower(shape)
    return tuple(extents) if isinstance(extents, list) else (extents,)


def _type_of(wanted: Any) -> Any:
    return wanted.dtype if isinstance(wanted, LocalTensor) else wanted


def _asked(wanted: Any) -> Any:
    """A type, or for the in-place forms a tensor that the device may move."""
    if not isinstance(wanted, LocalTensor):
        return wanted
    return getattr(wanted.on_core, "origin", None) or lang.LocalTensor(wanted.dtype)


def _deliver(tensor: Any, wanted: Any) -> Any:
    """The in-place forms pass a handle instead of a type."""
    if not isinstance(wanted, LocalTensor):
        return lift(tensor)
    wanted.on_core = tensor
    return None


class TBuf(_Holder, wraps=lang.TBuf):
    def get(self, dtype: DType, len: Any = None, shape: Any = None) -> Any:
        tensor = lift(on_device(self.on_core.get, dtype, len or None))
        tensor.shape = None if shape is None else _extents(shape)
        return tensor

    def alloc_tensor(self, dtype: DType | LocalTensor | None = None, *, tensor: LocalTensor | None = None) -> Any:
        return _deliver(on_device(self.on_core.alloc_tensor, _type_of(tensor or dtype)), tensor or dtype)

    def __getattr__(self, name: str) -> Any:
        """pyasc's TBuf inherits every call of a queue."""
        if not name.startswith("_") and hasattr(TQueBind, name):
            refuse(f"{name} on a TBuf")
        raise AttributeError(f"a TBuf has no {name!r}")


class TPipe(Handle, wraps=lang.TPipe):
    def __init__(self) -> None:
        """pyasc merges all of a kernel's pipes into one at its start, those that its passes need among them."""
        state, self._site = core_state(), running_core().where()
        if state.pipe is None:
            self.on_core = on_device(lang.TPipe.as_at_kernel_start if state.inserts_sync else lang.TPipe)
        elif state.inserts_sync or state.automatic_buffers or state.unrolled or state.pipe._site is not self._site:
            self.on_core = state.pipe.on_core
        else:  # the kernel's one pipe, in a loop
            state.pipe.on_core.leave_scope()
            self.on_core = on_device(lang.TPipe)
        state.pipe = state.pipe if state.pipe and state.pipe.on_core is self.on_core else self

    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        return Scalar(on_device(self.on_core.alloc_event_id, event), int32)

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        return Scalar(on_device(self.on_core.fetch_event_id, event), int32)

    def release_event_id(self, id: Any, event: HardEvent = HardEvent.V_S) -> None:
        on_device(self.on_core.release_event_id, id, event)

    def get_base_addr(self, logic_pos: TPosition) -> Scalar:
        """Addresses here are offsets into their memory, as on a chip, so every memory starts at 0."""
        on_device(self.on_core.get_base_addr, logic_pos)
        return Scalar(0, int32)


def get_tpipe_ptr() -> TPipe:
    pipe: TPipe | None = core_state().pipe
    if pipe is None:
        pipe = _new(TPipe)
        pipe.on_core = lang.get_tpipe_ptr()  # stops the core when it is used
    return pipe


class LocalTensorAuto(LocalTensor):
    """pyasc inlines every call and unrolls static_range, then gives each of these one buffer for the whole kernel."""

    def __init__(self, dtype: DType, shape: Any) -> None:
        state, self.shape = core_state(), _extents(shape)
        if state.inserts_sync is None:
            state.inserts_sync = True
        size = prod(self.shape)
        place, length = (running_core().where(), *state.unrolled), size * dtype.itemsize
        buffer, capacity = state.automatic_buffers.get(place, (None, -1))
        if capacity < length:
            buffer = lang.TBuf()
            on_device((state.pipe or TPipe()).on_core.init_buffer, buffer, length)
            state.automatic_buffers[place] = (buffer, length)
        self.on_core = buffer.get(dtype, size)
