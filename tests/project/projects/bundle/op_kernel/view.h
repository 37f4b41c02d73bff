#pragma once
#include "kernel_operator.h"

template <typename T>
__aicore__ inline AscendC::GlobalTensor<T> View(GM_ADDR address)
{
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}
