"""Loops that C++ runs through windows give the bytes and the findings of a run that checks each access at once."""

import re
from pathlib import Path

import numpy as np
import pytest

import ascendrun
from ascendrun.cpp.bridge.windows import Windows
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.runtime import Options, Runtime
from ascendrun.runtime.launch import launch

SOURCE = Path(__file__).parent / "programs" / "scalar_loops.cpp"
X = np.arange(1024, dtype=np.int32)
EXPECTED = [
    set(),
    {("undefined", "hole")},
    {("out-of-bounds", "overrun"), ("out-of-bounds", "past the end")},
    {("race", "trespass"), ("cache-line", "trespass")},
    {("cache-line", "interleaved")},
    {("queue", "put")},
    {("race", "signal spin")},
    {("race", "same values")},
    {("race", "copy scalar")},
    set(),
    {("race", "fixed late")},
]


def run(scene, **options):
    y, runtime = np.zeros_like(X), Runtime(DEFAULT_SOC, Options(**options))
    launch(runtime, ascendrun.CppKernel(SOURCE, "loops"), 2, [X.copy(), y, scene])
    return y, runtime.report.findings


def named(finding):
    names = {name[1] for at in finding.locations if (name := re.search(r"  // (.*)", at.text))}
    return finding.kind, " ".join(sorted(names))


@pytest.mark.parametrize("scene", range(len(EXPECTED)))
def test_a_slip_in_a_long_loop_is_found_either_way(compiler, scene, monkeypatch):
    served, original = [], Windows.announce
    monkeypatch.setattr(Windows, "announce", lambda self: served.append(len(self._open)) or original(self))
    y, findings = run(scene)
    assert any(served)
    plain_y, plain_findings = run(scene, shortcuts=False)
    assert set(map(named, findings)) == set(map(named, plain_findings)) == EXPECTED[scene]
    assert {(each.kind, each.severity) for each in findings} == {(each.kind, each.severity) for each in plain_findings}
    assert y.tolist() == plain_y.tolist() == run(scene, check=False)[0].tolist()


def test_the_running_sum_is_right(any_compiler):
    assert run(0)[0].tolist() == X.reshape(2, -1).cumsum(axis=1).ravel().tolist()


def test_a_race_with_a_batch_names_one_element(any_compiler):
    assert re.search(r"y\[\d+:\d+\]", run(8)[1][0].message)[0] in {f"y[{at}:{at + 1}]" for at in range(256, 320)}


def test_a_profile_counts_every_access(any_compiler):
    runtime = Runtime(DEFAULT_SOC, Options(profile=True))
    launch(runtime, ascendrun.CppKernel(SOURCE, "loops"), 2, [X.copy(), np.zeros_like(X), 4])
    assert runtime.report.profile.bytes_per_path["S->GM"] == X.nbytes
