// Scalar loops. A line that Python has given a window moves its elements itself, and notes them in a journal.
#pragma once
#include "bridge.h"

#pragma GCC visibility push(hidden)

namespace ascendrun {

template <int Size>
using Word = std::conditional_t<Size == 1, uint8_t,
                                std::conditional_t<Size == 2, uint16_t, std::conditional_t<Size == 4, uint32_t, uint64_t>>>;

// Moves the element at `offset` of the memory that `owner` lies in, or else leaves that to the call that follows.
template <bool Writes, int Size>
ASCENDRUN_HOT __attribute__((noinline)) bool through_window(int64_t owner, int64_t offset, void* element)
{
    Core* const core = running;
    if (!core) return false;
    Windows* const windows = core->windows;
    if (++windows->streak >= kStreak) {
        uint64_t line = 0;
        const StackFrame* frame = static_cast<const StackFrame*>(__builtin_frame_address(0));
        for (; frame->caller > frame && frame->caller < core->bottom; frame = frame->caller) {
            line = (line + frame->return_address) * 0x9E3779B97F4A7C15;
        }
        Window *window = windows->each, *const end = window + windows->open;
        while (window != end && (window->line != line || window->owner != owner)) ++window;
        if (window == end || window->count == kJournalLength) {
            windows->is_asking = frame->caller == core->bottom && (window != end || windows->open < kWindows);
            windows->line = line, windows->owner = owner;
        } else if (offset >= window->low && offset <= window->high - Size && !(offset & (Size - 1))) {
            Word<Size>* const held = reinterpret_cast<Word<Size>*>(window->data + offset);
            Word<Size>* const marks = reinterpret_cast<Word<Size>*>(window->marks + offset);
            if (Writes || !window->marks || !*marks) {
                if constexpr (Writes) {
                    window->changes[window->count] = *held != *static_cast<Word<Size>*>(element);
                    *held = *static_cast<Word<Size>*>(element);
                    if (window->marks) *marks = 0;
                } else {
                    *static_cast<Word<Size>*>(element) = *held;
                }
                window->offsets[window->count++] = offset;
                window->runs += offset != window->next;
                window->next = offset + Size;
                return true;
            }
        }
    }
    windows->is_scalar_call = true;
    return false;
}

}  // namespace ascendrun

#pragma GCC visibility pop
