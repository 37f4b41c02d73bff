// y[i] = table[indices[i]]
#include "kernel_operator.h"
#include "shares.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void take_rows(GM_ADDR table, GM_ADDR indices, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Shares);
    GET_TILING_DATA(shares, tiling);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 8192);
    LocalTensor<float> row = buffer.Get<float>();
    GlobalTensor<float> source, target;
    GlobalTensor<int32_t> chosen;
    source.SetGlobalBuffer((__gm__ float*)table);
    target.SetGlobalBuffer((__gm__ float*)y);
    chosen.SetGlobalBuffer((__gm__ int32_t*)indices);
    const DataCopyExtParams whole{1, shares.width * 4, 0, 0, 0};
    for (uint32_t at = 0; at < shares.length; at++) {
        DataCopyPad(row, source[chosen.GetValue(at) * shares.width], whole, DataCopyPadExtParams<float>{});
        PipeBarrier<PIPE_ALL>();
        DataCopyPad(target[at * shares.width], row, whole);
        PipeBarrier<PIPE_ALL>();
    }
}
