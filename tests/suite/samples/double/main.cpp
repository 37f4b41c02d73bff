// Its argument picks a way to go wrong, so that one build serves every test.
#include <cstdio>
#include <cstdlib>
#include <string>

#include "acl/acl.h"
#include "aclrtlaunch_double_kernel.h"

int main(int argc, char** argv)
{
    const std::string mode = argc > 1 ? argv[1] : "";
    constexpr uint32_t length = 64;
    float values[length];
    FILE* input = std::fopen("input/input_x.bin", "rb");
    if (!input || std::fread(values, sizeof(float), length, input) != length) return 9;

    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtStream stream = nullptr;
    aclrtCreateStream(&stream);
    uint8_t *x, *z;
    aclrtMalloc((void**)&x, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&z, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
    ACLRT_LAUNCH_KERNEL(double_kernel)(1, stream, x, z, length, mode.rfind("race", 0) != 0);
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(values, sizeof values, z, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);

    for (volatile bool hangs = mode == "race-and-hang"; hangs;) {}
    if (mode == "abort") std::abort();
    if (mode == "wrong") values[length - 1] += 1;
    if (mode != "no-output") {
        FILE* output = std::fopen("output/output_z.bin", "wb");
        std::fwrite(values, sizeof(float), length, output);
        std::fclose(output);
    }
    aclrtFree(x);
    aclrtFree(z);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();
}
