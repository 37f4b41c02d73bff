// What the programs share: making data, moving it, and the verdict.
#pragma once
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

#ifndef BLOCKS
#define BLOCKS 8
#endif

static uint32_t seed = 1;
static uint32_t Random() { return (seed = seed * 1664525u + 1013904223u) >> 8; }

// A pool of prime length, repeated, so that making the data costs next to nothing.
template <typename T, typename Make>
static T* Fill(size_t count, Make make)
{
    T* data;
    aclrtMallocHost((void**)&data, count * sizeof(T));
    const size_t pool = count < 8191 ? count : 8191;
    for (size_t i = 0; i < pool; ++i) data[i] = make();
    for (size_t i = pool; i < count; i += pool) std::memcpy(data + i, data, (count - i < pool ? count - i : pool) * sizeof(T));
    return data;
}

static uint8_t* ToDevice(const void* data, size_t bytes)
{
    uint8_t* device;
    aclrtMalloc((void**)&device, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    if (data) aclrtMemcpy(device, bytes, data, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    return device;
}

template <typename T>
static T* ToHost(uint8_t* device, size_t count)
{
    T* data;
    aclrtMallocHost((void**)&data, count * sizeof(T));
    aclrtMemcpy(data, count * sizeof(T), device, count * sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST);
    return data;
}

static aclrtStream Start()
{
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtStream stream = nullptr;
    aclrtCreateStream(&stream);
    return stream;
}

static int Finish(uint32_t wrong)
{
    aclFinalize();
    std::printf("%u wrong\n", wrong);
    return wrong != 0;
}

template <HardEvent Event>
__aicore__ inline void Order()
{
    const auto id = GetTPipePtr()->FetchEventID(Event);
    SetFlag<Event>(id);
    WaitFlag<Event>(id);
}
