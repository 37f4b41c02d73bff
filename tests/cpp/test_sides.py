"""Host, vector and cube code each see their own macros, from as few builds as that takes."""

import numpy as np
import pytest

import ascendrun
from ascendrun.cpp.product import Product

HEAD = """#include <cstdio>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
"""
WHO = """
#if defined(__DAV_C220_VEC__) && defined(__DAV_VEC__) && !defined(__DAV_CUBE__) && __CCE_AICORE__ == 220
#define WHO "vector"
#elif defined(__DAV_C220_CUBE__) && defined(__DAV_CUBE__) && !defined(__DAV_VEC__) && __NPU_ARCH__ == 2201
#define WHO "cube"
#elif !defined(__CCE_AICORE__) && !defined(__NPU_ARCH__) && !defined(__DAV_VEC__) && !defined(__DAV_CUBE__)
#define WHO "host"
#endif
"""
START = "aclInit(nullptr); aclrtSetDevice(0);"


@pytest.fixture
def program(run, write, monkeypatch):
    """Runs the sources, and gives the words that they print and the number of shared objects."""
    products, load = [], Product.load
    monkeypatch.setattr(Product, "load", lambda folder: products.append(load(folder)) or products[-1])

    def program(*texts, code=0, options=()):
        result = run(*(write(f"{n}.asc", HEAD + text) for n, text in enumerate(texts)), *options, code=code)
        return result, sorted(result.printed.split()), len([*products[-1].folder.glob("*.so")]) if products else 0

    return program


def test_each_side_sees_its_own_macros_and_core_type(compiler, program):
    result, words, builds = program(
        WHO
        + f"""
        template <int Kind = g_coreType> struct Name {{ static constexpr char letter = "MCV"[Kind]; }};
        struct Tiling {{ int value; }};
        template <typename T, typename... More>
        __global__ __mix__(1, 2) void k(GM_ADDR, T cubes, Tiling vectors, More... more)
        {{
        #ifdef __DAV_C220_CUBE__
            printf("%s:%c:%d ", WHO, Name<>::letter, int(cubes));
        #else
            printf("%s:%c:%d ", WHO, Name<>::letter, (vectors.value + ... + more));
        #endif
        }}
        int main()
        {{
            {START}
            k<<<1>>>(nullptr, 3.5f, Tiling{{40}}, 1, 1);
            k<<<1>>>(nullptr, int8_t(4), Tiling{{5}});
            printf("%s:%c ", WHO, Name<>::letter);
        }}"""
    )
    assert words == ["cube:C:3", "cube:C:4", "host:M", *["vector:V:42"] * 2, *["vector:V:5"] * 2]
    assert (result.findings, builds) == ([], 3)


@pytest.mark.parametrize(
    ("source", "printed"),
    [
        ("__global__ __vector__ void k() { printf(WHO); }\nint main() { START k<<<1>>>(); }", "vector"),
        ("__global__ __cube__ void k() { printf(WHO); }\nint main() { START k<<<1>>>(); }", "cube"),
        (  # one build asks at run time, and its globals are shared
            "int cubes;\n__global__ __mix__(1, 2) void k() { if ASCEND_IS_AIC { cubes += 1; } else { cubes += 10; } }\n"
            'int main() { START k<<<1>>>(); printf("%d", cubes); }',
            "21",
        ),
        (
            'template <int N> __global__ __vector__ void k() { printf("%d", N); }\n'
            "#ifndef __CCE_AICORE__\nint main() { START k<7><<<1>>>(); }\n#endif",
            "7",
        ),
        (  # on a chip this branch is never instantiated for a vector kernel
            "template <typename T> __global__ __vector__ void k() { if ASCEND_IS_AIC { T::absent(); } }\n"
            'int main() { START k<int><<<1>>>(); printf("ran"); }',
            "ran",
        ),
        (  # the host's text would not compile
            '#if __CCE_AICORE__ == 220\nconstexpr int kSize = 8;\n#endif\nint main() { printf("%d", kSize); }',
            "8",
        ),
        (  # as in the vendor's samples
            "int main()\n{\n#if defined(__NPU_ARCH__) && \\\n(__NPU_ARCH__ == 2201)\n"
            'printf("A2");\n#endif\n#ifdef __CCE_AICORE__\n#endif\n}',
            "A2",
        ),
    ],
    ids=["vector", "cube", "mixed", "host-only main", "discarded branch", "macros taken for granted", "by chip"],
)
def test_one_build_serves_where_it_can(program, source, printed):
    result, words, builds = program((WHO if "WHO" in source else "") + source.replace("START", START))
    assert (words, result.findings, builds) == ([printed], [("warning", "portability")] * ("cubes" in source), 1)


