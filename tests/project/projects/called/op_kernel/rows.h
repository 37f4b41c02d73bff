#pragma once
#include "kernel_operator.h"

// Rows of up to 64 floats, with a barrier after each step.
class Rows {
public:
    __aicore__ inline Rows() { pipe.InitBuffer(buffer, 2 * 64 * sizeof(float)); }

    __aicore__ inline AscendC::LocalTensor<float> Load(int row, __gm__ void* from, uint32_t length)
    {
        AscendC::LocalTensor<float> local = buffer.Get<float>()[row * 64];
        AscendC::DataCopyPad(local, Global(from), Bytes(length), {false, 0, 0, 0});  // load
        AscendC::PipeBarrier<PIPE_ALL>();
        return local;
    }

    __aicore__ inline void Store(__gm__ void* to, const AscendC::LocalTensor<float>& local, uint32_t length)
    {
        AscendC::PipeBarrier<PIPE_ALL>();
        AscendC::DataCopyPad(Global(to), local, Bytes(length));  // store
        AscendC::PipeBarrier<PIPE_ALL>();
    }

private:
    __aicore__ inline AscendC::DataCopyExtParams Bytes(uint32_t length) { return {1, length * 4, 0, 0, 0}; }

    __aicore__ inline AscendC::GlobalTensor<float> Global(__gm__ void* address)
    {
        AscendC::GlobalTensor<float> global;
        global.SetGlobalBuffer((__gm__ float*)address);
        return global;
    }

    AscendC::TPipe pipe;
    AscendC::TBuf<> buffer;
};
