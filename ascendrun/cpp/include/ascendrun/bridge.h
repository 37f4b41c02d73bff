// Sending a call to the device or to the host runtime, and taking its result.
#pragma once
#include <csetjmp>
#include <cstring>

#include "link.h"
#include "message.h"

#pragma GCC visibility push(hidden)

// Cores take turns on one thread. Whichever is running has its own values here.
inline int64_t block_idx = 0;
inline int64_t block_num = 0;
inline int32_t g_coreType = 0;

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
using ::g_coreType;
}  // namespace AscendC

namespace ascendrun {

// It lies on its core's stack, whose addresses the other cores use too while it is paused.
struct Core {
    Object* calls;
    int64_t block, blocks;
    bool is_cube;
    bool is_stopped;  // Python holds an error, so calls from destructors do nothing
    std::jmp_buf escape;
};

// Thrown to leave a stopped core's frames.
struct Unwind {};

inline thread_local Core* running = nullptr;

inline void resume(Core* core)
{
    running = core;
    block_idx = core->block;
    block_num = core->blocks;
    g_coreType = core->is_cube ? AscendC::AIC : AscendC::AIV;
}

inline void note_site(const Link& link, const Site& site)
{
    static const char* file = nullptr;
    if (site.file != file || !link.last_site->line)  // it is cleared before each job
        std::strncpy(link.last_site->file, file = site.file, sizeof link.last_site->file - 1);
    link.last_site->line = site.line;
}

// `calls[words](position, payload)`, or null if that raised.
inline Object* send(Object* calls, const Message& message)
{
    const Link& link = python();
    note_site(link, message.site);
    Object* key = link.bytes(message.words, message.length * sizeof(int64_t));
    Object* prepared = key ? link.item(calls, key) : nullptr;
    link.release(key);
    if (!prepared) return nullptr;
    Object* position = link.integer(message.position);
    Object* payload = link.integer(message.payload);
    Object* result = link.call(prepared, position, payload, static_cast<Object*>(nullptr));
    link.release(payload);
    link.release(position);
    link.release(prepared);
    return result;
}

template <typename T> constexpr bool is_array_result = false;
template <typename T, int Length> constexpr bool is_array_result<Array<T, Length>> = true;

// Numbers come as Python numbers, arrays as sequences, and anything else as its bytes.
template <typename T>
T take(Object* result)
{
    const Link& link = python();
    if constexpr (std::is_void_v<T>) {
        link.release(result);
    } else {
        T value{};
        if (!result) return value;
        if constexpr (is_float<T>) {
            value = link.as_double(result);
        } else if constexpr (std::is_pointer_v<T>) {
            value = reinterpret_cast<T>(link.as_integer(result));
        } else if constexpr (std::is_scalar_v<T>) {
            value = static_cast<T>(link.as_integer(result));
        } else if constexpr (is_array_result<T>) {
            for (auto& item : value.items) {
                Object* index = link.integer(&item - value.items);
                item = take<std::decay_t<decltype(item)>>(link.item(result, index));
                link.release(index);
            }
        } else {
            std::memcpy(&value, link.as_bytes(result), sizeof value);
        }
        link.release(result);
        return value;
    }
}

template <typename Result = void, typename... Values>
Result host_call(const char* name, const Site& site, const Values&... values)
{
    struct Lock {
        int state = python().lock();
        ~Lock() { python().unlock(state); }
    } lock;
    Message message(name, site);
    (message.put(values), ...);
    return take<Result>(send(python().host_calls, message));
}

inline Object* send_from_core(const Message& message)
{
    Core* core = running;
    if (!core) {
        host_call("outside_kernel", message.site);
        return nullptr;
    }
    if (core->is_stopped) return nullptr;
    Object* result = send(core->calls, message);
    resume(core);
    if (!result) {
        core->is_stopped = true;
        throw Unwind{};
    }
    return result;
}

template <typename Result = void, typename... Values>
Result call(const char* name, const Site& site, const Values&... values)
{
    Message message(name, site);
    (message.put(values), ...);
    return take<Result>(send_from_core(message));
}

// Ends the run, naming valid Ascend C that is not simulated.
inline void refuse(const char* what, const Site& site)
{
    running ? call("refuse", site, Text{what}) : host_call("refuse", site, Text{what});
}

}  // namespace ascendrun

#pragma GCC visibility pop