def test_a_branch_that_needs_a_constant_gets_a_build_for_each_core(program):
    _, words, builds = program(
        f"""
        __aicore__ inline auto Pick() {{ if ASCEND_IS_AIC {{ return int8_t(1); }} else {{ return int32_t(1); }} }}
        __global__ __mix__(1, 1) void k() {{ printf("%d ", int(sizeof Pick())); }}
        int main() {{ {START} k<<<1>>>(); }}"""
    )
    assert (words, builds) == (["1", "4"], 2)


def test_kernels_may_be_defined_for_their_own_side_alone(compiler, program):
    kernels = """
        extern "C" __global__ __aicore__ void on_cube(int);
        extern "C" __global__ __aicore__ void on_vector(int = 2);
        #ifdef __DAV_C220_CUBE__
        extern "C" __global__ __aicore__ void on_cube(int n) { printf("cube%d:%d ", n, g_coreType == AIC); }
        #elif defined(__DAV_C220_VEC__)
        extern "C" __global__ __aicore__ void on_vector(int n) { printf("vector%d:%d ", n, g_coreType == AIV); }
        #endif
        #ifndef __NPU_ARCH__
        void both() { on_cube<<<1>>>(1); on_vector<<<1>>>(); }
        #endif
    """
    _, words, _ = program(kernels, f"void both();\nint main() {{ {START} both(); }}")
    assert words == ["cube1:1", "vector2:1"]


@pytest.mark.parametrize(
    ("guard", "launch"),
    [
        ("__CCE_AICORE__ >= 220", "k<<<1>>>();"),
        ("defined(__DAV_VEC__)", "launch_k();"),
        ("__NPU_ARCH__ == 2201", "k<<<1>>>();"),
    ],
)
def test_a_launch_under_a_device_macro_runs_with_a_warning(program, guard, launch):
    source = f"""__global__ __vector__ void k() {{ printf("ran"); }}
        void launch_k() {{ k<<<1>>>(); }}
        int main()
        {{
            {START}
        #if {guard}
            {launch}
        #endif
        }}"""
    result, *_ = program(source, options=["--strict"])
    assert (result.findings, result.lines()) == ([("warning", "portability")], [launch])
    assert "ran" in result.printed
    assert program(source, code=3, options=["--portable"])[0].findings == [("error", "portability")]


def test_the_warning_about_a_launch_goes_with_its_guard(program):
    source = "__global__ __vector__ void k() {}\nint main() {\n#if %s\n" + START + "k<<<1>>>();\n#endif\n}"
    assert program(source % "__NPU_ARCH__ == 2201")[0].findings == [("warning", "portability")]
    assert program(source % "1")[0].findings == []


@pytest.mark.parametrize(
    ("shared", "hosts_own", "cause"),
    [
        ("return kSize;", "puts(0);", "kSize"),
        ("", "void verify(); verify();", "verify()"),
        ("", '#include "absent.h"', "absent.h"),
    ],
)
def test_host_code_is_never_left_out_in_silence(program, shared, hosts_own, cause):
    source = "#ifdef __CCE_AICORE__\nconstexpr int kSize = 0;\n#endif\n"
    result, *_ = program(f"{source}int main() {{\n#ifndef __CCE_AICORE__\n{hosts_own}\n#endif\n{shared} }}")
    assert (result.findings, result.lines()) == ([("warning", "portability")], [hosts_own])
    assert cause in result.reply["findings"][0]["help"]


