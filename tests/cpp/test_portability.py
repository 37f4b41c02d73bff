"""The rules are those of the vendor's guide: its pages on C++ support and on the execution spaces of functions."""

import re

import ascendrun
from ascendrun.cpp.building.builder import Builder
from tests.cpp.conftest import PROGRAMS

KERNEL = '#include "kernel_operator.h"\nint Helper(int);\n__global__ __vector__ void k() { Helper(1); }\n'
MAIN = "int main() { k<<<1>>>(); }\n"


def said(outcome):
    return [(each["locations"][0]["line"], each["message"]) for each in outcome.reply["findings"]]


def test_what_a_chips_compiler_refuses_is_reported_at_its_line_and_runs(compiler, run):
    lines = enumerate((PROGRAMS / "unportable.asc").read_text().splitlines(), 1)
    marked = [(number, found[1]) for number, line in lines if (found := re.search("// finding: (.+)", line))]
    outcome = run(PROGRAMS / "unportable.asc", "--strict")
    assert [line for line, _ in said(outcome)] == [line for line, _ in marked], said(outcome)
    assert [
        message for (_, message), (_, words) in zip(said(outcome), marked, strict=True) if words not in message
    ] == []
    assert (set(outcome.findings), outcome.printed) == ({("warning", "portability")}, "2\n")
    assert said(run(PROGRAMS / "unportable.asc", "--portable", code=3)) == said(outcome)


def test_what_only_looks_unportable_is_silent(compiler, run, monkeypatch):
    assemblies = []
    assemble = Builder._assemble
    monkeypatch.setattr(Builder, "_assemble", lambda *a: assemblies.append(assemble(*a)) or assemblies[-1])
    outcome = run(PROGRAMS / "portable.asc")
    assert (said(outcome), outcome.printed) == ([], "4 0.000000\n")
    assert "ascendrun_gauge" in assemblies[0]


def test_a_helper_in_another_file(compiler, run, write):
    files = write("核/main.asc", KERNEL + MAIN), write("helper.asc", "int Helper(int n) { return n; }\n")
    [(line, message)] = said(run(*files))
    assert (line, "calls Helper" in message) == (3, True)


def test_a_source_that_defines_the_mark_away_is_taken_at_its_word(run, write):
    helper = "#undef __aicore__\n#define __aicore__\n__aicore__ int Helper(int n) { return n; }\n"
    assert said(run(write("main.asc", KERNEL + helper + MAIN))) == []


def test_plain_sources_are_compiled_once(run, write, monkeypatch):
    monkeypatch.delattr(Builder, "_assemble")
    source = KERNEL.replace("int Helper(int);", "__aicore__ inline int Helper(int n) { return n * 0.5f; }") + MAIN
    assert said(run(write("main.asc", source))) == []


def test_a_frame_that_cannot_be_measured_hides_nothing_else(run, write):
    body = "float fixed[9000]; int n = Helper(1); float open[n];"
    source = KERNEL.replace("Helper(1);", body) + "int Helper(int n) { return n; }\n" + MAIN
    assert ["calls Helper" in message for _, message in said(run(write("main.asc", source)))] == [True]


def test_a_kernel_that_python_launches(any_compiler, write):
    source = KERNEL.replace("__global__", 'extern "C" __global__') + "int Helper(int n) { return n; }\n"
    [finding] = ascendrun.launch(ascendrun.CppKernel(write("kernel.cpp", source), "k")).findings
    assert (finding.kind, finding.locations[0].line) == ("portability", 3)
