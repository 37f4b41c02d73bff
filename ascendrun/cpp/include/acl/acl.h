// The part of ACL that host programs use to launch kernels. A launch has finished when it returns.
#pragma once
#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "../ascendrun/bridge.h"

using aclError = int;
using aclrtStream = void*;
using aclrtContext = void*;
using aclrtEvent = void*;
using aclFloat16 = uint16_t;

constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, ACL_ERROR_INVALID_PARAM = 100000;
constexpr uint32_t ACL_EVENT_SYNC = 1, ACL_EVENT_TIME_LINE = 8;

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT
};
enum aclDataType {
    ACL_DT_UNDEFINED = -1, ACL_FLOAT, ACL_FLOAT16, ACL_INT8, ACL_INT32, ACL_UINT8, ACL_INT16 = 6, ACL_UINT16,
    ACL_UINT32, ACL_INT64, ACL_UINT64, ACL_DOUBLE, ACL_BOOL, ACL_BF16 = 27
};

namespace ascendrun {

template <typename T>
aclError give(T* result, T value)
{
    if (!result) return ACL_ERROR_INVALID_PARAM;
    *result = value;
    return ACL_SUCCESS;
}

// Contexts and events hold nothing, since there is one device and no work is ever pending.
inline aclError give_token(void** result)
{
    static char token;
    return give<void*>(result, &token);
}

inline intptr_t number(const void* pointer) { return reinterpret_cast<intptr_t>(pointer); }

}  // namespace ascendrun

inline aclError aclInit(const char*) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }
inline const char* aclGetRecentErrMsg() { return nullptr; }
inline aclError aclrtGetLastError(aclrtLastErrLevel) { return ACL_SUCCESS; }  // a fault ends the program
inline aclError aclrtGetRunMode(aclrtRunMode* mode) { return ascendrun::give(mode, ACL_HOST); }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return ascendrun::give(count, 1u); }
inline aclError aclrtGetDevice(int32_t* device) { return ascendrun::give(device, 0); }
inline const char* aclrtGetSocName() { return ASCENDRUN_SOC_NAME; }

inline aclError aclrtSetDevice(int32_t device)
{
    return ascendrun::host_call<aclError>("set_device", device);
}

inline aclError aclrtResetDevice(int32_t device) { return aclrtSetDevice(device); }
inline aclError aclrtSynchronizeDevice() { return ACL_SUCCESS; }

inline aclError aclrtCreateContext(aclrtContext* context, int32_t device)
{
    aclrtSetDevice(device);
    return ascendrun::give_token(context);
}

inline aclError aclrtGetCurrentContext(aclrtContext* context) { return ascendrun::give_token(context); }
inline aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
inline aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }

inline aclError aclrtCreateStream(aclrtStream* stream)
{
    return ascendrun::give(stream, ascendrun::host_call<void*>("create_stream"));
}

inline aclError aclrtSynchronizeStream(aclrtStream stream)
{
    return ascendrun::host_call<aclError>("synchronize", ascendrun::number(stream));
}

inline aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t)
{
    return aclrtSynchronizeStream(stream);
}

inline aclError aclrtDestroyStream(aclrtStream stream)
{
    return ascendrun::host_call<aclError>("destroy_stream", ascendrun::number(stream));
}

inline aclError aclrtCreateEvent(aclrtEvent* event) { return ascendrun::give_token(event); }
inline aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return ascendrun::give_token(event); }
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return ascendrun::give_token(event); }
inline aclError aclrtRecordEvent(aclrtEvent, aclrtStream stream)
{
    return aclrtSynchronizeStream(stream);
}
inline aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent)
{
    return aclrtSynchronizeStream(stream);
}
inline aclError aclrtSynchronizeEvent(aclrtEvent) { return ACL_SUCCESS; }
inline aclError aclrtDestroyEvent(aclrtEvent) { return ACL_SUCCESS; }

inline aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy)
{
    void* address = ascendrun::host_call<void*>("malloc", bytes);
    return address ? ascendrun::give(pointer, address) : ACL_ERROR_INVALID_PARAM;
}

inline aclError aclrtFree(void* pointer)
{
    return ascendrun::host_call<aclError>("free", ascendrun::number(pointer));
}

inline aclError aclrtMallocHost(void** pointer, size_t bytes)
{
    // ACL hands out whole pages, so programs that read or write a little past the end work on a chip.
    void* address = bytes ? std::calloc(bytes / 4096 + 1, 4096) : nullptr;
#ifdef MADV_HUGEPAGE
    // Touching a large buffer page by page takes longer than filling it.
    if (address && bytes >= 4 << 20) madvise(reinterpret_cast<void*>(uintptr_t(address) & -4096), bytes, MADV_HUGEPAGE);
#endif
    return address ? ascendrun::give(pointer, address) : ACL_ERROR_INVALID_PARAM;
}

inline aclError aclrtFreeHost(void* pointer)
{
    std::free(pointer);
    return pointer ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

// As in ACL, the addresses tell the direction.
inline aclError aclrtMemcpy(void* target, size_t capacity, const void* source, size_t bytes, aclrtMemcpyKind kind)
{
    using ascendrun::number;
    return ascendrun::host_call<aclError>("memcpy", number(target), capacity, number(source), bytes, kind);
}

inline aclError aclrtMemcpyAsync(void* target, size_t capacity, const void* source, size_t bytes, aclrtMemcpyKind kind,
                                 aclrtStream stream)
{
    aclrtSynchronizeStream(stream);
    return aclrtMemcpy(target, capacity, source, bytes, kind);
}

inline aclError aclrtMemset(void* target, size_t capacity, int32_t value, size_t bytes)
{
    return ascendrun::host_call<aclError>("memset", ascendrun::number(target), capacity, value, bytes);
}

inline aclError aclrtMemsetAsync(void* target, size_t capacity, int32_t value, size_t bytes, aclrtStream stream)
{
    aclrtSynchronizeStream(stream);
    return aclrtMemset(target, capacity, value, bytes);
}

inline float aclFloat16ToFloat(aclFloat16 bits) { return ascendrun::bit_cast<half>(bits); }
inline aclFloat16 aclFloatToFloat16(float value) { return ascendrun::bit_cast<aclFloat16>(half(value)); }
