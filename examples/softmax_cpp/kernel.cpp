// Each block takes some rows. Subtracting a row's maximum keeps exp finite.
#include "kernel_operator.h"

using namespace AscendC;

struct SoftmaxTiling {
    uint32_t rows;
    uint32_t columns;
    uint32_t rowsPerBlock;
};

extern "C" __global__ __aicore__ void softmax(GM_ADDR x, GM_ADDR y, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(SoftmaxTiling);
    GET_TILING_DATA(t, tiling);
    const uint32_t first = GetBlockIdx() * t.rowsPerBlock, rowBytes = t.columns * sizeof(float);
    const int32_t columns = t.columns;
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);

    TPipe pipe;
    TQue<TPosition::VECIN, 2> xQueue;
    TQue<TPosition::VECOUT, 2> yQueue;
    TBuf<TPosition::VECCALC> scratchBuffer, resultBuffer;
    pipe.InitBuffer(xQueue, 2, rowBytes);
    pipe.InitBuffer(yQueue, 2, rowBytes);
    pipe.InitBuffer(scratchBuffer, rowBytes);
    pipe.InitBuffer(resultBuffer, 32);
    LocalTensor<float> scratch = scratchBuffer.Get<float>(), result = resultBuffer.Get<float>();
    const DataCopyExtParams extent{1, rowBytes, 0, 0, 0};

    for (uint32_t row = first; row < first + t.rowsPerBlock && row < t.rows; ++row) {
        LocalTensor<float> xLocal = xQueue.AllocTensor<float>();
        DataCopyPad(xLocal, xGm[row * columns], extent, DataCopyPadExtParams<float>{false, 0, 0, 0});
        xQueue.EnQue(xLocal);

        xLocal = xQueue.DeQue<float>();
        LocalTensor<float> yLocal = yQueue.AllocTensor<float>();
        ReduceMax(result, xLocal, scratch, columns);
        Adds(yLocal, xLocal, -result.GetValue(0), columns);
        Exp(yLocal, yLocal, columns);
        ReduceSum(result, yLocal, scratch, columns);
        Muls(yLocal, yLocal, 1 / result.GetValue(0), columns);
        xQueue.FreeTensor(xLocal);
        yQueue.EnQue(yLocal);

        yLocal = yQueue.DeQue<float>();
        DataCopyPad(yGm[row * columns], yLocal, extent);
        yQueue.FreeTensor(yLocal);
    }
}
