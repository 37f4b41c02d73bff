from pathlib import Path

import pytest

from ascendrun.errors import Unsupported
from ascendrun.suite import sweeps, unit_tests

SCALE = Path(__file__).parent / "repository" / "math" / "scale"
UNIT_TEST = "tests/ut/op_kernel/test_k.cpp"


def project(name, host="OP_ADD(One);", more={}):  # noqa: B006
    files = {"op_host/def.cpp": host, "op_kernel/k.cpp": "__global__ void k() {}", **more}
    return {f"{name}/{file}": text for file, text in files.items()}


def listed(reply, *keys):
    return [tuple(item[key] for key in ("path", "kind", "name", *keys)) for item in reply["items"]]


@pytest.mark.parametrize("path", ["../..", ".", "tests", "tests/ut", "tests/ut/op_kernel/test_scale.cpp"])
def test_a_path_may_lie_above_a_project_or_inside_it(cli_json, path):
    [(shown, *item)] = listed(cli_json("test --list", SCALE / path))
    assert Path(shown).resolve() == SCALE and item == ["unit-test", "test_scale"]


def test_a_project_with_nothing_else_gets_a_sweep_for_each_operator(tree, cli_json):
    tree(project("a") | project("b", "OP_ADD(One);\n// OP_ADD(Old);\nOP_ADD( Two );"))
    assert listed(cli_json("test . --list")) == [("a", "sweep", "a"), ("b", "sweep", "One"), ("b", "sweep", "Two")]


def test_only_sweep_takes_every_project(cli_json):
    assert listed(cli_json("test --list --only sweep", SCALE)) == [(str(SCALE), "sweep", "scale")]


@pytest.mark.parametrize(
    ("chips", "is_refused"),
    [(['"ascend950"'], True), (['"ascend950"', '"ascend910b"'], False), (['"ascend950"', "chip"], False)],
)
def test_only_a_project_with_nothing_for_a2_is_refused_unbuilt(tree, cli_json, monkeypatch, chips, is_refused):
    monkeypatch.setattr(sweeps, "run", lambda item, bench: bench.verdict(None))
    tree(project("a", "".join(f"AICore().AddConfig({chip});" for chip in chips)))
    cli_json("test a", code=4 if is_refused else 0)


def test_a_sweep_stands_in_only_where_nothing_else_could_run(tree, cli_json, monkeypatch):
    def run_unit_test(item, bench):
        if item.path.name == "refused":
            raise Unsupported("Matmul")
        return bench.verdict(item.path.name == "right")

    monkeypatch.setattr(unit_tests, "run", run_unit_test)
    monkeypatch.setattr(sweeps, "run", lambda item, bench: bench.verdict(None))
    for name in ("refused", "right", "wrong"):
        tree(project(name, more={UNIT_TEST: (SCALE / "tests/ut/op_kernel/test_scale.cpp").read_text()}))
    assert listed(cli_json("test .", code=1), "status") == [
        ("refused", "unit-test", "test_k", "unsupported"),
        ("refused", "sweep", "refused", "ok"),
        ("right", "unit-test", "test_k", "ok"),
        ("wrong", "unit-test", "test_k", "mismatch"),
    ]
    assert len(cli_json("test refused --only unit-test", code=4)["items"]) == 1
