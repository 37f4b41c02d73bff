// The operator libraries' short ways to ask about the chip.
#pragma once
#include "log.h"

namespace ascendrun {

template <typename Context>
platform_ascendc::PlatformAscendC platform_of(const Context* context)
{
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
}

}  // namespace ascendrun

namespace Ops::Base {

template <typename T> uint32_t GetAivCoreNum(const T* context)
{
    return ascendrun::platform_of(context).GetCoreNumAiv();
}
template <typename T> uint32_t GetAicCoreNum(const T* context)
{
    return ascendrun::platform_of(context).GetCoreNumAic();
}

template <typename T>
uint32_t GetWorkspaceSize(const T* context) { return ascendrun::platform_of(context).GetLibApiWorkSpaceSize(); }

template <typename T>
uint32_t GetUbSize(const T* context)
{
    uint64_t bytes;
    ascendrun::platform_of(context).GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    return bytes;
}

// The vendor's are the same on every chip.
template <typename T> uint32_t GetUbBlockSize(const T*) { return 32; }
template <typename T> uint32_t GetVRegSize(const T*) { return 256; }
template <typename T> uint32_t GetCacheLineSize(const T*) { return 256; }
template <typename T> uint32_t GetSectorCacheLineSize(const T*) { return 128; }
template <typename T> uint32_t GetNddmaDcacheSize(const T*) { return 8 << 10; }
template <typename T> uint32_t GetSimtMaxThreadNum(const T*) { return 2048; }
template <typename T> uint32_t GetSimtMaxDCacheSize(const T*) { return 128 << 10; }

}  // namespace Ops::Base
