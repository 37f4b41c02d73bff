import os
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

OPERATOR = """
import os
from ascendrun import lang as asc
from ascendrun.ops import Input, Kernel, Launch, Operator, Sweep

@asc.jit
def copy(x: asc.GlobalAddress, y: asc.GlobalAddress, count: int):
    source, target = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x)
    target.set_global_buffer(y)
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    padding = asc.DataCopyPadExtParams(asc.float32)
    asc.data_copy_pad(tile, source, asc.DataCopyExtParams(1, 4 * count, 0, 0, 0), padding)
    {barrier}
    asc.data_copy_pad(target, tile, asc.DataCopyExtParams(1, 4 * count, 0, 0, 0))

{on_import}
kernels = [Kernel(copy, lambda case: Launch(1, args=(case.size,)))]
OPERATOR = Operator("copy", [Input("x")], kernels, lambda case, x: {golden}, [asc.float32], sweep=Sweep(max_size=40))
"""
FOR_950 = {"op_host/def.cpp": 'AICore().AddConfig("ascend950");\n// AddConfig("ascend910b")', "op_kernel/k.cpp": ""}


def operator(barrier="asc.pipe_barrier(asc.PipeID.PIPE_ALL)", golden="x", on_import=""):
    return OPERATOR.format(barrier=barrier, golden=golden, on_import=on_import)


@pytest.fixture
def ops(tree):
    tree(
        {"ops/good.py": operator(), "ops/racy/__init__.py": operator("pass"), "ops/wrong.py": operator(golden="x + 1")}
    )
    tree({f"ops/new/{name}": text for name, text in FOR_950.items()})


def statuses(reply):
    return {item["path"]: item["status"] for item in reply["items"]}


def test_every_item_is_reported_and_the_worst_gives_the_exit_code(ops, cli_json):
    reply = cli_json("test ops --junit report.xml", code=3)
    assert statuses(reply) == {
        "ops/good.py": "ok",
        "ops/wrong.py": "mismatch",
        "ops/new": "unsupported",
        "ops/racy": "fault",
    }
    assert (reply["status"], reply["passed"], reply["ran"], reply["failed"]) == ("fault", 1, 0, 3)
    cases = ElementTree.parse("report.xml").findall("testsuite/testcase")
    assert {case.get("classname"): [each.get("type") for each in case.iter("failure")] for case in cases} == {
        path: [] if status == "ok" else [status] for path, status in statuses(reply).items()
    }
    assert not list(Path("ops").rglob("__pycache__"))


def test_wrong_numbers_count_for_more_than_what_is_not_simulated(ops, cli_json):
    [item] = cli_json("test ops/new", code=4)["items"]
    assert "only for ascend950" in item["reason"]
    assert cli_json("test ops/new ops/wrong.py", code=1)["status"] == "mismatch"


def test_a_failure_shows_its_finding_and_a_command_that_repeats_it(ops, cli, cli_json):
    result = cli("test ops/racy ops/good.py --strict", code=3)
    assert "error[race]" in result.stderr and "ops/racy/__init__.py:" in result.stderr
    assert result.stdout.endswith("2 items: 1 passed, 1 failed\n")
    command = shlex.split(result.stderr.split("repeat: ")[1].splitlines()[0])
    assert command[0] == "ascendrun" and "--strict" in command
    assert cli_json(shlex.join(command[1:]), code=3)["findings"][0]["kind"] == "race"


def test_quiet_prints_nothing_when_all_is_well(ops, cli):
    assert cli("test ops/good.py -q").output == ""


def test_shards_share_out_the_items(ops, cli_json):
    shards = [[item["path"] for item in cli_json(f"test ops --list --shard {k}/5")["items"]] for k in range(1, 6)]
    assert shards == [["ops/good.py"], ["ops/wrong.py"], ["ops/new"], ["ops/racy"], []]
    assert cli_json("test ops --shard 5/5")["items"] == []


def test_finding_operators_imports_nothing_and_passes_over_other_files(tree, cli_json):
    loud = operator(on_import="open('imported', 'w')")
    tree({"a/op.py": loud, "a/test_op.py": loud, "a/use.py": "from op import OPERATOR", "a/sign.py": "OPERATOR = '+'"})
    tree({"b/__init__.py": "from .inner import (\n    OPERATOR,\n)", "b/inner.py": loud, "c/x.py": "OPERATOR = f()"})
    tree({".hidden/op.py": loud, "env/pyvenv.cfg": "", "env/op.py": loud, "d/main.cpp": "int main() { k<<<1>>>(); }"})
    os.symlink("..", "a/loop")
    assert [item["path"] for item in cli_json("test . a b/__init__.py --list")["items"]] == ["a/op.py", "b"]
    assert not os.path.exists("imported")


@pytest.mark.parametrize(
    ("on_import", "status", "reason"),
    [
        ("def broken(:", "bad-input", "SyntaxError"),
        ("os.abort()", "fault", "an abort"),
        ("while True: pass", "fault", "timed out after 1 s; it was running"),
    ],
)
def test_an_item_that_takes_its_worker_down_costs_no_other(tree, cli_json, on_import, status, reason):
    tree({"a.py": operator(on_import=on_import), "b.py": "import ascendrun\nOPERATOR = int()"})
    first, second = cli_json("test . --jobs 1 --timeout 1", code=2 if status == "bad-input" else 3)["items"]
    assert first["status"] == status and reason in first["reason"]
    assert "OPERATOR is of type int" in second["reason"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing", "missing: no such file or folder"),
        ("empty", "nothing to test: found no operator project, operator or sample at empty"),
        ("ops empty", "nothing to test"),
        ("ops --only samples", "found no sample at ops"),
        ("ops --name nobody", "no item is named nobody"),
        ("ops --shard 3/2", "is not K/N"),
        ("ops --ignore nonsense", "there is no kind"),
        ("ops --list --junit r.xml", "--list runs nothing"),
    ],
)
def test_bad_input(ops, cli_json, words, message):
    os.mkdir("empty")
    assert message in cli_json(f"test {words}", code=2)["error"]


def test_a_sample_for_another_chip_is_named(tree, cli_json):
    cmake = 'set(CMAKE_ASC_ARCHITECTURES "dav-3510" CACHE STRING "")\nadd_executable(demo a.asc)'
    tree({"s/CMakeLists.txt": cmake, "s/a.asc": "int main() { k<<<1>>>(); }"})
    assert "only for dav-3510" in cli_json("test s", code=4)["items"][0]["reason"]


def test_a_sample_of_the_graph_engine_is_named(tree, cli_json):
    tree({"s/run.sh": "./demo", "s/main.cpp": '#include "ge/ge_api.h"\n#include "graph.h"\nint main() {}'})
    assert "the graph engine" in cli_json("test s", code=4)["items"][0]["reason"]
