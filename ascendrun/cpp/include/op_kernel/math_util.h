// Whole-number helpers that the toolkit lends to the kernels of its operator repositories.
#pragma once
#include "../kernel_operator.h"

namespace Ops::Base {

// The sum is made in an unsigned type that is at least 32 bits wide, so it does not wrap at the end of T's range.
template <typename T>
constexpr T CeilDiv(T value, T divisor)
{
    using Wide = std::conditional_t<(sizeof(T) < 4), uint32_t, uint64_t>;
    return static_cast<T>((Wide(value) + Wide(divisor) - 1) / Wide(divisor));
}

template <typename T> constexpr T FloorDiv(T value, T divisor) { return value / divisor; }
template <typename T> constexpr T CeilAlign(T value, T step) { return CeilDiv(value, step) * step; }
template <typename T> constexpr T FloorAlign(T value, T step) { return value - value % step; }

}  // namespace Ops::Base
