// The templates around the generated MatmulObject, which turn types into the values that the device takes.
#pragma once
#include "matmul_config.h"

namespace matmul {
using namespace AscendC;
}

namespace AscendC {

template <TPosition Position, CubeFormat Format, typename Type, bool IsTrans = false, LayoutMode Layout = LayoutMode::NONE,
          bool IbShare = false, TPosition Source = TPosition::GM>
struct MatmulType {
    using T = Type;
    static constexpr TPosition pos = Position, srcPos = Source;
    static constexpr CubeFormat format = Format;
    static constexpr LayoutMode layout = Layout;
    static constexpr bool isTrans = IsTrans, ibShare = IbShare;
};

template <TPosition Position, TPosition IndexPosition, CubeFormat Format, typename Type, bool IsTrans = false,
          LayoutMode Layout = LayoutMode::NONE, bool IbShare = false>
struct SparseMatmulType : MatmulType<Position, Format, Type, IsTrans, Layout, IbShare> {
    static constexpr TPosition indexPosition = IndexPosition;
};

template <typename T>
struct GetMmDstType {
    using Type = std::conditional_t<ascendrun::is_float<T>, float, int32_t>;
};

template <auto CopyOut = nullptr, auto CopyA = nullptr, auto CopyB = nullptr>
struct MatmulCallBackFunc {};

template <typename T> constexpr T Ceil(T value, T divisor) { return (value + divisor - 1) / divisor; }
template <typename T> constexpr T CeilAlign(T value, T multiple) { return Ceil<T>(value, multiple) * multiple; }
// The vendor's are as narrow.
constexpr uint16_t CeilDiv(uint16_t value, uint16_t divisor) { return Ceil<int>(value, divisor); }
constexpr uint16_t CeilAlign(uint16_t value, uint16_t multiple) { return CeilAlign<int>(value, multiple); }

namespace Impl {
constexpr int32_t QUEUE_DEPTH = 1;

namespace Detail {
#define ASCENDRUN_POLICY(Name, member)                                                              \
    template <const auto& Config, typename Object, typename A, typename B, typename C, typename Bias> \
    struct Name {                                                                                   \
        using BuiltIn = Name;                                                                       \
        static constexpr BuiltInPolicy builtIn = BuiltInPolicy::member;                             \
    }
ASCENDRUN_POLICY(MatmulPolicy, DEFAULT);
ASCENDRUN_POLICY(NBuffer33MatmulPolicy, N_BUFFER_33);
ASCENDRUN_POLICY(TrianUpperMatmulPolicy, UPPER_TRIANGLE);
ASCENDRUN_POLICY(TrianLowerMatmulPolicy, LOWER_TRIANGLE);
#undef ASCENDRUN_POLICY
}  // namespace Detail
}  // namespace Impl

}  // namespace AscendC

#define MATMUL_POLICY_TEMPLATE_OF(Name) template <const auto&, typename...> class Name
#define MATMUL_POLICY_DEFAULT_OF(Default) MATMUL_POLICY_TEMPLATE_OF(MATMUL_POLICY) = ::AscendC::Impl::Detail::Default

