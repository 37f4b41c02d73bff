// A Matmul object's configuration and static tiling, which sources work out in constant expressions.
#pragma once
#include "../kernel_operator.h"

using AscendC::BatchMode, AscendC::BatchOutMode, AscendC::CubeFormat, AscendC::DecompressionMode;
using AscendC::IterateOrder, AscendC::LayoutMode, AscendC::MatmulConfig, AscendC::ScheduleType;

constexpr uint32_t SHARED_CO1_BUFFER_SIZE = MatmulConfig{}.sharedCO1BufferSize;
constexpr BatchOutMode SINGLE_BATCH = BatchOutMode::SINGLE_BATCH, MULTI_BATCH = BatchOutMode::MULTI_BATCH;

enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1, ITERATE_MODE_ALL = 2, ITERATE_MODE_BATCH = 4, ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 0xFF,
};

enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };

struct MatmulShapeParams { uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK; };
struct MatmulQuantParams { bool isPerTensor, hasAntiQuantOffset; };
struct MatmulBiasParams { bool enableSetBias = true; };

struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
};

struct MatmulFuncParams {
    bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    IterateOrder iterateOrder;
    ScheduleType scheduleType;
    bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false;
    bool isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false;
    bool enableRelu = false;
    DecompressionMode decompMode = DecompressionMode::DECOMP_NONE;
};

namespace ascendrun {

constexpr MatmulConfig schedule(bool MatmulConfig::*kind, bool checks, bool isNBatch, bool convertsInUb, bool hasUnitFlag,
                                BatchMode batchMode = BatchMode::NONE)
{
    MatmulConfig config{};
    config.*kind = config.enableUBReuse = true;
    config.intrinsicsCheck = checks, config.isNBatch = isNBatch, config.enVecND2NZ = convertsInUb;
    config.enUnitFlag = hasUnitFlag, config.batchMode = batchMode;
    return config;
}

constexpr void adopt(MatmulConfig& to, const MatmulShapeParams& from)
{
    to.singleCoreM = from.singleCoreM, to.singleCoreN = from.singleCoreN, to.singleCoreK = from.singleCoreK;
    to.basicM = from.basicM, to.basicN = from.basicN, to.basicK = from.basicK;
}

constexpr void adopt(MatmulConfig& to, const MatmulQuantParams& from)
{
    to.isPerTensor = from.isPerTensor, to.hasAntiQuantOffset = from.hasAntiQuantOffset;
}

constexpr void adopt(MatmulConfig& to, const MatmulBiasParams& from) { to.enableSetBias = from.enableSetBias; }

constexpr void adopt(MatmulConfig& to, const MatmulBatchParams& from)
{
    to.isNBatch = from.isNBatch, to.batchMode = from.batchMode;
    to.isBiasBatch = from.isBiasBatch, to.bmmOutMode = from.bmmOutMode;
}

constexpr void adopt(MatmulConfig& to, const MatmulFuncParams& from)
{
    to.intrinsicsCheck = from.intrinsicsCheck, to.enVecND2NZ = from.enVecND2NZ;
    to.enableDoubleCache = from.enableDoubleCache, to.enableL1CacheUB = from.enableL1CacheUB;
    to.doMTE2Preload = from.doMTE2Preload, to.iterateOrder = from.iterateOrder, to.scheduleType = from.scheduleType;
    to.enableReuse = from.enableReuse, to.enableUBReuse = from.enableUBReuse, to.isA2B2Shared = from.isA2B2Shared;
    to.isPartialOutput = from.isPartialOutput, to.isEnableChannelSplit = from.isEnableChannelSplit;
    to.enableKdimReorderLoad = from.enableKdimReorderLoad, to.enableRelu = from.enableRelu;
    to.enableL1BankConflictOptimise = from.enableL1BankConflictOptimise, to.decompMode = from.decompMode;
}

}  // namespace ascendrun

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, bool enUnitFlag = true,
                                       bool enableMixDualMaster = false, BatchOutMode bmmOutMode = SINGLE_BATCH)
{
    auto config = ascendrun::schedule(&MatmulConfig::doNorm, intrinsicsLimit, batchLoop, isVecND2NZ, enUnitFlag, bmmMode);
    config.enableReuse = isMsgReuse, config.iterateOrder = iterateOrder, config.scheduleType = scheduleType;
    config.enableMixDualMaster = enableMixDualMaster, config.bmmOutMode = bmmOutMode;
    return config;
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false, uint32_t doMTE2Preload = 0,
                                    bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true, bool enableUBReuse = true,
                                    bool enableL1CacheUB = false, bool enableMixDualMaster = false,
                                    bool enableKdimReorderLoad = false, bool enableL1BankConflictOptimise = false)
{
    auto config = ascendrun::schedule(&MatmulConfig::doMultiDataLoad, intrinsicsLimit, batchLoop, isVecND2NZ, enUnitFlag);
    ascendrun::adopt(config, MatmulQuantParams{isPerTensor, hasAntiQuantOffset});
    config.doMTE2Preload = doMTE2Preload, config.enableReuse = isMsgReuse, config.enableUBReuse = enableUBReuse;
    config.enableL1CacheUB = enableL1CacheUB, config.enableMixDualMaster = enableMixDualMaster;
    config.enableKdimReorderLoad = enableKdimReorderLoad;
    config.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false, uint32_t doMTE2Preload = 0,
                                           bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false)
{
    auto config = GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ, isPerTensor, hasAntiQuantOffset);
    config.doMultiDataLoad = false, config.doSpecialMDL = true;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, bool intrinsicsLimit = false,
                                      bool batchLoop = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1)
{
    auto config = ascendrun::schedule(&MatmulConfig::doBasicBlock, intrinsicsLimit, batchLoop, false, false, bmmMode);
    ascendrun::adopt(config, MatmulShapeParams{0, 0, 0, basicM, basicN, basicK});
    return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
                                            BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isDoubleCache = false,
                                            bool enUnitFlag = true)
{
    auto config = ascendrun::schedule(&MatmulConfig::doIBShareNorm, intrinsicsLimit, batchLoop, isVecND2NZ, enUnitFlag, bmmMode);
    config.enableDoubleCache = isDoubleCache;
    return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128), CFG_IBSHARE_NORM = GetIBShareNormConfig();

