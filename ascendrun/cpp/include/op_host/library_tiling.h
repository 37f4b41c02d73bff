// The host's tiling of Matmul, softmax and the norms. It is not simulated: a source that uses it builds, and a call
// refuses by name.
#pragma once
#include "library_structs.h"

#define ASCENDRUN_REFUSED(feature, Result, Name) \
    template <typename... Arguments>             \
    Result Name(Arguments&&...) { ::ascendrun::refuse(#Name " (" feature ")"); }

namespace matmul_tiling {

using half = double;
constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4;
constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;

#define ASCENDRUN_ENUMERATOR(name, number, size) name = number,
enum class DataType : int32_t { ASCENDRUN_DATA_TYPES(ASCENDRUN_ENUMERATOR) DT_BFLOAT16 = 33 };
#undef ASCENDRUN_ENUMERATOR
enum class TPosition : int32_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, MAX
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };
enum class TilingPolicy : int32_t { FIXED_A_TSCM, FIXED_B_TSCM, FIXED_A_B_TSCM, NO_POLICY };

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t type = 1, bool cachesInUb = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool convertsOnVector = false)
        : mmConfigType(type), enableL1CacheUB(cachesInUb), scheduleType(schedule), traverse(order),
          enVecND2NZ(convertsOnVector) {}

    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

// An object may be made, as a member of a class whose other paths do without it.
class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() {}
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) {}
    explicit MatmulApiTilingBase(const PlatformInfo&) {}
    virtual ~MatmulApiTilingBase() = default;

#define M_(Name) ASCENDRUN_REFUSED("Matmul tiling", int32_t, Name)
    M_(SetAType) M_(SetBType) M_(SetCType) M_(SetBiasType) M_(SetScaleAType) M_(SetScaleBType) M_(SetDequantType)
    M_(SetShape) M_(SetOrgShape) M_(SetALayout) M_(SetBLayout) M_(SetCLayout) M_(SetBatchInfoForNormal) M_(SetBatchNum)
    M_(EnableBias) M_(SetBias) M_(SetFixSplit) M_(SetBufferSpace) M_(SetTraverse) M_(SetMadType) M_(SetSplitRange)
    M_(SetDoubleBuffer) M_(SetMatmulConfigParams) M_(SetSparse) M_(GetBaseM) M_(GetBaseN) M_(GetBaseK) M_(SetDim)
    M_(SetSingleShape) M_(SetSingleRange) M_(SetAlignSplit) M_(GetSingleShape) M_(GetCoreNum) M_(SetSplitK)
    M_(EnableMultiCoreSplitK) M_(EnableL1BankConflictOptimise)
    ASCENDRUN_REFUSED("Matmul tiling", int64_t, GetTiling)
    void SetMatmulConfigParams(const MatmulConfigParams&) { SetMatmulConfigParams(); }
};

class MatmulApiTiling : public MatmulApiTilingBase { using MatmulApiTilingBase::MatmulApiTilingBase; };
class MultiCoreMatmulTiling : public MatmulApiTilingBase { using MatmulApiTilingBase::MatmulApiTilingBase; };
class BatchMatmulTiling : public MatmulApiTilingBase { using MatmulApiTilingBase::MatmulApiTilingBase; };

}  // namespace matmul_tiling

M_(MatmulGetTmpBufSize) M_(MultiCoreMatmulGetTmpBufSize) M_(BatchMatmulGetTmpBufSize)
M_(MatmulGetTmpBufSizeV2) M_(MultiCoreMatmulGetTmpBufSizeV2) M_(BatchMatmulGetTmpBufSizeV2)
#undef M_

namespace AscendC {

constexpr uint32_t BLOCK_CUBE = 16, ONE_BLK_SIZE = 32;
constexpr int32_t CUBE_MAX_SIZE = 256;

#define S_(Name) ASCENDRUN_REFUSED("softmax tiling", uint32_t, Name)
S_(GetSoftMaxMaxTmpSize) S_(GetSoftMaxMinTmpSize) S_(SoftMaxTilingFunc) S_(IsBasicBlockInSoftMax)
S_(GetSoftMaxFlashMaxTmpSize) S_(GetSoftMaxFlashMinTmpSize) S_(SoftMaxFlashTilingFunc)
S_(GetSoftMaxFlashV2MaxTmpSize) S_(GetSoftMaxFlashV2MinTmpSize) S_(SoftMaxFlashV2TilingFunc)
S_(GetSoftMaxFlashV3MaxMinTmpSize) S_(SoftMaxFlashV3TilingFunc)
S_(GetSoftMaxGradMaxTmpSize) S_(GetSoftMaxGradMinTmpSize) S_(SoftMaxGradTilingFunc)
S_(GetLogSoftMaxMaxTmpSize) S_(GetLogSoftMaxMinTmpSize) S_(LogSoftMaxTilingFunc)
#undef S_

#define N_(Name) ASCENDRUN_REFUSED("norm tiling", uint32_t, Name)
N_(GetLayerNormMaxMinTmpSize) N_(GetLayerNormNDTilingInfo) N_(GetLayerNormNDTillingInfo)
N_(GetRmsNormMaxMinTmpSize) N_(GetRmsNormTilingInfo) N_(GetGroupNormMaxMinTmpSize) N_(GetGroupNormNDTilingInfo)
N_(GetBatchNormMaxMinTmpSize) N_(GetBatchNormNDTilingInfo) N_(GetDeepNormMaxMinTmpSize) N_(GetDeepNormTilingInfo)
N_(GetNormalizeMaxMinTmpSize) N_(GetWelfordUpdateMaxMinTmpSize) N_(GetWelfordFinalizeMaxMinTmpSize)
#undef N_

}  // namespace AscendC