namespace ascendrun {

template <typename Type, typename = void> constexpr bool is_sparse = false;
template <typename Type> constexpr bool is_sparse<Type, decltype(void(Type::indexPosition))> = true;

// MatmulType.of in config.py reads this.
template <typename Type>
struct MatmulOperand {
    void write_to(Message& message) const
    {
        message.list(Type::pos, Type::format, TypeOf<typename Type::T>{}, Type::isTrans, Type::layout, Type::ibShare,
                     is_sparse<Type>);
    }
};

template <typename Type> inline constexpr MatmulOperand<Type> matmul_operand{};

template <const auto& Config>
struct Unpacked {
    static constexpr bool is_static = std::is_same_v<std::decay_t<decltype(Config)>, MatmulApiStaticTiling>;
    static constexpr MatmulApiStaticTiling both = [] {
        MatmulApiStaticTiling whole;
        if constexpr (is_static) whole = Config;
        else whole.cfg = Config;
        return whole;
    }();
    static constexpr MatmulConfig config = both.cfg;
    static constexpr AscendC::TCubeTiling tiling = both;
};

template <class A, class B, class C, class Bias, const auto& Config, class Callbacks, class Policy, bool IsServed>
class MatmulFace : public AscendC::MatmulObject<matmul_operand<A>, matmul_operand<B>, matmul_operand<C>, matmul_operand<Bias>,
                                                Unpacked<Config>::config, Unpacked<Config>::tiling,
                                                Unpacked<Config>::is_static, Policy::builtIn, IsServed> {
    using Base = typename MatmulFace::MatmulObject;
    using Result = typename C::T;

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;
    using Base::GetTensorC, Base::SetTensorA, Base::SetTensorB;

    void Init(const AscendC::TCubeTiling* tiling, const void* = nullptr) const
    {
        require_simulated();
        this->init_with(tiling ? *tiling : AscendC::TCubeTiling{});
    }

    void enlist_with(const AscendC::TCubeTiling* tiling) const
    {
        require_simulated();
        tiling ? this->enlist(*tiling) : this->enlist();
    }

    void SetTensorA(typename A::T) const { refuse("a scalar as the Matmul object's A"); }
    void SetTensorB(typename B::T) const { refuse("a scalar as the Matmul object's B"); }

    template <typename T> void SetWorkspace(const AscendC::GlobalTensor<T>& tensor) const { SetWorkspace(tensor.GetPhyAddr(), 0); }
    void SetWorkspace(const void* address, int) const { this->set_workspace_at((uint8_t*)address); }

    template <bool sync = true>
    AscendC::GlobalTensor<Result> GetTensorC(uint8_t = 0, bool = false) const { return result_at(this->next_tile_at()); }

    template <bool sync = true>
    AscendC::GlobalTensor<Result> GetBatchTensorC(uint32_t batchA, uint32_t batchB, bool = false) const
    {
        return result_at(this->next_batch_at(batchA, batchB));
    }

    template <bool sync = true>
    void GetBatchTensorC(const AscendC::LocalTensor<Result>& c, uint32_t batchA, uint32_t batchB, bool = false) const
    {
        this->next_batch_at(batchA, batchB, c);
    }

    template <bool sync = true, typename... Arguments>
    auto GetBatchC(const Arguments&... arguments) const { return GetBatchTensorC<sync>(arguments...); }

    // On A2 the first serves no part of the object, and the other only its callbacks.
    void SetLocalWorkspace(const AscendC::LocalTensor<uint8_t>&) const {}
    template <typename T> void SetSelfDefineData(const T&) const {}

    void SetNBatchOutNum(int32_t) const
    {
        if (Unpacked<Config>::config.bmmOutMode != BatchOutMode::SINGLE_BATCH) refuse("SetNBatchOutNum");
    }

    template <bool sync = true> void GetOffsetC() const { refuse("GetOffsetC"); }

private:
    static void require_simulated()
    {
        if (!std::is_same_v<Callbacks, AscendC::MatmulCallBackFunc<>>) refuse("a Matmul object with callbacks");
        if (!std::is_same_v<Policy, typename Policy::BuiltIn>) refuse("a Matmul object with a policy of the kernel's own");
    }

    static AscendC::GlobalTensor<Result> result_at(uint8_t* address)
    {
        AscendC::GlobalTensor<Result> tensor;
        tensor.SetGlobalBuffer(reinterpret_cast<Result*>(address));
        return tensor;
    }
};

}  // namespace ascendrun

namespace AscendC {

template <class A, class B, class C, class Bias = C, const auto& Config = CFG_NORM, class Callbacks = MatmulCallBackFunc<>,
          MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
class MatmulImpl
    : public ascendrun::MatmulFace<A, B, C, Bias, Config, Callbacks, MATMUL_POLICY<Config, void, A, B, C, Bias>, false> {
public:
    template <typename Tensor>
    void IterateBatch(const Tensor& c, bool enPartialSum, uint8_t enAtomic, bool enSequentialWrite, uint32_t strideA = 0,
                      uint32_t strideB = 0, uint32_t strideC = 0) const
    {
        this->iterate_set_batch(c, enPartialSum, enAtomic, enSequentialWrite, strideA, strideB, strideC);
    }

    // The number only tells a server which of its vector cores the object works for.
    void SetSubBlockIdx(uint8_t index) { subBlock_ = index; }
    uint8_t GetSubBlockIdx() const { return subBlock_; }

private:
    uint8_t subBlock_ = 0;
};

template <class A, class B, class C, class Bias = C, const auto& Config = CFG_NORM, class Callbacks = MatmulCallBackFunc<>,
          MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
class MatmulClient
    : public ascendrun::MatmulFace<A, B, C, Bias, Config, Callbacks, MATMUL_POLICY<Config, void, A, B, C, Bias>, true> {};

}  // namespace AscendC
