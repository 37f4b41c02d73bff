"""The example with three outputs."""

import math
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import ascendrun

EXAMPLE = Path(__file__).parents[2] / "examples/add_rms_norm"


def test_a_case_worked_by_hand():
    x1, x2 = np.array([[1, 1], [0, -6]], "f"), np.array([[2, 3], [0, 2]], "f")
    y, rstd, x = ascendrun.run(EXAMPLE, x1, x2, np.array([2, -1], "f"), epsilon=3.5, strict=True).outputs
    assert x.tolist() == [[3, 4], [0, -4]]
    np.testing.assert_allclose(rstd, [[0.25], [1 / math.sqrt(11.5)]], rtol=1e-6)
    np.testing.assert_allclose(y, [[1.5, -1], [0, 4 / math.sqrt(11.5)]], rtol=1e-6)


def test_it_passes_a_strict_sweep(cli_json):
    reply = cli_json(f"sweep {EXAMPLE} --strict --cases 40")
    assert (reply["passed"], reply["refused"]) == (40, 0)


@pytest.mark.parametrize(
    ("shape", "dtype", "key"),
    [
        ("600,3", "fp32", 0),
        ("2,3,2040", "fp32", 0),
        ("3,2041", "fp32", 1),
        ("7,2032", "bf16", 0),
        ("2,20001", "fp16", 1),
    ],
)
def test_the_limits_of_each_path(cli_json, shape, dtype, key):
    reply = cli_json(f"op {EXAMPLE} --shape {shape} --dtype {dtype} --blocks 2 --random 1 --verify --strict")
    assert reply["tiling_key"] == key and [each["verify"]["mismatches"] for each in reply["outputs"]] == [0, 0, 0]


def test_a_wrong_rstd_alone_fails_it(cli_json):
    """The slip comes after the values that y is made from have been taken."""
    shutil.copytree(EXAMPLE, "norm")
    kernel, line = Path("norm/kernel.py"), "        self.rstd_queue.enque(rstd)\n"
    assert line in kernel.read_text()
    kernel.write_text(kernel.read_text().replace(line, "        asc.muls(rstd, rstd, 1.0001, rows)\n" + line))
    [failure] = cli_json("sweep norm --strict --cases 6", code=1)["failures"]
    assert (failure["status"], failure["verify"]["output"], failure["smallest"]["shape"]) == (
        "mismatch",
        "rstd",
        [1, 1],
    )
    reply = cli_json(shlex.join(shlex.split(failure["command"])[1:]), code=1)
    assert {each["name"]: each["verify"]["passed"] for each in reply["outputs"]} == {
        "y": True,
        "rstd": False,
        "x": True,
    }
    assert reply["verify"]["passed"] is False and reply["findings"] == []
