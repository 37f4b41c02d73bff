// An operator's definition. Each setter notes its name and arguments; project/host_side/description.py reads them.
#pragma once
#include <list>

#include "op_impl.h"

namespace ascendrun {

class Notes {
public:
    explicit Notes(const char* name);
    Notes(const Notes&);
    Notes& operator=(const Notes&);
    ~Notes();

    bool is_called(const char* name) const { return name_ == name; }
    void write_to(Message& message) const;

protected:
    std::string name_;
    Message calls_;
};

}  // namespace ascendrun

#define ASCENDRUN_NOTED(...) { return calls_.list(__func__, ##__VA_ARGS__), *this; }

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT, MAX };
enum class DependScope : uint32_t { ALL, TILING, INVALID_SCOPE };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE, INVALID_TYPE };
enum class CommentSection : uint32_t {
    CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT, SECTION_MAX
};
enum class HcclServerType : uint32_t { AICPU, AICORE, CCU, MAX };
enum class ScalarType : uint32_t {
    UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16, INVALID_DTYPE = ~0U
};

struct ScalarVar {
    ScalarVar() {}

    template <typename T>
    ScalarVar(ScalarType type, T value) : scalar_type(type), real(value), whole(value) {}

    void write_to(ascendrun::Message& message) const;

    ScalarType scalar_type = ScalarType::INVALID_DTYPE;
    float real = 0;
    int64_t whole = 0;
};

class OpParamDef : public ascendrun::Notes {
public:
    using Notes::Notes;

    OpParamDef& ParamType(Option kind);
    OpParamDef& DataType(const std::vector<ge::DataType>& column);
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& choices);
    OpParamDef& Format(const std::vector<ge::Format>& column);
    OpParamDef& FormatList(const std::vector<ge::Format>& choices);
    OpParamDef& Follow(const char* port, FollowType what = FollowType::ALL) ASCENDRUN_NOTED(port, what)
    OpParamDef& ValueDepend(Option kind, DependScope scope = DependScope::ALL) ASCENDRUN_NOTED(kind, scope)
    OpParamDef& OutputShapeDependOnCompute() ASCENDRUN_NOTED()
    OpParamDef& InitValue(uint64_t value) ASCENDRUN_NOTED(value)
    OpParamDef& InitValue(const ScalarVar& value) ASCENDRUN_NOTED(value)
    OpParamDef& InitValue(const std::vector<ScalarVar>& column) ASCENDRUN_NOTED(column)
    OpParamDef& Scalar() ASCENDRUN_NOTED()
    OpParamDef& ScalarList() ASCENDRUN_NOTED()
    OpParamDef& To(ge::DataType type) ASCENDRUN_NOTED(ascendrun::name_of(type))
    OpParamDef& To(const char* port) ASCENDRUN_NOTED(port)
    OpParamDef& Version(uint32_t version) ASCENDRUN_NOTED(version)
    OpParamDef& AutoContiguous() ASCENDRUN_NOTED()
    OpParamDef& IgnoreContiguous() ASCENDRUN_NOTED()

    OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
    OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& Comment(const char*) { return *this; }
};

class OpAttrDef : public ascendrun::Notes {
public:
    using Notes::Notes;

    OpAttrDef& AttrType(Option kind)
    {
        return is_required_ = kind != OPTIONAL, calls_.list(__func__, is_required_), *this;
    }
    OpAttrDef& Version(uint32_t version) ASCENDRUN_NOTED(version)
    OpAttrDef& Comment(const char*) { return *this; }
    ge::AscendString GetName() const { return name_.c_str(); }
    bool IsRequired() const { return is_required_; }

#define ASCENDRUN_KIND(Kind, ...) \
    OpAttrDef& Kind() ASCENDRUN_NOTED() OpAttrDef& Kind(__VA_ARGS__ usual) ASCENDRUN_NOTED(usual)
    ASCENDRUN_KIND(Bool, bool)
    ASCENDRUN_KIND(Int, int64_t)
    ASCENDRUN_KIND(Float, float)
    ASCENDRUN_KIND(String, const char*)
    ASCENDRUN_KIND(ListBool, const std::vector<bool>&)
    ASCENDRUN_KIND(ListInt, const std::vector<int64_t>&)
    ASCENDRUN_KIND(ListFloat, const std::vector<float>&)
    ASCENDRUN_KIND(ListListInt, const std::vector<std::vector<int64_t>>&)
#undef ASCENDRUN_KIND

private:
    bool is_required_ = true;
};

}  // namespace ops

namespace ascendrun {

class Ports {
public:
    Ports();
    Ports(const Ports&);
    Ports& operator=(const Ports&);
    ~Ports();

    ops::OpParamDef& Input(const char* name);
    ops::OpParamDef& Output(const char* name);
    void write_to(Message& message) const;

private:
    std::list<ops::OpParamDef> inputs_, outputs_;
};

// For the AI CPU and the host's CPU, whose kernels are no part of a project's op_kernel.
class CpuDef {
public:
    CpuDef& Engine(const char*) { return *this; }
    CpuDef& ComputeCost(const char*) { return *this; }
    CpuDef& OpKernelLib(const char*) { return *this; }
    CpuDef& KernelSo(const char*) { return *this; }
    CpuDef& FunctionName(const char*) { return *this; }
    CpuDef& FlagPartial(bool) { return *this; }
    CpuDef& FlagAsync(bool) { return *this; }
    CpuDef& UserDefined(bool) { return *this; }
    CpuDef& ExtendCfgInfo(const char*, const char*) { return *this; }
};

}  // namespace ascendrun

