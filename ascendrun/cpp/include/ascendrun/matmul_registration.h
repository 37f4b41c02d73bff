// What `Matmul` and REGIST_MATMUL_OBJ mean, which ASCENDC_CUBE_ONLY decides where this header is first included.
#pragma once
#include "matmul.h"

namespace ascendrun {

// The rewriter infers a kernel's kind of core from the name that the macro uses.
class CubeOnlyMatmuls {
public:
    // Objects, each of which a pointer to its tiling may follow.
    template <typename First, typename... Rest>
    CubeOnlyMatmuls(const void*, const void* workspace, const First& first, const Rest&... rest)
    {
        enlist(first, rest...);
        leaves = first.register_enlisted((uint8_t*)workspace);
    }

    bool leaves;

private:
    static void enlist() {}

    template <typename Object> static void enlist(const Object& object) { object.enlist_with(nullptr); }

    template <typename Object, typename Next, typename... Rest>
    static void enlist(const Object& object, const Next& next, const Rest&... rest)
    {
        if constexpr (std::is_class_v<Next>) {
            enlist(object), enlist(next, rest...);
        } else {
            object.enlist_with((const AscendC::TCubeTiling*)next), enlist(rest...);
        }
    }
};

// A vector core tells the server that it is done when this goes out of scope.
struct ServedMatmuls : CubeOnlyMatmuls {
    using CubeOnlyMatmuls::CubeOnlyMatmuls;
    ~ServedMatmuls() { call("leave_matmul_server"); }
};

}  // namespace ascendrun

#ifdef ASCENDC_CUBE_ONLY
#define ASCENDRUN_MATMUL MatmulImpl
#define ASCENDRUN_MATMULS CubeOnlyMatmuls
#else
#define ASCENDRUN_MATMUL MatmulClient
#define ASCENDRUN_MATMULS ServedMatmuls
#endif

#define ASCENDRUN_JOINED(first, second) first##second
#define ASCENDRUN_REGISTER(number, ...)                                                          \
    const ::ascendrun::ASCENDRUN_MATMULS ASCENDRUN_JOINED(ascendrun_matmuls, number)(__VA_ARGS__); \
    if (ASCENDRUN_JOINED(ascendrun_matmuls, number).leaves) return
#define REGIST_CUBE_OBJ(...) ASCENDRUN_REGISTER(__LINE__, __VA_ARGS__)
#define REGIST_MATMUL_OBJ REGIST_CUBE_OBJ
#define REGIST_MATMUL_OBJ_STATIC REGIST_CUBE_OBJ

namespace AscendC {

template <class A, class B, class C, class Bias = C, const auto& Config = CFG_NORM, class Callbacks = MatmulCallBackFunc<>,
          MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
using Matmul = ASCENDRUN_MATMUL<A, B, C, Bias, Config, Callbacks, MATMUL_POLICY>;

}  // namespace AscendC
