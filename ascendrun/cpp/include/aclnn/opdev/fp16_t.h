// The toolkit's 16-bit float for host code. It rounds as `half` does.
#pragma once
#include <math.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "../../ascendrun/element_types.h"

namespace op {

struct tagFp16 {
    uint16_t val = 0;

    tagFp16() {}
    // Only here does a uint16_t mean bits; in an assignment it is a number.
    constexpr tagFp16(const uint16_t& bits) : val(bits) {}
    template <typename T> tagFp16(const T& number) { *this = number; }
    template <typename T> tagFp16& operator=(const T& number)
    {
        val = ascendrun::bit_cast<uint16_t>(half(static_cast<double>(number)));
        return *this;
    }

    float toFloat() const { return ascendrun::bit_cast<half>(val); }
    double toDouble() const { return toFloat(); }
    operator float() const { return toFloat(); }
    operator double() const { return toFloat(); }
    operator bool() const { return val; }
    int IsInf() const { return std::isinf(toFloat()) ? (val >> 15 ? -1 : 1) : 0; }

#define ASCENDRUN_WHOLE(Name, T) \
    T Name() const { return nearest<T>(); } operator T() const { return nearest<T>(); }
    ASCENDRUN_WHOLE(toInt8, int8_t) ASCENDRUN_WHOLE(toInt16, int16_t) ASCENDRUN_WHOLE(toInt32, int32_t)
    ASCENDRUN_WHOLE(toUInt8, uint8_t) ASCENDRUN_WHOLE(toUInt16, uint16_t) ASCENDRUN_WHOLE(toUInt32, uint32_t)
#undef ASCENDRUN_WHOLE
    operator int64_t() const { return toInt32(); }
    operator uint64_t() const { return toUInt32(); }

    tagFp16 operator+(tagFp16 other) const { return operand() + other.operand(); }
    tagFp16 operator-(tagFp16 other) const { return operand() - other.operand(); }
    tagFp16 operator*(tagFp16 other) const { return operand() * other.operand(); }
    tagFp16 operator/(tagFp16 other) const
    {
        if (!other.rank()) return (val ^ other.val) >> 15 ? -65504 : 65504;
        return rank() ? operand() / other.operand() : 0;
    }
    tagFp16 operator+=(tagFp16 other) { return *this = *this + other; }
    tagFp16 operator-=(tagFp16 other) { return *this = *this - other; }
    tagFp16 operator*=(tagFp16 other) { return *this = *this * other; }
    tagFp16 operator/=(tagFp16 other) { return *this = *this / other; }

#define ASCENDRUN_ORDER(sign) \
    bool operator sign(const tagFp16& other) const { return rank() sign other.rank(); }
    ASCENDRUN_ORDER(==) ASCENDRUN_ORDER(!=) ASCENDRUN_ORDER(<) ASCENDRUN_ORDER(<=) ASCENDRUN_ORDER(>) ASCENDRUN_ORDER(>=)
#undef ASCENDRUN_ORDER

private:
    // In the vendor's arithmetic an infinity is 65536, so fp16_t(rand()) / fp16_t(RAND_MAX) is 1.
    double operand() const { return IsInf() ? IsInf() * 65536.0 : toDouble(); }

    // The vendor compares sign and magnitude, so a NaN lies beyond its infinity and equals itself.
    int rank() const { return val >> 15 ? 0x8000 - val : val; }

    template <typename T, typename Limits = std::numeric_limits<T>>
    T nearest() const
    {
        if (!std::isfinite(toFloat())) return val >> 15 ? Limits::min() : Limits::max();
        return std::clamp<double>(std::nearbyint(toDouble()), Limits::min(), Limits::max());
    }
};

using fp16_t = tagFp16;

template <typename T> bool operator<(T left, fp16_t right) { return left < static_cast<T>(right); }
template <typename T> bool operator>(T left, fp16_t right) { return left > static_cast<T>(right); }

}  // namespace op

namespace std {

inline bool isnan(op::fp16_t number) { return isnan(number.toFloat()); }
inline float abs(op::fp16_t number) { return abs(number.toFloat()); }

}  // namespace std
