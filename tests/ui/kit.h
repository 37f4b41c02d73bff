// What the C++ cases share. A case builds alone, or with others into one program whose arguments choose among them.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

#ifdef REPAIRED
constexpr bool kRepaired = true;
#else
constexpr bool kRepaired = false;
#endif

struct Case {
    static inline Case* last = nullptr;
    const char* file;
    void (*host)();
    Case* previous = last;
    Case(const char* file, void (*host)()) : file(file), host(host) { last = this; }
};

// The host's part of a case.
#define HOST void Host(); Case entry(__FILE__, Host); void Host()

inline uint8_t* Unwritten(size_t floats)
{
    uint8_t* array = nullptr;
    aclrtMalloc((void**)&array, floats * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST);
    return array;
}

inline uint8_t* Zeros(size_t floats)
{
    uint8_t* array = Unwritten(floats);
    aclrtMemset(array, floats * sizeof(float), 0, floats * sizeof(float));
    return array;
}

template <typename T = float>
__aicore__ inline GlobalTensor<T> Global(GM_ADDR address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

template <HardEvent Event>
__aicore__ inline void Order()
{
    SetFlag<Event>(EVENT_ID0);
    WaitFlag<Event>(EVENT_ID0);
}

int main(int count, char** files)
{
    aclInit(nullptr);
    aclrtSetDevice(0);
    int played = 0;
    for (Case* each = Case::last; each; each = each->previous) {
        bool isChosen = count == 1;
        for (int i = 1; i < count; ++i) isChosen |= !std::strcmp(files[i], each->file);
        if (isChosen) each->host();
        played += isChosen;
    }
    return played == 0 || played < count - 1;  // a case that never ran must not pass for a silent one
}
