#include "rows.h"
#include "work.h"

// y = x * alpha * scale + shift + bias
extern "C" __global__ __aicore__ void scale_add(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR d, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Work);
    GET_TILING_DATA(work, tiling);
    Rows rows;
    AscendC::LocalTensor<float> sum = rows.Load(0, a, work.length);
    AscendC::Muls(sum, sum, *(__gm__ float*)c * work.scale, work.length);
    AscendC::Adds(sum, sum, work.shift, work.length);
    if (work.has_bias) AscendC::Add(sum, sum, rows.Load(1, b, work.length), work.length);
    if (work.fault == kUseWorkspace) {
        rows.Store(workspace, sum, work.length);
        sum = rows.Load(1, workspace, work.length);
    }
    if (work.fault == kWriteInput) rows.Store(a, sum, work.length);
    rows.Store(d + (work.fault == kOverrun ? 256 : 0), sum, work.length);
}
