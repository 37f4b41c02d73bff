"""UB and the cube core meet in global memory. The vendor's code uses the system's workspace; this has its own."""

from collections import defaultdict, deque

import numpy as np

from ascendrun.device.enums import MTE2, MTE3, V
from ascendrun.device.matmul import steps
from ascendrun.device.matmul.server import Link
from ascendrun.device.matmul.steps import Cause, Rows, issue
from ascendrun.device.memory.spaces import Allocation
from ascendrun.device.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.report.faults import illegal


def whole_blocks(tensor: LocalTensor) -> int:
    """The bytes that the vendor's copy of a tensor moves."""
    size = tensor.get_length() // BLOCK_BYTES * BLOCK_BYTES
    if not size:
        raise illegal(f"the Matmul object copies its tensors in UB whole, and this one has {tensor.get_length()} bytes")
    return size


class Transit:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._core = link.core
        self._spare: dict[tuple[str, int], list[Allocation]] = defaultdict(list)
        # By operand: each copy, with how many requests had been posted before it.
        self._sent: dict[str, deque[tuple[Allocation, int]]] = defaultdict(deque)

    def send(self, cause: Cause, name: str, tensor: LocalTensor) -> GlobalTensor:
        """The whole tensor leaves at once, after the vector pipe's work."""
        core, sent, size = self._core, self._sent[name], whole_blocks(tensor)
        while len(sent) > 1 and self._link.served > sent[1][1]:  # the cube has moved on to a later copy
            self._give_back(name, sent.popleft()[0])
        room = self.room(name, tensor)
        sent.append((room.origin.memory, self._link.posted))
        self._order(V, MTE3)
        issue(core, cause, steps.send, room.origin, tensor.origin, size // tensor.dtype.itemsize)
        return room

    def room(self, name: str, tensor: LocalTensor) -> GlobalTensor:
        size = whole_blocks(tensor)
        if spare := self._spare[name, size]:
            allocation = spare.pop()
        else:
            allocation = Allocation(f"({name} in UB)", size, size, data=np.zeros(size, np.uint8))
            allocation.is_private = True
        room = GlobalTensor()
        room.set_global_buffer(GlobalAddress(allocation, 0, tensor.dtype))
        return room

    def receive(self, cause: Cause, dst: LocalTensor, room: GlobalTensor, rows: Rows) -> None:
        self.fetch(cause, dst, room, rows)
        self.await_fetched()
        self._give_back("C", room.origin.memory)

    def fetch(self, cause: Cause, dst: LocalTensor, src: GlobalTensor, rows: Rows) -> None:
        issue(self._core, cause, steps.fetch, dst.origin, src.origin, rows, base=src.base)

    def await_fetched(self) -> None:
        self._order(MTE2, V)

    def _give_back(self, name: str, allocation: Allocation) -> None:
        self._spare[name, allocation.size].append(allocation)

    def _order(self, first: int, second: int) -> None:
        self._core.events.borrow_ids((first, second))
        self._core.observer.wait(second, self._core.observer.signal(first))
