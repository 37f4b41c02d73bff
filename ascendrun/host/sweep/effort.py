"""How large a project's cases may be. A kernel that works element by element would otherwise look as if it hung."""

import math
from typing import Any

from ascendrun.device.engine.core import Core
from ascendrun.device.engine.listener import Listener
from ascendrun.device.steps.observer import Announce, Observer
from ascendrun.device.steps.step import Step
from ascendrun.errors import AscendrunError
from ascendrun.host.execute import execute
from ascendrun.host.reference import generate_inputs
from ascendrun.host.sweep.trial import Subject, Trial
from ascendrun.runtime import Options

_MOST_CALLS = 100_000  # a few seconds. Calls are counted and not timed, so that the cases are the same anywhere
_PROBED_LENGTHS = (64, 256, 1024, 4096)


def measure_room(subject: Subject, setup: Trial) -> int | None:
    """The largest product of extents, going by how the calls grow with the last one. It may crash."""
    counts: dict[int, int] = {}
    for length in _PROBED_LENGTHS:
        probe = setup._replace(blocks=setup.blocks or 1, extents=(*[1] * (len(setup.axes) - 1), length)).fitted
        if math.prod(probe.extents) not in counts and (calls := _calls_of(subject, probe)):
            counts[math.prod(probe.extents)] = calls
            if calls * 4 > _MOST_CALLS:
                break
    if len(counts) < 2:
        return None
    (small, few), (large, many) = list(counts.items())[-2:]
    if many <= few:
        return None
    if (power := math.log(many / few, large / small)) > 1:
        return max(int(large * (_MOST_CALLS / many) ** (1 / power)), small)
    return max(large + (_MOST_CALLS - many) * (large - small) // (many - few), small)


def _calls_of(subject: Subject, probe: Trial) -> int:
    counter = _CallCounter()
    try:
        plan = subject.plan(probe)
        execute(plan, generate_inputs(plan, 0), Options(check=False), listeners=[counter])
    except AscendrunError:  # a case that is refused, or that the sweep will report
        return 0
    return counter.calls


class _CallCounter(Listener, Observer):
    def __init__(self) -> None:
        self.calls = 0

    def observe(self, core: Core) -> Observer:
        return self

    def watch(self, step: Step) -> Announce:
        return self._count

    def _count(self, *_: Any) -> None:
        self.calls += 1

    read_scalar = write_scalar = read_global = write_global = _count  # type: ignore[assignment]
