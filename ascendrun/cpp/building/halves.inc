
// Arithmetic on halves with x86's F16C, for device/steps/halves.py. It is added to the host's part of each program.
namespace ascendrun {
typedef float Floats __attribute__((vector_size(32), aligned(1)));
typedef short Halves __attribute__((vector_size(16), aligned(1)));
}

extern "C" int ascendrun_has_halves()
{
    unsigned leaf = 1, brand, features = 0, more;
    __asm__("cpuid" : "+a"(leaf), "=b"(brand), "+c"(features), "=d"(more));
    return (features >> 27 & 7) == 7;  // the system saves the wide registers, and there are AVX and F16C
}

// It takes eight elements at a time, and returns how many it did. It stops at a NaN, whose bits numpy chooses otherwise.
extern "C" __attribute__((target("avx,f16c"))) long ascendrun_halves(const long* call)
{
    using ascendrun::Floats, ascendrun::Halves;
    const long operation = call[0], groups = call[4] / 8, step = call[5];
    for (long at = 0; at < groups; ++at) {
        Floats x = operation == 'n' ? ((Floats*)call[2])[at] : __builtin_ia32_vcvtph2ps256(((Halves*)call[2])[at]);
        if (call[3]) {
            const Floats y = __builtin_ia32_vcvtph2ps256(((Halves*)call[3])[at * step]);
            x = operation == '*' ? x * y : operation == '+' ? x + y : operation == '-' ? x - y : x / y;
        }
        if (__builtin_ia32_movmskps256((Floats)(x != x))) return 8 * at;
        if (operation == 'w') ((Floats*)call[1])[at] = x;
        else ((Halves*)call[1])[at] = __builtin_ia32_vcvtps2ph256(x, 0);
    }
    return 8 * groups;
}
