#include "kernel_operator.h"
#include "share.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    if (!TILING_KEY_IS(1)) return;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, kShare * sizeof(DTYPE_X));
    pipe.InitBuffer(out, 1, kShare * sizeof(DTYPE_X));
    GlobalTensor<DTYPE_X> source, target;
    source.SetGlobalBuffer((__gm__ DTYPE_X*)x + GetBlockIdx() * kShare);
    target.SetGlobalBuffer((__gm__ DTYPE_X*)y + GetBlockIdx() * kShare);
    LocalTensor<DTYPE_X> a = in.AllocTensor<DTYPE_X>(), b = out.AllocTensor<DTYPE_X>();
    DataCopy(a, source, kShare);
    in.EnQue(a);
    a = in.DeQue<DTYPE_X>();
    Abs(b, a, kShare);
    Muls(b, b, data.factor, kShare);  // only auto-sync orders this after Abs
    out.EnQue(b);
    in.FreeTensor(a);
    b = out.DeQue<DTYPE_X>();
    DataCopy(target, b, kShare);
    out.FreeTensor(b);
}
