"""One set of kernels gives the same bytes and findings in every language, with and without caches and fast paths."""

import re
import runpy
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import ascendrun
from ascendrun import lang
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.pyasc.modules.importer import pyasc_session
from ascendrun.runtime import Options, Runtime
from ascendrun.runtime.launch import launch

HERE = Path(__file__).parent
BLOCKS, TILES, TILE = 3, 48, 64
X = (np.arange(BLOCKS * TILES * TILE, dtype=np.float32) % 251).reshape(BLOCKS, TILES, TILE)
BLOCK, TURN, LANE = np.indices(X.shape)
UNTOUCHED = np.full_like(X, -1)


def facts():
    y = UNTOUCHED.copy()
    y[:, 0, :4] = [512, 7, 248, 1]
    return y


# In the order of the table in kernels.cpp: what y holds afterwards, and each finding's kind and named lines.
EXPECTED = {
    "doubled": (2 * X, []),
    "doubled_backwards": (2 * X, []),
    "masked_by_register": (X + np.float32(0.5) * ((TURN + BLOCK) % 3 >= LANE), []),
    "rotated_by_table": (X[BLOCK, TURN, (LANE + TURN // 2 + BLOCK) % TILE], []),
    "summed_in_pools": (X.sum(axis=2, keepdims=True).repeat(TILE, axis=2), []),
    "facts_of_tensors": (facts(), []),
    "off_the_end": (
        2 * X,
        [("out-of-bounds", "load < stream in < overrun"), ("out-of-bounds", "stream out < overrun")],
    ),
    "two_races_in_one_helper": (
        UNTOUCHED,
        [("race", "fill, load < first caller"), ("race", "fill, load < second caller")],
    ),
    "used_after_free": (UNTOUCHED, [("queue", "load < too late")]),
    "misplaced": (
        UNTOUCHED,
        [
            ("out-of-bounds", "scalar"),
            ("misaligned", "load < shifted"),
            ("out-of-bounds", "buffer, load < shifted"),
        ],
    ),
    "unwritten_scalar": (UNTOUCHED, [("undefined", "unwritten")]),
    "stuck": (UNTOUCHED, [("deadlock", "barrier")]),
    "never_initialised": (UNTOUCHED, [("queue", "no memory")]),
}


def in_lang(name, runtime, x, y):
    with patch.dict(sys.modules, asc=lang):
        kernel = runpy.run_path(HERE / "kernels.py")[name]
    launch(runtime, kernel, BLOCKS, [x, y])


def in_pyasc(name, runtime, x, y):
    with pyasc_session(runtime):
        runpy.run_path(str(HERE / "kernels.py"))[name][BLOCKS](x, y)


def in_cpp(name, runtime, x, y):
    if not (shutil.which("g++") or shutil.which("clang++")):
        pytest.skip("no C++ compiler is installed")
    launch(runtime, CPP_KERNEL, BLOCKS, [x, y, list(EXPECTED).index(name)])


CPP_KERNEL = ascendrun.CppKernel(HERE / "kernels.cpp", "chosen")


def named_lines(finding):
    stacks = [[re.search(r"  (?:#|//) (.*)", at.text) for at in location.stack] for location in finding.locations]
    return ", ".join(filter(None, (" < ".join(name[1] for name in stack if name) for stack in stacks)))


def outcome(front_end, name, shortcuts):
    runtime, y = Runtime(DEFAULT_SOC, Options(shortcuts=shortcuts)), UNTOUCHED.copy()
    with suppress(ascendrun.LaunchFailed):
        front_end(name, runtime, X.copy(), y)
    findings = runtime.report.findings
    return y.tobytes(), [(f.kind, named_lines(f), f.severity, f.message, f.help, f.count) for f in findings]


@pytest.mark.parametrize("name", EXPECTED)
def test_the_plainest_way_gives_what_numpy_and_the_comments_say(name):
    y, findings = outcome(in_lang, name, shortcuts=False)
    assert (y, [finding[:2] for finding in findings]) == (EXPECTED[name][0].tobytes(), EXPECTED[name][1])


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("front_end", [in_lang, in_pyasc, in_cpp])
def test_every_other_way_gives_the_same(front_end, name):
    plainest = outcome(in_lang, name, shortcuts=False)
    assert outcome(front_end, name, shortcuts=False) == plainest
    assert outcome(front_end, name, shortcuts=True) == plainest
    assert outcome(front_end, name, shortcuts=True) == plainest  # now with the steps of the launch before
