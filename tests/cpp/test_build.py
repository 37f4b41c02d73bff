"""From sources to a program: files, options, the cache and the compiler's complaints."""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ascendrun.cpp.bridge.host_calls import Framework
from ascendrun.cpp.building import unchanged
from ascendrun.cpp.building.build import build
from ascendrun.cpp.building.preprocess import Sources
from ascendrun.cpp.program import launch
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.errors import BadInput
from ascendrun.runtime import LaunchFailed, Runtime

KERNEL = (
    '#include "kernel_operator.h"\nusing namespace AscendC;\n__global__ __vector__ void k()\n{\n%s\n}\nint main() {}'
)


def test_odd_sources_in_odd_places(compiler, process, write):
    folder = '算子 [v1] "a"'
    kernel = (
        '#include "kernel_operator.h"\n#include "size.h"\n// 核函数 k<<<1>>>();\n'
        "__global__ __vector__ void k(int n)\n{\n"
        "    AscendC::LocalTensor<float> t(AscendC::TPosition::VECCALC, 0, SIZE);\n"
        "    AscendC::Duplicate(t, 1.0f, n);\n}\n"
    )
    host = (
        "\ufeff#include <cstdio>\nextern __global__ __vector__ void k(int);\n"
        "#define LAUNCH(kernel) kernel<<<1>>>(1)\n"
        'int main(int, char** words)\n{\n    /* k<<< */ std::printf("%s <<<%s>>>\\n", GREETING, words[1]);\n'
        "    k\n      <<<1,\n         nullptr>>>\n      (64);\n    LAUNCH(k);\n"
        '    std::printf("%d\\n", __builtin_LINE());\n}\n'
    )
    write(f"{folder}/include/size.h", "#define SIZE 8\n")
    files = [
        write(f"{folder}/核 k.asc", kernel.replace("\n", "\r\n").encode("gbk")),
        write(f"{folder}/-main.cpp", host.replace("\n", "\r\n")),
    ]
    options = ["-I", f"{folder}/include", "-D", 'GREETING="a b;$x"', "--", "--json"]
    result = process("run", *files, *options, code=3, env={"LC_ALL": "C"})
    assert result.stdout == b"a b;$x <<<--json>>>\n12\n"
    assert f"{folder}/核 k.asc:7  AscendC::Duplicate(t, 1.0f, n);" in result.stderr.decode()


@pytest.mark.parametrize("settled_ns", [-(10**9), 10**18])
def test_a_stale_build_is_never_used(run, write, private_cache, monkeypatch, settled_ns):
    monkeypatch.setattr(unchanged, "_SETTLED_NS", settled_ns)  # with and without going by the files' stamps
    source = write("main.asc", '#include <cstdio>\n#include "value.h"\nint main() { std::printf("%d", VALUE); }')
    header = write("far/value.h", "#define VALUE (1 + EXTRA)")
    assert run(source, "-I", "far", "-D", "EXTRA=0").printed == "1"
    builds = {path: path.stat().st_ino for path in private_cache.glob("*/*/*.so")}
    assert run(source, "-I", "far", "-D", "EXTRA=0").printed == "1"
    assert {path: path.stat().st_ino for path in private_cache.glob("*/*/*.so")} == builds

    assert run(source, "-I", "far", "-D", "EXTRA=1").printed == "2"
    before = header.stat()
    header.write_text("#define VALUE (3 + EXTRA)")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(source, "-I", "far", "-D", "EXTRA=0").printed == "3"
    write("value.h", "#define VALUE 4")  # a new header that hides the old one
    assert run(source, "-I", "far", "-D", "EXTRA=0").printed == "4"


@pytest.mark.parametrize("variable", [None, "CPATH", "CPLUS_INCLUDE_PATH"])
def test_unchanged_sources_need_no_preprocessor_until_a_header_is_hidden(run, write, monkeypatch, variable):
    flags = [] if variable else ["-I", "near", "-I", "far"]
    if variable:
        monkeypatch.setenv(variable, "near:far")
    monkeypatch.setattr(unchanged, "_SETTLED_NS", -(10**9))
    source = write("main.asc", '#include <cstdio>\n#include "sub/value.h"\nint main() { std::printf("%d", VALUE); }')
    write("near/sub/other.h", "")
    write("far/sub/value.h", "#define VALUE 1")
    assert run(source, *flags).printed == "1"
    with monkeypatch.context() as patch:
        patch.setattr("ascendrun.cpp.building.build.preprocess", None)
        assert run(source, *flags).printed == "1"
    write("near/sub/value.h", "#define VALUE 2")
    assert run(source, *flags).printed == "2"


