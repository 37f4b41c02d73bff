import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendrun.cpp.rewrite.functions import functions_in
from ascendrun.cpp.rewrite.kernel_kinds import KernelKinds
from ascendrun.cpp.rewrite.tokens import scan
from ascendrun.cpp.rewrite.translate import Target, translate
from ascendrun.cpp.rewrite.unit import Unit
from ascendrun.cpp.sides import Side
from ascendrun.errors import BadInput


def rewrite(text):
    units = [Unit(text.encode("latin-1"))]
    return translate(units, Target(KernelKinds({Side.VECTOR: units, Side.CUBE: units})))[0].text.decode("latin-1")


def squeezed(text):
    return re.sub(r"\s", "", text)


KERNELS = ("k", "::a::b", "k<T,8>", "ns::k<A<B>,(1>2)>", "table[i+1]", "(*p)", "s.k", "Op<T>::k", "k<N::v>")
CONFIGURATIONS = ("8", "n>>1,nullptr,s", "f(a,b),0,s[0]", "cast<A<B<C>>>(n),0", "(a<b?a:b),0,g<int>()", "Count<8>")
ARGUMENTS = ("", "a,b", 'f(")"),{1,2}', "'(',x<<1", '"<<<"')
BLANKS = st.sampled_from(["", " ", "\n", "\n\t\n"])


@given(*map(st.sampled_from, (KERNELS, CONFIGURATIONS, ARGUMENTS, ("{", "return ", "if(x)", "else "))), BLANKS)
def test_a_launch_becomes_two_calls_and_keeps_its_lines(kernel, configuration, arguments, before, blank):
    source = before + blank.join([kernel, "<<<", configuration, ">>>", f"({arguments})", ";"])
    rewritten = rewrite(source)
    assert squeezed(rewritten) == squeezed(f"{before}(::ascendrun::configure({configuration}),{kernel}({arguments}));")
    assert rewritten.count("\n") == source.count("\n")


PIECES = (
    *("<<<", ">>>", "<", ">", "(", ")", "[", "]", "{", "}", ";", ",", "::", "k", "1", " ", "\n", '"', "'", "\\"),
    *("__global__", "__mix__", "__cube__", "__ascendrun_task_type__", "KERNEL_TYPE_AIV_ONLY", "if constexpr"),
    *('R"x(', ')x"', '\n# 3 "a\\777.h" 1\n', "\xb5\xc4", "k<<<1>>>()", "__global__ void k()"),
    *("g_coreType", "__ascendrun_assertion__", "operator", "[aicore]", "__gm__", "template", ":", "sin"),
)


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=24))
def test_any_text_is_rewritten_line_for_line_or_refused_at_a_line(pieces):
    source = " ".join(pieces)
    try:
        assert rewrite(source).count("\n") == source.count("\n")
    except BadInput as error:
        assert re.match(r".*:\d+: \w", str(error))


@pytest.mark.parametrize(
    "source",
    [
        'puts("k<<<1>>>()");',
        'auto s = R"x(" k<<<1>>>()\n)x";',
        "friend S& operator<<<T>(S&, const V<T>&);",
        'int aicore, a[4]; a[aicore] = f()[aicore]; puts("[aicore] f __gm__ __aicore__");',
        "A<B<C<int>>>(1); int n = 1'000; char c = '\"';",
        '# 1 "/usr/include/x.h" 1 3\n__vector__ k<<<1>>>();\n# 2 "main.asc" 2\n',
    ],
)
def test_what_is_no_launch_is_left_alone(source):
    assert rewrite(source) == source


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("k<<<1>>(x);", "no '>>>\\('"),
        ("; <<<1>>>();", "no kernel"),
        ("k<<<1>>>(x;", "never closed"),
        ("__global__ __mix__(2, 1) void k() {}", "__mix__ takes"),
        ("__global__ void k() { __ascendrun_task_type__(AIV); }", "KERNEL_TYPE_AIV_ONLY"),
    ],
)
def test_a_malformed_source_is_refused_at_its_line(source, message):
    with pytest.raises(BadInput, match=f"k.asc:8: .*{message}"):
        rewrite(f'# 7 "k.asc"\n\n{source}')


@pytest.mark.parametrize(
    ("members", "kind"),
    [
        ("", "AIV_ONLY"),
        ("TQue<QuePosition::VECIN, 1> q;", "AIV_ONLY"),
        ("TQue<TPosition::A1, 1> q;", "AIC_ONLY"),
        ("LocalMemAllocator<Hardware::L0C> a;", "AIC_ONLY"),
        ("TQue<TPosition::CO1, 1> q; TBuf<> b;", "MIX_AIC_1_2"),
        ("TQue<TPosition::B2, 1> q; TQue<TPosition::VECOUT, 1> r;", "MIX_AIC_1_2"),
    ],
)
def test_an_undeclared_kind_follows_the_memories_that_are_named(members, kind):
    assert f'enter("k", "{kind}"' in rewrite(f"struct Op {{ {members} }}; __global__ void k() {{ Op op; }}")


@pytest.mark.parametrize(
    "qualified",
    ["[aicore] int f();", "inline [ host, aicore ]\nint f();", "[aicore] ~S();", "auto f = []() [aicore] {};"],
)
def test_a_bracketed_qualifier_goes(qualified):
    assert squeezed(rewrite(qualified)) == squeezed(re.sub(r"\[[^\]]+\]", "", qualified))


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("namespace a { struct alignas(32) S : B<(1)> { void f() const { if (x) { g(); } } }; } int h();", "f h"),
        ("S::S(int n) : a{n}, b<int>{1}, c(2) { run(); } template <> void k<int, 2>(int) {}", "S k"),
        (
            "bool operator<(S, S) { f(); } int operator()(int) { f(); } void g() {}",
            "operator operator g",
        ),
        ("template <int N, enable_if_t<N < 3, int> = 0> __aicore__ void f() { g(); } void h() {}", "f h"),
        ("template <S s = S{}> __attribute__((cold)) decltype(x) f() -> int {} void g() { never(closed; ", "f"),
    ],
)
def test_functions_are_found_by_their_shape(source, names):
    assert [function.name.text for function in functions_in(scan(source))] == names.split()
