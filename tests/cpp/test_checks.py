"""The checks of the C++ itself: each form that they find, and the like code that they leave alone."""

import re
import shutil

import pytest

HEAD = """#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
"""


def program(kernel, host="", megabytes=1):
    return f"""{HEAD}{kernel}
    int main() {{
        aclInit(nullptr); aclrtSetDevice(0);
        uint8_t* x = nullptr;
        aclrtMalloc((void**)&x, size_t({megabytes}) << 20, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemset(x, 4096, 0, 4096);
        {host}
        k<<<1>>>(x, 1);
        aclrtSynchronizeDevice();
    }}"""


def expected_in(source):
    """A line that ends in `// text` must have a finding that starts so, and no other line may have one."""
    marks = (re.search(r"// (.+)", line) for line in source.splitlines())
    return {number: mark[1] for number, mark in enumerate(marks, 1) if mark}


@pytest.fixture
def check(run, write):
    def check(source, *options, code=0):
        result, expected = run(write("k.asc", source), *options, code=code), expected_in(source)
        found = {each["locations"][0]["line"]: each["message"] for each in result.reply["findings"]}
        assert {line: text[: len(expected.get(line, text))] for line, text in found.items()} == expected
        return result

    return check


NARROWING = """
#include "register/tilingdata_base.h"
BEGIN_TILING_DATA_DEF(Made)
TILING_DATA_FIELD_DEF(uint16_t, rows);  // rows is 65536
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
struct PlainTiling { uint8_t parts; uint32_t bytes[2]; int bits : 4; half alpha; const char* label; };
struct Random { uint32_t parts; uint16_t blockLen; };
struct Common { uint16_t total; };
struct DerivedTiling : public Common { uint16_t own; };
typedef struct { uint16_t unnamed; } TypedefTiling;
struct alignas(8) AlignedTiling { uint16_t aligned; };
struct __attribute__((packed)) PackedTiling { uint8_t first; uint16_t packed; };
namespace optiling { template <typename T> struct Hash { uint8_t parts; }; }
struct Sizes { static const int kFew = 2; };
__global__ __vector__ void k(GM_ADDR x, int one)
{
    LocalTensor<float> tile(TPosition::VECCALC, 0, 1024);
    const int64_t wide = int64_t(one) << 32;
    DataCopyParams made(1, 65536 + one, 0, 0);  // blockLen is 65537, which its type uint16_t turns into 1
    DataCopyExtParams listed{1, 32, wide, 0, 0};  // srcStride is 4294967296, which its type uint32_t turns into 0
    DataCopyParams below{1, 1, one - 2, 0};  // srcStride is -1, which its type uint16_t turns into 65535
    made.dstStride = one << 16;  // dstStride is 65536
    DataCopyParams* pointer = &made;
    pointer->blockLen *= 70000;  // blockLen is 70000
    Nd2NzParams named;
    named.nValue += 65536 * one;  // nValue is 65536
    Duplicate(tile, 1.0f, 64, 256 + one, 1, 8);  // repeatTimes is 257, which its type uint8_t turns into 1
    PipeBarrier<PIPE_V>();
    Adds(tile, tile, 1.0f, 64, 1, {1, 1, 264 * one, 8});  // dstRepStride is 264
    PipeBarrier<PIPE_V>();
    vector_dup((__ubuf__ float*)tile.GetPhyAddr(), 0.0f, 257 * one, 1, 1, 8, 8);  // repeat is 257
    PipeBarrier<PIPE_V>();

    constexpr DataCopyParams constant{1, Sizes::kFew, 0, 0};
    made.blockLen = static_cast<uint16_t>(65536 + one);
    made.srcStride = made.dstStride = 65535 * one;
    made.blockCount = {};
    Duplicate(tile, 1.0f, 64, uint8_t(256 + one), 1, Sizes::kFew * 4);
    Random random{7};
    random.parts = random.parts * 6364136223846793005ull + 1;
    random.blockLen += 65536 * one;
    printf("%d %d %d %d %zu", pointer->blockLen, made.srcStride, constant.blockLen, below.srcStride, sizeof made);
}
void Tile(int64_t count)
{
    Made made;
    made.set_rows(count);
    made.set_scale(count);
    PlainTiling plain;
    plain.parts = count / 2;  // parts is 32768
    plain.bytes[1] = count * count;  // bytes is 4294967296
    plain.bits = count / 65536, plain.alpha = count / 65536, plain.label = NULL;
    DerivedTiling derived[2];
    derived[1].own = count;  // own is 65536
    if (count) (*derived).total = count;  // total is 65536
    TypedefTiling unnamed;
    unnamed.unnamed = count;  // unnamed is 65536
    AlignedTiling aligned;
    aligned.aligned = count;  // aligned is 65536
    PackedTiling packed{};
    packed.packed += count;  // packed is 65536
    optiling::Hash<PlainTiling> hash;
    hash.parts = count;
}"""


