// y = factor * x, and total is the sum of the weights.
#include "kernel_operator.h"
#include "weigh_tiling.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void weigh(GM_ADDR x, GM_ADDR weights, GM_ADDR y, GM_ADDR total, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(WeighTiling);
    GET_TILING_DATA(sizes, tiling);
    GlobalTensor<DTYPE_X> source, target;
    GlobalTensor<int32_t> counts, sum;
    source.SetGlobalBuffer((__gm__ DTYPE_X*)x);
    target.SetGlobalBuffer((__gm__ DTYPE_X*)y);
    counts.SetGlobalBuffer((__gm__ int32_t*)weights);
    sum.SetGlobalBuffer((__gm__ int32_t*)total);
    int32_t weight = 0;
    for (uint32_t at = 0; at < sizes.length; at++) {
        target.SetValue(at, (DTYPE_X)(sizes.factor * (float)source.GetValue(at)));
        weight += counts.GetValue(at);
    }
    sum.SetValue(0, weight);
    DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(sum);
}
