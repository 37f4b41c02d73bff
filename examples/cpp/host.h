// The ACL calls that the examples share.
#pragma once
#include <cstdint>
#include <vector>

#include "acl/acl.h"

class Session {
public:
    aclrtStream stream = nullptr;

    Session()
    {
        aclInit(nullptr);
        aclrtSetDevice(0);
        aclrtCreateStream(&stream);
    }

    ~Session()
    {
        aclrtDestroyStream(stream);
        aclrtResetDevice(0);
        aclFinalize();
    }
};

template <typename T>
class DeviceArray {
public:
    explicit DeviceArray(size_t length) : bytes_(length * sizeof(T))
    {
        aclrtMalloc((void**)&array, bytes_, ACL_MEM_MALLOC_HUGE_FIRST);
    }

    explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size())
    {
        aclrtMemcpy(array, bytes_, values.data(), bytes_, ACL_MEMCPY_HOST_TO_DEVICE);
    }

    DeviceArray(const DeviceArray&) = delete;
    ~DeviceArray() { aclrtFree(array); }

    std::vector<T> Download() const
    {
        std::vector<T> values(bytes_ / sizeof(T));
        aclrtMemcpy(values.data(), bytes_, array, bytes_, ACL_MEMCPY_DEVICE_TO_HOST);
        return values;
    }

    uint8_t* array = nullptr;

private:
    size_t bytes_;
};
