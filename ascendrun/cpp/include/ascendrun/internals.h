// Helpers inside the vendor's headers that have no page, but that published operators call.
#pragma once

#define PRELOAD(length) ::AscendC::ICachePreLoad(length)

namespace AscendC {

// It holds back the compiler and not the device.
inline void Barrier() { __asm__ __volatile__("" ::: "memory"); }

struct AscendCUtils {
    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t elementBytes) { return DEFAULT_C0_SIZE / elementBytes; }
    static constexpr int32_t GetDefaultBlockNum() { return DEFAULT_BLK_NUM; }
    static int64_t GetRsvdCnt() { return GetGatherMaskRemainCount(); }
    static void SetOverflow(uint64_t isOn) { SetCtrlSpr<48, 48>(isOn == 1); }
    static void ResetMask() { AscendC::ResetMask(); }

    template <typename T, bool IsSetMask = true>
    static void SetMask(uint64_t high, uint64_t low)
    {
        if (IsSetMask) SetVectorMask<T>(high, low);
    }

    template <typename T, bool IsSetMask = true>
    static void SetMask(int32_t length)
    {
        if (IsSetMask) SetVectorMask<T>(length);
    }

    template <typename T> static void SetMaskCount() { AscendC::SetMaskCount(); }
    template <typename T> static void SetMaskNorm() { AscendC::SetMaskNorm(); }
};

}  // namespace AscendC
