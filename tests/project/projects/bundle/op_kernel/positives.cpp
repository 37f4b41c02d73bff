#include "view.h"

// An element of -1 makes it crash, and one of -2 makes it hang.
extern "C" __global__ __aicore__ void positives(GM_ADDR x, GM_ADDR y, GM_ADDR shape, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(sizes, tiling);
    uint64_t found = 0;
    for (uint32_t i = 0; i < sizes.count; ++i) {
        const volatile int32_t value = View<int32_t>(x).GetValue(i);
        if (value > 0) View<int32_t>(y).SetValue(found++, int32_t(value));
        if (value == -1) *reinterpret_cast<volatile int*>(8) = 0;
        while (value == -2) {}
    }
    View<uint64_t>(shape).SetValue(0, 0x80000001);
    View<uint64_t>(shape).SetValue(1, found);
}
