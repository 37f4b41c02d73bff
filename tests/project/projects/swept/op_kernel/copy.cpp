// y = x. No tiling chooses the key 3.
#include "kernel_operator.h"
#include "shares.h"

using namespace AscendC;

#ifndef TILE
#define TILE 512
#endif

__aicore__ inline void CopyShare(GM_ADDR x, GM_ADDR y, const Shares& shares)
{
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, TILE * sizeof(DTYPE_X));
    LocalTensor<DTYPE_X> tile = buffer.Get<DTYPE_X>();
    GlobalTensor<DTYPE_X> source, target;
    source.SetGlobalBuffer((__gm__ DTYPE_X*)x);
    target.SetGlobalBuffer((__gm__ DTYPE_X*)y);
    const uint32_t start = GetBlockIdx() * shares.each;
    const uint32_t end = start + shares.each < shares.length ? start + shares.each : shares.length;
    for (uint32_t at = start; at < end; at += TILE) {
        const uint32_t bytes = (end - at < TILE ? end - at : TILE) * sizeof(DTYPE_X);
        DataCopyPad(tile, source[at], DataCopyExtParams{1, bytes, 0, 0, 0}, DataCopyPadExtParams<DTYPE_X>{});
        PipeBarrier<PIPE_ALL>();
        DataCopyPad(target[at], tile, DataCopyExtParams{1, bytes, 0, 0, 0});
#ifdef STORES_TO_ITS_INPUT
        DataCopyPad(source[at], tile, DataCopyExtParams{1, bytes, 0, 0, 0});
#endif
#ifndef REUSES_THE_TILE
        PipeBarrier<PIPE_ALL>();
#endif
    }
}

extern "C" __global__ __aicore__ void copy(GM_ADDR x, GM_ADDR unused, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Shares);
    GET_TILING_DATA(shares, tiling);
    if (TILING_KEY_IS(1) || TILING_KEY_IS(2) || TILING_KEY_IS(3)) CopyShare(x, y, shares);
}
