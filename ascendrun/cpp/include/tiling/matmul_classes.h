// The host's tiling of Matmul, for programs and for projects. An object only carries its settings:
// cpp/bridge/matmul_tiling_calls.py answers each call. Whoever includes this has declared the platform and TCubeTiling.
#pragma once
#include "../op_host/codes.h"

namespace matmul_tiling {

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

class MatmulApiTilingBase {
    using I = int32_t;

public:
    virtual ~MatmulApiTilingBase() = default;

    I SetAType(TPosition at, CubeFormat as, DataType of, bool turned = false) { return tell("set_a_type", at, as, of, turned); }
    I SetBType(TPosition at, CubeFormat as, DataType of, bool turned = false) { return tell("set_b_type", at, as, of, turned); }
    I SetCType(TPosition at, CubeFormat as, DataType of) { return tell("set_c_type", at, as, of); }
    I SetBiasType(TPosition at, CubeFormat as, DataType of) { return tell("set_bias_type", at, as, of); }
    I SetScaleAType(TPosition at, CubeFormat as, bool turned = false) { return tell("set_scale_a_type", at, as, turned); }
    I SetScaleBType(TPosition at, CubeFormat as, bool turned = true) { return tell("set_scale_b_type", at, as, turned); }
    I SetDequantType(DequantType kind) { return tell("set_dequant_type", kind); }
    I SetShape(I m, I n, I k) { return tell("set_shape", m, n, k); }
    I SetOrgShape(I m, I n, I k) { return tell("set_org_shape", m, n, k); }
    I SetOrgShape(I m, I n, I ka, I kb) { return tell("set_org_shape", m, n, ka, kb); }
    I SetALayout(I b, I s, I n, I g, I d) { return tell("set_a_layout", b, s, n, g, d); }
    I SetBLayout(I b, I s, I n, I g, I d) { return tell("set_b_layout", b, s, n, g, d); }
    I SetCLayout(I b, I s, I n, I g, I d) { return tell("set_c_layout", b, s, n, g, d); }
    I SetBatchInfoForNormal(I a, I b, I m, I n, I k) { return tell("set_batch_info_for_normal", a, b, m, n, k); }
    I SetBatchNum(I batches) { return tell("set_batch_num", batches); }
    I EnableBias(bool on = false) { return tell("enable_bias", on); }
    I SetBias(bool on = false) { return EnableBias(on); }
    I SetSparse(bool on = false) { return tell("set_sparse", on); }
    I SetTraverse(MatrixTraverse order) { return tell("set_traverse", order); }
    I SetMadType(MatrixMadType kind) { return tell("set_mad_type", kind); }
    I SetFixSplit(I m = -1, I n = -1, I k = -1) { return tell("set_fix_split", m, n, k); }
    I SetBufferSpace(I l1 = -1, I l0c = -1, I ub = -1, I bt = -1) { return tell("set_buffer_space", l1, l0c, ub, bt); }

    I SetSplitRange(I mostM = -1, I mostN = -1, I mostK = -1, I leastM = -1, I leastN = -1, I leastK = -1)
    {
        return tell("set_split_range", mostM, mostN, mostK, leastM, leastN, leastK);
    }

    I SetDoubleBuffer(bool a, bool b, bool c, bool bias, bool toNz = true, bool toNd = true)
    {
        return tell("set_double_buffer", a, b, c, bias, toNz, toNd);
    }

    void SetMatmulConfigParams(I type = 1, bool cachesInUb = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                               MatrixTraverse order = MatrixTraverse::NOSET, bool convertsOnVector = false)
    {
        tell("set_matmul_config_params", type, cachesInUb, schedule, order, convertsOnVector);
    }

    void SetMatmulConfigParams(const MatmulConfigParams& p)
    {
        SetMatmulConfigParams(p.mmConfigType, p.enableL1CacheUB, p.scheduleType, p.traverse, p.enVecND2NZ);
    }

    I GetBaseM() const { return tell("get_base_m"); }
    I GetBaseN() const { return tell("get_base_n"); }
    I GetBaseK() const { return tell("get_base_k"); }
    bool EnableL1BankConflictOptimise() const { return tell("enable_l1_bank_conflict_optimise"); }

