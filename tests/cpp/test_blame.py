"""Exit 2 is the user's mistake and exit 4 is ours, and either says where in the JSON."""

import shutil

import pytest

# The user's declarations are on line 3, and the kernel's two lines are 6 and 7.
SOURCE = """#include "kernel_operator.h"
using namespace AscendC;
%s
__global__ __vector__ void kernel(GM_ADDR data)
{
    %s
    %s
}
int main() {}
"""
UNSUPPORTED = "GroupNormTiling tiling; tiling.n = 1;"


@pytest.fixture
def build(run, write):
    return lambda own, first, second="", code=2: run(write("k.asc", SOURCE % (own, first, second)), code=code).reply


def places(reply):
    return [(each["file"].rpartition("/")[2], each["line"]) for each in reply["diagnostics"]]


@pytest.mark.parametrize(
    ("own", "use", "word"),
    [
        ("namespace Gemm { struct Settings {}; }", "Gemm::Setings();", "Setings"),
        ("namespace mine { int depth; }", "mine::Gemm();", "Gemm"),
        ("namespace mine { void Conv2D(); }", "Conv2D();", "Conv2D"),
        ("void other() { int Scatter = 0; }", "int n = Scatter;", "Scatter"),
        ("struct TCubeTiling { int rows; };", "TCubeTiling t; t.usedCoreNum = 1;", "usedCoreNum"),
        ("#define Truncate(x) int(x)", "int n = Truncate;", "Truncate"),
    ],
    ids=["namespace", "member", "function", "variable", "struct", "macro"],
)
def test_a_mistake_with_an_own_name_that_the_vendor_has_too_is_the_users(compiler, build, own, use, word):
    reply = build(own, use)
    assert places(reply) == [("k.asc", 6)]
    assert word in reply["diagnostics"][0]["message"]


def test_the_vendors_name_is_ours_where_it_is_qualified(compiler, build):
    reply = build("namespace mine { void Conv2D(); }", "AscendC::Conv2D();", code=4)
    assert [(each["line"], each["message"]) for each in reply["diagnostics"]] == [
        (6, "Conv2D (convolution) is not simulated")
    ]


@pytest.mark.parametrize(
    ("first", "second", "line"),
    [(UNSUPPORTED, "int length = 1, n = lenght;", 7), ("LocalTensor<float> a; Add(a, a, 8);", UNSUPPORTED, 6)],
    ids=["typo", "earlier"],
)
def test_a_mistake_beside_an_unsupported_name_is_shown_first(compiler, build, first, second, line):
    reply = build("", first, second)
    assert places(reply) == [("k.asc", line)]
    assert reply["error"].endswith("not simulated yet: GroupNormTiling")


def test_errors_that_follow_from_an_unsupported_name_are_not_the_users(compiler, build):
    reply = build("int product1;", "matmul::Matmul<int, int, int> product2;", "product2.Iterate();", code=4)
    assert {line for _, line in places(reply)} == {6}


def test_an_unknown_name_that_may_be_the_vendors_is_shown_beside_the_unsupported_one(compiler, build):
    reply = build("", UNSUPPORTED, "Zqxwv();", code=4)
    assert places(reply) == [("k.asc", 6), ("k.asc", 7)]
    assert "Zqxwv" in reply["error"]


def test_an_element_that_cannot_be_referred_to_is_ours(compiler, build):
    assert "reference to tensor(index)" in build("", "LocalTensor<float> a; float& first = a(0);", code=4)["error"]


def test_internal_names_and_other_intrinsics_are_named(compiler, build):
    reply = build(
        "",
        "GatherbImpl(); set_ctrl(get_ctrl());",
        "ENABLE_DETERMINISTIC(); __local_mem__ int* q; float* p; vadd(p, p, p, 1ull);",
        code=4,
    )
    names = {each["message"].partition(" (")[0].removesuffix(" is not simulated") for each in reply["diagnostics"]}
    assert names >= {"GatherbImpl", "get_ctrl", "ENABLE_DETERMINISTIC", "__local_mem__", "this form of vadd"}


@pytest.mark.parametrize(
    ("own", "use", "line", "word"),
    [("#error too early", "", 3, "too early"), ("", "kernel<<<1(data);", 6, ">>>")],
    ids=["preprocessor", "rewriter"],
)
def test_errors_before_the_compiler_are_structured_too(build, own, use, line, word):
    (diagnostic,) = build(own, use)["diagnostics"]
    assert diagnostic["line"] == line
    assert word in diagnostic["message"]


@pytest.mark.parametrize(("name", "code"), [("missing", 2), ("aclrtcCreateProg", 4)])
def test_a_function_that_only_the_linker_misses(run, write, name, code):
    source = write("k.asc", f'extern "C" void {name}();\nint main() {{ {name}(); }}')
    (diagnostic,) = run(source, code=code).reply["diagnostics"]
    assert name in diagnostic["message"]


def test_a_call_is_found_through_its_arguments_alone(compiler, run, write):
    body = "AscendC::LocalTensor<float> x(AscendC::TPosition::VECCALC, 0, 8); Duplicate<float>(x, 3, 8);"
    kernel = f'__global__ __vector__ void k() {{ {body} printf("%g", x.GetValue(7)); }}'
    assert run(write("k.asc", f'#include "kernel_operator.h"\n{kernel}\nint main() {{ k<<<1>>>(); }}')).printed == "3"


ONLY_CLANG = [
    "extern const float weak[1]; __attribute__((weak)) const float weak[1] = {2};",
    "struct Box { template <typename T> void Put() {} template <> void Put<int>() {} };",
    "struct Tile {}; struct Holder { Tile Tile; };",
    "struct Pair { int a, b; } pair = {.b = 1, .a = 2};",
    "int table[4] = {[2] = 1};",
    "void late() __attribute__((noinline)) {}",
    "struct Made { Made(); }; struct Outer { struct { Made made; }; };",
]


@pytest.mark.skipif(not (shutil.which("g++") and shutil.which("clang++")), reason="it needs g++ and clang++")
def test_where_only_gcc_refuses_it_says_that_clang_would_not(run, write, monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    for text in ONLY_CLANG:
        assert "clang++ would take" in run(write("k.asc", f"{text}\nint main() {{}}"), code=2).reply["error"], text
    assert "clang++" not in run(write("k.asc", "int main() { return lenght; }"), code=2).reply["error"]
    monkeypatch.setenv("CXX", "clang++")
    together = "\n".join(f"namespace n{number} {{ {text} }}" for number, text in enumerate(ONLY_CLANG))
    assert run(write("k.asc", f"{together}\nint main() {{}}")).reply["status"] == "ok"
