"""What include/ascendrun/buffers.h asks of the device."""

from functools import cache, partial
from typing import Any

from ascendrun.cpp.handles import Handles, bound
from ascendrun.cpp.rows import Prepared
from ascendrun.cpp.services import Services, hot
from ascendrun.device.core import Core
from ascendrun.device.enums import HardEvent, Hardware, PipeID, TPosition
from ascendrun.device.isa.copy import DataCopyParams
from ascendrun.device.pipe import BufferOwner, TPipe, current_tpipe
from ascendrun.device.pools import LocalMemAllocator, TBufPool
from ascendrun.device.que_sync import TQueSync
from ascendrun.device.queues import TBuf, TQue, TQueBind
from ascendrun.device.stack_buffer import stack_buffer
from ascendrun.device.tensors import GlobalTensor, LocalTensor
from ascendrun.dtypes import DType
from ascendrun.report.faults import illegal
from ascendrun.report.site import Site


class BufferCalls(Services):
    def __init__(self, core: Core, handles: Handles) -> None:
        super().__init__(core, handles)
        self._pipe_addresses: dict[TPipe, int] = {}
        self._pipe_sites: dict[TPipe, Site] = {}
        self._placed: dict[int, dict[int, int]] = {}  # by holder, the addresses that its buffers have got so far

    def _queue(self, number: int) -> TQueBind:
        return self._handles.find(number, TQueBind, TQueBind)

    def _owner(self, number: int) -> BufferOwner:
        return self._handles.find(number, BufferOwner, TBufPool)

    def _pipe(self, number: int) -> TPipe:
        return self._handles.find(number, TPipe, partial(current_tpipe, self._core))

    def _pool(self, number: int) -> TBufPool:
        return self._handles.find(number, TBufPool, TBufPool)

    def make_queue(self, number: int, src: int, dst: int, depth: int) -> int:
        def make() -> TQueBind:
            if dst == TPosition.MAX:
                return TQue(TPosition(src), depth)
            return TQueBind(TPosition(src), TPosition(dst), depth)

        return self._handles.number(self._handles.find(number, TQueBind, make))

    def make_buffer(self, number: int, position: int) -> int:
        return self._handles.number(self._handles.find(number, TBuf, partial(TBuf, TPosition(position))))

    def make_pool(self, number: int, position: int, count: int) -> int:
        return self._handles.number(self._handles.find(number, TBufPool, partial(TBufPool, TPosition(position), count)))

    def make_allocator(self, memory: int) -> int:
        return self._handles.number(LocalMemAllocator(Hardware(memory)))

    def make_pipe(self, address: int) -> int:
        pipe = TPipe()
        self._pipe_addresses[pipe] = address
        self._pipe_sites[pipe] = self._core.where()
        return self._handles.number(pipe)

    def drop_pipe(self, number: int, address: int) -> None:
        """The destructor. That of a copy, or of a pipe that was destroyed already, has nothing to do."""
        pipe = self._pipe(number)
        if pipe is self._core.tpipe and self._pipe_addresses[pipe] == address:
            self._core.site = self._pipe_sites[pipe]  # a closing brace would tell less
            pipe.destroy()

    def pipe_address(self) -> int:
        return self._pipe_addresses[current_tpipe(self._core)]

    def init_buffer(self, owner: int, holder: int, count: int | None, length: int) -> bool:
        if count is None:
            return self._owner(owner).init_buffer(self._handles.find(holder, TBuf, TBuf), len=length)
        return self._owner(owner).init_buffer(self._queue(holder), count, length)

    def init_pool(self, owner: int, pool: int, length: int, shared: int | None) -> bool:
        return self._owner(owner).init_buf_pool(self._pool(pool), length, self._pool(shared) if shared else None)

    def pool_address(self, pool: int) -> int:
        return self._pool(pool).get_cur_addr()

    def set_pool_address(self, pool: int, address: int) -> None:
        self._pool(pool).set_cur_addr(address)

    def place_buffer(self, pool: int, holder: int, index: int, count: int, address: int, length: int) -> None:
        """A holder gets its memory when each of its buffers has an address."""
        if index >= count:
            raise illegal(f"InitBufHandle names buffer {index}, and InitStartBufHandle has announced {count}")
        placed = self._placed.setdefault(holder, {})
        placed[index] = address
        if len(placed) == count:
            addresses = [address for _, address in sorted(self._placed.pop(holder).items())]
            held = self._handles.find(holder, TBuf, partial(self._queue, holder))  # type: ignore[arg-type]
            self._pool(pool).init_buffer_at(held, addresses, length)

    def tell_owner(self, owner: int, method: str) -> None:
        getattr(self._owner(owner), method)()

    def ask_queue(self, queue: int, method: str) -> Any:
        return getattr(self._queue(queue), method)()

    def fetch_event_id(self, pipe: int, event: int) -> int:
        return self._pipe(pipe).fetch_event_id(HardEvent(event))

    def alloc_event_id(self, pipe: int, event: int) -> int:
        return self._pipe(pipe).alloc_event_id(HardEvent(event))

    def release_event_id(self, pipe: int, event_id: int, event: int) -> None:
        self._pipe(pipe).release_event_id(event_id, HardEvent(event))

    def set_between(self, src: int, dst: int, event_id: int) -> None:
        TQueSync(PipeID(src), PipeID(dst)).set_flag(event_id)

    def wait_between(self, src: int, dst: int, event_id: int) -> None:
        TQueSync(PipeID(src), PipeID(dst)).wait_flag(event_id)

    def base_address(self, pipe: int, position: int) -> int:
        return self._pipe(pipe).get_base_addr(TPosition(position))

    def init_spill(self, pipe: int, workspace: GlobalTensor, size: int) -> None:
        self._pipe(pipe).init_spm_buffer(workspace, size)

    def spill(self, pipe: int, method: str, tensor: LocalTensor, amount: int | list[int], offset: int) -> None:
        rows = DataCopyParams(*amount) if isinstance(amount, list) else amount
        getattr(self._pipe(pipe), method)(tensor, rows, offset)

    def next_address(self, allocator: int) -> int:
        return self._handles.find(allocator, LocalMemAllocator, LocalMemAllocator).get_cur_addr()

    def allocate(self, dtype: DType, number: int, position: int | None, size: int) -> bytes:
        allocator = self._handles.find(number, LocalMemAllocator, LocalMemAllocator)
        return self._handles.place(allocator.alloc(None if position is None else TPosition(position), dtype, size))

    def stack_buffer(self, dtype: DType, position: int) -> bytes:
        return self._handles.place(stack_buffer(self._core, TPosition(position)).reinterpret_cast(dtype))

    @hot
    def buffer_tensor(self, site: Site, dtype: DType, number: int, size: int | None, offset: int) -> Prepared:
        buffer = self._handles.find(number, TBuf, TBuf)
        if size is None:
            return self._giving_tensor(site, partial(buffer.get, dtype))
        return self._giving_tensor(site, partial(buffer.get_with_offset, size, offset, dtype))

    @hot
    def alloc_tensor(self, site: Site, dtype: DType, queue: int) -> Prepared:
        return self._giving_tensor(site, partial(self._queue(queue).alloc_tensor, dtype))

    @hot
    def deque(self, site: Site, dtype: DType, queue: int, *route: int) -> Prepared:
        return self._giving_tensor(site, partial(self._queue(queue).deque, dtype, *map(TPosition, route)))

    @hot
    def enque(self, site: Site, queue: int, tensor: LocalTensor, *route: int) -> Prepared:
        return self._at(site, partial(self._queue(queue).enque, bound(tensor), *map(TPosition, route)))

    @hot
    def free_tensor(self, site: Site, queue: int, tensor: LocalTensor) -> Prepared:
        return self._at(site, partial(self._queue(queue).free_tensor, bound(tensor)))

    def _at(self, site: Site, action: "partial[Any]") -> Prepared:
        core = self._core

        def run(_: int, __: int) -> Any:
            core.site = site
            return action()

        return run

    def _giving_tensor(self, site: Site, action: "partial[LocalTensor]") -> Prepared:
        core, place = self._core, cache(self._handles.place)

        def run(_: int, __: int) -> bytes:
            core.site = site
            return place(action())

        return run
