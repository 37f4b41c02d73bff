// Registering an operator's functions apart from its definition: IMPL_OP_OPTILING and its kin.
#pragma once
#include "contexts.h"

namespace ascendrun {
struct Implementation;
}

namespace gert {

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
public:
    using InferShapeKernelFunc = UINT32 (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = UINT32 (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = UINT32 (*)(InferDataTypeContext*);
    using TilingKernelFunc = UINT32 (*)(TilingContext*);
    using TilingParseFunc = UINT32 (*)(TilingParseContext*);
    using KernelFunc = UINT32 (*)(KernelContext*);
    using Indices = std::initializer_list<int32_t>;

    explicit OpImplRegisterV2(const char* name);

    OpImplRegisterV2& InferShape(InferShapeKernelFunc function);
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function);
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput();
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t = 0);
    OpImplRegisterV2& InputsDataDependency(Indices inputs);
    OpImplRegisterV2& HostInputs(Indices inputs) { return InputsDataDependency(inputs); }
    OpImplRegisterV2& OutputShapeDependOnCompute(Indices outputs);

    OpImplRegisterV2& TilingInputsDataDependency(Indices inputs, std::initializer_list<TilingPlacement> = {})
    {
        return InputsDataDependency(inputs);
    }

    template <typename T>
    OpImplRegisterV2& TilingParse(TilingParseFunc function)
    {
        const auto make = []() -> void* { return new T(); };
        return parse_with(function, make, [](void* made) { delete static_cast<T*>(made); });
    }

    template <typename T>
    OpImplRegisterV2& TilingParse(KernelFunc function)
    {
        return TilingParse<T>(reinterpret_cast<TilingParseFunc>(function));
    }

    // It follows the definition's attributes, and always has its default.
    OpImplRegisterV2& PrivateAttr(const char* name) { return note_private(name, "Int", 0); }
    OpImplRegisterV2& PrivateAttr(const char* name, int64_t value) { return note_private(name, "Int", value); }
    OpImplRegisterV2& PrivateAttr(const char* name, float value) { return note_private(name, "Float", value); }
    OpImplRegisterV2& PrivateAttr(const char* name, bool value) { return note_private(name, "Bool", value); }
    OpImplRegisterV2& PrivateAttr(const char* name, const char* value) { return note_private(name, "String", value); }
    OpImplRegisterV2& PrivateAttr(const char* name, const std::vector<int64_t>& values)
    {
        return note_private(name, "ListInt", values);
    }
    OpImplRegisterV2& PrivateAttr(const char* name, const std::vector<float>& values)
    {
        return note_private(name, "ListFloat", values);
    }

    // For graph compilation and for choosing among built kernels, neither of which happens here.
    OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc) { return *this; }
    OpImplRegisterV2& NullableOutputs(Indices) { return *this; }
    OpImplRegisterV2& GenSimplifiedKey(UINT32 (*)(TilingContext*, char*)) { return *this; }
    template <typename F> OpImplRegisterV2& InferFormat(F) { return *this; }
    template <typename F> OpImplRegisterV2& CheckSupport(F) { return *this; }
    template <typename F> OpImplRegisterV2& OpSelectFormat(F) { return *this; }
    template <typename F> OpImplRegisterV2& OpExecuteFunc(F) { return *this; }
    template <typename F> OpImplRegisterV2& CalcOpParam(F) { return *this; }
    template <typename F> OpImplRegisterV2& GenerateTask(F) { return *this; }
    template <typename F> OpImplRegisterV2& ExceptionDumpParseFunc(F) { return *this; }
    template <typename F, typename G> OpImplRegisterV2& Op2StageExecuteFuncs(F, G) { return *this; }

private:
    template <typename T>
    OpImplRegisterV2& note_private(const char* name, const char* kind, const T& value)
    {
        private_attributes().list(name, kind, false, value);
        return *this;
    }

    OpImplRegisterV2& parse_with(TilingParseFunc function, void* (*make)(), void (*destroy)(void*));
    ascendrun::Message& private_attributes();

    ascendrun::Implementation* registered_;
};

using OpImplKernelRegistry = OpImplRegisterV2;

}  // namespace gert

#define ASCENDRUN_JOINED(a, b) a##b
#define ASCENDRUN_NUMBERED(name, number) ASCENDRUN_JOINED(name, number)
#define ASCENDRUN_UNIQUE ASCENDRUN_NUMBERED(ascendrun_registered_, __COUNTER__)

#define IMPL_OP(Operator) static ::gert::OpImplRegisterV2 ASCENDRUN_UNIQUE = ::gert::OpImplRegisterV2(#Operator)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP
// A tiling that the AI CPU can run too. The host's registration of it is the one that counts.
#define DEVICE_IMPL_OP_OPTILING(Operator) IMPL_OP(Operator on the device)
