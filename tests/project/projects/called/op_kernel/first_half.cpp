#include "rows.h"
#include "work.h"

// y is the first half of x, and says so in its shape. `filled` keeps what the framework put there.
extern "C" __global__ __aicore__ void first_half(GM_ADDR x, GM_ADDR y, GM_ADDR filled, GM_ADDR shapes, GM_ADDR workspace,
                                                 GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Work);
    GET_TILING_DATA(work, tiling);
    Rows rows;
    rows.Store(y, rows.Load(0, x, work.length), work.length / 2);
    ((__gm__ uint64_t*)shapes)[0] = 0x80000001;
    ((__gm__ uint64_t*)shapes)[1] = work.length / 2;
}
