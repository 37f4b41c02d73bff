"""`--strict` leaves a portability warning alone, and `--portable` makes it an error."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import ascendrun
from ascendrun import lang as asc

SCRIPT = """
import asc

@asc.jit
def kernel():
    queue = asc.TQue(asc.TPosition.VECIN, 0)
    asc.TPipe().init_buffer(queue, 1, 32)
    queue.free_tensor(queue.alloc_tensor(asc.float32))

kernel[1]()
"""
X = np.arange(8, dtype=np.float32)
RANDOM = "--shape 8 --random 0 --verify"
SWEEP = "sweep scale --dtype fp32 --soc 910B1 --cases 2"


def edit(file, old, new):
    path = Path("scale", file)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def scale(cli):
    """An operator whose queue has a depth that its calls do not compile for."""
    cli("new scale")
    edit("kernel.py", "asc.TPosition.VECIN, 2", "asc.TPosition.VECIN, 0")
    return Path("scale")


def verdicts(findings):
    return {(each["kind"], each["severity"]) for each in findings}


@pytest.mark.parametrize("command", ["run script.py", f"op scale {RANDOM}"])
def test_a_command_fails_only_under_portable(cli_json, scale, command):
    Path("script.py").write_text(SCRIPT)
    assert verdicts(cli_json(f"{command} --strict")["findings"]) == {("portability", "warning")}
    assert verdicts(cli_json(f"{command} --portable", code=3)["findings"]) == {("portability", "error")}


def test_a_sweep_fails_only_under_portable_and_its_command_shows_why(cli_json, scale):
    assert cli_json(f"{SWEEP} --strict")["failures"] == []
    command = cli_json(f"{SWEEP} --portable", code=3)["failures"][0]["command"]
    assert verdicts(cli_json(shlex.join(shlex.split(command)[1:]), code=3)["findings"]) == {("portability", "error")}


def test_a_launch_fails_only_when_portable():
    @asc.jit
    def kernel():
        asc.TQue(asc.TPosition.VECIN, 0).has_idle_buffer()

    [finding] = ascendrun.launch(kernel, strict=True).findings
    assert (finding.kind, finding.severity) == ("portability", "warning")
    with pytest.raises(ascendrun.LaunchFailed, match=r"error\[portability\]: HasIdleBuffer"):
        ascendrun.launch(kernel, portable=True)


def test_an_operator_fails_only_when_portable(scale):
    assert ascendrun.run(scale, X, strict=True).output.tolist() == [0, 2, 4, 6, 8, 10, 12, 14]
    with pytest.raises(ascendrun.LaunchFailed, match=r"error\[portability\]"):
        ascendrun.run(scale, X, portable=True)


def test_an_attribute_named_portable_stays_the_operators(cli_json, scale):
    edit("__init__.py", 'Attribute("scale"', 'Attribute("portable"')
    for file in ("__init__.py", "tiling.py"):
        edit(file, "attrs.scale", "attrs.portable")
    np.save("x.npy", X)
    assert verdicts(cli_json("op scale x.npy --portable 3")["findings"]) == {("portability", "warning")}
    assert np.fromfile("output/output.bin", np.float32).tolist() == (3 * X).tolist()
    assert cli_json(f"{SWEEP} --portable 3")["failures"] == []
    assert ascendrun.run(scale, X, portable=5.0).output.tolist() == (5 * X).tolist()