def test_values_that_do_not_fit(compiler, check, run):
    result = check(program(NARROWING, "Tile(65536);"))
    assert (result.printed, set(result.findings)) == ("1 65535 2 65535 8", {("warning", "overflow")})
    for options in ("--no-check",), ("--ignore", "overflow"), ("--ignore", "illegal-operand"):
        assert run("k.asc", *options).findings == []


def test_a_designated_initialiser(compiler, check):
    kernel = """__global__ __vector__ void k(GM_ADDR, int one) {
        DataCopyParams copy{.blockCount = 1, .blockLen = one << 16};  // blockLen is 65536
        auto other = AscendC::DataCopyParams{.blockCount = {1}, .blockLen = one << 17};  // blockLen is 131072
        struct Own { uint16_t blockLen; };
        Own own = {.blockLen = one << 16};
    }"""
    check(program(kernel))


def test_a_source_that_builds_only_without_the_checks_runs_and_says_so(compiler, cli, write):
    kernel = """__aicore__ void Step(int) {} __aicore__ void Step(long) {}
    using Pointer = void (*)(int);
    struct OddTiling { Pointer step; };
    __global__ __vector__ void k(GM_ADDR, int) { OddTiling odd; odd.step = Step; }"""
    shown = cli("run", write("k.asc", program(kernel))).output
    assert "no findings" in shown
    assert "the C++ itself is not checked" in shown


def test_a_source_that_builds_only_without_marks_keeps_the_other_checks(compiler, check, cli):
    kernel = """#include <iterator>
    struct Op { static constexpr int kLength = 4; int rows; };
    __global__ __vector__ void k(GM_ADDR, int one) {
        Op op;
        float bare[8];
        int items[op.kLength] = {};
        constexpr size_t length = std::size(bare);
        one = items[4 * one];  // index 4 is outside an array of 4
    }"""
    check(program(kernel), code=3)
    assert "variables that nothing set are not checked" in cli("run", "k.asc", code=3).output


INDICES = """
struct Last { int count; int items[4]; };
struct Open { int count; int items[1]; };
__global__ __vector__ void k(GM_ADDR x, int one)
{
    struct { int before[4]; int grid[2][3]; Last last; int after[4]; } all{};
    Last* last = &all.last;
    int sum = all.grid[0][3 * one];  // index 3 is outside an array of 3
    sum += all.grid[-one][2];  // index -1 is outside an array of 2
    last->items[4 * one] = sum;  // index 4 is outside an array of 4
    const int* end = &all.before[4 * one];
    for (const int* at = &all.grid[0][0]; at != &all.grid[2 * one][0]; ++at) sum += *at;
    Last some[2] = {};
    end = &some[2 * one].count;
    end = &all.grid[3 * one][0];  // index 3 is outside an array of 2
    sum = one & all.grid[2 * one][0];  // index 2 is outside an array of 2
    sum = one && all.grid[2 * one][0];  // index 2 is outside an array of 2
    sum += reinterpret_cast<Open*>(all.before)->items[2 * one];
}"""


def test_indices_outside_arrays(compiler, check, run):
    assert set(check(program(INDICES), code=3).findings) == {("error", "out-of-bounds")}
    assert run("k.asc", "--no-check").findings == []


def test_the_host_takes_a_remainder_by_zero(compiler, check):
    host = "uint64_t none = 0; none = 5 % none;  // an integer is divided by zero"
    check(program("__global__ __vector__ void k(GM_ADDR, int) {}", host), "--no-check", code=3)


