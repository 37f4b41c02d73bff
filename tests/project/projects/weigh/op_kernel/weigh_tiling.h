#pragma once
#include <cstdint>

struct WeighTiling {
    uint32_t length;
    float factor;
};
