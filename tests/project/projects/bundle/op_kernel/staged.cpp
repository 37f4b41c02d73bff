#include "view.h"

extern "C" __global__ __aicore__ void staged(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(sizes, tiling);
    const auto direct = View<int32_t>(workspace), asked = View<int32_t>(AscendC::GetUserWorkspace(workspace));
    for (uint32_t i = 0; i < sizes.count; ++i) View<int32_t>(workspace).SetValue(i, View<int32_t>(x).GetValue(i));
    for (uint32_t i = 0; i < sizes.count; ++i) {
        View<int32_t>(y).SetValue(i, (i % 2 ? direct : asked).GetValue(sizes.count - 1 - i));
    }
}
