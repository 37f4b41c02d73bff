#include "kernel_operator_list_tensor_intf.h"
#include "rows.h"
#include "work.h"

// total += the first `count` of the terms, each times its weight
extern "C" __global__ __aicore__ void sum_into(GM_ADDR total, GM_ADDR terms, GM_ADDR count, GM_ADDR weights, GM_ADDR out,
                                               GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Work);
    GET_TILING_DATA(work, tiling);
    Rows rows;
    AscendC::ListTensorDesc list((__gm__ void*)terms);
    AscendC::LocalTensor<float> sum = rows.Load(0, total, work.length);
    for (uint32_t at = 0; at < work.tensors; ++at) {
        AscendC::Axpy(sum, rows.Load(1, list.GetDataPtr<float>(at), work.length), ((__gm__ float*)weights)[at], work.length);
        AscendC::PipeBarrier<PIPE_ALL>();
    }
    rows.Store(out, sum, work.length);
}
