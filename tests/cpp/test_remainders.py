"""A remainder by zero is a warning on a core, and the guard that finds it changes no other remainder."""

HEAD = """#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
"""
MAIN = "\nint main() { aclInit(nullptr); aclrtSetDevice(0); k<<<1>>>(0, 5); }\n"
FORMS = """
template <int N> struct Int { static const int value = N; constexpr operator int() const { return N; } };
template <int N, int M> __aicore__ constexpr Int<N % M> operator%(Int<N>, Int<M>) { return {}; }
template <typename... Ts> __aicore__ int folded(Ts... each) { return (... % each) + (each % ...); }
template <int N> __aicore__ constexpr int twice() { return 2 * N; }
enum Step { kFour = 4 };
struct Fields { int bits : 4; int plain; };

__global__ __vector__ void k(int, int five)
{
    Int<3> three;
    Fields fields{3, 7}, *pointer = &fields;
    int Fields::*member = &Fields::plain;
    int left = 47, many[] = {6};
    left %= five + 5;
    static_assert(decltype(Int<8>{} % three)::value == 2 && twice<11 % twice<2>()>() == 6);
    printf("%d %d %d %d %d ", left, 17 % five * 2, 2 * 17 % five, -17 % -five, 17 % (five + 1) % kFour);
    printf("%d %d %d %d ", 17 % fields.bits, 17 % pointer->plain, 17 % fields.*member, 17 % pointer->*member);
    printf("%d %d %d %d %d ", 17 % *many, 17 % Int<9>::value, 17 % three, 17%(uint8_t)five, folded(47, 10, 4));
    printf("%d", 17 % five++ + 17 % ++many[0]);
}"""


def test_every_form_of_remainder_keeps_its_value(compiler, run, write):
    result = run(write("k.asc", HEAD + FORMS + MAIN))
    assert (result.printed, result.findings) == ("7 4 4 -2 1 2 3 3 3 5 8 2 2 4 5", [])


def test_a_core_goes_on_after_a_remainder_by_zero(compiler, run, write):
    kernel = """
    __global__ __vector__ void k(uint32_t none, uint32_t five)
    {
        const uint32_t next = five % none;
        five %= none;
        printf("%u %u", next, five);
    }"""
    source = write("k.asc", HEAD + kernel + MAIN)
    result = run(source)
    assert (result.printed, result.findings) == ("5 5", [("warning", "illegal-operand")] * 2)
    assert [result.lines(0), result.lines(1)] == [["const uint32_t next = five % none;"], ["five %= none;"]]
    run(source, "--strict", code=3)
