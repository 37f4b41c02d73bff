#include "../toolbox/offset.h"
#include "affine_key.h"

using namespace AscendC;

// Naming it would make this a mixed kernel, were its kind not selected.
constexpr TPosition kUnused = TPosition::A1;

template <typename T, int offset>
__global__ __aicore__ void affine(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    REGISTER_TILING_DEFAULT(AffineTiling);
    GlobalTensor<T> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T*)x + GetBlockIdx() * data.count);
    yGm.SetGlobalBuffer((__gm__ T*)y + GetBlockIdx() * data.count);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 1024);
    const LocalTensor<T> tile = buffer.Get<T>();
    DataCopy(tile, xGm, data.count);
    PipeBarrier<PIPE_ALL>();
    ScaleAndOffset(tile, offset, data.count);
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm, tile, data.count);
}
