import os
import shutil
from pathlib import Path

import numpy as np
import pytest

DOUBLE = Path(__file__).parent / "samples" / "double"
VERIFY = "python3 scripts/verify_result.py output/output_z.bin output/golden.bin"

pytestmark = pytest.mark.usefixtures("any_compiler")


@pytest.fixture
def sample(tree, cli_json):
    """Tests a sample with the sources of `double`, and so with its build. `None` removes a file."""

    def run(mode="", files={}, options="", code=0):  # noqa: B006
        shutil.copytree(DOUBLE / "scripts", "s/scripts")
        cmake = f"add_executable(demo {DOUBLE}/main.cpp {DOUBLE}/double_kernel.cpp)\nadd_definitions(-DFACTOR=2)"
        files = {"CMakeLists.txt": cmake, "run.sh": f"python3 scripts/gen_data.py\n./demo {mode}\n{VERIFY}"} | files
        tree({f"s/{name}": text or "" for name, text in files.items()})
        for name in (name for name, text in files.items() if text is None):
            os.remove(f"s/{name}")
        [item] = cli_json(f"test s {options}", code=code)["items"]
        return item

    return run


def test_the_kernel_launch_layout_passes_and_is_left_as_it_was(cli_json):
    before = {path: path.stat().st_mtime_ns for path in (DOUBLE, *DOUBLE.rglob("*"))}
    [item] = cli_json("test", DOUBLE)["items"]
    assert (item["kind"], item["name"], item["status"], item["matched"]) == ("sample", "double", "ok", True)
    assert {path: path.stat().st_mtime_ns for path in (DOUBLE, *DOUBLE.rglob("*"))} == before
    assert os.listdir() == []


def test_a_wrong_result_fails_though_the_script_exits_with_0(sample):
    item = sample("wrong", code=1)
    assert (item["status"], item["compared"], item["matched"]) == ("mismatch", True, False)
    assert "[ERROR] result error" in item["reason"]


def test_a_race_fails_though_the_numbers_are_right(sample):
    item = sample("race", code=3)
    assert (item["status"], item["matched"]) == ("fault", True)
    [finding] = item["findings"]
    assert finding["kind"] == "race"
    assert {at["file"] for at in finding["locations"]} == {str(DOUBLE / "double_kernel.cpp")}


def test_a_finding_can_be_ignored(sample):
    item = sample("race", options="--ignore race")
    assert (item["matched"], item["silenced"]) == (True, 1)


def test_an_earlier_output_does_not_pass_for_a_new_one(sample):
    right = np.arange(0, 128, 2, dtype=np.float32).tobytes()
    item = sample("no-output", {"output/output_z.bin": right}, code=1)
    assert not item["compared"] and "FileNotFoundError" in item["reason"]
    assert Path("s/output/output_z.bin").read_bytes() == right


@pytest.mark.parametrize(
    ("script", "code", "reason"),
    [
        ("", 1, "printed no verdict"),
        ("print('test pass'); raise SystemExit(4)", 1, "ended with status 4"),
        ("import no_such_module", 1, "No module named 'no_such_module'"),
        ("import os; print('test pass'); os.abort()", 1, "did not get to its end"),
        (None, 2, "runs scripts/verify_result.py, but has no such file"),
    ],
)
def test_a_comparison_that_did_not_happen_is_a_failure(sample, script, code, reason):
    item = sample(files={"scripts/verify_result.py": script}, code=code)
    assert not item["compared"] and reason in item["reason"]


def test_a_sample_that_compares_nothing_has_run_but_not_passed(sample, cli, cli_json):
    item = sample(files={"scripts/verify_result.py": None, "run.sh": None})
    assert (item["status"], item["compared"], item["matched"]) == ("ok", False, None)
    assert "0 passed, 1 ran clean but compared no numbers" in cli("test s").stdout


@pytest.mark.parametrize(("mode", "code"), [("", 0), ("wrong", 1), ("no-output", 1)])
def test_scripts_that_the_sample_does_not_mention_are_run(sample, mode, code):
    assert bool(sample(files={"run.sh": f"./demo {mode}"}, code=code)["matched"]) == (code == 0)


def test_a_data_script_that_dies_is_named(sample):
    item = sample(files={"scripts/gen_data.py": "raise ValueError('no shape')"}, code=2)
    assert item["reason"] == "scripts/gen_data.py could not make the data: ValueError: no shape"


def test_an_argument_with_no_value_is_named(sample):
    assert "$SIZE" in sample("$SIZE", code=2)["reason"]


def test_a_crash(sample):
    item = sample("abort", code=3)
    assert [finding["kind"] for finding in item["findings"]] == ["crash"] and not item["compared"]


def test_a_hang_keeps_its_findings(sample, cli_json):
    sample()  # builds it
    Path("s/run.sh").write_text("./demo race-and-hang")
    [item] = cli_json("test s --timeout 4", code=3)["items"]
    assert "timed out after 4 s; its last call was at" in item["reason"]
    assert [finding["kind"] for finding in item["findings"]] == ["race"]
    assert item["command"] == "ascendrun test s --only sample --name s --timeout 4"


def test_a_program_that_can_print_a_pass_must_do_so(tree, cli_json):
    main = '#include <cstdio>\n#include "acl/acl.h"\nint main(int, char** v) { if (*v[1] == 49) puts("test pass!"); }'
    tree({"s/main.cpp": main, "s/run.sh": "for SIZE in 1 2; do\n  ./demo $SIZE\ndone"})
    items = cli_json("test s --jobs 1", code=1)["items"]
    assert [(item["name"], item["status"], item["matched"]) for item in items] == [
        ("SIZE=1", "ok", True),
        ("SIZE=2", "mismatch", None),
    ]


def test_a_script_may_import_tensorflow_for_bfloat16(sample):
    rounds = "import tensorflow as tf\nassert float(tf.bfloat16.as_numpy_dtype(257)) == 256\nprint('test pass')"
    assert sample(files={"scripts/verify_result.py": rounds})["matched"]
