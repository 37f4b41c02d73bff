"""A step's lead: what a call does before the barrier or the event inside it."""

import pytest

from ascendrun import lang as asc
from ascendrun.device.engine.core import running_core
from ascendrun.device.enums import S, V
from ascendrun.device.steps.step import Effect, Lead, Step
from tests.harness import launch, scratch

LEADS = {
    "none": lambda src, dst: None,
    "barrier first": lambda src, dst: Lead(V),
    "reads first": lambda src, dst: Lead(V, reads=[src]),
    "scalar stores first": lambda src, dst: Lead(S, writes=[dst]),
}


@pytest.mark.parametrize(
    ("lead", "racing"),
    [
        ("none", {"src before", "dst before", "src after", "dst after"}),
        ("barrier first", {"src after", "dst after"}),
        ("reads first", {"src before", "dst after"}),
        ("scalar stores first", {"src before", "dst before", "src after", "dst after"}),
    ],
)
@pytest.mark.parametrize("write", ["src before", "dst before", "src after", "dst after"])
def test_only_what_a_barrier_separates_is_ordered(lead, racing, write):
    def kernel(unused):
        asc.TPipe()
        tensors = {name: scratch(asc.float32, 8) for name in ("src", "dst")}
        src, dst = (tensor.span(8) for tensor in tensors.values())
        name, when = write.split()
        if when == "before":
            asc.duplicate(tensors[name], 0, 8)
        running_core().run_once("Call", Step(V, Effect(dst, [src]), lead=LEADS[lead](src, dst)))
        if when == "after":
            asc.duplicate(tensors[name], 0, 8)

    assert set(launch(kernel, 0, auto_sync=False).kinds) == ({"race"} if write in racing else set())
