// The checks of the C++ itself that run beside the hooks: the compiler's handlers, and those of variables and the stack.
// building/checks.py has the options that call them, and bridge/language_calls.py answers them.
#include <signal.h>

#include "ascendrun/checks.h"
#include "ascendrun/handlers.h"
#include "ascendrun/stack_limit.h"

#pragma GCC visibility push(hidden)

extern "C" const char _end[];  // the linker's name for the end of the program's variables

namespace ascendrun {
namespace {

#ifdef __APPLE__  // its linker has no such name
uintptr_t program_bytes() { return 0; }
#else
uintptr_t program_bytes() { return _end - ascendrun_first_byte; }
#endif

// The compiler expects no exception from a hook or a handler.
template <typename Result = void, typename... Values>
Result tell(const char* name, const Values&... values)
{
    Core* const core = running;
    if (!core) return host_call<Result>(name, values...);
    try {
        return call<Result>(name, values...);
    } catch (const Unwind&) {
    }
    std::longjmp(core->escape, 1);
}

// So that a loop asks Python once on each core, and not in every lap.
struct Recent {
    uintptr_t keys[64];

    uintptr_t& slot(uintptr_t key) { return keys[key % 61]; }
    bool has(uintptr_t key) { return slot(key) == key + core_serial; }
    void add(uintptr_t key) { slot(key) = key + core_serial; }
};

// Hashes wrap all the time, but their whole results lie beyond any allocation.
void note_wrap(int64_t left, char sign, int64_t right, const CheckedType& kept)
{
    if (kept.bits() != 32 || !running) return;
    static PerCore allocated;
    const uint64_t whole = sign == '*' ? uint64_t(left) * right : uint64_t(left) + right;
    if (whole >= uint64_t(allocated.is_known() ? allocated.value : allocated.keep(tell<int64_t>("allocated_bytes")))) return;
    tell("wrap", left, sign, right, kept.is_signed());
    wrapped_on = core_serial;
}

// No likely mask or number, and a NaN as a float.
constexpr uint32_t kUnset = 0xFFE5C3A9, kSpoilt = 0xFFE4C2A8;

uint32_t* word_at(uintptr_t address) { return reinterpret_cast<uint32_t*>(address & ~uintptr_t{3}); }

bool is_on_stack(uintptr_t address) { return address - reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < 8 << 20; }

// Python tells a read of the variable from a copy of its struct. After a read the word is no longer marked.
__attribute__((noinline)) void read_unset(uintptr_t address, int size, void* reader)
{
    static thread_local Recent copies;
    uint32_t* const word = word_at(address);
    const uintptr_t key = reinterpret_cast<uintptr_t>(reader);
    if (!is_on_stack(address) || (size == 8 && word[1] != kUnset) || copies.has(key)) return;
    if (tell<bool>("read_unset", size)) word[0] = word[size / 8] = kSpoilt;
    else copies.add(key);
}

__attribute__((noinline)) void write_variable(uintptr_t offset, void* writer)
{
    static Recent writers;
    const uintptr_t key = reinterpret_cast<uintptr_t>(writer) + (offset >> 10 << 32);
    if (!running || writers.has(key)) return;
    writers.add(key);
    tell("write_variable", part, offset);
}

// For all but the device's memories. `Size` is 0 for a run of bytes.
template <bool Writes, int Size>
__attribute__((always_inline)) inline void check_variable(uintptr_t address)
{
    if constexpr (Writes) {
        const uintptr_t offset = address - reinterpret_cast<uintptr_t>(ascendrun_first_byte);
        if (__builtin_expect(offset < program_bytes() && g_coreType, 0)) write_variable(offset, __builtin_return_address(0));
        // A narrow store may leave the word as it was.
        if ((Size == 1 || Size == 2) && *word_at(address) == kUnset && is_on_stack(address)) *word_at(address) = kSpoilt;
    } else if (Size && __builtin_expect(*word_at(address) == kUnset, 0)) {
        read_unset(address, Size, __builtin_return_address(0));
    }
}

StackLimit stack_limit;
struct sigaction earlier_action;

// It only takes notes. The access then faults again, for the handler before it: that of another part, or none.
__attribute__((flatten)) void on_segmentation_fault(int, siginfo_t* details, void*)
{
    sigaction(SIGSEGV, &earlier_action, nullptr);
    if (!stack_limit.covers(details->si_addr)) return;
    LastSite* const last = python().last_site;
    uint32_t offsets[kStackDepth];
    const int depth = unwind_stack(offsets, running ? running->bottom : nullptr);
    const bool is_recursion = depth == kStackDepth && offsets[depth - 1] % kPartBytes < program_bytes();
    const int skipped = is_recursion ? depth / 2 : 1;  // what a recursion called last is not to blame
    last->current &= 1;
    if (depth > skipped) note_stack(last, offsets + skipped, depth - skipped);
    last->current |= 2;
}

__attribute__((constructor(101))) void guard_stack()
{
    static char spare[1 << 17];
    stack_limit = {reinterpret_cast<uintptr_t>(__builtin_frame_address(0))};
    stack_t stack = {};
    stack.ss_sp = spare, stack.ss_size = sizeof spare;
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = on_segmentation_fault, action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &earlier_action);
}

}  // namespace

void note_overflow(const char* name, int64_t given, int64_t kept, int bits)
{
    tell("break_rule", Text{"overflow"}, Text{name}, given, kept, bits);
}

void mark_unset(const volatile void* variable, size_t size)
{
    constexpr size_t kMostBytes = 1 << 16;
    const uintptr_t start = reinterpret_cast<uintptr_t>(variable);
    uint32_t* const end = word_at(start + (size < kMostBytes ? size : kMostBytes));
    for (uint32_t* word = word_at(start + 3); word < end; ++word) *word = kUnset;
}

}  // namespace ascendrun

extern "C" {

using ascendrun::Check, ascendrun::Text;

void __ubsan_handle_out_of_bounds(void* data, void* index)
{
    Check& check = *static_cast<Check*>(data);
    if (check.is_of_open_array() || !check.is_worth_telling(ascendrun::core_serial)) return;
    ascendrun::tell("break_rule", Text{"index"}, Text{check.types[0]->name}, check.types[1]->value_of(index),
                    Text{check.file}, check.line);
}

void __ubsan_handle_divrem_overflow(void* data, void*, void* divisor)
{
    if (static_cast<Check*>(data)->types[0]->value_of(divisor)) return;
    ascendrun::tell("break_rule", Text{"division"});
    std::abort();
}

#ifdef __clang__
void __ubsan_handle_mul_overflow(const Check& check, void* left, void* right)
{
    if (g_coreType) ascendrun::note_wrap(check.types[0]->value_of(left), '*', check.types[0]->value_of(right), *check.types[0]);
}

void __ubsan_handle_add_overflow(const Check& check, void* left, void* right)
{
    if (g_coreType) ascendrun::note_wrap(check.types[0]->value_of(left), '+', check.types[0]->value_of(right), *check.types[0]);
}

void __ubsan_handle_implicit_conversion(const Check& check, void* given, void*)
{
    if (g_coreType) ascendrun::note_wrap(check.types[0]->value_of(given), '=', 0, *check.types[1]);
}

// An unsigned number stands for a negative one in much correct code.
void __ubsan_handle_sub_overflow(void*, void*, void*) {}
void __ubsan_handle_negate_overflow(void*, void*) {}
#endif

}  // extern "C"

#pragma GCC visibility pop
