// The operator libraries' 16-bit floats. Python rounds them, with the types that the device computes in.
#pragma once
#include <cmath>

#include "core.h"

namespace ascendrun {

inline uint16_t bits_of(const char* type, double value) { return host_call<uint16_t>("narrowed", type, value); }
inline float value_of(const char* type, uint16_t bits) { return host_call<float>("widened", type, bits); }

}  // namespace ascendrun

namespace Ops::Base {

struct tagFp16 {
    uint16_t val = 0;

    tagFp16() {}
    tagFp16(const uint16_t& bits) : val(bits) {}
    template <typename T> tagFp16(const T& value) { *this = value; }
    template <typename T> tagFp16& operator=(const T& value)
    {
        return val = ascendrun::bits_of("float16", value), *this;
    }

    operator float() const { return ascendrun::value_of("float16", val); }
    float toFloat() const { return *this; }
    double toDouble() const { return toFloat(); }
    int IsInf() const { return std::isinf(toFloat()) ? (val >> 15 ? -1 : 1) : 0; }

#define ASCENDRUN_ARITHMETIC(sign)                                                          \
    tagFp16 operator sign(tagFp16 other) const { return toDouble() sign other.toDouble(); } \
    tagFp16 operator sign##=(tagFp16 other) { return *this = *this sign other; }
    ASCENDRUN_ARITHMETIC(+) ASCENDRUN_ARITHMETIC(-) ASCENDRUN_ARITHMETIC(*) ASCENDRUN_ARITHMETIC(/)
#undef ASCENDRUN_ARITHMETIC

    // To the nearest, and saturating.
    template <typename T, typename Limits = std::numeric_limits<T>>
    T whole() const { return std::clamp<double>(std::nearbyint(toDouble()), Limits::min(), Limits::max()); }

#define ASCENDRUN_WHOLE(Name, T) \
    T Name() const { return whole<T>(); } explicit operator T() const { return whole<T>(); }
    ASCENDRUN_WHOLE(toInt8, int8_t) ASCENDRUN_WHOLE(toInt16, int16_t) ASCENDRUN_WHOLE(toInt32, int32_t)
    ASCENDRUN_WHOLE(toUInt8, uint8_t) ASCENDRUN_WHOLE(toUInt16, uint16_t) ASCENDRUN_WHOLE(toUInt32, uint32_t)
#undef ASCENDRUN_WHOLE
};

using fp16_t = tagFp16;

struct bfloat16 {
    struct from_bits_t {};
    static constexpr from_bits_t from_bits() { return {}; }

    uint16_t value = 0;

    bfloat16() {}
    constexpr bfloat16(uint16_t bits, from_bits_t) : value(bits) {}
    template <typename T>
    bfloat16(const T& number) : value(ascendrun::bits_of("bfloat16", static_cast<float>(number))) {}

    operator float() const { return ascendrun::value_of("bfloat16", value); }
    bool IsZero() const { return !(value & 0x7fff); }
    static bfloat16 round_to_bfloat16(float number) { return number; }
    static constexpr bfloat16 epsilon() { return {0x3c00, from_bits()}; }
    static constexpr bfloat16 highest() { return {0x7f7f, from_bits()}; }
    static constexpr bfloat16 lowest() { return {0xff7f, from_bits()}; }
    static constexpr bfloat16 min_positive_normal() { return {0x0080, from_bits()}; }
};

}  // namespace Ops::Base
