"""A project's examples under `ascendrun test`."""

import shutil
from pathlib import Path

import pytest

CALLED = Path(__file__).parent.parent / "project" / "projects" / "called"
CALL = """#include <cstdio>
#include "aclnn_first_half.h"
int Call() { uint64_t size; aclOpExecutor* executor; aclrtSetDevice(0);
    return aclnnFirstHalfGetWorkspaceSize(nullptr, nullptr, nullptr, &size, &executor); }
"""
PUTS = 'extern "C" int puts(const char*);\n'
EXAMPLES = {
    "prints.cpp": PUTS + 'int Answer();\nint main() { puts(Answer() == 2 ? "result is 2" : "failed"); }',
    "claims.cpp": PUTS + 'int main() { int expected = 2; puts(1 + 1 == expected ? "PASS" : "FAIL"); }',
    "wrong.cpp": PUTS + 'int main() { int expected = 3; puts(1 + 1 == expected ? "PASS" : "FAIL"); }',
    "writes.cpp": '#include <cstdio>\nint main() { return !fopen("data.txt", "r") || !fopen("result.txt", "w"); }',
    "refused.cpp": CALL + "int main() { Call(); }",
    "test_geir.cpp": '#include "ge_api.h"\nint main() {}',
    "helper.cpp": "int Answer() { return 2; }",
    "arch35/newer.cpp": "int main() {}",
    "data.txt": "",
}


@pytest.fixture
def project(any_compiler, workdir):
    return Path(shutil.copytree(CALLED, workdir / "called", ignore=shutil.ignore_patterns("examples")))


def test_each_example_gets_the_verdict_that_it_has_earned(project, tree, cli_json):
    tree({f"called/examples/{name}": text for name, text in EXAMPLES.items()})
    items = {item["name"]: item for item in cli_json("test called --only example --jobs 1", code=1)["items"]}
    assert {name: (item["status"], item["matched"]) for name, item in items.items()} == {
        **dict.fromkeys(["prints", "claims", "writes"], ("ok", None)),
        "wrong": ("mismatch", False),
        "refused": ("mismatch", None),
        "test_geir": ("unsupported", None),
    }
    assert "x is null" in items["refused"]["reason"]
    assert not (project / "examples" / "result.txt").exists()


def test_an_example_passes_if_it_would_fail_without_its_kernel(any_compiler, cli_json):
    [item] = cli_json("test --only example", Path(__file__).parents[2] / "examples" / "row_scale")["items"]
    assert (item["status"], item["matched"]) == ("ok", True)


@pytest.mark.parametrize(
    ("folder", "kind"),
    [("called/AclNNInvocation", "example"), ("AclNNInvocation", "sample"), ("cases/AclNNInvocation", "sample")],
)
def test_an_invocation_runs_with_its_scripts_in_or_beside_its_project(project, tree, cli_json, folder, kind):
    files = {
        "src/main.cpp": '#include "call.h"\nint main() { fprintf(fopen("status.txt", "w"), "%d", Call()); }',
        "src/call.cpp": CALL,
        "inc/call.h": "#include <cstdio>\nint Call();",
        "scripts/verify_result.py": 'print("test pass" if open("status.txt").read() == "161001" else "test failed")',
    }
    tree({f"{folder}/{name}": text for name, text in files.items()})
    [item] = cli_json("test . --only example --only sample --jobs 1")["items"]
    assert (item["kind"], item["name"], item["matched"]) == (kind, "AclNNInvocation", True)
