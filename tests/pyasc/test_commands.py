"""`ascendrun run script.py` and `pytest --ascendrun`, from outside."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
WHOLE = "assert doubled(256) == list(range(0, 512, 2))"
RAGGED = "assert doubled(200) == list(range(0, 400, 2))"


def test_a_script_gets_its_arguments_and_its_neighbours(cli, capfd, write_program):
    write_program("kernels.py", "")
    Path("main.py").write_text(
        f"import sys\nfrom kernels import doubled\n{WHOLE}\nprint(__name__, sys.argv[1:])\nopen('left', 'w').write('x')"
    )
    assert "no findings" in cli("run main.py -- -r NPU").stderr
    assert (capfd.readouterr().out, Path("left").read_text()) == ("__main__ ['-r', 'NPU']\n", "x")


def test_findings_let_the_script_finish_and_fail_the_run(cli_json, capfd, write_program):
    rest = f"config.set_platform('Model', 'Ascend910B3')\n{RAGGED}\nprint('checked')"
    reply = cli_json("run", write_program("add.py", rest), code=3)
    places = [(each["kind"], *(at["line"] for at in each["locations"])) for each in reply["findings"]]
    assert places == [("out-of-bounds", 20, 13), ("out-of-bounds", 20, 15)]  # the launch, then the access
    assert (reply["program_status"], reply["soc"], capfd.readouterr().err) == (0, "Ascend910B3", "checked\n")
    assert cli_json("run add.py --ignore out-of-bounds")["silenced"] == 2


@pytest.mark.parametrize(
    ("rest", "code", "text"),
    [
        ("assert doubled(256) == []", 1, "AssertionError"),
        ("raise SystemExit(7)", 1, "status 7"),
        ("assert doubled(200) == []", 3, "out-of-bounds"),
        ("add[1](np.zeros(1), np.zeros(1), 64)", 3, "Add does not take float64"),
        ("add[0](np.zeros(1), np.zeros(1), 64)", 2, "add.py:22: add is launched on 0 blocks"),
        ("def broken(:", 2, "is not valid Python"),
        ("asc.adv.get_matmul_api_tiling()", 4, "get_matmul_api_tiling (the Matmul object) is not simulated"),
        ("", 0, "launched no kernel"),
    ],
)
def test_endings(cli, capfd, write_program, rest, code, text):
    assert text in cli("run", write_program("add.py", rest), code=code).stderr + capfd.readouterr().err


def test_a_killed_script_keeps_its_findings_and_output(cli_json, capfd, write_program):
    script = write_program("add.py", "doubled(200)\nprint('launched')\nimport os\nos.kill(os.getpid(), 9)")
    kinds = [each["kind"] for each in cli_json("run", script, code=3)["findings"]]
    assert (kinds, capfd.readouterr().err) == (["out-of-bounds", "out-of-bounds", "crash"], "launched\n")


def test_a_timeout(cli, write_program):
    script = write_program("add.py", "while True: pass")
    assert "timed out after 0.1 s" in cli("run --timeout 0.1", script, code=3).stderr


def test_the_documented_example(cli, capfd):
    page = (ROOT / "docs" / "pyasc.md").read_text(encoding="utf-8")
    Path("double.py").write_text(page.split("```python\n")[1].split("```")[0])
    shown = page.split("$ ascendrun run double.py -- 200\n")[1].split("```")[0]
    assert "no findings" in cli("run double.py -- 256").stderr
    errors = cli("run double.py -- 200", code=3).stderr
    assert capfd.readouterr().out == "equal\nequal\n"
    assert f"equal {errors}".split() == shown.split()


def test_a_script_runs_alone(cli, write_program):
    assert "runs alone" in cli("run -D N=1", write_program("add.py", ""), code=2).stderr
    assert "cannot read absent.py" in cli("run absent.py", code=2).stderr


def run_pytest(*arguments, code):
    """`-p ascendrun` goes through the entry point."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "ascendrun", *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == code, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def suite(write_program):
    Path("conftest.py").write_text("from asc.runtime import config")
    tests = {"whole": WHOLE, "ragged": RAGGED, "matmul": "asc.adv.get_matmul_api_tiling()"}
    write_program("test_add.py", "".join(f"def test_{name}():\n    {body}\n" for name, body in tests.items()))


def test_pytest_passes_tests_and_fails_the_run_on_findings(suite):
    output = run_pytest("--ascendrun", "-k", "not matmul", code=3)
    assert "2 passed" in output
    assert "test_add.py:13" in output
    assert output.count("in test_add.py::test_ragged\n") == 2


def test_pytest_names_what_is_not_simulated(suite):
    output = run_pytest("--ascendrun", "--ascendrun-ignore", "out-of-bounds", code=4)
    assert "1 failed, 2 passed" in output
    assert "unsupported: asc.adv.get_matmul_api_tiling" in output
    assert "out-of-bounds" not in output


def test_the_plug_in_costs_nothing_without_its_flag(workdir):
    loaded = "sorted(name for name in sys.modules if name.startswith(('asc', 'numpy')))"
    expected = ["ascendrun", "ascendrun.home", "ascendrun.pyasc", "ascendrun.pyasc.plugin"]
    Path("test_plain.py").write_text(f"import sys\ndef test_modules():\n    assert {loaded} == {expected}")
    assert "1 passed" in run_pytest(code=0)


def test_a_failed_launch_through_the_library_fails_the_script(cli_json, workdir):
    (workdir / "own.py").write_text(
        "from ascendrun import lang as asc\nasc.jit(lambda: asc.wait_flag(asc.HardEvent.V_S, 0))[1]()\n"
    )
    [finding] = cli_json("run own.py", code=3)["findings"]
    assert (finding["kind"], finding["locations"][0]["line"]) == ("flag", 2)
