// The operator libraries' arithmetic. None of it divides by zero.
#pragma once
#include <cmath>

#include "core.h"

namespace Ops::Base {

template <typename T>
using IfWhole = std::enable_if_t<std::is_integral_v<T>, T>;

template <typename T>
IfWhole<T> FloorDiv(T value, T divisor) { return divisor ? value / divisor : value; }

template <typename T>
IfWhole<T> FloorAlign(T value, T unit) { return unit ? value - value % unit : 0; }

template <typename T>
IfWhole<T> CeilDiv(T value, T divisor)
{
    return divisor ? value / divisor + (value % divisor && (value < 0) == (divisor < 0)) : value;
}

// It saturates.
template <typename T>
IfWhole<T> CeilAlign(T value, T unit)
{
    constexpr T most = std::numeric_limits<T>::max();
    const T units = CeilDiv(value, unit);
    return !unit ? 0 : units > most / unit ? most : units * unit;
}

template <typename T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T a, T b)
{
    if (std::isnan(a) || std::isnan(b)) return false;
    const bool is_infinite = std::isinf(a) || std::isinf(b);
    return is_infinite ? std::signbit(a) == std::signbit(b) : std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

inline uint64_t LastPow2(uint64_t value) { return uint64_t{1} << (63 - __builtin_clzll(value | 1)); }

struct SplitResult {
    int32_t splitCount = 0;
    int64_t splitFactor = 0;
    int64_t splitTailFactor = 0;
};

inline bool SplitIntoEqualByParts(int64_t length, int32_t parts, SplitResult& result)
{
    if (length <= 0 || parts <= 0) return false;
    const int64_t each = CeilDiv<int64_t>(length, parts), count = CeilDiv(length, each);
    result = {static_cast<int32_t>(count), each, length - (count - 1) * each};
    return true;
}

// A single part counts as a tail alone.
inline bool SplitIntoEqualByFactor(int64_t length, int32_t each, SplitResult& result)
{
    if (length <= 0 || each <= 0) return false;
    const int64_t count = CeilDiv<int64_t>(length, each);
    result = {static_cast<int32_t>(count), count > 1 ? each : 0, length - (count - 1) * each};
    return true;
}

}  // namespace Ops::Base
