// The kernels of kernels.py, call for call.
#include "kernel_operator.h"
using namespace AscendC;

constexpr int TILE = 64, TILES = 48, SHARE = TILE * TILES, BYTES = 4 * TILE;

__aicore__ inline GlobalTensor<float> ShareOf(GM_ADDR address)
{
    GlobalTensor<float> tensor;
    tensor.SetGlobalBuffer((__gm__ float*)address + GetBlockIdx() * SHARE);
    return tensor;
}

template <typename T>
__aicore__ inline void Load(const LocalTensor<T>& tile, const GlobalTensor<T>& source)
{
    DataCopy(tile, source, TILE);  // load
}

__aicore__ inline void Store(const GlobalTensor<float>& target, const LocalTensor<float>& tile)
{
    PipeBarrier<PIPE_ALL>();
    DataCopy(target, tile, TILE);  // store
    PipeBarrier<PIPE_ALL>();
}

__aicore__ inline void Stream(GM_ADDR x, GM_ADDR y, int first, int step, int tiles)
{
    auto source = ShareOf(x), target = ShareOf(y);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> loads;
    TQue<TPosition::VECOUT, 1> stores;
    pipe.InitBuffer(loads, 2, BYTES);
    pipe.InitBuffer(stores, 2, BYTES);
    for (int turn = 0; turn < tiles; ++turn) {
        const int offset = (first + turn * step) * TILE;
        auto tile = loads.AllocTensor<float>();
        Load(tile, source[offset]);  // stream in
        loads.EnQue(tile);
        tile = loads.DeQue<float>();
        auto result = stores.AllocTensor<float>();
        Muls(result, tile, 2.0f, TILE);
        loads.FreeTensor(tile);
        stores.EnQue(result);
        result = stores.DeQue<float>();
        DataCopy(target[offset], result, TILE);  // stream out
        stores.FreeTensor(result);
    }
}

__global__ __aicore__ void doubled(GM_ADDR x, GM_ADDR y) { Stream(x, y, 0, 1, TILES); }

__global__ __aicore__ void doubled_backwards(GM_ADDR x, GM_ADDR y) { Stream(x, y, TILES - 1, -1, TILES); }

__global__ __aicore__ void masked_by_register(GM_ADDR x, GM_ADDR y)
{
    auto source = ShareOf(x), target = ShareOf(y);
    TPipe pipe;
    TBuf<> work;
    pipe.InitBuffer(work, BYTES);
    auto tile = work.Get<float>();
    for (int turn = 0; turn < TILES; ++turn) {
        Load(tile, source[turn * TILE]);
        PipeBarrier<PIPE_ALL>();
        SetVectorMask<float>(1 + (turn + GetBlockIdx()) % 3);
        Adds<float, false>(tile, tile, 0.5f, uint64_t{0}, 1, {1, 1, 8, 8});
        ResetMask();
        Store(target[turn * TILE], tile);
    }
}

__global__ __aicore__ void rotated_by_table(GM_ADDR x, GM_ADDR y)
{
    auto source = ShareOf(x), target = ShareOf(y);
    TPipe pipe;
    TBuf<> work;
    pipe.InitBuffer(work, 3 * BYTES);
    auto tile = work.Get<float>();
    auto table = work.GetWithOffset<uint32_t>(TILE, 2 * BYTES);
    for (int turn = 0; turn < TILES; ++turn) {
        Load(tile, source[turn * TILE]);
        for (int lane = 0; lane < TILE; ++lane) table.SetValue(lane, (lane + turn / 2 + GetBlockIdx()) % TILE * 4);
        PipeBarrier<PIPE_ALL>();
        Gather(tile[TILE], tile, table, 0, TILE);
        Store(target[turn * TILE], tile[TILE]);
    }
}

