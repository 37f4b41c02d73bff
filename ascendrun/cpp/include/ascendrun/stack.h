// A call's position: the return addresses that lead to it, innermost first. stacks.py turns them into lines.
#pragma once
#include <unwind.h>

#include "link.h"

// The linker's name for the program's first byte.
#ifdef __APPLE__
extern "C" const char ascendrun_first_byte[] __asm__("___dso_handle") __attribute__((visibility("hidden")));
#else
extern "C" const char ascendrun_first_byte[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
#endif

#pragma GCC visibility push(hidden)

namespace ascendrun {

// A program may be several shared objects. The host's is number 0, and each has its own range of offsets.
extern const uint32_t part;
constexpr uint32_t kPartBytes = 1 << 28;

__attribute__((always_inline)) inline uintptr_t offset_origin()
{
    return reinterpret_cast<uintptr_t>(ascendrun_first_byte) - part * kPartBytes;
}

// What a function that keeps a frame pointer points it at.
struct StackFrame {
    const StackFrame* caller;
    uintptr_t return_address;
};

// By the tables that exceptions use, which libraries have too. It stops at `bottom`, and gives the depth.
inline int unwind_stack(uint32_t* offsets, const void* bottom)
{
    struct Walk {
        uint32_t* offsets;
        uintptr_t bottom;
        int depth;
    } walk{offsets, reinterpret_cast<uintptr_t>(bottom), 0};
    const auto visit = [](_Unwind_Context* context, void* state) {
        Walk& walk = *static_cast<Walk*>(state);
        const uint64_t offset = _Unwind_GetIP(context) - reinterpret_cast<uintptr_t>(ascendrun_first_byte);
        if (offset < kPartBytes) walk.offsets[walk.depth++] = offset + part * kPartBytes;
        const bool is_done = walk.depth == kStackDepth || (walk.bottom && _Unwind_GetCFA(context) >= walk.bottom);
        return is_done ? _URC_END_OF_STACK : _URC_NO_REASON;
    };
    _Unwind_Backtrace(visit, &walk);
    return walk.depth;
}

// By frame pointers, which is far quicker. Only addresses between two live frames are followed, and a chain that
// misses `bottom` has passed through a library that keeps none.
ASCENDRUN_HOT inline int walk_stack(uint32_t* offsets, const StackFrame* frame, const StackFrame* bottom)
{
    const uintptr_t origin = offset_origin();
    for (int depth = 0; depth < kStackDepth; frame = frame->caller) {
        if (frame->caller == bottom) return depth;
        if (frame->caller <= frame || frame->caller > bottom) return unwind_stack(offsets, bottom);
        offsets[depth++] = frame->return_address - origin;
    }
    return kStackDepth;
}

// The process may be killed at any moment, so the stack that the parent would read is never the one being written.
ASCENDRUN_HOT inline void note_stack(LastSite* last, const uint32_t* offsets, int depth)
{
    const int spare = !last->current;
    last->stacks[spare].depth = depth;
    __builtin_memcpy(last->stacks[spare].offsets, offsets, depth * sizeof *offsets);
    __atomic_store_n(&last->current, spare, __ATOMIC_RELEASE);
}

}  // namespace ascendrun

#pragma GCC visibility pop
