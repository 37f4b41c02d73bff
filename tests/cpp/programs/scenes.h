// A program with several scenes. Its first argument names the one to play.
#pragma once
#include <cstdio>
#include <cstring>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

struct Scene {
    static inline Scene* last = nullptr;
    const char* name;
    void (*play)();
    Scene* previous = last;
    Scene(const char* name, void (*play)()) : name(name), play(play) { last = this; }
};

#define SCENE(name) void play_##name(); Scene scene_##name(#name, play_##name); void play_##name()

inline uint8_t* Zeros(size_t bytes)
{
    uint8_t* zeros = nullptr;
    aclrtMalloc((void**)&zeros, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(zeros, bytes, 0, bytes);
    return zeros;
}

template <typename T, typename Pointer>
__aicore__ inline GlobalTensor<T> Global(Pointer* address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

template <typename T>
__aicore__ inline void Show(const LocalTensor<T>& tensor, int count)
{
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < count; ++i) printf(i + 1 < count ? "%g " : "%g\n", float(tensor.GetValue(i)));
}

int main(int, char** arguments)
{
    aclrtSetDevice(0);
    for (Scene* scene = Scene::last; scene; scene = scene->previous) {
        if (!std::strcmp(scene->name, arguments[1])) return scene->play(), 0;
    }
    return 99;
}
