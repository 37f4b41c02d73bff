"""The object's buffers in L1 and L0C, with the events that hand them back to the pipe that fills them."""

from collections.abc import Hashable
from typing import Any

from ascendrun.device.engine.core import Core
from ascendrun.device.enums import TPosition
from ascendrun.device.memory.spaces import LocalBuffer
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.dtypes import DType
from ascendrun.report.site import Site


class Slots:
    """Buffers that are filled in turn. Each keeps what it holds until then, which is L1's cache of an operand."""

    def __init__(self, core: Core, tensors: list[LocalTensor], filler: int, user: int) -> None:
        self._observer = core.observer
        self._tensors = tensors
        self._filler, self._user = filler, user
        self._next = 0
        self._contents: dict[LocalTensor, Hashable] = {}
        self._holders: dict[Hashable, LocalTensor] = {}
        self._releases: dict[LocalTensor, Any] = {}

    def __len__(self) -> int:
        return len(self._tensors)

    def extend(self, tensors: list[LocalTensor]) -> None:
        self._tensors += tensors

    def holding(self, contents: Hashable) -> LocalTensor | None:
        return self._holders.get(contents)

    def claim(self, contents: Hashable = None) -> LocalTensor:
        slot = self._tensors[self._next]
        self._next = (self._next + 1) % len(self._tensors)
        if slot in self._releases:
            self._observer.wait(self._filler, self._releases.pop(slot))
        self._holders.pop(self._contents.get(slot), None)
        self._contents[slot], self._holders[contents] = contents, slot
        return slot

    def release(self, slot: LocalTensor) -> None:
        self._releases[slot] = self._observer.signal(self._user)

    def forget_contents(self) -> None:
        self._contents.clear()
        self._holders.clear()

    def await_idle(self) -> None:
        for token in self._releases.values():
            self._observer.wait(self._filler, token)
        self._releases.clear()
        self.forget_contents()


def lay_out(
    core: Core, position: TPosition, start: int, count: int, size: int, dtype: DType, site: Site
) -> list[LocalTensor]:
    buffer = LocalBuffer(core.memory_at(position), position, start, count * size, site)
    core.observer.add_buffer(buffer)
    return [LocalTensor.at(core, buffer, start + number * size, dtype) for number in range(count)]
