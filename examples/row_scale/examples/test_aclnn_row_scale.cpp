// RowScale through the aclnn API that is generated from its definition.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "aclnn_row_scale.h"

#define CHECK(call) \
    if (const int status = (call)) std::printf("%s gave %d\n", #call, status), std::exit(1)

struct DeviceTensor {
    void* data = nullptr;
    aclTensor* tensor = nullptr;

    DeviceTensor(const std::vector<int64_t>& shape, size_t elements, const float* values)
    {
        const size_t bytes = elements * sizeof(float);
        CHECK(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        if (values) {
            CHECK(aclrtMemcpy(data, bytes, values, bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        }
        tensor = aclCreateTensor(shape.data(), shape.size(), ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, shape.data(),
                                 shape.size(), data);
    }

    ~DeviceTensor()
    {
        aclDestroyTensor(tensor);
        aclrtFree(data);
    }
};

static size_t CountWrong(aclrtStream stream)
{
    const std::vector<int64_t> xShape = {6, 40};
    const std::vector<int64_t> gammaShape = {40};
    std::vector<float> x(6 * 40), gamma(40), y(x.size());
    for (size_t i = 0; i < x.size(); ++i) x[i] = i;
    for (size_t i = 0; i < gamma.size(); ++i) gamma[i] = i % 5;
    const DeviceTensor xOnDevice(xShape, x.size(), x.data());
    const DeviceTensor gammaOnDevice(gammaShape, gamma.size(), gamma.data());
    const DeviceTensor yOnDevice(xShape, y.size(), nullptr);

    uint64_t workspaceBytes = 0;
    aclOpExecutor* executor = nullptr;
    CHECK(aclnnRowScaleGetWorkspaceSize(xOnDevice.tensor, gammaOnDevice.tensor, nullptr, 0.5, yOnDevice.tensor,
                                        &workspaceBytes, &executor));
    void* workspace = nullptr;
    if (workspaceBytes) {
        CHECK(aclrtMalloc(&workspace, workspaceBytes, ACL_MEM_MALLOC_HUGE_FIRST));
    }
    CHECK(aclnnRowScale(workspace, workspaceBytes, executor, stream));
    CHECK(aclrtSynchronizeStream(stream));
    const size_t bytes = y.size() * sizeof(float);
    CHECK(aclrtMemcpy(y.data(), bytes, yOnDevice.data, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    if (workspace) aclrtFree(workspace);

    size_t wrong = 0;
    for (size_t i = 0; i < y.size(); ++i) wrong += y[i] != 0.5f * x[i] * gamma[i % gamma.size()];
    return wrong;
}

int main()
{
    aclrtStream stream = nullptr;
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    const size_t wrong = CountWrong(stream);
    std::puts(wrong ? "test failed" : "test passed");
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();
    return wrong != 0;
}
