// The toolkit's bfloat16 for host code. It rounds as `bfloat16_t` does.
#pragma once
#include <complex>
#include <functional>
#include <utility>

#include "fp16_t.h"

namespace op {

struct bfloat16 {
    struct from_bits_t {};
    static constexpr from_bits_t from_bits() { return {}; }
    static constexpr uint16_t NAN_VALUE = 0x7fc0;

    uint16_t value = 0;

    bfloat16() {}
    constexpr bfloat16(uint16_t bits, from_bits_t) : value(bits) {}
    template <typename T>
    bfloat16(const T& number) : value(ascendrun::bit_cast<uint16_t>(bfloat16_t(static_cast<float>(number)))) {}

    operator float() const { return ascendrun::bit_cast<float>(uint32_t{value} << 16); }
    operator bool() const { return std::abs(float(*this)) >= std::numeric_limits<float>::epsilon(); }
#define ASCENDRUN_AS(T) operator T() const { return static_cast<T>(float(*this)); }
    ASCENDRUN_AS(double) ASCENDRUN_AS(char) ASCENDRUN_AS(signed char) ASCENDRUN_AS(unsigned char)
    ASCENDRUN_AS(short) ASCENDRUN_AS(unsigned short) ASCENDRUN_AS(int) ASCENDRUN_AS(unsigned)
    ASCENDRUN_AS(long) ASCENDRUN_AS(unsigned long) ASCENDRUN_AS(long long) ASCENDRUN_AS(unsigned long long)
#undef ASCENDRUN_AS

    bool IsZero() const { return !(value & 0x7fff); }
    static bfloat16 round_to_bfloat16(float number) { return number; }
    static constexpr bfloat16 epsilon() { return {0x3c00, from_bits()}; }
    static constexpr bfloat16 highest() { return {0x7f7f, from_bits()}; }
    static constexpr bfloat16 lowest() { return {0xff7f, from_bits()}; }
    static constexpr bfloat16 min_positive_normal() { return {0x0080, from_bits()}; }
};

#define ASCENDRUN_ARITHMETIC(sign)                                                                        \
    inline bfloat16 operator sign(bfloat16 left, bfloat16 right) { return float(left) sign float(right); } \
    inline bfloat16& operator sign##=(bfloat16& left, bfloat16 right) { return left = left sign right; }
ASCENDRUN_ARITHMETIC(+) ASCENDRUN_ARITHMETIC(-) ASCENDRUN_ARITHMETIC(*) ASCENDRUN_ARITHMETIC(/)
#undef ASCENDRUN_ARITHMETIC
inline bfloat16 operator+(bfloat16 left, int right) { return float(left) + right; }
inline bfloat16 operator+(int left, bfloat16 right) { return right + left; }
inline bfloat16 operator-(bfloat16 number) { return -float(number); }

#define ASCENDRUN_STEP(twice, step)                                                        \
    inline bfloat16 operator twice(bfloat16& number) { return number = number + step; }    \
    inline bfloat16 operator twice(bfloat16& number, int) { return std::exchange(number, number + step); }
ASCENDRUN_STEP(++, 1) ASCENDRUN_STEP(--, -1)
#undef ASCENDRUN_STEP

// Equality goes by the bits, so the two zeros differ.
inline bool operator==(bfloat16 left, bfloat16 right) { return left.value == right.value; }
inline bool operator!=(bfloat16 left, bfloat16 right) { return left.value != right.value; }
inline bool operator<=(bfloat16 left, bfloat16 right) { return float(left) <= float(right); }
inline bool operator>=(bfloat16 left, bfloat16 right) { return float(left) >= float(right); }
template <typename T> bool operator<(T left, bfloat16 right) { return float(left) < float(right); }
template <typename T> bool operator>(T left, bfloat16 right) { return float(left) > float(right); }
inline std::ostream& operator<<(std::ostream& stream, bfloat16 number) { return stream << float(number); }

}  // namespace op

namespace std {

using op::bfloat16;

#define ASCENDRUN_AS_FLOAT(Result, name) inline Result name(const bfloat16& number) { return name(float(number)); }
ASCENDRUN_AS_FLOAT(bool, isinf) ASCENDRUN_AS_FLOAT(bool, isnan) ASCENDRUN_AS_FLOAT(bool, isfinite)
ASCENDRUN_AS_FLOAT(bfloat16, abs) ASCENDRUN_AS_FLOAT(bfloat16, floor) ASCENDRUN_AS_FLOAT(bfloat16, ceil)
ASCENDRUN_AS_FLOAT(bfloat16, exp) ASCENDRUN_AS_FLOAT(bfloat16, log) ASCENDRUN_AS_FLOAT(bfloat16, log10)
ASCENDRUN_AS_FLOAT(bfloat16, sin) ASCENDRUN_AS_FLOAT(bfloat16, cos) ASCENDRUN_AS_FLOAT(bfloat16, tan)
ASCENDRUN_AS_FLOAT(bfloat16, tanh) ASCENDRUN_AS_FLOAT(bfloat16, sqrt)
#undef ASCENDRUN_AS_FLOAT
inline bfloat16 pow(const bfloat16& base, const bfloat16& exponent) { return pow(float(base), float(exponent)); }

template <>
struct hash<bfloat16> {
    size_t operator()(bfloat16 number) const { return hash<float>{}(number); }
};

// It has the exponents of a float, and fewer digits.
template <>
struct numeric_limits<bfloat16> : numeric_limits<float> {
    static constexpr bool is_iec559 = false;
    static constexpr int digits = 8, digits10 = 2, max_digits10 = 4;

#define ASCENDRUN_LIMIT(name, bits) static constexpr bfloat16 name() { return {bits, bfloat16::from_bits()}; }
    ASCENDRUN_LIMIT(denorm_min, 1) ASCENDRUN_LIMIT(round_error, 0x3f00) ASCENDRUN_LIMIT(infinity, 0x7f80)
    ASCENDRUN_LIMIT(quiet_NaN, bfloat16::NAN_VALUE) ASCENDRUN_LIMIT(signaling_NaN, 0x7f80)
#undef ASCENDRUN_LIMIT
    static constexpr bfloat16 min() { return bfloat16::min_positive_normal(); }
    static constexpr bfloat16 max() { return bfloat16::highest(); }
    static constexpr bfloat16 lowest() { return bfloat16::lowest(); }
    static constexpr bfloat16 epsilon() { return bfloat16::epsilon(); }
};

}  // namespace std
