"""Learning where an operator's sizes turn awkward: how many axes it has, how long a tile is, and what it refuses."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ascendrun import dtypes
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.listener import Listener
from ascendrun.device.memory.spaces import LocalBuffer
from ascendrun.device.soc import BLOCK_BYTES, find_soc
from ascendrun.device.steps.observer import Observer
from ascendrun.errors import AscendrunError
from ascendrun.host.execute import execute
from ascendrun.host.plan import Plan
from ascendrun.host.reference import generate_inputs
from ascendrun.host.settings import Settings, choose_kernel
from ascendrun.host.sweep.runner import Runner
from ascendrun.host.sweep.trial import Subject, Trial
from ascendrun.ops._spec.case import Shape
from ascendrun.runtime import Options

_PROBE_SIZE = 1 << 17  # more than UB holds, so one block has to tile it
_PLAIN_EXTENT = 32
_MOST_AXES = 5
_UNKNOWN_TILE = 256


class Scales(NamedTuple):
    """Lengths along the last axis, in elements."""

    unit: int  # 32 bytes
    tile: int
    longest: int  # the probe, or the most that the operator takes
    cores: int
    room: int  # the largest product of extents


def find_rank(subject: Subject, setup: Trial) -> int:
    """One axis if the shape makes no difference to the tiling; otherwise the fewest from two that it takes."""
    operator = subject.operator
    if not operator.inputs and operator.sweep.problem is None:
        return 0
    if operator.sweep.rank or operator.sweep.problem:
        return operator.sweep.rank or 1

    def launches(*extents: int) -> object:
        with suppress(AscendrunError):
            return subject.plan(setup._replace(extents=extents)).launches
        return None

    flat = launches(_PLAIN_EXTENT**2)
    if flat is not None and flat == launches(_PLAIN_EXTENT, _PLAIN_EXTENT):
        return 1
    return next((rank for rank in range(2, _MOST_AXES + 1) if launches(*[_PLAIN_EXTENT] * rank) is not None), 1)


def along_last_axis(rank: int, length: int) -> Shape:
    return (*[1] * (rank - 1), length) if rank else ()


def cores_of(subject: Subject, setup: Trial) -> int:
    return setup.blocks or choose_kernel(subject.operator, Settings(setup.kernel)).cores(find_soc(setup.soc))


def assumed_scales(runner: Runner, setup: Trial, rank: int, room: int | None = None) -> Scales:
    """What can be told without running the kernel."""

    def takes(length: int) -> bool:
        return runner.takes(setup._replace(blocks=1, extents=along_last_axis(rank, length)))

    sweep = runner.subject.operator.sweep
    room = min(room or sweep.max_size, sweep.max_size)
    ceiling = min(_PROBE_SIZE, max(room // math.prod(axis.least for axis in setup.axes[:-1]), 1))
    longest = _longest(takes, ceiling) if rank else ceiling
    unit = BLOCK_BYTES // dtypes.by_name(setup.dtype).itemsize
    return Scales(unit, sweep.tile or min(_UNKNOWN_TILE, longest), longest, cores_of(runner.subject, setup), room)


def _longest(takes: Callable[[int], bool], ceiling: int) -> int:
    low = high = ceiling
    while not takes(low):
        low, high = low // 2, low
        if low == 0:
            return ceiling
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if takes(middle) else (low, middle)
    return low


def measure_tile(subject: Subject, probe: Trial) -> int | None:
    """The longest pass that the operator describes, or else what the kernel's first queue holds. It may crash."""
    try:
        plan = subject.plan(probe)
        layout = plan.kernel.describe(plan.case, plan.launches[0])
        lengths = [length for share in layout.shares for _, length in share.passes]
        return max(lengths) if lengths and layout.unit == "elements" else _first_slot_length(plan)
    except AscendrunError:  # the probe is one of the cases too, and is reported there
        return None


def _first_slot_length(plan: Plan) -> int | None:
    watcher = _BufferWatcher()
    execute(plan, generate_inputs(plan, 0), Options(check=False), listeners=[watcher])
    buffers = [buffer for buffer in watcher.buffers if buffer.slot is not None] or watcher.buffers
    return (buffers[0].end - buffers[0].start) // plan.case.dtype.itemsize if buffers else None


class _BufferWatcher(Listener, Observer):
    def __init__(self) -> None:
        self.buffers: list[LocalBuffer] = []

    def observe(self, core: Core) -> Observer:
        return self

    def add_buffer(self, buffer: LocalBuffer) -> None:
        self.buffers.append(buffer)
