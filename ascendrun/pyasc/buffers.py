"""pyasc's pipes, queues and buffers, with what its compiler does to them when it inserts synchronisation.

It then drops the kernel's own enqueues, and a dequeue means the tensor that the queue gave out last.
"""

from math import prod
from typing import Any

from ascendrun import lang
from ascendrun.device.core import running_core
from ascendrun.device.enums import HardEvent, Hardware, TPosition
from ascendrun.dtypes import DType, float32, int32, int64, uint32, uint64
from ascendrun.pyasc.crossing import Handle, core_state, lift, lower, on_device
from ascendrun.pyasc.missing import refuse
from ascendrun.pyasc.scalars import Scalar
from ascendrun.pyasc.tensors import LocalTensor
from ascendrun.report.faults import DeviceFault
from ascendrun.report.kinds import Kind


class TQueBind(Handle):
    _allocated: Any = None

    def __init__(
        self, src: TPosition = TPosition.VECIN, dst: TPosition = TPosition.VECIN, depth: int = 0, mask: int = 0
    ) -> None:
        _require_plain(mask)
        self.device = lang.TQueBind(src, dst, int(depth))

    def alloc_tensor(self, dtype: DType | LocalTensor | None = None, *, tensor: LocalTensor | None = None) -> Any:
        wanted = tensor or dtype
        self._allocated = on_device(self.device.alloc_tensor, _type_of(wanted))
        return _deliver(self._allocated, wanted)

    def enque(self, tensor: LocalTensor, src_user_pos: Any = None, dst_user_pos: Any = None) -> None:
        if not core_state().inserts_sync:
            on_device(self.device.enque, tensor.bound, src_user_pos, dst_user_pos)

    def deque(
        self,
        dtype: DType | LocalTensor | None = None,
        src_user_pos: Any = None,
        dst_user_pos: Any = None,
        *,
        tensor: LocalTensor | None = None,
    ) -> Any:
        wanted = tensor or dtype
        if not core_state().inserts_sync:
            return _deliver(on_device(self.device.deque, _type_of(wanted), src_user_pos, dst_user_pos), wanted)
        if self._allocated is None:
            raise DeviceFault(
                Kind.QUEUE, "dequeues from a queue that has given out no tensor", "call alloc_tensor first"
            )
        return _deliver(self._allocated.reinterpret_cast(_type_of(wanted)), wanted)

    def init_buf_handle(self, *args: Any, **kwargs: Any) -> None:
        refuse("init_buf_handle (pools of the kernel's own making)")

    def init_start_buf_handle(self, *args: Any, **kwargs: Any) -> None:
        refuse("init_start_buf_handle (pools of the kernel's own making)")


def _extents(shape: Any) -> tuple[int, ...]:
    extents = lower(shape)
    return tuple(extents) if isinstance(extents, list) else (extents,)


def _require_plain(mask: int) -> None:
    if mask:
        refuse(f"a queue with mask {mask} (conversion between ND and NZ)")


def _type_of(wanted: Any) -> Any:
    return wanted.dtype if isinstance(wanted, LocalTensor) else wanted


def _deliver(tensor: Any, wanted: Any) -> Any:
    """The in-place forms pass a handle instead of a type."""
    if not isinstance(wanted, LocalTensor):
        return lift(tensor)
    wanted.device = tensor
    return None


class TQue(TQueBind):
    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 1, mask: int = 0) -> None:
        _require_plain(mask)
        self.device = lang.TQue(pos, int(depth))


class TBuf(Handle):
    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self.device = lang.TBuf(pos)

    def get(self, dtype: DType, len: Any = None, shape: Any = None) -> Any:
        tensor = lift(on_device(self.device.get, dtype, len or None))
        tensor.shape = None if shape is None else _extents(shape)
        return tensor

    # A TBuf inherits the calls of a queue. Having no events, it just lends its one buffer.

    def alloc_tensor(self, dtype: DType | LocalTensor | None = None, *, tensor: LocalTensor | None = None) -> Any:
        wanted = tensor or dtype
        return _deliver(on_device(self.device.get, _type_of(wanted)), wanted)

    def free_tensor(self, tensor: LocalTensor) -> None:
        if tensor.bound.buffer is not on_device(self.device.get, tensor.dtype).buffer:
            message = f"a tensor of {tensor.bound.buffer.name} is freed through another buffer"
            raise DeviceFault(Kind.QUEUE, message, "a tensor goes back to where it came from")

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and (hasattr(TQueBind, name) or hasattr(lang.TQueBind, name)):
            refuse(f"{name} on a TBuf")
        return super().__getattr__(name)


class TBufPool(Handle):
    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: int = 4) -> None:
        self.device = lang.TBufPool(pos, int(buf_id_size))


class TPipe(Handle):
    def __init__(self) -> None:
        """pyasc merges the pipe that automatic tensors need with the kernel's own."""
        state = core_state()
        self.device = state.pipe.device if state.automatic_buffers else on_device(lang.TPipe)
        state.pipe = self

    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        return Scalar(on_device(self.device.alloc_event_id, event), int32)

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        return Scalar(on_device(self.device.fetch_event_id, event), int32)

    def release_event_id(self, id: Any, event: HardEvent = HardEvent.V_S) -> None:
        on_device(self.device.release_event_id, id, event)

    def get_base_addr(self, logic_pos: TPosition) -> Scalar:
        """Addresses here are offsets into their memory, as on a chip, so every memory starts at 0."""
        on_device(self.device.get_base_addr, logic_pos)
        return Scalar(0, int32)


def get_tpipe_ptr() -> TPipe:
    pipe: TPipe | None = core_state().pipe
    if pipe is None:
        raise DeviceFault(Kind.QUEUE, "the kernel asks for its TPipe, but has made none")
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
            buffer = TBuf()
            (state.pipe or TPipe()).init_buffer(buffer, length)
            state.automatic_buffers[place] = (buffer, length)
        self.device = buffer.device.get(dtype, size)


class LocalMemAllocator(Handle):
    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        self.device = lang.LocalMemAllocator(hard)

    def get_cur_addr(self) -> Scalar:
        return Scalar(self.device.get_cur_addr(), uint32)


class TensorDesc(Handle):
    def __init__(self, dtype: DType = float32) -> None:
        self.device = lang.TensorDesc(dtype)

    def get_dim(self) -> Scalar:
        return Scalar(self.device.get_dim(), uint64)

    def get_index(self) -> Scalar:
        return Scalar(self.device.get_index(), uint64)

    def get_shape(self, offset: Any) -> Scalar:
        return Scalar(on_device(self.device.get_shape, offset), int64)


class ListTensorDesc(Handle):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.device = on_device(lang.ListTensorDesc, *args, **kwargs)
