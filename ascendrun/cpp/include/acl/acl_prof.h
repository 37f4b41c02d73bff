// The host's calls that steer the vendor's profiler. They succeed and collect nothing: --profile estimates every launch.
#pragma once
#include "acl.h"

constexpr uint64_t ACL_PROF_ACL_API = 1, ACL_PROF_TASK_TIME = 2, ACL_PROF_AICORE_METRICS = 4, ACL_PROF_AICPU = 8,
                   ACL_PROF_L2CACHE = 0x10, ACL_PROF_HCCL_TRACE = 0x20, ACL_PROF_TRAINING_TRACE = 0x40,
                   ACL_PROF_MSPROFTX = 0x80, ACL_PROF_RUNTIME_API = 0x100, ACL_PROF_TASK_TIME_L0 = 0x800,
                   ACL_PROF_TASK_MEMORY = 0x1000, ACL_PROF_OP_ATTR = 0x4000;

enum aclprofAicoreMetrics {
    ACL_AICORE_ARITHMETIC_UTILIZATION, ACL_AICORE_PIPE_UTILIZATION, ACL_AICORE_MEMORY_BANDWIDTH,
    ACL_AICORE_L0B_AND_WIDTH, ACL_AICORE_RESOURCE_CONFLICT_RATIO, ACL_AICORE_MEMORY_UB, ACL_AICORE_L2_CACHE,
    ACL_AICORE_PIPE_EXECUTE_UTILIZATION, ACL_AICORE_MEMORY_ACCESS, ACL_AICORE_NONE = 0xFF
};
enum aclprofConfigType {
    ACL_PROF_STORAGE_LIMIT = 1, ACL_PROF_SYS_HARDWARE_MEM_FREQ = 3, ACL_PROF_LLC_MODE, ACL_PROF_SYS_IO_FREQ,
    ACL_PROF_SYS_INTERCONNECTION_FREQ, ACL_PROF_DVPP_FREQ, ACL_PROF_HOST_SYS, ACL_PROF_HOST_SYS_USAGE,
    ACL_PROF_HOST_SYS_USAGE_FREQ
};

struct aclprofConfig {};
struct aclprofAicoreEvents;

inline aclprofConfig* aclprofCreateConfig(uint32_t*, uint32_t, aclprofAicoreMetrics, const aclprofAicoreEvents*, uint64_t)
{
    static aclprofConfig config;
    return &config;
}

inline aclError aclprofInit(const char*, size_t) { return ACL_SUCCESS; }
inline aclError aclprofFinalize() { return ACL_SUCCESS; }
inline aclError aclprofSetConfig(aclprofConfigType, const char*, size_t) { return ACL_SUCCESS; }
inline aclError aclprofStart(const aclprofConfig* config) { return config ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM; }
inline aclError aclprofStop(const aclprofConfig* config) { return aclprofStart(config); }
inline aclError aclprofDestroyConfig(const aclprofConfig* config) { return aclprofStart(config); }

inline void* aclprofCreateStamp()
{
    static char stamp;
    return &stamp;
}

inline void aclprofDestroyStamp(void*) {}
inline aclError aclprofSetStampTraceMessage(void*, const char*, uint32_t) { return ACL_SUCCESS; }
inline aclError aclprofMark(void*) { return ACL_SUCCESS; }
inline aclError aclprofMarkEx(const char*, size_t, aclrtStream) { return ACL_SUCCESS; }
inline aclError aclprofPush(void*) { return ACL_SUCCESS; }
inline aclError aclprofPop() { return ACL_SUCCESS; }
inline aclError aclprofRangeStop(uint32_t) { return ACL_SUCCESS; }

inline aclError aclprofRangeStart(void*, uint32_t* range)
{
    static uint32_t started = 0;
    return ascendrun::give(range, ++started);
}
