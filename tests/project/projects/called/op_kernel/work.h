#pragma once
#include <cstdint>

struct Work {
    uint32_t length;
    uint32_t tensors;
    float scale;
    float shift;
    uint32_t has_bias;
    uint32_t fault;
};

enum Fault : uint32_t { kNone, kOverrun, kWriteInput, kUseWorkspace };
