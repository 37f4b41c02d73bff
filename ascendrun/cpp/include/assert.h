// C's assert, which in Ascend C may be followed by a format and its values. Like C's, this can be included again.
#include_next <assert.h>

#ifndef ASCENDRUN_ASSERT
#include <stdio.h>

extern "C++" {
namespace ascendrun {

template <typename... Values>
void fail_assertion(const char* text, const char* format, const Values&... values)
{
    char note[512];
    snprintf(note, sizeof note, format, +values...);
    running ? call("fail_assertion", Text{text}, Text{note})
            : host_call("fail_assertion", Text{text}, Text{note});
}

inline void fail_assertion(const char* text) { fail_assertion(text, "%s", ""); }

}  // namespace ascendrun
}

#define ASCENDRUN_ASSERT(condition, ...) \
    ((condition) ? void() : ::ascendrun::fail_assertion(#condition, ##__VA_ARGS__))
#endif

#ifndef NDEBUG
#undef assert
#define assert(...) ASCENDRUN_ASSERT(__VA_ARGS__)
#endif
