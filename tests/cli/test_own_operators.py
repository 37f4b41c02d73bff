import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ascendrun.cpp.building.checks import NO_CHECKS

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT.parent / "shared/reference/add_kernel.cpp"


def shell(command, **env):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"} | env
    return subprocess.run(command, shell=True, env=env, stdout=-1, stderr=subprocess.STDOUT, text=True, timeout=300)


@pytest.mark.parametrize("page", ["your-operator.md", "projects.md"])
def test_the_tutorial(workdir, page):
    Path("examples").symlink_to(ROOT / "examples")
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", (ROOT / "docs" / page).read_text(), re.MULTILINE)
    assert len(steps) == 8
    for command, shown in steps:
        result = shell(command)
        assert result.returncode == (3 if "exits 3" in command else 0), result.stdout
        assert all(line in result.stdout for line in shown.splitlines()), result.stdout


def test_the_ci_script_sweeps_both_softmaxes(workdir):
    result = shell(f"{ROOT}/examples/ci/sweep.sh {ROOT}/examples/softmax {ROOT}/examples/softmax_cpp", CASES="4")
    assert result.returncode == 0 and result.stdout.count("4 of 4") == 2, result.stdout
    assert sorted(os.listdir("reports")) == ["softmax.xml", "softmax_cpp.xml"]
    assert shell(f"{ROOT}/examples/ci/sweep.sh missing").returncode == 2


def test_the_flash_attention_example_passes_a_strict_sweep(any_compiler, cli_json):
    example = ROOT / "examples" / "flash_attention"
    assert cli_json(f"sweep {example} --strict --cases 12")["passed"] == 12
    shapes = "--shape 2,70,40 --shape k=2,300,40 --shape v=2,300,40"
    assert cli_json(f"op {example} {shapes} --random 0 --verify --strict --no-auto-sync")["verify"]["passed"]


def test_a_segfault_in_the_cpp_template_is_a_finding(cli, cli_json):
    cli("new scale --cpp")
    source = Path("scale/kernel.cpp")
    source.write_text(source.read_text().replace("TPipe pipe;", "TPipe pipe; *(volatile int*)8 = 1;"))
    for command in ("op scale --shape 8 --random 0", "sweep scale --cases 1 --dtype fp32 --soc 910B1 --blocks 1"):
        assert [each["kind"] for each in cli_json(command, code=3)["findings"]] == ["crash"]


def test_the_project_template_works(any_compiler, cli, cli_json):
    cli("new scale_up --project")
    assert " passed" in (result := shell("pytest -q scale_up")).stdout and result.returncode == 0, result.stdout
    assert cli_json("op scale_up --shape 3,1001 --random 0 --verify --strict")["verify"]["passed"]
    swept = cli_json("sweep scale_up --short --strict")
    assert swept["compared"] and swept["passed"] > 3


def cpp_operator_that(cli, statements):
    cli("new scale --cpp")
    source = Path("scale/kernel.cpp")
    source.write_text("#include <unistd.h>\n" + source.read_text().replace("TPipe pipe;", f"TPipe pipe; {statements}"))
    return "op scale --shape 8 --random 0 -q"


def test_a_kernel_that_does_not_compile_has_diagnostics_in_a_run_and_in_a_sweep(cli, cli_json):
    for command in (cpp_operator_that(cli, "int n = lenght;"), "sweep scale --cases 2"):
        (diagnostic,) = cli_json(command, code=2)["diagnostics"]
        assert "lenght" in diagnostic["message"]
        assert "lenght" in Path(diagnostic["file"]).read_text().splitlines()[diagnostic["line"] - 1]


def test_every_command_says_what_it_could_not_check(any_compiler, cli, cli_json, monkeypatch):
    monkeypatch.setattr("ascendrun.cpp.building.builder.checks_of", lambda compiler: NO_CHECKS)
    for command in (
        cpp_operator_that(cli, "int a_build_of_its_own;").removesuffix(" -q"),
        "sweep scale --cases 1",
        "test scale",
    ):
        assert cli_json(command)["unchecked"] == [*NO_CHECKS.unchecked]
        assert NO_CHECKS.unchecked[0] in cli(command).stdout


def test_a_cpp_kernel_that_prints_to_a_closed_pipe_ends_quietly(cli, process):
    command = cpp_operator_that(cli, 'AscendC::printf("%20000d\\n", 1);')
    reader, writer = os.pipe()
    os.close(reader)
    assert process(command, stdout=writer, code=141).stderr == b""
    os.close(writer)


@pytest.mark.skipif(not REFERENCE.exists(), reason="the vendor's add kernel is not beside this checkout")
def test_the_vendors_add_kernel_sweeps(cli_json):
    Path("vendor_add.py").write_text(f"""
from ascendrun import CppKernel
from ascendrun.ops import Input, Kernel, Operator
from ascendrun.ops.add.padded_tiling import launch

KERNEL = Kernel(CppKernel({str(REFERENCE)!r}, "add"), launch)
OPERATOR = Operator("vendor_add", [Input("x1"), Input("x2")], [KERNEL], lambda case, x1, x2: x1 + x2)
""")
    assert cli_json("sweep vendor_add.py --cases 8 --soc 910B1")["passed"] == 8