    int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling)
    {
        const I status = tell("get_tiling");
        if (!status) tiling = last_.tiling;
        return status;
    }

protected:
    explicit MatmulApiTilingBase(const char* kind) : kind_(kind) {}
    MatmulApiTilingBase(const char* kind, const PlatformInfo& chip) : kind_(kind)
    {
        tell("set_platform", chip.l1Size, chip.l0CSize, chip.ubSize, chip.l0ASize, chip.l0BSize);
    }

    static PlatformInfo info_of(const platform_ascendc::PlatformAscendC& platform)
    {
        using Memory = platform_ascendc::CoreMemType;
        PlatformInfo chip{platform.GetSocVersion()};
        platform.GetCoreMemSize(Memory::L1, chip.l1Size);
        platform.GetCoreMemSize(Memory::L0_C, chip.l0CSize);
        platform.GetCoreMemSize(Memory::UB, chip.ubSize);
        platform.GetCoreMemSize(Memory::L0_A, chip.l0ASize);
        platform.GetCoreMemSize(Memory::L0_B, chip.l0BSize);
        return chip;
    }

    template <typename... Values>
    I tell(const char* method, Values... values) const
    {
        using ascendrun::Text;
        last_ = ascendrun::host_call<Answer>("matmul_tiler", Text{kind_}, Text{last_.settings}, Text{method},
                                             static_cast<I>(values)...);
        return last_.results[0];
    }

    template <typename... Results>
    I fetch(const char* method, Results&... results) const
    {
        tell(method);
        const I* next = last_.results;
        ((results = *next++), ...);
        return 0;
    }

private:
    struct Answer {
        I results[5];
        AscendC::tiling::TCubeTiling tiling;
        char settings[2048];
    };

    const char* kind_;
    mutable Answer last_{};
};

#define ASCENDRUN_TILER(Name)                                                 \
    Name() : MatmulApiTilingBase(#Name) {}                                    \
    explicit Name(const PlatformInfo& chip) : MatmulApiTilingBase(#Name, chip) {} \
    explicit Name(const platform_ascendc::PlatformAscendC& platform) : Name(info_of(platform)) {}

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    ASCENDRUN_TILER(MatmulApiTiling)
};

class BatchMatmulTiling : public MatmulApiTilingBase {
    using I = int32_t;

public:
    ASCENDRUN_TILER(BatchMatmulTiling)
    I GetCoreNum(I& all, I& m, I& n, I& ofA, I& ofB) const { return fetch("get_core_num", all, m, n, ofA, ofB); }
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
    using I = int32_t;

public:
    ASCENDRUN_TILER(MultiCoreMatmulTiling)
    I SetDim(I cores) { return tell("set_dim", cores); }
    I SetSingleShape(I m = -1, I n = -1, I k = -1) { return tell("set_single_shape", m, n, k); }
    I SetAlignSplit(I m, I n, I k) { return tell("set_align_split", m, n, k); }
    void EnableMultiCoreSplitK(bool on) { tell("enable_multi_core_split_k", on); }
    void SetSplitK(bool on) { EnableMultiCoreSplitK(on); }
    I GetSingleShape(I& m, I& n, I& k) const { return fetch("get_single_shape", m, n, k); }
    I GetCoreNum(I& all, I& m, I& n) const { return fetch("get_core_num", all, m, n); }

    I SetSingleRange(I mostM = -1, I mostN = -1, I mostK = -1, I leastM = -1, I leastN = -1, I leastK = -1)
    {
        return tell("set_single_range", mostM, mostN, mostK, leastM, leastN, leastK);
    }
};

#undef ASCENDRUN_TILER

}  // namespace matmul_tiling

// The sizes only grow, so that one struct can gather the needs of several tilings.
inline int32_t MatmulGetTmpBufSize(const AscendC::tiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes)
{
    const auto grow = [](int32_t& size, int32_t needed) { size = size < needed ? needed : size; };
    grow(sizes.l1Size, tiling.shareL1Size);
    grow(sizes.l0cSize, tiling.shareL0CSize);
    grow(sizes.ubSize, tiling.shareUbSize);
    grow(sizes.ubSize, 2 * tiling.transLength);
    return 0;
}

inline constexpr auto &MatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize, &BatchMatmulGetTmpBufSize = MatmulGetTmpBufSize,
                      &BatchMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize,
                      &MultiCoreMatmulGetTmpBufSize = MatmulGetTmpBufSize,
                      &MultiCoreMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize;
