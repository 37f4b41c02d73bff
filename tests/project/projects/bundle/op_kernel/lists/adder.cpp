#include "../view.h"

extern "C" __global__ __aicore__ void sum_list(GM_ADDR xs, GM_ADDR total, GM_ADDR tensors, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(sizes, tiling);
    AscendC::ListTensorDesc list((__gm__ void*)xs);
    for (uint32_t i = 0; i < sizes.count; ++i) {
        int32_t sum = View<int32_t>(total).GetValue(i);
        for (uint32_t at = 0; at < list.GetSize(); ++at) sum += View<int32_t>(list.GetDataPtr<uint8_t>(at)).GetValue(i);
        View<int32_t>(total).SetValue(i, sum);
    }
    View<int64_t>(tensors).SetValue(0, list.GetSize());
}
