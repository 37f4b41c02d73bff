"""Stand-ins for one core's memories, buffers and tensors, and the way back from them.

A call is decoded on stand-ins, which hold no data and belong to no core. So its step serves every core and every
launch that has the same layout, once it is placed on that core's own memory.
"""

from collections.abc import Hashable
from copy import copy
from functools import cache, partial
from typing import Any

from ascendrun.device.engine.core import Core
from ascendrun.device.memo import keep
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import LocalBuffer, Memory
from ascendrun.device.memory.tensors import BaseTensor, GlobalTensor, LocalTensor, global_origin, origin_of
from ascendrun.device.steps.step import Effect, Step

_MOST_TENSORS = 1 << 15
_GLOBAL = Memory("global memory", 0, 1, is_global=True)
_global_origin = cache(partial(global_origin, _GLOBAL))


@cache
def stand_in_memory(name: str, size: int, alignment: int) -> Memory:
    return Memory(name, size, alignment)


class StandIns:
    """One object for each layout, so that keys compare by identity."""

    def __init__(self) -> None:
        self.buffers: dict[Hashable, LocalBuffer] = {}
        self.tensors: dict[Hashable, LocalTensor] = {}

    def buffer_like(self, buffer: LocalBuffer) -> LocalBuffer:
        memory = buffer.memory
        key = (memory.name, memory.size, buffer.start, buffer.end)
        if found := self.buffers.get(key):
            return found
        stand_in = stand_in_memory(memory.name, memory.size, memory.alignment)
        return keep(self.buffers, key, LocalBuffer(stand_in, buffer.position, buffer.start, buffer.end - buffer.start))

    def tensor_like(self, tensor: LocalTensor, buffer: LocalBuffer) -> LocalTensor:
        if len(self.tensors) >= _MOST_TENSORS:
            self.tensors.clear()
        return LocalTensor.at(self, buffer, tensor.start, tensor.dtype, tensor.size)

    def clear(self) -> None:
        self.buffers.clear()
        self.tensors.clear()


STAND_INS = StandIns()


class Placement:
    """What the stand-ins of one call mean on one core."""

    __slots__ = ("_allocation", "_buffers", "_regions", "_stand_ins", "core")

    def __init__(self, core: Core) -> None:
        self.core = core
        self._allocation: Memory = _GLOBAL
        self._buffers: dict[LocalBuffer | None, LocalBuffer] = core.buffers_in_modes.copy()
        self._stand_ins: dict[LocalBuffer, LocalBuffer] = {}
        self._regions: dict[Region, Region] = {}

    def stand_in(self, tensor: BaseTensor) -> Any:
        origin: Any = origin_of(tensor)
        if isinstance(origin, GlobalTensor):
            self._allocation = origin.memory
            return _global_origin(origin.dtype, origin.skew, origin.bypasses_l2)
        return STAND_INS.tensor_like(origin, self.stand_in_buffer(origin.buffer))

    def stand_in_buffer(self, buffer: LocalBuffer) -> LocalBuffer:
        stand_in = self._stand_ins.get(buffer)
        if stand_in is None:
            stand_in = STAND_INS.buffer_like(buffer)
            if self._buffers.get(stand_in, buffer) is not buffer:  # pools can lay two buffers on the same bytes
                stand_in = copy(stand_in)
            self._stand_ins[buffer], self._buffers[stand_in] = stand_in, buffer
        return stand_in

    def region(self, region: Region) -> Region:
        placed = self._regions.get(region)
        if placed is None:
            memory = region.memory
            own = self._allocation if memory.is_global else self.core.memory_named(memory.name)
            placed = self._regions[region] = region.placed(own, self._buffers.get(region.buffer))
        return placed

    def step(self, step: Step) -> Step:
        self._regions.clear()  # a call whose step depends on data may go through any number of them
        placed = step.with_effects([self._effect(effect) for effect in step.effects])
        if step.lead is not None:
            placed.lead = step.lead.with_regions(lambda regions: [*map(self.region, regions)])
        return placed

    def _effect(self, effect: Effect) -> Effect:
        sources, compute, flow = [*map(self.region, effect.sources)], effect.compute, effect.flow
        if compute and effect.uses_registers:
            compute = partial(compute, self.core.registers)
        if flow and effect.is_steered:
            flow = partial(_steered, flow, sources)
        in_order = effect.in_order and [*map(self._effect, effect.in_order)]
        return effect.placed(effect.dst and self.region(effect.dst), sources, compute, flow, in_order)


def _steered(flow: Any, sources: list[Region], *marks: Any) -> Any:
    return flow([source.load() for source in sources], *marks)


def held_in_mode(core: Core, tensor: LocalTensor) -> LocalTensor:
    """The stand-in by which a mode refers to a tensor."""
    buffer = STAND_INS.buffer_like(tensor.buffer)
    if core.buffers_in_modes.get(buffer, tensor.buffer) is not tensor.buffer:
        core.forget_actions()  # they are placed on another buffer of the same layout
    core.buffers_in_modes[buffer] = tensor.buffer
    return STAND_INS.tensor_like(tensor, buffer)
