// What EXTERN_IMPL_BUFPOOL adds to a user's class, which then chooses the address of each buffer itself.
#pragma once
#include "buffers.h"

// The device keeps its own record of each buffer, so a TBufHandle leads nowhere.
#define EXTERN_IMPL_BUFPOOL(Class, position, bufferCount)                                               \
public:                                                                                                 \
    static constexpr ::AscendC::TPosition poolPos = position;                                           \
    void Init() { ascendrunCount_ = 0; }                                                                \
    void Reset()                                                                                        \
    {                                                                                                   \
        ascendrunCount_ = 0;                                                                            \
        ascendrunPool_.Reset();                                                                         \
    }                                                                                                   \
    ::AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }                                     \
    uint8_t GetCurBufSize() { return ascendrunCount_; }                                                 \
    void SetCurBufSize(uint8_t count) { ascendrunCount_ = count; }                                      \
    uint32_t GetCurAddr()                                                                               \
    {                                                                                                   \
        return ::ascendrun::call<uint32_t>("pool_address", make());                                     \
    }                                                                                                   \
    void SetCurAddr(uint32_t address)                                                                   \
    {                                                                                                   \
        ::ascendrun::call("set_pool_address", make(), address);                                         \
    }                                                                                                   \
    int64_t make() { return ascendrunPool_.make(); }                                                    \
                                                                                                        \
private:                                                                                                \
    ::AscendC::TBufPool<position, bufferCount> ascendrunPool_;                                          \
    uint8_t ascendrunCount_ = 0