template <MatmulConfigMode mode, typename... Parts>
constexpr MatmulConfig GetMMConfig(const Parts&... parts)
{
    const MatmulConfig byMode[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
    MatmulConfig config = byMode[static_cast<int>(mode)];
    (ascendrun::adopt(config, parts), ...);
    return config;
}

namespace ascendrun {

template <std::size_t... Index>
constexpr AscendC::TCubeTiling open_tiling(std::index_sequence<Index...>) { return {(void(Index), -1)...}; }

}  // namespace ascendrun

// A field of -1 is left to the tiling that the object gets at run time.
struct MatmulApiStaticTiling : AscendC::TCubeTiling {
    constexpr MatmulApiStaticTiling()
        : TCubeTiling(ascendrun::open_tiling(std::make_index_sequence<sizeof(TCubeTiling) / sizeof(int32_t)>()))
    {
    }

    MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

// It keeps the configuration's shapes, and loads as much of K at a time as L1 holds twice over.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = 512 << 10)
{
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    const int32_t m = config.basicM, n = config.basicN, k = config.basicK;
    if (!m || !n || !k) return tiling;
    const int32_t blockA = m * k * ascendrun::bits_of<typename A::T> / 8, blockB = n * k * ascendrun::bits_of<typename B::T> / 8;
    tiling.baseM = m, tiling.baseN = n, tiling.baseK = k, tiling.isBias = config.enableSetBias;
    tiling.dbL0A = 2 * blockA <= TOTAL_L0A_SIZE ? 2 : 1, tiling.dbL0B = 2 * blockB <= TOTAL_L0B_SIZE ? 2 : 1;
    if (!config.singleCoreM || !config.singleCoreN || !config.singleCoreK) return tiling;

    tiling.M = tiling.singleCoreM = config.singleCoreM, tiling.N = tiling.singleCoreN = config.singleCoreN;
    tiling.Ka = tiling.Kb = tiling.singleCoreK = config.singleCoreK;
    const int32_t pair = blockA * (A::pos != TPosition::TSCM) + blockB * (B::pos != TPosition::TSCM);
    const int32_t rows = n * (sizeof(typename Bias::T) + sizeof(uint64_t));  // of the bias and of the scales
    const int32_t blocks = CeilDivision(tiling.singleCoreK, k), room = pair ? (l1Size - rows) / pair : blocks;
    const int32_t step = room >= blocks ? blocks : ::max(room / 2, 1), depth = room >= 2 * step ? 2 * step : step;
    tiling.stepKa = tiling.stepKb = step, tiling.depthA1 = tiling.depthB1 = depth;
    tiling.stepM = tiling.stepN = tiling.dbL0C = 1;
    tiling.iterateOrder = tiling.transLength = tiling.shareMode = tiling.shareUbSize = 0;
    tiling.shareL1Size = depth * pair + rows, tiling.shareL0CSize = m * n * sizeof(float);
    return tiling;
}

// The shapes are tuples of M, N and K: of a core's piece, of what L1 holds twice over, and of a block.
template <class A, class B, class C, class Bias, class Piece, class InL1, class Block>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = 512 << 10)
{
    const auto sides = [](auto shape) {
        constexpr int last = std::tuple_size_v<decltype(shape)> - 1;  // B may have a K of its own
        return ascendrun::Array<uint32_t, 4>{std::get<0>(shape), std::get<1>(shape), std::get<2>(shape), std::get<last>(shape)};
    };
    const auto piece = sides(Piece{}), held = sides(InL1{}), block = sides(Block{});
    if (!(held.items[0] && held.items[1] && held.items[2])) return GetMatmulApiTiling<A, B, C, Bias>(config, l1Size);
    MatmulConfig shaped = config;
    ascendrun::adopt(shaped, MatmulShapeParams{piece.items[0], piece.items[1], piece.items[2], block.items[0], block.items[1], block.items[2]});
    MatmulApiStaticTiling tiling = GetMatmulApiTiling<A, B, C, Bias>(shaped, l1Size);
    int32_t* const steps[] = {&tiling.stepM, &tiling.stepN, &tiling.stepKa, &tiling.stepKb};
    for (int axis = 0; axis < 4; ++axis) *steps[axis] = CeilDivision(held.items[axis], block.items[axis]);
    tiling.depthA1 = 2 * tiling.stepM * tiling.stepKa, tiling.depthB1 = 2 * tiling.stepN * tiling.stepKb;
    tiling.cfg = config, tiling.Kb = piece.items[3], tiling.shareL1Size = 0;
    return tiling;
}

}  // namespace AscendC