#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"
#define FUNC_GET_OP_SUPPORT_INFO "get_op_support_info"
#define FUNC_GET_SPECIFIC_INFO "get_op_specific_info"

namespace optiling {

using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator&, const ge::AscendString&, ge::AscendString&);

struct OpCheckFuncHelper {
    OpCheckFuncHelper(const ge::AscendString&, const ge::AscendString&, OP_CHECK_FUNC) {}
    OpCheckFuncHelper(const ge::AscendString&, PARAM_GENERALIZE_FUNC) {}
};

}  // namespace optiling

namespace ops {

class OpAICPUDef : public ascendrun::CpuDef {};
class OpHostCPUDef : public ascendrun::CpuDef {};

class OpMC2Def {
public:
    OpMC2Def& HcclGroup(const char*) { return *this; }
    OpMC2Def& HcclGroup(const std::vector<const char*>&) { return *this; }
    void HcclServerType(enum HcclServerType, const char* = nullptr) {}
};

class OpAICoreConfig : public ascendrun::Ports {
public:
    OpAICoreConfig(const char* = nullptr) {}

    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) { return settings_.list(key, value), *this; }
    OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }
    void write_to(ascendrun::Message& message) const;

private:
    ascendrun::Message settings_;
};

class OpAICoreDef {
public:
    OpAICoreDef& AddConfig(const char* chip);
    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config);
    OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) { return tiling_ = function, *this; }
    gert::OpImplRegisterV2::TilingKernelFunc& GetTiling() { return tiling_; }

    OpAICoreDef& LaunchWithZeroEleOutputTensors(bool launches) { return launches_when_empty_ = launches, *this; }

    // For graph compilation.
    optiling::OP_CHECK_FUNC GetCheckSupport() { return nullptr; }
    optiling::OP_CHECK_FUNC GetOpSelectFormat() { return nullptr; }
    optiling::OP_CHECK_FUNC GetOpSupportInfo() { return nullptr; }
    optiling::OP_CHECK_FUNC GetOpSpecInfo() { return nullptr; }
    optiling::PARAM_GENERALIZE_FUNC GetParamGeneralize() { return nullptr; }
    OpAICoreDef& SetCheckSupport(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetOpSelectFormat(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetOpSupportInfo(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetOpSpecInfo(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetParamGeneralize(optiling::PARAM_GENERALIZE_FUNC) { return *this; }
    void write_to(ascendrun::Message& message) const { message.list(configs_, launches_when_empty_); }

private:
    gert::OpImplRegisterV2::TilingKernelFunc tiling_ = nullptr;
    ascendrun::Message configs_;
    bool launches_when_empty_ = false;
};

class OpDef : public ascendrun::Ports {
public:
    explicit OpDef(const char* name);
    OpDef(const OpDef&);
    OpDef& operator=(const OpDef&) = default;
    ~OpDef();

    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return core_; }
    OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function)
    {
        return infer_shape_ = function, *this;
    }
    gert::OpImplRegisterV2::InferShapeKernelFunc& GetInferShape() { return infer_shape_; }
    OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function)
    {
        return infer_types_ = function, *this;
    }
    gert::OpImplRegisterV2::InferDataTypeKernelFunc& GetInferDataType() { return infer_types_; }

    OpAICPUDef& AICPU() { return ai_cpu_; }
    OpHostCPUDef& HostCPU() { return host_cpu_; }
    OpMC2Def& MC2() { return communication_; }
    OpDef& SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc) { return *this; }
    gert::OpImplRegisterV2::InferShapeRangeKernelFunc GetInferShapeRange() { return nullptr; }
    OpDef& Comment(CommentSection, const char*) { return *this; }
    OpDef& FormatMatchMode(FormatCheckOption) { return *this; }
    OpDef& EnableFallBack() { return *this; }
    void write_to(ascendrun::Message& message) const;

private:
    std::list<OpAttrDef> attributes_;
    OpAICoreDef core_;
    gert::OpImplRegisterV2::InferShapeKernelFunc infer_shape_ = nullptr;
    gert::OpImplRegisterV2::InferDataTypeKernelFunc infer_types_ = nullptr;
    OpAICPUDef ai_cpu_;
    OpHostCPUDef host_cpu_;
    OpMC2Def communication_;
};

}  // namespace ops

namespace ascendrun {
// Both are made on first use, when every static that they may read exists.
int add_definition(const char* name, ops::OpDef (*make)(const char*), const char* file, int line);
int add_config(const char* name, const char* chip, ops::OpAICoreConfig (*make)());
}  // namespace ascendrun

#define OP_ADD(Operator, ...)                                  \
    static int ASCENDRUN_UNIQUE = ::ascendrun::add_definition( \
        #Operator, [](const char* name) -> ::ops::OpDef { return Operator(name); }, __FILE__, __LINE__)
#define REGISTER_OP_AICORE_CONFIG(Operator, chip, ...) \
    static int ASCENDRUN_UNIQUE = ::ascendrun::add_config(#Operator, #chip, __VA_ARGS__)
