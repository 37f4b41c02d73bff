"""What the vendor's compiler and its classic build take beyond plain C++, and which compiler stands in for it."""

import shutil
import subprocess

import numpy as np
import pytest

import ascendrun
from ascendrun.cpp.headers import stand_in_for

both_compilers = pytest.mark.skipif(
    not (shutil.which("g++") and shutil.which("clang++")), reason="needs both g++ and clang++"
)


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("tables", "12238"),
        ("inner", "6 8 "),
        ("launchers", "30 31.5 32 32 "),
        ("names", "2 4 1"),
        ("asserts", "passed"),
    ],
)
def test_it_runs_in_silence(compiler, scene, name, printed):
    result = scene("dialect", name, "--strict")
    assert (result.printed, result.findings) == (printed, [])


def test_a_table_has_its_own_bounds_and_a_host_array_is_none(scene):
    message = scene("dialect", "past_a_table", code=3).reply["findings"][0]["message"]
    assert "reads kSteps[0:16], but it has 8 float32 elements" in message
    assert "no device allocation" in scene("dialect", "hosts_array", code=3).reply["findings"][0]["message"]


def test_an_assertion_that_compiles_is_checked_unless_it_is_defined_away(scene):
    result = scene("dialect", "failed_assert", code=3)
    assert (result.findings, result.lines()) == ([("error", "crash")], ["ASSERT(n > 0)"])
    assert scene("dialect", "failed_assert", "-D", "ASSERT(x)=").printed == "passed"


def test_a_missing_return_is_found_where_it_happens(compiler, scene):
    result = scene("dialect", "share", code=3)
    (finding,) = result.reply["findings"]
    assert result.printed.startswith("2 ")
    assert "without returning its value" in finding["message"]
    assert [caller["function"] for caller in finding["locations"][0]["callers"]] == ["share"]


def test_the_launch_macro_reaches_a_kernel_in_another_file(run, write):
    kernel = """#include "kernel_operator.h"
        struct Tiling { int rows; };
        using Address = __gm__ uint8_t*;
        extern "C" __global__ __aicore__ void show(Address none, half scale, Tiling tiling)
        { AscendC::printf("%d %g %d ", none == nullptr, scale, tiling.rows); }
        extern "C" __global__ __aicore__ void copy(const GM_ADDR from, GM_ADDR to) {}
        extern "C" __global__ __aicore__ void bare(void) { AscendC::printf("bare"); }"""
    host = """#include "aclrtlaunch_show.h"
        #include "aclrtlaunch_unused.h"
        extern "C" uint32_t aclrtlaunch_bare(uint32_t blocks, aclrtStream stream);
        #include "aclrtlaunch_copy.h"
        uint32_t (*pointer)(uint32_t, aclrtStream, const void*, void*) = aclrtlaunch_copy;
        int main()
        {
            aclInit(nullptr), aclrtSetDevice(0);
            struct { int rows; } tiling{7};
            return ACLRT_LAUNCH_KERNEL(show)(1, nullptr, nullptr, 1.5, &tiling) + aclrtlaunch_bare(1, nullptr);
        }"""
    assert run(write("main.cpp", host), write("show.cpp", kernel)).printed == "1 1.5 7 bare"


@pytest.mark.parametrize(
    ("kernel", "code", "words"),
    [("template <int N> __global__ void k() {}", 4, "of a template"), ("__global__ void j() {}", 2, "aclrtlaunch_k")],
)
def test_a_launcher_that_cannot_be_made_is_named(run, write, kernel, code, words):
    source = f'#include "aclrtlaunch_k.h"\n{kernel}\nint main() {{ ACLRT_LAUNCH_KERNEL(k)(1, nullptr); }}'
    assert words in run(write("k.asc", source), code=code).reply["error"]


@pytest.mark.parametrize(
    "definition",
    ["ENTRY(sin)", "ENTRY(made)", 'extern "C" __global__ void listed(PARAMETERS) { *out = value; }'],
)
def test_an_entry_may_be_made_by_a_macro(any_compiler, write, definition):
    macros = """#include "kernel_operator.h"
        #define PARAMETERS __gm__ int32_t* out, int32_t value
        #define ENTRY(name) extern "C" __global__ __aicore__ void name(PARAMETERS) { *out = value; }
    """
    name = next(name for name in ("sin", "made", "listed") if name in definition)
    kernel, out = ascendrun.CppKernel(write("k.cpp", macros + definition), name), np.zeros(8, np.int32)
    ascendrun.launch(kernel, out, 5)
    assert (kernel.parameter_names, out[0]) == (("out", "value"), 5)


def test_internal_headers_have_stand_ins_and_a_users_own_have_none():
    internal = "impl/kernel_utils_base.h dav_c220/kernel_operator_mm_impl.h kernel_tpipe_impl.h kernel_reg.h"
    assert [header for header in internal.split() if stand_in_for(header) is None] == []
    assert [stand_in_for(header) for header in ("impl/add_impl.h", "kernel_add.h", "utils/io.h")] == [None] * 3


NAMES_ITS_COMPILER = '#include <cstdio>\nint main()\n{\n#ifdef __clang__\nputs("clang");\n#endif\n%s\n}'


@both_compilers
def test_clang_comes_first_and_gcc_takes_what_only_it_can(run, write, monkeypatch):
    monkeypatch.delenv("CXX", raising=False)
    assert run(write("a.asc", NAMES_ITS_COMPILER % "")).printed == "clang\n"
    for value in (7, 7, 8):  # clang++ cannot initialise an array of variable length
        source = write("b.asc", NAMES_ITS_COMPILER % f'int n = 2, a[n] = {{{value}}}; printf("%d", a[0]);')
        assert run(source).printed == str(value)


@pytest.mark.parametrize(("option", "least", "most"), [("-std=c++20", 201709, 202002), ("-std=c++11", 201703, 201703)])
def test_the_users_standard_wins_from_17_on(run, write, monkeypatch, option, least, most):
    name = shutil.which("g++") or shutil.which("clang++")
    if subprocess.run([name, option, "-E", "-x", "c++", "-"], input=b"", capture_output=True).returncode:
        pytest.skip(f"{name} has no {option}")
    monkeypatch.setenv("CXX", f"{name} {option}")
    source = '#include "kernel_operator.h"\nint main() { printf("%ld", __cplusplus); }'
    assert least <= int(run(write("a.asc", source)).printed) <= most


def test_qualifiers_work_in_a_system_header(run, write, workdir, monkeypatch):
    write("library/first.h", "__aicore__ inline int First(__gm__ int* values) { return *values; }")
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(workdir / "library"))
    assert run(write("a.asc", "#include <first.h>\nint main() { int zero = 0; return First(&zero); }")).findings == []
