"""A position in C++ is a call stack."""

import os
import re
import shutil
from pathlib import Path

import pytest

from ascendrun.cpp.toolchain.symbolizer import plain_name

STACKS = Path(__file__).parent / "programs" / "stacks.asc"
OVERRUN = """#include "kernel_operator.h"
__aicore__ void Fill(int n) { Duplicate(AscendC::LocalTensor<float>(AscendC::TPosition::VECCALC, 0, 8), 1.f, n); }
"""
CALLER = """__aicore__ void Fill(int);
__global__ __vector__ void k()
{
    Fill(16);
    Fill(16);
}
int main() { k<<<1>>>(); }
"""


@pytest.fixture
def scene(scene):
    """The program recurses and calls through libraries, on purpose."""
    return lambda *words, **options: scene(*words, "--ignore", "portability", **options)


def label(place):
    """The name that the program's comment gives a line."""
    return re.search(r"// \[(.*)\]", Path(place["file"]).read_text().split("\n")[place["line"] - 1])[1]


def stack(location):
    return [label(place) for place in (location, *location["callers"])]


def stacks(result):
    """Of the call at fault in each finding."""
    return [stack(finding["locations"][-1]) for finding in result.reply["findings"]]


def places(result):
    faults = [finding["locations"][-1] for finding in result.reply["findings"]]
    return [[(each["file"], each["line"]) for each in (at, *at["callers"])] for at in faults]


@pytest.fixture
def tools(workdir, monkeypatch):
    """Leaves the compiler on the path, and a folder in front for the test's own symbolizers."""
    folder = workdir / "tools"
    folder.mkdir()
    for name in ("g++", "as", "ld"):
        (folder / name).symlink_to(shutil.which(name) or pytest.skip(f"{name} is not installed"))
    real = {name: shutil.which(name) for name in ("addr2line", "llvm-symbolizer")}
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("CXX", "g++")

    def install(name, script=""):
        if not real[name]:
            pytest.skip(f"{name} is not installed")
        (folder / name).write_text(f'#!/bin/sh\n{script}\nexec "{real[name]}" "$@"\n')
        (folder / name).chmod(0o755)

    return install


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("layers", [["fill", "inlined", "operator", "lambda", "step", "outer"]]),
        ("long_calls", [["long call", "long caller"]]),
        ("by_pointer", [["pointer"]]),
        ("paused", [["fill", "core 0"], ["fill", "other cores"]]),
        ("sorting", [["fill", "compare in kernel", "sort in kernel"]]),
        ("descend", [["fill", "descend", "descend"]]),
        ("library", [["free", "compare", "sort"]]),
        ("thread", [["free", "thread"]]),
        ("crash", [["barrier", "before the crash", "crash"]]),
        ("crash_at_once", [["crash at once"]]),
    ],
)
def test_a_finding_names_its_callers(compiler, scene, name, expected):
    assert sorted(stacks(scene("stacks", name, "--strict", code=3))) == expected


def test_findings_fold_across_cores_and_launches_but_not_across_callers(compiler, scene):
    result = scene("stacks", "two_callers", code=3)
    assert stacks(result) == [["fill", "first"], ["fill", "second"]]
    assert [finding["count"] for finding in result.reply["findings"]] == [3 * 2 * 2, 2 * 2]


def test_one_caller_can_be_ignored(scene):
    line = next(n for n, text in enumerate(STACKS.read_text().split("\n"), 1) if "[second]" in text)
    result = scene("stacks", "two_callers", "--ignore", f"out-of-bounds:stacks.asc:{line}", code=3)
    assert stacks(result) == [["fill", "first"]]


def test_callers_name_their_functions(compiler, scene):
    if os.environ["CXX"] == "clang++" and not shutil.which("llvm-symbolizer"):
        pytest.skip("llvm-symbolizer is not installed")
    callers = scene("stacks", "layers", code=3).reply["findings"][0]["locations"][-1]["callers"]
    assert [caller["function"] for caller in callers] == ["Run", "operator()", "layers", "layers", "layers"]


def test_a_buffer_is_named_from_the_first_line_of_its_call(compiler, scene):
    finding = scene("stacks", "long_calls", code=3).reply["findings"][0]
    assert stack(finding["locations"][0]) == ["long buffer"]
    assert " of buffer, " in finding["message"]


def test_recursion_does_not_multiply_findings(compiler, scene):
    result = scene("stacks", "split", code=3)
    paths = [["left"], ["left", "right"], ["right", "left"], ["right"]]
    assert sorted(stacks(result)) == sorted(["fill", "leaf", *path, "split"] for path in paths)
    assert sum(finding["count"] for finding in result.reply["findings"]) == 2**9