def test_a_header_that_vector_cores_skip_still_tells_the_other_sides_apart(program, write):
    write("who.h", '#ifdef __DAV_CUBE__\n#define WHO "cube "\n#else\n#define WHO "host "\n#endif')
    source = '#ifdef __DAV_VEC__\n#define WHO "vector "\n#else\n#include "who.h"\n#endif\n'
    source += f"__global__ __mix__(1, 1) void k() {{ printf(WHO); }}\nint main() {{ {START} k<<<1>>>(); puts(WHO); }}"
    assert program(source)[1] == ["cube", "host", "vector"]


def test_a_kernel_does_not_see_what_only_the_host_declares(program):
    source = f"""template <typename> constexpr int kSize = 1;
        #ifndef __CCE_AICORE__
        template <> constexpr int kSize<int> = 2;
        #endif
        __global__ __vector__ void k() {{ printf("core%d ", kSize<int>); }}
        int main() {{ {START} k<<<1>>>(); printf("host%d", kSize<int>); }}"""
    assert program(source)[1] == ["core1", "host2"]


@pytest.mark.parametrize(("number", "printed"), [("7", ["7", "7", "set"]), ("Seven()", ["7", "7", "set", "set"])])
def test_a_source_without_device_code_is_built_for_cores_only_if_they_need_it(program, number, printed):
    kernel = f"""int Seven();
        __global__ __mix__(1, 1) void k() {{ static const int kind{{g_coreType}}; printf("%d ", {number}); }}
        void launch() {{ k<<<1>>>(); }}"""
    helper = "int Set();\nstatic int once = Set();\nint Seven() { return 7; }"
    main = f'int Set() {{ return puts("set"); }}\nvoid launch();\nint main() {{ {START} launch(); }}'
    assert program(kernel, helper, main)[1:] == (printed, 2)


def test_raw_copies_tell_a_kernels_kind(program):
    source = f"""__global__ __aicore__ void k(GM_ADDR x)
        {{
        #ifdef __DAV_C220_CUBE__
            if (x) copy_gm_to_cbuf((__cbuf__ half*)get_imm(0), (__gm__ half*)x, 0, 1, 1, 0, 0, PAD_NONE);
        #endif
            printf("%d ", g_coreType == AIC);
        }}
        int main() {{ {START} k<<<1>>>(nullptr); }}"""
    assert program(source)[1] == ["1"]


def test_findings_and_crashes_have_their_lines_in_every_build(compiler, program):
    result, *_ = program(
        WHO
        + f"""
        __global__ __mix__(1, 1) void k(int* null)
        {{
        #ifdef __DAV_C220_VEC__
            Duplicate(LocalTensor<float>(TPosition::VECCALC, 0, 8), 1.0f, 64);
        #else
            PipeBarrier<PIPE_ALL>();
            CrossCoreWaitFlag(3);
            *null = 1;
        #endif
        #ifdef __DAV_C220_VEC__
            CrossCoreSetFlag<2, PIPE_MTE3>(3);
        #endif
        }}
        int main() {{ {START} std::puts(WHO); k<<<1>>>(nullptr); }}""",
        code=3,
    )
    assert result.findings == [("error", "out-of-bounds"), ("error", "crash")]
    assert result.lines(0)[-1].startswith("Duplicate(")
    assert result.lines(1) == ["CrossCoreWaitFlag(3);"]


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("#ifndef __CCE_AICORE__\nint main() { return lenght; }\n#endif", 2, "lenght"),
        ('#ifndef __CCE_AICORE__\n#include "absent.h"\nint main() {}\n#endif', 2, "absent.h"),
        ('#ifdef __DAV_CUBE__\n#include "absent.h"\n#endif\nint main() {}', 2, "absent.h"),
        (
            "#ifdef __DAV_CUBE__\n#error vectors only\n#endif\n__global__ __cube__ void k() {}\nint main() {}",
            2,
            "vectors only",
        ),
        (
            "struct Tiling {\n#ifdef __CCE_AICORE__\nint64_t more;\n#endif\nint n; };\n"
            f"__global__ __vector__ void k(Tiling) {{}}\n__global__ __vector__ void l(Tiling t) {{}}\n"
            f"int main() {{ {START} k<<<1>>>({{}}); l<<<1>>>({{}}); }}",
            2,
            "other sizes on the host",
        ),
    ],
)
def test_a_mistake_on_one_side_is_named(program, source, code, words):
    assert words in program(source, code=code)[0].reply["error"]


