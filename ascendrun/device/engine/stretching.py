"""Steps for calls whose offsets and lengths keep changing, made without decoding each.

A row that can be stretched is decoded once for each class of counts, on tensors that lie far apart. That pattern is
moved to a call's own tensors and count. If these are misaligned, leave their buffers or meet each other, the call is
decoded as usual, so every rule about them lives in its row.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView, Decoder
from ascendrun.device.engine.placement import STAND_INS, Placement, stand_in_memory
from ascendrun.device.memo import keep
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import LocalBuffer
from ascendrun.device.memory.tensors import BaseTensor, GlobalTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step

_APART = 1 << 24  # the bytes between the tensors of a pattern
_LARGEST_COUNT = 1 << 18


class Measure(NamedTuple):
    elements: int
    repeats: int  # as in its step
    kind: Hashable  # equal where the steps differ in nothing but these two; it covers every argument but the tensors


class Stretch(NamedTuple):
    """How a row's step follows its count: the operands of its first effect have that many elements."""

    measure: Callable[[Sequence[Any]], Measure | None]  # of the call's values
    reduces: bool = False  # that effect's destination keeps its length
    pads: bool = False  # the destinations of the other effects start where the first ends


class _Operand(NamedTuple):
    region: Region
    position: int  # of its tensor among the values
    origin: int  # where that tensor lies in the pattern
    moves: bool  # its start follows the count
    grows: bool


class _Pattern(NamedTuple):
    step: Step
    elements: int
    operands: list[_Operand]
    rivals: list[tuple[Region, Region]]  # of different places on chip


_PATTERNS: dict[Hashable, _Pattern | None] = {}


def stretched(core: Core, decoder: Decoder, stretch: Stretch, values: Sequence[Any]) -> Step | None:
    """The call's step on this core's own memory."""
    measure = stretch.measure(values)
    if measure is None or not 0 < measure.elements <= _LARGEST_COUNT:
        return None
    key: list[Any] = [decoder, core.soc.name, core.is_cube, core.modes, measure.kind]
    places: dict[int, int] = {}
    buffers: dict[int, LocalBuffer] = {}
    for value in values:
        if isinstance(value, BaseTensor):
            origin = getattr(value, "origin", None)
            if isinstance(origin, GlobalTensor):
                key += (origin.dtype, origin.skew, origin.bypasses_l2)
            elif (
                origin is None
                or origin.memory.name != "UB"
                or origin.start % BLOCK_BYTES
                or buffers.setdefault(origin.start, origin.buffer) is not origin.buffer
            ):
                return None
            else:
                key += (origin.dtype, places.setdefault(origin.start, len(places)))
    pattern = _PATTERNS.get(known := tuple(key))
    if pattern is None and known not in _PATTERNS:
        pattern = keep(_PATTERNS, known, _pattern_of(core, decoder, stretch, values, places, measure.elements))
    return pattern and _moved(core, pattern, values, measure)


def _pattern_of(
    core: Core, decoder: Decoder, stretch: Stretch, values: Sequence[Any], places: dict[int, int], count: int
) -> _Pattern | None:
    apart, indices, placement = list(values), {}, Placement(core)
    for index, value in enumerate(values):
        if isinstance(value, GlobalTensor):
            indices[-1] = index
        elif isinstance(value, LocalTensor):
            start, own = places[value.start] * _APART, value.memory
            buffer = LocalBuffer(
                stand_in_memory(own.name, own.size, own.alignment), value.buffer.position, start, _APART
            )
            apart[index] = LocalTensor.at(STAND_INS, buffer, start, value.dtype)
            first = values[indices.setdefault(start, index)]
            if first.dtype.bits != value.dtype.bits or value.dtype.bits < 8:
                return None
    view = CoreView(placement)
    step = decoder.decode(view, apart, placement)
    step.finish(view.modes if view.modes != core.modes else None)
    if view.premises or view.violations or step.violations or not step.effects or step.effects[0].atomic:
        return None
    first, operands = step.effects[0], []
    growing = [*first.sources, *[first.dst] * (not stretch.reduces)]
    for region in dict.fromkeys(each for effect in step.effects for each in (*effect.sources, effect.dst) if each):
        place = -1 if region.memory.is_global else region.anchor
        moves = stretch.pads and any(effect.dst is region for effect in step.effects[1:])
        operands.append(_Operand(region, indices[place], max(place, 0), moves, region in growing))
    local = [each for each in operands if not each.region.memory.is_global]
    rivals = [(a.region, b.region) for a in local for b in local if a.origin < b.origin]
    return _Pattern(step, count, operands, rivals)


def _moved(core: Core, pattern: _Pattern, values: Sequence[Any], measure: Measure) -> Step | None:
    more, regions = measure.elements - pattern.elements, {}
    for region, index, origin, moves, grows in pattern.operands:
        tensor = values[index].origin
        shift = tensor.start - origin
        own = regions[region] = region.moved(tensor.memory, tensor.buffer, shift, more * moves, more * grows)
        if own.buffer is not None and not own.buffer.start <= own.low <= own.high <= own.buffer.end:
            return None
    for first, second in pattern.rivals:
        if regions[first].low < regions[second].high and regions[second].low < regions[first].high:
            return None
    step = pattern.step.with_effects([_effect_on(core, effect, regions) for effect in pattern.step.effects])
    step.repeats = measure.repeats
    if step.lead is not None:
        step.lead = step.lead.with_regions(lambda own: [regions[each] for each in own if each.size])
    return step


def _effect_on(core: Core, effect: Effect, regions: dict[Region, Region]) -> Effect:
    compute = partial(effect.compute, core.registers) if effect.compute and effect.uses_registers else effect.compute
    sources = [*map(regions.__getitem__, effect.sources)]
    return effect.placed(effect.dst and regions[effect.dst], sources, compute, effect.flow, ())
