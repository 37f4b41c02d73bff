#include "kernel_operator.h"
using namespace AscendC;

struct Tiling {
    uint32_t most;
    float factors[4];
};

template <typename T>
__aicore__ GlobalTensor<T> tensor(void* address)
{
    GlobalTensor<T> result;
    result.SetGlobalBuffer((__gm__ T*)address);
    return result;
}

// DTYPE_XS is named after the operator's input, and DTYPE_OFFSET after a parameter that may be null.
extern "C" __global__ __aicore__ void blend(GM_ADDR list, GM_ADDR count, GM_ADDR acc, GM_ADDR offset, GM_ADDR ys,
                                            GM_ADDR totals, GM_ADDR accAgain, GM_ADDR tiling)
{
    GET_TILING_DATA_WITH_STRUCT(Tiling, t, tiling);
    ListTensorDesc sources(list), targets(ys);
    const float bias = offset ? (float)tensor<DTYPE_OFFSET>(offset).GetValue(0) : 0;
    for (uint32_t number = 0; number < sources.GetSize(); ++number) {
        TensorDesc<DTYPE_XS> description;
        sources.GetDesc(description, number);
        auto x = tensor<DTYPE_XS>(description.GetDataPtr());
        auto y = tensor<DTYPE_YS>(targets.GetDataPtr<DTYPE_YS>(number));
        for (uint32_t at = 0; at < t.most && at < description.GetShape(0); ++at) {
            y.SetValue(at, (float)x.GetValue(at) * t.factors[number % 4] + bias);
        }
    }
    tensor<int32_t>(accAgain).SetValue(0, tensor<int32_t>(acc).GetValue(0) + 1);
    tensor<DTYPE_TOTALS>(totals).SetValue(0, sources.GetSize());
    tensor<DTYPE_TOTALS>(totals).SetValue(1, TILING_KEY_VAR);
}
