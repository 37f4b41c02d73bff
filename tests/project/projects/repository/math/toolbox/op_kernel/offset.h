#pragma once
#include "../inc/factor.h"
#include "kernel_operator.h"

// It counts on the compiler's barrier between the two calls.
template <typename T>
__aicore__ inline void ScaleAndOffset(const AscendC::LocalTensor<T>& tile, float offset, uint32_t count)
{
    AscendC::Muls(tile, tile, T(kFactor), count);
    AscendC::Adds(tile, tile, T(offset), count);
}