def test_parallel_first_runs_share_a_cache(any_compiler, process, write, workdir):
    source = write("main.asc", '#include <cstdio>\n#include "cpu_debug_launch.h"\nint main() { std::puts("ran"); }')
    cache = {"ASCENDRUN_CACHE": str(workdir / "cache")}
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: process("run", source, env=cache).stdout, range(3))) == [b"ran\n"] * 3
    assert len([*(workdir / "cache").glob("*/*/*.so")]) == 1
    assert all(path.name.startswith(("headers", "build-")) for path in (workdir / "cache").glob("*/*"))


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("int x = lenght;", 2, ["k.asc:5: ", "lenght", "int x = lenght;"]),
        ("LocalTensor<float> a; LocalTensor<half> b; Add(a, a, b, 8);", 2, ["k.asc:5: ", "Add is simulated in"]),
        ("LocalTensor<float> a; a.SetValue(0, nullptr);", 2, ["k.asc:5: "]),
        ("GroupNormTiling t; GlobalTensor<float>().GetLayout();", 4, ["GroupNormTiling, GlobalTensor::GetLayout"]),
        ("matmul::Matmul<int, int, int> mm;", 4, ["yet: Matmul\n", "k.asc:5: Matmul (the Matmul object)"]),
        ("LocalTensor<float> a; a.GetStride(); int n = Size + Load + GetStride;", 4, ["yet: LocalTensor::GetStride\n"]),
        ("LocalTensor<float> a; a.Iterate(); a.Size(); a.SoftMax();", 2, ["Iterate", "Size", "SoftMax"]),
        ("auto mode = AscendC::RoundMode::CAST_RNT; auto at = TPosition::VECINN;", 2, ["CAST_RNT", "VECINN"]),
        ("auto config = AscendC::CFG_ROW_MAJOR, other = lenght;", 2, ["lenght"]),
        ("enum class Layout { A }; auto layout = Layout::B;", 2, ["k.asc:5: "]),
        ("SetAtomicAdd<half>(); get_para_base(); TensorTrait<half> t;", 4, ["yet: get_para_base, TensorTrait"]),
        ("using namespace Reg; RegTensor<float> r;", 4, ["RegTensor (register-based vector calls)"]),
    ],
)
def test_a_failed_build_is_explained_briefly(compiler, run, write, body, code, words):
    error = run(write("k.asc", KERNEL % body), code=code).reply["error"]
    assert [word for word in words if word not in error] == []
    assert len(error.splitlines()) <= 12


def test_vendor_headers_can_be_included_but_a_missing_one_of_the_users_cannot(run, write):
    headers = ("lib/matmul_intf.h", "basic_api/kernel_basic_intf.h", "acl/acl_rt.h", "register/tilingdata_base.h")
    includes = "".join(f'#include "{header}"\n' for header in headers)
    assert (
        run(write("a.asc", includes + "int main() { return aclInit(nullptr) + AscendC::DivCeil(0, 8); }")).printed == ""
    )
    error = run(write("b.asc", '\n#include "kernel_mine.h"'), code=2).reply["error"]
    assert "b.asc:2: " in error
    assert "kernel_mine.h" in error


@pytest.mark.parametrize(
    ("text", "message"),
    [("void helper() {}", "no main()"), ("void missing();\nint main() { missing(); }", "missing()")],
)
def test_an_incomplete_program_is_refused(run, write, text, message):
    assert message in run(write("k.asc", text), code=2).reply["error"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("absent.asc", "there is no file absent.asc"),
        (".", "is a folder"),
        ("k.asc -I absent", "no such folder"),
        ("k.asc -D =1", "NAME=VALUE"),
        ("k.asc --timeout nan", "seconds"),
        ("k.asc --ignore typo", "no kind"),
    ],
)
def test_bad_options_are_named(cli_json, write, command, message):
    write("k.asc", "int main() {}")
    assert message in cli_json(f"run {command}", code=2)["error"]


def test_without_a_compiler_run_says_what_to_install_and_operators_still_work(cli, cli_json, write, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    assert "install g++ or clang++" in cli_json("run", write("k.asc", "int main() {}"), code=2)["error"]
    cli("range --end 8 --verify")
    monkeypatch.setenv("CXX", "absent++")
    assert "CXX names absent++" in cli_json("run k.asc", code=2)["error"]


def test_a_kernel_without_main_is_launched_from_python(any_compiler, write):
    source = """
        #include "kernel_operator.h"
        struct Tiling { int32_t value; };
        extern "C" __global__ __aicore__ void fill(GM_ADDR out, GM_ADDR tilingGm, int32_t count)
        {
            REGISTER_TILING_DEFAULT(Tiling);
            GET_TILING_DATA(tiling, tilingGm);
            assert(count > 0);
            AscendC::GlobalTensor<int32_t> tensor;
            tensor.SetGlobalBuffer((__gm__ int32_t*)out);
            for (int i = 0; i < count; ++i) tensor.SetValue(i, TILING_KEY_IS(2) ? tiling.value + i : -1);
        }
    """
    built = build(Sources([write("fill.cpp", source)]), DEFAULT_SOC)
    with Runtime(DEFAULT_SOC) as runtime:
        out, tiling = runtime.malloc(12, "out"), runtime.malloc(4, "tiling")
        runtime.memcpy_to_device(tiling, np.int32([40]))
        with pytest.raises(LaunchFailed, match="count > 0"):
            launch(built, "fill", runtime, 1, [out, tiling, ctypes.c_int32(0)], Framework(2))
        with pytest.raises(BadInput, match="kernel named absent"):
            launch(built, "absent", runtime, 1, [])
        launch(built, "fill", runtime, 1, [out, tiling, ctypes.c_int32(3)], Framework(2))
        assert runtime.memcpy_to_host(out, 12).view(np.int32).tolist() == [40, 41, 42]


def test_programs_in_one_process_share_no_static_variable(any_compiler, write):
    source = write(
        "count.cpp",
        "inline int next() { static int count = START; return count++; }\n"
        'extern "C" __global__ void store(int* out) { *out = next(); }',
    )
    with Runtime(DEFAULT_SOC) as runtime:
        out = runtime.malloc(4, "out")
        for start in (10, 20):
            launch(build(Sources([source], [f"START={start}"]), DEFAULT_SOC), "store", runtime, 1, [out])
            assert runtime.memcpy_to_host(out, 4).view(np.int32)[0] == start