def test_a_static_constructor_has_a_stack(compiler, scene, monkeypatch):
    monkeypatch.setenv("EARLY", "1")
    assert stacks(scene("stacks", "clean")) == [["free", "constructor", "static"]]


def test_a_timeout_names_the_last_call(compiler, scene):
    error = scene("stacks", "hang", "--timeout", "1", code=3).reply["error"]
    assert label({"file": STACKS, "line": int(re.search(r"stacks\.asc:(\d+)", error)[1])}) == "spin"


def test_lines_outlive_the_build(scene, monkeypatch, workdir):
    monkeypatch.setenv("ASCENDRUN_CACHE", str(workdir / "cache"))
    result = scene("stacks", "evicted", code=3)
    assert list((workdir / "cache").rglob("*.so")) == []
    assert stacks(result) == [["fill", "first"], ["fill", "second"], ["barrier", "before the crash", "crash"]]


@pytest.mark.parametrize("options", ["-O2 -fomit-frame-pointer -g0", "-g3 -gdwarf-5 -ffunction-sections"])
def test_stacks_cross_files_whatever_their_paths_and_the_options(compiler, run, write, monkeypatch, options):
    monkeypatch.setenv("CXX", f"{os.environ['CXX']} {options}")
    folder = os.fsdecode(b"a b:1 \xb2\xe2 (c)")
    helper = write(f"{folder}/helper.asc", '#pragma GCC optimize("O2")\n' + OVERRUN)
    caller = write(f"{folder}/../{folder}/main.asc", CALLER)
    result = run(helper, caller, code=3)
    assert places(result) == [[(str(helper), 3), (str(caller), line)] for line in (4, 5)]


def test_a_line_directive_names_the_file(compiler, run, write):
    source = write("k.asc", OVERRUN + '#line 40 "made/from.in"\n' + CALLER)
    assert places(run(source, code=3)) == [[(str(source), 2), ("made/from.in", line)] for line in (43, 44)]


def test_the_symbolizer_runs_only_for_a_report_and_then_for_many_sites_at_once(scene, tools, workdir):
    log = workdir / "log"
    tools("addr2line", f'echo run >> "{log}"')
    assert scene("stacks", "clean").findings == []
    assert not log.exists()
    lines = scene("stacks", "clean", "--profile").reply["profile"]["estimates"]["lines"]
    assert ["fill", "clean"] in [stack(line) for line in lines if line["callers"]]
    assert log.read_text() == "run\n"


def test_either_symbolizer_serves(scene, tools):
    tools("addr2line", "exit 1")
    tools("llvm-symbolizer")
    assert stacks(scene("stacks", "layers", code=3)) == [["fill", "inlined", "operator", "lambda", "step", "outer"]]


@pytest.mark.parametrize(
    ("script", "options", "advice"),
    [
        (None, "", "install binutils"),
        ("echo broken >&2; exit 1", "", "addr2line failed: broken"),
        ("", "-s", "such as -s"),
    ],
)
def test_without_lines_findings_say_why_and_stay_apart(run, write, tools, monkeypatch, script, options, advice):
    if script is not None:
        tools("addr2line", script)
    monkeypatch.setenv("CXX", f"g++ {options}")
    (first,), (second,) = places(run(write("k.asc", OVERRUN + CALLER), code=3))
    assert first != second
    assert advice in first[0]


@pytest.mark.parametrize(
    ("demangled", "name"),
    [
        ("main", "main"),
        ("void ns::Stage<std::pair<int, float> >::Run<8>(void (*)(int)) const", "Run"),
        ("(anonymous namespace)::Stage::~Stage()", "~Stage"),
        ("Stage<float>::operator<<(int)", "operator<<"),
        ("Label[abi:cxx11](int)", "Label"),
        ("k(unsigned char*)::{lambda(int)#2}::operator()(int) const", "k"),
        ("k(unsigned char*)::$_0::operator()() const", "k"),
        ("void k<float>()::'lambda'()::operator()()", "k"),
        ("operators::Load(int)", "Load"),
    ],
)
def test_a_function_has_its_plain_name(demangled, name):
    assert plain_name(demangled) == name


def test_looking_up_lines_repeats_nothing_that_the_program_has_buffered(run, write, workdir):
    source = """#include "acl/acl.h"
        #include <cstdio>
        int main()
        {
            aclInit(nullptr), aclrtSetDevice(0);
            std::fputs("kept", std::fopen("log", "w"));
            std::printf("unfinished line");
            aclrtMemset(nullptr, 8, 0, 8);
        }"""
    result = run(write("a.asc", source), code=3)
    assert result.lines() == ["aclrtMemset(nullptr, 8, 0, 8);"]
    assert (result.printed, (workdir / "log").read_text()) == ("unfinished line", "kept")
