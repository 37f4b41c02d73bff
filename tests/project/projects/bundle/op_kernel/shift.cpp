#include "view.h"

// The parameters' names are not the definition's.
extern "C" __global__ __aicore__ void shift(GM_ADDR in, GM_ADDR extra, GM_ADDR out, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(sizes, tiling);
    int sign = 0;
    if (TILING_KEY_IS(1)) sign = SHIFT_SIGN;
    if (TILING_KEY_IS(2)) sign = -SHIFT_SIGN;
    for (uint32_t i = 0; i < sizes.count; ++i) {
        const DTYPE_BIAS bias = extra ? View<DTYPE_BIAS>(extra).GetValue(i) : 0;
        const DTYPE_ACC step = sizes.extra.offset + sizes.steps[i % 3] + bias;
        View<DTYPE_ACC_REF>(out).SetValue(i, View<DTYPE_ACC>(in).GetValue(i) + sign * step);
    }
}
