"""What a step asks of the hardware, read from its class and its regions. No cycles yet: `costs` adds those."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import Allocation, LocalBuffer, Memory
from ascendrun.device.steps.step import Step
from ascendrun.profiler.costs.banks import Turns, turns_per_repeat
from ascendrun.profiler.costs.bursts import Bursts, bursts_of
from ascendrun.profiler.costs.constants import FEED_FRACTAL_CYCLES

# The classes whose operands pass through UB's banks a repeat at a time.
_LANE_WISE = frozenset({"simple", "cast", "divide", "transcendental", "multiply-add", "reduce repeat", "reduce block"})
MOVES = frozenset({"copy", "copy nd2nz", "load L0A", "load L0B", "fixpipe", "fill"})
# The scalar unit's own classes.
SCALAR_ACCESS, SCALAR_MISS = "scalar access", "scalar miss"
_NO_CONFLICT = Turns()


class Transfer(NamedTuple):
    """The part of a move that lies in global memory."""

    allocation: Allocation
    bursts: Bursts
    is_store: bool
    bypasses_l2: bool


class Work(NamedTuple):
    name: str
    pipe: int
    cost: str
    repeats: int = 0
    is_wide: bool = False  # its lanes have 32 bits or more
    turns: Turns = _NO_CONFLICT
    source: str = ""  # of a move
    target: str = ""
    moved_bytes: int = 0
    transfer: Transfer | None = None
    reads: int = 0  # a bit for each buffer
    writes: int = 0
    uses_unit_flag: bool = False
    awaits: tuple[int, ...] = ()  # the pipes that the compiler makes a scalar access wait for


def work_of(step: Step, bit_of: Callable[[LocalBuffer | None], int], has_known_banks: bool) -> Work:
    reads, writes, read_bits, write_bits = [], [], 0, 0
    for effect in step.effects:
        for source in effect.sources:
            if source.size:
                reads.append(source)
                read_bits |= bit_of(source.buffer)
        if effect.dst is not None:
            write_bits |= bit_of(effect.dst.buffer)
            if not effect.is_arbitrary:
                writes.append(effect.dst)
    if not step.effects:
        return Work(step.name, step.pipe, step.cost, step.repeats * (step.cost in FEED_FRACTAL_CYCLES))
    is_wide, turns = False, _NO_CONFLICT
    route: tuple[str, str, int, Transfer | None] = ("", "", 0, None)
    if step.cost in MOVES:
        route = _route(step, writes)
    else:
        # A reduction's positions and a gather's offsets are wider than its lanes.
        lanes = reads[:1] if step.cost != "cast" and reads else [*reads, *writes]
        is_wide = any(region.dtype.itemsize > 2 for region in lanes)
        if has_known_banks and step.cost in _LANE_WISE and step.repeats:
            turns = _turns(reads, writes, step.repeats)
    facts = (step.name, step.pipe, step.cost, step.repeats, is_wide, turns)
    return Work(*facts, *route, read_bits, write_bits, step.unit_flags is not None)


def _turns(reads: Sequence[Region], writes: Sequence[Region], repeats: int) -> Turns:
    reads, writes = ([region for region in side if region.memory.name == "UB"] for side in (reads, writes))
    return turns_per_repeat(reads, writes, repeats) if reads or writes else _NO_CONFLICT


def _route(step: Step, writes: Sequence[Region]) -> tuple[str, str, int, Transfer | None]:
    # Padding is made on the way, from a constant or by repeating one element.
    pairs = [
        (effect.sources[0], effect.dst)
        for effect in step.effects
        if effect.dst is not None and effect.sources and effect.sources[0].strides[-1:] != (0,)
    ]
    if not pairs:
        return "", _name(writes[0].memory) if writes else "", _bytes_in(writes), None
    source, target = pairs[0][0].memory, pairs[0][1].memory
    counted = [pair[0] if source.is_global else pair[1] for pair in pairs if pair[1].memory is target]
    far, transfer = counted[0].memory, None
    if isinstance(far, Allocation):
        transfer = Transfer(far, bursts_of(counted), target.is_global, counted[0].bypasses_l2)
    return _name(source), _name(target), _bytes_in(counted), transfer


def _name(memory: Memory) -> str:
    return "GM" if memory.is_global else memory.name


def _bytes_in(regions: Sequence[Region]) -> int:
    return sum(region.size * region.dtype.itemsize for region in regions)
