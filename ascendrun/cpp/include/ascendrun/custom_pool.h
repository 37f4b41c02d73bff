// What EXTERN_IMPL_BUFPOOL adds to a user's class, which then chooses the address of each buffer itself.
#pragma once
#include "buffers.h"

#define EXTERN_IMPL_BUFPOOL(Class, position, bufferCount)                                    \
public:                                                                                      \
    static constexpr ::AscendC::TPosition poolPos = position;                                \
    void Init() { ascendrunCount_ = 0; }                                                     \
    void Reset()                                                                             \
    {                                                                                        \
        ascendrunCount_ = 0;                                                                 \
        ascendrunPool_.Reset();                                                              \
    }                                                                                        \
    ::AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }                          \
    uint8_t GetCurBufSize() { return ascendrunCount_; }                                      \
    void SetCurBufSize(uint8_t count) { ascendrunCount_ = count; }                           \
    uint32_t GetCurAddr() { return ascendrunPool_.GetCurAddr(); }                            \
    void SetCurAddr(uint32_t address) { ascendrunPool_.SetCurAddr(address); }                \
    void write_to(::ascendrun::Message& message) const { ascendrunPool_.write_to(message); } \
                                                                                             \
private:                                                                                     \
    ::AscendC::TBufPool<position, bufferCount> ascendrunPool_;                               \
    uint8_t ascendrunCount_ = 0
