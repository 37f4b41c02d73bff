"""What findings call an allocation, and the lines of its malloc and its free."""

import pytest

from ascendrun.cpp.rewrite.parameter_names import value_parameters
from ascendrun.cpp.rewrite.tokens import scan
from tests.cpp.test_stacks import STACKS, label, stack


@pytest.mark.parametrize(
    ("name", "called"),
    [
        ("plain", ["bias"]),
        ("in_place", ["x/bias"]),
        ("middle", ["(base of bias)"]),
        ("start_and_middle", ["x"]),
        ("renamed", ["bias", "scale"]),
        ("in_struct", ["arguments#2"]),
        ("in_list", ["inputs#3"]),
        ("in_pack", ["rest"]),
        ("not_passed", ["memory"]),
    ],
)
def test_an_allocation_is_called_after_the_parameter(compiler, scene, name, called):
    messages = [finding["message"] for finding in scene("allocations", name, code=3).reply["findings"]]
    assert [message.removeprefix("DataCopy reads ").partition("[")[0] for message in messages] == called


@pytest.mark.parametrize(
    ("name", "message", "expected"),
    [
        ("plain", "reads bias[0:64]", {"allocated here": "malloc", "": "read"}),
        ("after_free", "scale[0:64] after the host", {"allocated here": "malloc", "freed here": "free", "": "read"}),
        ("freed_twice", "memory is freed twice", {"allocated here": "malloc", "freed here": "free", "": "again"}),
        ("host_copy", "0:256 of memory", {"allocated here": "malloc", "": "set"}),
    ],
)
def test_a_finding_shows_the_malloc_and_the_free_before_the_fault(compiler, scene, name, message, expected):
    (finding,) = scene("allocations", name, code=3).reply["findings"]
    assert message in finding["message"]
    assert [(at["note"], label(at)) for at in finding["locations"]] == list(expected.items())


def test_a_malloc_in_a_helper_names_its_caller(compiler, scene):
    allocated = scene("allocations", "plain", code=3).reply["findings"][0]["locations"][0]
    assert stack(allocated | {"callers": allocated["callers"][:1]}) == ["malloc", "plain"]


def test_launches_on_different_allocations_fold(scene):
    assert [finding["count"] for finding in scene("allocations", "launched_twice", code=3).reply["findings"]] == [2]


@pytest.mark.parametrize(("marked", "code"), [("[malloc]", 3), ("[read]", 0)])
def test_the_fault_is_ignored_by_its_own_line_and_not_by_that_of_the_malloc(scene, marked, code):
    lines = STACKS.with_name("allocations.asc").read_text().split("\n")
    rule = f"out-of-bounds:allocations.asc:{next(n for n, text in enumerate(lines, 1) if marked in text)}"
    assert scene("allocations", "plain", "--ignore", rule, code=code).reply["silenced"] == (code == 0)


@pytest.mark.parametrize(
    ("declared", "names"),
    [
        ("", ""),
        ("void", ""),
        ("uint8_t* x, const float* __restrict__ y, unsigned n, float rows[4]", "x y n rows"),
        ("uint8_t*, Tiling, const Tiling, struct Tiling, ns::Tiling, unsigned long, Tiling const, T* __restrict", ""),
        ("typename T::Type, typename T::template Of<A, B>, Pair<A, B>, Args..., ::Tiling", ""),
        ("Pair<A, Pair<B, (1 > 2)>> pair, decltype(a, b) same, Args... rest", "pair same rest"),
        ("int a = Max<1, 2>::value, T b = {1, c}, int c = d > e, int f = g(h, i)", "a b c f"),
        ("[[maybe_unused]] T, __attribute__((unused)) T, T a __attribute__((unused)), [[maybe_unused]] T b", "a b"),
        ("const Tiling& tiling, T&& moved, void (*call)(int x, int y), T (&array)[2]", ""),
    ],
)
def test_a_type_is_never_taken_for_a_parameters_name(declared, names):
    assert [parameter.name for parameter in value_parameters(scan(declared))] == names.split()
