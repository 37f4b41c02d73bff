#include <gtest/gtest.h>

#include "data_utils.h"
#include "tikicpulib.h"

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling);

class Scale : public testing::Test {
protected:
    static constexpr size_t kBytes = BLOCKS * 64 * sizeof(float);
    uint8_t *x = (uint8_t*)AscendC::GmAlloc(kBytes), *y = (uint8_t*)AscendC::GmAlloc(kBytes);
    uint8_t* tiling = (uint8_t*)AscendC::GmAlloc(sizeof(ScaleTilingData));

    void Launch()
    {
        if (tiling) reinterpret_cast<ScaleTilingData*>(tiling)->factor = 3;
        ICPU_SET_TILING_KEY(1);
        ICPU_RUN_KF(scale, BLOCKS, x, y, nullptr, tiling);
    }
};

TEST_F(Scale, crashes_if_asked)
{
    if (!std::getenv("SCALE_CRASHES")) GTEST_SKIP();
    tiling = nullptr;
    Launch();
}

TEST_F(Scale, by_scripts)
{
    system("cp -r ../../../../math/scale/tests/ut/op_kernel/scale_data copied");
    system("cd copied && python3 gen_data.py");
    Load("copied/input.bin", x, kBytes);
    Launch();
    Save("copied/output.bin", y, kBytes);
    system("cd copied && python3 compare_data.py > /dev/null 2>&1");
}

TEST_F(Scale, in_place)
{
    if (!std::getenv("SCALE_EXPECTS")) GTEST_SKIP();
    reinterpret_cast<float*>(x)[70] = -2;
    Launch();
    EXPECT_EQ(reinterpret_cast<float*>(y)[70], std::atof(std::getenv("SCALE_EXPECTS")));
}

TEST_F(Scale, only_runs)
{
    ASSERT_NE(y, nullptr);
    Launch();
}