def test_a_side_that_nothing_needs_may_be_turned_away(program):
    source = "#ifndef __DAV_CUBE__\n#error cubes only\n#endif\n"
    source += f'__global__ __cube__ void k() {{ printf("ran"); }}\nint main() {{ {START} k<<<1>>>(); }}'
    assert program(source)[1] == ["ran"]


def test_the_macros_follow_the_chip(program):
    source = "__global__ __vector__ void k()\n{\n#if defined(__DAV_C310_VEC__) && !defined(__DAV_C220_VEC__)\n"
    source += f'printf("%d %d", __CCE_AICORE__, __NPU_ARCH__);\n#endif\n}}\nint main() {{ {START} k<<<1>>>(); }}'
    assert program(source, options=["--soc", "Ascend950PR_9599"])[1] == ["310", "3510"]


def test_a_kernel_without_a_host_has_its_sides_too(any_compiler, write):
    source = """
        #include "kernel_operator.h"
        #ifdef __DAV_C220_CUBE__
        constexpr int kPlace = 0;
        #elif defined(__DAV_C220_VEC__)
        constexpr int kPlace = 32;
        #endif
        struct Tiling { int32_t base; };
        extern "C" __global__ __aicore__ void mark(GM_ADDR out, GM_ADDR tiling)
        {
            GET_TILING_DATA_WITH_STRUCT(Tiling, data, tiling);
        #if __CCE_AICORE__ == 220
            KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
        #endif
            ((__gm__ int32_t*)out)[kPlace] = data.base + g_coreType;
        }
    """
    out = np.zeros(64, np.int32)
    kernel = ascendrun.CppKernel(write("mark.cpp", source), "mark")
    assert ascendrun.launch(kernel, out, np.int32(10).tobytes()).findings == []
    assert (out[0], out[32]) == (11, 12)
    with pytest.raises(ascendrun.BadInput, match="has 2 bytes in Python, but 4"):
        ascendrun.launch(kernel, out, b"ab")


def test_host_code_that_a_cores_build_sheds_lends_its_lines_to_nothing(compiler, program):
    result, _, builds = program(
        f"""
        template <int Kind> __aicore__ void lay_out() {{
            if (Kind == AIC) LocalTensor<half>(TPosition::A2, 0, 1 << 20);
        }}
        __global__ __mix__(1, 2) void k() {{
            lay_out<g_coreType>();
        }}
        volatile int count;
        int main() {{
            if (count) asm(".zero 300000");
            {START} k<<<1>>>();
        }}""",
        code=3,
    )
    (place,) = result.reply["findings"][0]["locations"]
    assert (builds, place["line"], [caller["line"] for caller in place["callers"]]) == (2, 7, [10])


def test_attributes_give_a_kernel_its_cores(compiler, program):
    heads = {
        "cube": "__global__ __aicore__ __attribute__((aic))",
        "vector": "__attribute__((noinline, aiv)) __global__ __aicore__",
        "pair": "[[bisheng::core_ratio(1, 1)]] __global__ __aicore__",
    }
    say = 'printf("%s:%c ", "NAME", "MCV"[g_coreType]);'
    kernels = "".join(
        f"{head} void {name}(const char* __restrict__) {{ {say.replace('NAME', name)} }}\n"
        for name, head in heads.items()
    )
    launches = "".join(f"{name}<<<1>>>(nullptr);" for name in heads)
    both_kinds = "constexpr TPosition kNamed[] = {TPosition::A1, TPosition::VECIN};\n"
    _, words, _ = program(f"{both_kinds}{kernels}int main() {{ {START} {launches} }}")
    assert words == ["cube:C", "pair:C", "pair:V", "vector:V"]
