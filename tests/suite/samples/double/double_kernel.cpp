#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void double_kernel(GM_ADDR x, GM_ADDR z, uint32_t length, bool waits)
{
    GlobalTensor<float> xGm, zGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x), length);
    zGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(z), length);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, length * sizeof(float));
    LocalTensor<float> tile = buffer.Get<float>();

    DataCopy(tile, xGm, length);
    if (waits) PipeBarrier<PIPE_ALL>();
    Muls(tile, tile, float(FACTOR), length);
    PipeBarrier<PIPE_ALL>();
    DataCopy(zGm, tile, length);
}
