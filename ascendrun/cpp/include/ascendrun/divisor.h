// What the rewriter puts before the divisor of a remainder in device code.
#pragma once
#include <limits>

#include "bridge.h"

namespace ascendrun {

struct Divisor {
    // Scalars go by value, since a bit-field, or a constant that was never defined, has no address.
    template <typename T, std::enable_if_t<std::is_scalar_v<T>, int> = 0>
    constexpr T operator->*(T divisor) const
    {
        if constexpr (std::is_integral_v<T>) {
            if (!divisor && running) {
                call("remainder_by_zero");
                return std::numeric_limits<T>::max();  // it leaves any smaller dividend as it is
            }
        }
        return divisor;
    }

    template <typename T, std::enable_if_t<!std::is_scalar_v<std::remove_reference_t<T>>, int> = 0>
    constexpr T&& operator->*(T&& divisor) const { return static_cast<T&&>(divisor); }

    template <typename T, std::enable_if_t<std::is_scalar_v<T>, int> = 0>
    constexpr T operator=(T divisor) const { return *this->*divisor; }

    template <typename T, std::enable_if_t<!std::is_scalar_v<std::remove_reference_t<T>>, int> = 0>
    constexpr T&& operator=(T&& divisor) const { return static_cast<T&&>(divisor); }
};

}  // namespace ascendrun
