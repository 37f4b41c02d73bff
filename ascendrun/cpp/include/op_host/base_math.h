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

// MurmurHash3 in 32 bits. As the vendor's, it takes the odd bytes from the start of the data.
inline uint32_t MurmurHash(const void* data, uint32_t length, uint32_t hash = 271828)
{
    const auto turned = [](uint32_t word, int bits) { return word << bits | word >> (32 - bits); };
    const auto mixed = [&](uint32_t at, uint32_t count) {
        uint32_t word = 0;
        std::memcpy(&word, static_cast<const char*>(data) + at, count);
        return turned(word * 0xcc9e2d51, 15) * 0x1b873593;
    };
    for (uint32_t at = 0; at + 4 <= length; at += 4) hash = turned(hash ^ mixed(at, 4), 13) * 5 + 0xe6546b64;
    hash ^= mixed(0, length % 4) ^ length;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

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
