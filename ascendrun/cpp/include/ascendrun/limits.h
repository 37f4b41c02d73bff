// AscendC::NumericLimits: the extremes and special values of an element type, alone or filling a tensor.
#pragma once
#include <limits>

#include "tensors.h"

namespace ascendrun {

template <typename T>
struct Limits : std::numeric_limits<T> {
    static_assert(std::is_arithmetic_v<T>, "NumericLimits takes a number type");
};

template <int FractionBits>
struct Limits<ShortFloat<FractionBits>> {
    using T = ShortFloat<FractionBits>;
    static constexpr bool has_infinity = true;
    static constexpr int kOne = 1 << FractionBits, kInfinity = 0x8000 - kOne;

    static constexpr T of(uint16_t bits) { return bit_cast<T>(bits); }
    static constexpr T max() { return of(kInfinity - 1); }
    static constexpr T lowest() { return -max(); }
    static constexpr T min() { return of(kOne); }
    static constexpr T infinity() { return of(kInfinity); }
    static constexpr T quiet_NaN() { return of(kInfinity | kOne / 2); }
    static constexpr T signaling_NaN() { return of(kInfinity | kOne / 4); }
    static constexpr T denorm_min() { return of(1); }
};

}  // namespace ascendrun

namespace AscendC {

template <typename T>
class NumericLimits {
    using Limits = ascendrun::Limits<T>;

public:
#define ASCENDRUN_LIMIT(Name, value, exists)                                                         \
    static constexpr T Name()                                                                        \
    {                                                                                                \
        static_assert(exists, "only floating-point types have " #Name);                              \
        return value;                                                                                \
    }                                                                                                \
    static void Name(const LocalTensor<T>& dst, uint32_t count)    \
    {                                                                                                \
        Duplicate(dst, Name(), count);                                                         \
    }
    ASCENDRUN_LIMIT(Max, Limits::max(), true)
    ASCENDRUN_LIMIT(Lowest, Limits::lowest(), true)
    ASCENDRUN_LIMIT(Min, Limits::min(), true)
    ASCENDRUN_LIMIT(Infinity, Limits::infinity(), Limits::has_infinity)
    ASCENDRUN_LIMIT(NegativeInfinity, -Limits::infinity(), Limits::has_infinity)
    ASCENDRUN_LIMIT(QuietNaN, Limits::quiet_NaN(), Limits::has_infinity)
    ASCENDRUN_LIMIT(SignalingNaN, Limits::signaling_NaN(), Limits::has_infinity)
    ASCENDRUN_LIMIT(DeNormMin, Limits::denorm_min(), Limits::has_infinity)
#undef ASCENDRUN_LIMIT
};

}  // namespace AscendC
