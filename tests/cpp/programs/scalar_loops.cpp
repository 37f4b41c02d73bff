// Scalar loops, each with a slip late enough for its lines to have windows. The last argument chooses one.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int COUNT = 512;

__aicore__ inline int Shuffled(int i) { return i * 37 % COUNT; }

__aicore__ inline void Put(const LocalTensor<int32_t>& to, int i, int value) { to.SetValue(i, value); }  // put

extern "C" __global__ __aicore__ void loops(GM_ADDR x, GM_ADDR y, int32_t scene)
{
    GlobalTensor<int32_t> in, out;
    in.SetGlobalBuffer((__gm__ int32_t*)x);
    out.SetGlobalBuffer((__gm__ int32_t*)y);
    const int core = GetBlockIdx(), own = core * COUNT;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, COUNT * sizeof(int32_t));
    const LocalTensor<int32_t> tile = queue.AllocTensor<int32_t>();
    if (scene == 0) {  // a running sum, through both memories and both spellings
        for (int i = 0; i < COUNT; ++i) tile(i) = in(own + i) + (i ? tile.GetValue(i - 1) : 0);
        for (int i = 0; i < COUNT; ++i) out.SetValue(own + Shuffled(i), tile[Shuffled(i) / 8 * 8].GetValue(Shuffled(i) % 8));
    } else if (scene == 1) {
        for (int i = 0; i < COUNT; ++i) if (i != 300) tile.SetValue(i, i);
        for (int i = 0; i < COUNT; ++i) out.SetValue(own + i, tile.GetValue(i));  // hole
    } else if (scene == 2) {
        for (int i = 0; i <= COUNT; ++i) tile.SetValue(i, i);  // overrun
        for (int i = 0; i <= COUNT; ++i) out.SetValue(own + i % COUNT, in.GetValue(own + i));  // past the end
    } else if (scene == 3) {
        for (int i = 0; i < COUNT; ++i) out.SetValue(i == 400 && core ? 100 : own + Shuffled(i), core + 1);  // trespass
    } else if (scene == 4) {
        for (int i = 0; i < COUNT; ++i) out.SetValue(2 * i + core, i);  // interleaved
    } else if (scene == 5) {
        for (int i = 0; i < COUNT; ++i) Put(tile, i, i);
        queue.FreeTensor(tile);
        for (int i = 0; i < COUNT; ++i) if (i < 100) out.SetValue(own + i, i); else Put(tile, i, i);  // freed
        return;
    } else if (scene == 6) {  // core 0 waits for core 1
        if (core) return out.SetValue(0, 1), queue.FreeTensor(tile);  // signal
        while (!out.GetValue(0)) {}  // spin
    } else if (scene == 7) {
        for (int i = 0; i < COUNT; ++i) out.SetValue(Shuffled(i), i);  // same values
    } else if (scene == 8) {
        for (int i = 0; i < COUNT && !core; ++i) out.SetValue(Shuffled(i), i);  // scalar
        if (core) DataCopy(tile, out[256], 64);  // copy
    } else if (scene == 9) {  // each loop stays on one element
        if (core) return out.SetValue(COUNT, 7), queue.FreeTensor(tile);
        for (int i = 0; i < 40; ++i) out.SetValue(0, i);
        PipeBarrier<PIPE_ALL>();
        for (int i = 0; i < 40; ++i) in.GetValue(COUNT);
    } else if (scene == 10) {
        if (core) return out.SetValue(32, 7), queue.FreeTensor(tile);  // late
        for (int k = 0; k < 4; ++k) {
            for (int i = 0; i < 40; ++i) out.GetValue(32 * k);  // fixed
            PipeBarrier<PIPE_ALL>();
        }
    }
    queue.FreeTensor(tile);
}