__global__ __aicore__ void summed_in_pools(GM_ADDR x, GM_ADDR y)
{
    auto source = ShareOf(x), target = ShareOf(y);
    TPipe pipe;
    TBufPool<TPosition::VECCALC> first, second;
    pipe.InitBufPool(first, 2 * BYTES);
    pipe.InitBufPool(second, 2 * BYTES, first);
    TBuf<> written, read;
    first.InitBuffer(written, 2 * BYTES);
    second.InitBuffer(read, 2 * BYTES);
    for (int turn = 0; turn < TILES; ++turn) {
        auto tile = written.AllocTensor<float>(), same = read.Get<float>();
        Load(tile, source[turn * TILE]);
        PipeBarrier<PIPE_ALL>();
        ReduceSum(same[TILE], tile, same[TILE + 8], TILE);
        Duplicate(tile, same.GetValue(TILE), TILE);
        Store(target[turn * TILE], same);
        written.FreeTensor(tile);
    }
}

__global__ __aicore__ void facts_of_tensors(GM_ADDR x, GM_ADDR y)
{
    auto target = ShareOf(y);
    TPipe pipe;
    TBuf<> work;
    pipe.InitBuffer(work, 4 * BYTES);
    auto whole = work.Get<float>();
    LocalTensor<int16_t> moved;
    whole.SetUserTag(7);
    moved.SetAddrWithOffset(whole, 8);
    target.SetValue(0, moved.GetSize());
    target.SetValue(1, moved.GetUserTag());
    target.SetValue(2, whole[8].GetSize());
    target.SetValue(3, pipe.AllocEventID<HardEvent::V_S>() + pipe.AllocEventID<HardEvent::V_S>());
}

__global__ __aicore__ void off_the_end(GM_ADDR x, GM_ADDR y)
{
    Stream(x, y, 0, 1, TILES + GetBlockIdx() / 2);  // overrun
}

__global__ __aicore__ void two_races_in_one_helper(GM_ADDR x, GM_ADDR y)
{
    auto source = ShareOf(x);
    TPipe pipe;
    TBuf<> work;
    pipe.InitBuffer(work, 2 * BYTES);
    auto tile = work.Get<float>();
    Duplicate(tile, 0.0f, 2 * TILE);  // fill
    Load(tile, source);  // first caller
    Load(tile[TILE], source);  // second caller
}

__global__ __aicore__ void used_after_free(GM_ADDR x, GM_ADDR y)
{
    auto source = ShareOf(x);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> loads;
    pipe.InitBuffer(loads, 1, BYTES);
    auto tile = loads.AllocTensor<float>();
    loads.FreeTensor(tile);
    Load(tile, source);  // too late
}

__global__ __aicore__ void misplaced(GM_ADDR x, GM_ADDR y)
{
    auto source = ShareOf(x);
    TPipe pipe;
    TBuf<> work;
    pipe.InitBuffer(work, BYTES);  // buffer
    Load(work.Get<float>()[GetBlockIdx()], source);  // shifted
    source.GetValue(4 * SHARE);  // scalar
}

__global__ __aicore__ void unwritten_scalar(GM_ADDR x, GM_ADDR y)
{
    TPipe pipe;
    TBuf<> work;
    pipe.InitBuffer(work, BYTES);
    work.Get<float>().GetValue(5);  // unwritten
}

__global__ __aicore__ void stuck(GM_ADDR x, GM_ADDR y)
{
    if (GetBlockIdx() != 1) SyncAll();  // barrier
}

__global__ __aicore__ void never_initialised(GM_ADDR x, GM_ADDR y)
{
    TQue<TPosition::VECIN, 1>().AllocTensor<float>();  // no memory
}

// One entry for them all, so that there is one build. A kernel that another calls is a plain function.
__global__ __aicore__ void chosen(GM_ADDR x, GM_ADDR y, int number)
{
    void (*const kernels[])(GM_ADDR, GM_ADDR) = {
        doubled, doubled_backwards, masked_by_register, rotated_by_table, summed_in_pools, facts_of_tensors,
        off_the_end, two_races_in_one_helper, used_after_free, misplaced, unwritten_scalar, stuck, never_initialised,
    };
    kernels[number](x, y);
}
