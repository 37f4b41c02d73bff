#include "view.h"

extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(sizes, tiling);
    for (uint32_t i = 0; i < sizes.count; ++i) View<int32_t>(x).SetValue(i, 2 * View<int32_t>(x).GetValue(i));
}