def test_only_a_tensor_without_a_size_has_none_to_give(compiler, check):
    kernel = """__global__ __vector__ void k(GM_ADDR x, int) {
        GlobalTensor<float> tensor;
        tensor.SetGlobalBuffer((__gm__ float*)x);
        tensor[8].ReinterpretCast<half>().GetSize();  // GetSize is asked
        tensor.SetGlobalBuffer((__gm__ float*)x, 0);
        tensor.GetSize();
    }"""
    check(program(kernel))


WRAPS = """
__global__ __vector__ void k(GM_ADDR x, int one)
{
    GlobalTensor<uint8_t> bytes, moved;
    bytes.SetGlobalBuffer(x);
    uint32_t hash = one, back = -8 * one, rows = 4096 * one, pitch = 1 << 20;
    for (int i = 0; i < 4000; ++i) bytes.GetValue((hash = hash * 1664525u + 1013904223u) >> 20);
    bytes.GetValue(back + 24);
    bytes.GetValue(rows * pitch + 5);  // the offset 4096 * 1048576 is 4294967296, which its type uint32_t turns into 0
    const int signedRows = rows, signedPitch = pitch;
    moved.SetGlobalBuffer(x + signedRows * signedPitch);  // the offset 4096 * 1048576 is 4294967296, which its type int
    const uint32_t narrowed = (GetBlockIdx() + rows) * pitch + 64;  // an offset is 4294967360
    bytes[narrowed].GetValue(0);
}"""


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang++ is not installed")
def test_offsets_that_wrap(check, monkeypatch):
    monkeypatch.setenv("CXX", "clang++")
    check(program(WRAPS, megabytes=4097))


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
@pytest.mark.parametrize(("megabytes", "matters"), [(4097, True), (1, False)])
def test_the_summary_says_where_a_wrap_would_go_unseen(megabytes, matters, cli, write, monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    shown = cli("run", write("k.asc", program(WRAPS, megabytes=megabytes))).output
    assert ("offsets that wrap in 32 bits are not checked" in shown) == matters


UNSET = """
struct Pair { int32_t first, second; };
struct Params { int32_t rows; int32_t spare[5]; Pair pair; uint8_t small; };
struct Base { int64_t start; };
class Plain : public Base {
public:
    __aicore__ int64_t Start() { return start; }  // start is read, but nothing has set it
};
template <typename T>
class Built {
public:
    __aicore__ Built(int one) : given(one) {}
    __aicore__ T Scaled() { return given + even + odd; }
    __aicore__ T Scale() { return scale * 2; }  // scale is read
    __aicore__ int Last() { return isLast ? 1 : 2; }  // isLast is read
    T scale;
    int given;
    uint32_t even = 0xAAAAAAAA, odd = 0xFEFEFEFE;
    bool isLast;
};
__aicore__ inline int Jump(int one)
{
    switch (one) {
        case 0: one = 1;
        int late[2];
        default: return late[0] = 2, late[0];
    }
}
__aicore__ inline bool Optional(const Params& params, int* absent) { return params.rows && absent; }
__aicore__ inline void Both(int*, int) {}
__aicore__ inline int Rows(Params params, Pair) { return params.rows; }
__global__ __vector__ void k(GM_ADDR x, int one)
{
    int sum, set = 0, maybe;
    for (int i = 0; i < 3; ++i) sum += i;  // sum is read
    set = sum;
    if (one > 1) maybe = 1;
    set = maybe;  // maybe is read
    float table[2][4];
    table[0][0] = 1;
    set = table[0][0];
    set = table[one][3];  // table is read
    Plain plain;
    plain.Start();
    Built<float> built(one);
    built.Scaled(), built.Scale(), built.Last();

    Params params;
    params.rows = one, params.small = 0xA9;
    Params copy = params;
    Pair pair = copy.pair;
    set = Rows(copy, pair);
    set = copy.small;
    set = params.pair.second;  // second is read
    Jump(one);
    int *absent, *stray;
    Optional(params, absent);
    int *none, *some, rows, columns;
    some = &set, rows = 1;
    Both(none, rows);
    Both(some, columns);  // columns is read
    set = stray == nullptr;  // stray is read
    struct Local { int member; };
}"""


def test_variables_that_nothing_set(compiler, check, run):
    host = "int length = 2; int64_t more[length]; length = more[1];  // more is read"
    assert set(check(program(UNSET, host)).findings) == {("warning", "undefined")}
    assert run("k.asc", "--no-check").findings == []


SHARED = """
int calls = 0, hosts = 0;
__gm__ int table[8];
namespace deep { struct Counter { static inline int64_t seen[4]; }; }
__aicore__ inline int Next()
{
    static int last = 0;
    return ++last;  // the kernel changes last, a global or static variable
}
__global__ __vector__ void k(GM_ADDR x, int one)
{
    static const int kSizes[] = {1, 2};
    calls += kSizes[one] + hosts + GetBlockNum();  // the kernel changes calls
    deep::Counter::seen[one] = Next();  // the kernel changes seen
    table[0] = 1;
}"""


def test_a_kernel_that_changes_what_cores_share(compiler, check):
    assert set(check(program(SHARED, "hosts = 1;")).findings) == {("warning", "portability")}


@pytest.mark.parametrize("side", ["kernel", "host"])
def test_a_frame_that_is_larger_than_the_stack(side, compiler, run, write):
    table = "__host_aicore__ int Table(int i) { int table[1 << 26]; table[i] = 1; return table[i]; }"
    kernel = f"{table}\n__global__ __vector__ void k(GM_ADDR, int one) {{ Table(one); }}"
    result = run(write("k.asc", program(kernel, "Table(1);" * (side == "host"))), code=3)
    assert (result.reply["findings"][-1]["message"], result.lines(-1)) == (
        "the program ended with a stack overflow",
        [table],
    )


def test_correct_code_keeps_its_values(compiler, cli, write, capfd):
    kernel = """
    #include <any>
    #include <string>
    template <typename T> struct Base { __aicore__ static int Sum(int a, int b, int c) { return a + b + c; } };
    template <bool, int N, int> constexpr int kSecond = N;
    struct Holder { int value; };
    template <typename T> using Same = T&;
    struct MyTiling { uint64_t counter; uint32_t value, text; };
    struct Box { std::any value; std::string text; };
    struct Watcher { const int* seen; void operator=(const int& number) { seen = &number; } };
    struct Watched { Watcher value; };
    struct Counting {
        Holder* operator->() { return ++uses, &held; }
        Holder& operator*() { return held; }
        Holder held{};
        int uses = 0;
    };
    __host_aicore__ int Divide(int a, int b, int& rest) { return rest = a % b, a / b; }
    void Declare() {
        int rest, tiles = Divide(19, 8, rest), none = 0;
        int pair[2], got = sscanf("17", "%d", &pair[1]);
        int empty[none];
        Holder first;
        first.value = 1;
        decltype(auto) copy = first;
        copy.value = 2;
        Same<Holder> same(first);
        printf("%d %d %d %d %d, ", tiles, rest, got, pair[1], same.value);
    }
    void Assign(int one) {
        int count = 41;
        MyTiling tiling{uint64_t(&count), 0, 0};
        *(int*)tiling.counter += 1;
        Box box, named{.value = one};
        box.value = one;
        box.text = "a", box.text += 'b';
        Watched watched;
        watched.value = one;
        Counting counting;
        counting->value += one;
        printf("%d %d %d ", count, std::any_cast<int>(box.value), std::any_cast<int>(named.value));
        printf("%s %d %d, ", box.text.c_str(), watched.value.seen == &one, counting.uses);
    }
    __global__ __vector__ void k(GM_ADDR, int one) {
        constexpr int two = 2;
        Holder holder{3}, *Pointer = &holder;
        int kept = 4, pair[2], *first = pair;
        Base<int>::Sum(Pointer->value, kept, one);
        int larger = one > 0 ? Base<int>::Sum(one, kept, one) : 0;
        int chosen = kSecond<two >= 1, two, 0>;
        *first = 5;
        printf("%d %d %d %d", kept, larger, chosen, pair[0]);
    }"""
    shown = cli("run", write("k.asc", program(kernel, "Declare(), Assign(1);"))).output
    assert (capfd.readouterr().out, shown) == ("2 3 1 17 1, 42 1 1 ab 1 1, 4 6 2 5", "checks   no findings\n")
