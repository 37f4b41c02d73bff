#pragma once
#include <cstdint>

struct Shares {
    uint32_t length, each, width;
};
