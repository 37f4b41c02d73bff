// What the rewriter turns `kernel<<<...>>>(...)` and the body of a `__global__` function into.
#pragma once
#include <exception>

#include "bridge.h"

namespace ascendrun {

// The next kernel that is called takes this as its launch.
inline void configure(int64_t blocks)
{
    host_call("configure", blocks, intptr_t{0});
}

// The second value reserves UB for SIMT code or is a null L2 descriptor; nothing simulated reads it.
template <typename T>
void configure(int64_t blocks, const T&, void* stream = nullptr)
{
    host_call("configure", blocks, reinterpret_cast<intptr_t>(stream));
}

inline uint64_t tiling_key()
{
    return running ? call<uint64_t>("tiling_key") : host_call<uint64_t>("tiling_key");
}

// An exception cannot leave a destructor, so a core that is stopped inside one drops its remaining frames.
inline void guard_destructors()
{
    static const std::terminate_handler usual = std::set_terminate([] {
        if (running && running->is_stopped) std::longjmp(running->escape, 1);
        usual();
    });
}

// Findings call an allocation after the parameter that points to it.
struct Parameter {
    const char* name;
    const volatile void* value;
    std::size_t size;
};

struct KernelBody {
    void (*run)(const void* closure);
    const void* closure;
    uint32_t entry;  // the position of the `__global__` function
};

// Python calls this once on each core.
inline void run_core(const KernelBody* body, Object* calls, int64_t block, int64_t blocks, bool is_cube)
{
    Core core{calls, static_cast<const StackFrame*>(__builtin_frame_address(0)), block, blocks, ++cores_started, is_cube, false, {}};
    resume(&core);
    note_stack(python().last_site, &body->entry, 1);
    if (!setjmp(core.escape)) {
        try {
            body->run(body->closure);
        } catch (const Unwind&) {
        }
    }
    running = nullptr;
}

// Each core runs its own copy of the closure, and so gets its own copy of the arguments.
template <typename Closure>
__attribute__((noinline)) void enter(const char* name, const char* kind,
                                     std::initializer_list<Parameter> parameters, const Closure& closure)
{
    const uint32_t entry = static_cast<const char*>(__builtin_return_address(0)) - ascendrun_first_byte;
    const KernelBody body{[](const void* shared) { Closure(*static_cast<const Closure*>(shared))(); }, &closure, entry};
    if (running) return body.run(&closure);
    guard_destructors();
    host_call("launch", Text{name}, Text{kind}, entry, reinterpret_cast<intptr_t>(parameters.begin()),
              parameters.size(), reinterpret_cast<intptr_t>(&run_core), reinterpret_cast<intptr_t>(&body));
}

}  // namespace ascendrun
