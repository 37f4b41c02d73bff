// What a program for the vendor's CPU mode calls. Its kernels run on the device all the same.
#pragma once
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "launch.h"
#include "secure_library.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {

inline void* GmAlloc(size_t size) { return ascendrun::host_call<void*>("gm_alloc", size); }
inline void GmFree(void* pointer) { ascendrun::host_call("gm_free", reinterpret_cast<uintptr_t>(pointer)); }
inline void SetKernelMode(KernelMode mode) { ascendrun::host_call("set_kernel_mode", mode); }

}  // namespace AscendC

namespace ascendrun {

// The function is called on the host, where each kernel that it calls is a launch. If it turns out to be device code
// itself, its first call of the device throws, and the whole of it is launched.
template <typename Function, typename... Arguments>
void run_on_cpu(const char* name, int64_t blocks, const Function& function, Arguments... arguments)
{
    host_call("begin_cpu_run", blocks);
    try {
        function(arguments...);
    } catch (const Unwind&) {
    }
    if (host_call<bool>("launches_itself", Text{name})) enter(name, "AIV_ONLY", {}, [&] { function(arguments...); });
    host_call("end_cpu_run");
}

}  // namespace ascendrun

#define ICPU_SET_TILING_KEY(key) ::ascendrun::host_call("set_tiling_key", static_cast<uint64_t>(key))
#define ICPU_RUN_KF(function, blocks, ...) \
    ::ascendrun::run_on_cpu(#function, blocks, [&](auto... given_) { (function)(given_...); }, ##__VA_ARGS__)
