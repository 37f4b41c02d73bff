// For each strip of columns, gamma and bias are read once, and the block's rows go past them in fp32.
#include "kernel_operator.h"

using namespace AscendC;

template <typename T, bool hasBias>
class RowScale {
public:
    __aicore__ RowScale(GM_ADDR x, GM_ADDR gamma, GM_ADDR bias, GM_ADDR y, const RowScaleTilingData& tiling)
        : tiling_(tiling)
    {
        xGm_.SetGlobalBuffer((__gm__ T*)x);
        gammaGm_.SetGlobalBuffer((__gm__ T*)gamma);
        biasGm_.SetGlobalBuffer((__gm__ T*)bias);
        yGm_.SetGlobalBuffer((__gm__ T*)y);
        pipe_.InitBuffer(inQueue_, 2, tiling.tile * sizeof(T));
        pipe_.InitBuffer(outQueue_, 2, tiling.tile * sizeof(T));
        pipe_.InitBuffer(scratch_, 3 * tiling.tile * sizeof(float));
    }

    __aicore__ void Process()
    {
        const LocalTensor<float> values = scratch_.Get<float>();
        const LocalTensor<float> gamma = values[tiling_.tile], bias = values[2 * tiling_.tile];
        const uint32_t first = GetBlockIdx() * tiling_.rowsPerBlock;
        const uint32_t end = first + tiling_.rowsPerBlock < tiling_.rows ? first + tiling_.rowsPerBlock : tiling_.rows;
        for (uint32_t column = 0; column < tiling_.columns; column += tiling_.tile) {
            const uint32_t count = tiling_.columns - column < tiling_.tile ? tiling_.columns - column : tiling_.tile;
            Load(gamma, gammaGm_[column], count);
            Muls(gamma, gamma, tiling_.alpha, count);
            if constexpr (hasBias) Load(bias, biasGm_[column], count);
            for (uint64_t row = first; row < end; ++row) {
                Load(values, xGm_[row * tiling_.columns + column], count);
                Mul(values, values, gamma, count);
                if constexpr (hasBias) Add(values, values, bias, count);
                Store(yGm_[row * tiling_.columns + column], values, count);
            }
        }
    }

private:
    __aicore__ void Load(const LocalTensor<float>& wide, const GlobalTensor<T>& source, uint32_t count)
    {
        LocalTensor<T> tile = inQueue_.AllocTensor<T>();
        DataCopyPad(tile, source, Extent(count), DataCopyPadExtParams<T>{false, 0, 0, 0});
        inQueue_.EnQue(tile);
        tile = inQueue_.DeQue<T>();
        Convert(wide, tile, RoundMode::CAST_NONE, count);
        inQueue_.FreeTensor(tile);
    }

    __aicore__ void Store(const GlobalTensor<T>& target, const LocalTensor<float>& wide, uint32_t count)
    {
        LocalTensor<T> tile = outQueue_.AllocTensor<T>();
        Convert(tile, wide, RoundMode::CAST_RINT, count);
        outQueue_.EnQue(tile);
        tile = outQueue_.DeQue<T>();
        DataCopyPad(target, tile, Extent(count));
        outQueue_.FreeTensor(tile);
    }

    template <typename To, typename From>
    __aicore__ void Convert(const LocalTensor<To>& to, const LocalTensor<From>& from, RoundMode mode, uint32_t count)
    {
        if constexpr (sizeof(To) == sizeof(From)) Adds(to, from, 0.0f, count);
        else Cast(to, from, mode, count);
    }

    __aicore__ DataCopyExtParams Extent(uint32_t count) { return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0}; }

    const RowScaleTilingData& tiling_;
    TPipe pipe_;
    TQue<TPosition::VECIN, 2> inQueue_;
    TQue<TPosition::VECOUT, 2> outQueue_;
    TBuf<TPosition::VECCALC> scratch_;
    GlobalTensor<T> xGm_, gammaGm_, biasGm_, yGm_;
};

extern "C" __global__ __aicore__ void row_scale(GM_ADDR x, GM_ADDR gamma, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                                GM_ADDR tiling)
{
    GET_TILING_DATA(tilingData, tiling);
    if (TILING_KEY_IS(0)) {
        RowScale<DTYPE_X, false>(x, gamma, bias, y, tilingData).Process();
    } else if (TILING_KEY_IS(1)) {
        RowScale<DTYPE_X, true>(x, gamma, bias, y, tilingData).Process();
    }
}
