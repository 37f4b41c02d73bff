// What tiling and inference functions are given.
//
// A plain index counts the tensors that are present. The Required, Optional and Dynamic forms count the ports of
// the definition.
#pragma once
#include <cstring>

#include "graph.h"
#include "tensors.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {

class AnchorInstanceInfo {
public:
    AnchorInstanceInfo() {}
    AnchorInstanceInfo(uint32_t start, uint32_t count) : start_(start), count_(count) {}

    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    uint32_t start_ = 0, count_ = 0;
};

}  // namespace gert

namespace ascendrun {

// The inputs or the outputs of a call.
struct Operands {
    Span<gert::AnchorInstanceInfo> ports;
    Span<gert::Tensor> tensors;

    gert::Tensor* at(size_t index) const;
    gert::Tensor* at(size_t port, size_t member) const;
};

}  // namespace ascendrun

namespace gert {

class ComputeNodeInfo {
public:
    const char* GetNodeType() const { return name; }
    const char* GetNodeName() const { return name; }
    size_t GetIrInputsNum() const { return inputs.ports.size; }
    size_t GetIrOutputsNum() const { return outputs.ports.size; }
    size_t GetInputsNum() const { return inputs.tensors.size; }
    size_t GetOutputsNum() const { return outputs.tensors.size; }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t port) const { return inputs.ports.at(port); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t port) const { return outputs.ports.at(port); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return inputs.at(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return outputs.at(index); }
    const RuntimeAttrs* GetAttrs() const { return &attributes; }

    const char* name;
    ascendrun::Operands inputs, outputs;
    RuntimeAttrs attributes;
};

class KernelContext {};

class ExtendedKernelContext : public KernelContext {
public:
    explicit ExtendedKernelContext(const ComputeNodeInfo& node) : node_(node) {}

    const ComputeNodeInfo* GetComputeNodeInfo() const { return &node_; }
    const char* GetNodeType() const { return node_.name; }
    const char* GetNodeName() const { return node_.name; }
    const char* GetKernelName() const { return node_.name; }
    const char* GetKernelType() const { return node_.name; }
    const RuntimeAttrs* GetAttrs() const { return node_.GetAttrs(); }
    size_t GetComputeNodeInputNum() const { return node_.GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node_.GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t port) const { return node_.GetInputInstanceInfo(port); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t port) const { return node_.GetOutputInstanceInfo(port); }
    const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return node_.inputs.at(index); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return node_.outputs.at(index); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t port) const { return node_.inputs.at(port, 0); }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t port) const { return node_.inputs.at(port, 0); }

    const CompileTimeTensorDesc* GetDynamicInputDesc(size_t port, size_t member) const
    {
        return node_.inputs.at(port, member);
    }

protected:
    const ComputeNodeInfo& node_;
};

}  // namespace gert

namespace ascendrun {

// Tiling sees a tensor's two shapes, and inference only the original one.
template <typename Shape>
class InputsContext : public gert::ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const gert::Tensor* GetInputTensor(size_t index) const { return node_.inputs.at(index); }
    const gert::Tensor* GetRequiredInputTensor(size_t port) const { return node_.inputs.at(port, 0); }
    const gert::Tensor* GetOptionalInputTensor(size_t port) const { return node_.inputs.at(port, 0); }
    const gert::Tensor* GetDynamicInputTensor(size_t port, size_t member) const
    {
        return node_.inputs.at(port, member);
    }
    const Shape* GetInputShape(size_t index) const { return shape_of(node_.inputs.at(index)); }
    const Shape* GetRequiredInputShape(size_t port) const { return GetDynamicInputShape(port, 0); }
    const Shape* GetOptionalInputShape(size_t port) const { return GetDynamicInputShape(port, 0); }
    const Shape* GetDynamicInputShape(size_t port, size_t member) const
    {
        return shape_of(node_.inputs.at(port, member));
    }

protected:
    static Shape* shape_of(gert::Tensor* tensor)
    {
        if constexpr (std::is_same_v<Shape, gert::Shape>) return tensor ? &tensor->MutableOriginShape() : nullptr;
        else return tensor ? &tensor->GetShape() : nullptr;
    }
};

// Says which struct the tiling buffer holds, by the text of a function that has it as its `T`.
void note_tiling_struct(const char* signature);

}  // namespace ascendrun

namespace gert {

class InferShapeContext : public ascendrun::InputsContext<Shape> {
public:
    using InputsContext::InputsContext;

    Shape* GetOutputShape(size_t index) { return has_reached_outputs = true, shape_of(node_.outputs.at(index)); }

    bool has_reached_outputs = false;
};

class TilingData {
public:
    TilingData(void* data, size_t capacity) : data_(data), capacity_(capacity) {}
    TilingData(const TilingData&) = delete;

    static std::unique_ptr<uint8_t[]> CreateCap(size_t capacity);
    static ge::graphStatus CalcTotalSize(size_t capacity, size_t& bytes)
    {
        return bytes = sizeof(TilingData) + capacity, 0;
    }
    void Init(size_t capacity, void* data) { data_ = data, capacity_ = capacity, size_ = 0; }
    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size);
    void* GetData() { return data_; }
    const void* GetData() const { return data_; }
    void* Expand(size_t bytes);

    template <typename T>
    ge::graphStatus Append(const T& value) { return Append(&value, 1); }

    template <typename T>
    ge::graphStatus Append(const T* values, size_t count)
    {
        void* room = Expand(count * sizeof(T));
        return room ? (std::memcpy(room, values, count * sizeof(T)), ge::GRAPH_SUCCESS) : ge::GRAPH_FAILED;
    }

private:
    void* data_;
    size_t capacity_, size_ = 0;
};

template <typename T>
TilingData& operator<<(TilingData& data, const T& value) { return data.Append(value), data; }

struct Dim3 {
    uint32_t x, y, z;
    Dim3(uint32_t x, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

class TilingContext : public ascendrun::InputsContext<StorageShape> {
public:
    TilingContext(const ComputeNodeInfo& node, fe::PlatFormInfos* platform, const void* parsed, TilingData& data)
        : InputsContext(node), platform_(platform), parsed_(parsed), data_(data) {}

    // As the vendor's, it goes on to the outputs when the index is past the inputs.
    const Tensor* GetInputTensor(size_t index) const
    {
        const size_t inputs = GetComputeNodeInputNum();
        return index < inputs ? node_.inputs.at(index) : node_.outputs.at(index - inputs);
    }

    const StorageShape* GetOutputShape(size_t index) const { return shape_of(node_.outputs.at(index)); }
    fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
    const void* GetCompileInfo() const { return parsed_; }
    template <typename T> const T* GetCompileInfo() const { return static_cast<const T*>(parsed_); }
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }

    TilingData* GetRawTilingData() { return &data_; }

    template <typename T>
    T* GetTilingData()
    {
        ascendrun::note_tiling_struct(__PRETTY_FUNCTION__);
        data_.SetDataSize(sizeof(T));
        return static_cast<T*>(data_.GetData());
    }

    size_t* GetWorkspaceSizes(size_t count)
    {
        return count > kWorkspaces ? nullptr : (workspace_count_ = count, workspaces_);
    }
    size_t GetWorkspaceNum() const { return workspace_count_; }

    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return has_set_blocks = true, set(blocks_, blocks); }
    ge::graphStatus SetBlockDim(uint32_t blocks) { return SetSimdNumBlocks(blocks); }
    ge::graphStatus SetTilingKey(uint64_t key) { return key_ = key, ge::GRAPH_SUCCESS; }
    ge::graphStatus SetNeedAtomic(bool is_needed) { return needs_atomic_ = is_needed, ge::GRAPH_SUCCESS; }
    uint32_t GetSimdNumBlocks() const { return blocks_; }
    uint32_t GetBlockDim() const { return blocks_; }
    uint64_t GetTilingKey() const { return key_; }
    bool NeedAtomic() const { return needs_atomic_; }

    // These are kept for the function to read back. None changes what a kernel computes on A2.
    ge::graphStatus SetScheduleMode(uint32_t mode) { return set(schedule_mode_, mode); }
    ge::graphStatus SetTilingCond(int32_t condition) { return set(condition_, condition); }
    ge::graphStatus SetAicpuNumBlocks(uint32_t blocks) { return set(cpu_blocks_, blocks); }
    ge::graphStatus SetAicpuBlockDim(uint32_t blocks) { return set(cpu_blocks_, blocks); }
    ge::graphStatus SetDynUBufSize(uint32_t bytes) { return set(local_bytes_, bytes); }
    ge::graphStatus SetLocalMemorySize(uint32_t bytes) { return set(local_bytes_, bytes); }
    uint32_t GetScheduleMode() const { return schedule_mode_; }
    int32_t GetTilingCond() const { return condition_; }
    uint32_t GetAicpuNumBlocks() const { return cpu_blocks_; }
    uint32_t GetAicpuBlockDim() const { return cpu_blocks_; }
    uint32_t GetDynUBufSize() const { return local_bytes_; }
    uint32_t GetLocalMemorySize() const { return local_bytes_; }

    ge::graphStatus SetSimtGridDim(const Dim3&) { ascendrun::refuse("SetSimtGridDim (SIMT)"); }
    ge::graphStatus SetSimtBlockDim(const Dim3&) { ascendrun::refuse("SetSimtBlockDim (SIMT)"); }
    const Dim3* GetSimtGridDim() const { ascendrun::refuse("GetSimtGridDim (SIMT)"); }
    const Dim3* GetSimtBlockDim() const { ascendrun::refuse("GetSimtBlockDim (SIMT)"); }

    // Every tensor is contiguous.
#define ASCENDRUN_NO_VIEW(Operand, ...)                                       \
    bool Operand##IsView(__VA_ARGS__) const { return false; }                 \
    const Stride* Get##Operand##Stride(__VA_ARGS__) const { return nullptr; } \
    int64_t Get##Operand##Offset(__VA_ARGS__) const { return -1; }
    ASCENDRUN_NO_VIEW(Input, size_t)
    ASCENDRUN_NO_VIEW(Output, size_t)
    ASCENDRUN_NO_VIEW(RequiredInput, size_t)
    ASCENDRUN_NO_VIEW(OptionalInput, size_t)
    ASCENDRUN_NO_VIEW(DynamicInput, size_t, size_t)
#undef ASCENDRUN_NO_VIEW

    bool has_set_blocks = false;

private:
    static constexpr size_t kWorkspaces = 16;
    static ge::graphStatus set(uint32_t& setting, uint32_t value) { return setting = value, ge::GRAPH_SUCCESS; }

    fe::PlatFormInfos* platform_;
    const void* parsed_;
    TilingData& data_;
    uint64_t key_ = 0;
    bool needs_atomic_ = false;
    uint32_t blocks_ = 0, schedule_mode_ = 0, condition_ = 0, cpu_blocks_ = 0, local_bytes_ = 0;
    size_t workspace_count_ = 0, workspaces_[kWorkspaces] = {};
};

class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(const ComputeNodeInfo& node, fe::PlatFormInfos* platform, void* parsed)
        : ExtendedKernelContext(node), platform_(platform), parsed_(parsed) {}

    const char* GetCompiledJson() const { return "{}"; }
    template <typename T> T* GetCompiledInfo() { return static_cast<T*>(parsed_); }
    fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }

private:
    fe::PlatFormInfos* platform_;
    void* parsed_;
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ge::DataType GetInputDataType(size_t index) const { return type_of(node_.inputs.at(index)); }
    ge::DataType GetRequiredInputDataType(size_t port) const { return GetDynamicInputDataType(port, 0); }
    ge::DataType GetOptionalInputDataType(size_t port) const { return GetDynamicInputDataType(port, 0); }
    ge::DataType GetDynamicInputDataType(size_t port, size_t member) const
    {
        return type_of(node_.inputs.at(port, member));
    }
    ge::DataType GetOutputDataType(size_t index) const { return type_of(node_.outputs.at(index)); }

    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type)
    {
        Tensor* output = node_.outputs.at(index);
        return output ? (output->SetDataType(type), ge::GRAPH_SUCCESS) : ge::GRAPH_FAILED;
    }

private:
    static ge::DataType type_of(const Tensor* tensor) { return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED; }
};

// Functions that take it are built and registered, but never called, as every shape is known.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t) const ASCENDRUN_FOR_GRAPHS
    const Range<Shape>* GetRequiredInputShapeRange(size_t) const ASCENDRUN_FOR_GRAPHS
    const Range<Shape>* GetOptionalInputShapeRange(size_t) const ASCENDRUN_FOR_GRAPHS
    const Range<Shape>* GetDynamicInputShapeRange(size_t, size_t) const ASCENDRUN_FOR_GRAPHS
    const TensorRange* GetInputTensorRange(size_t) const ASCENDRUN_FOR_GRAPHS
    const TensorRange* GetRequiredInputTensorRange(size_t) const ASCENDRUN_FOR_GRAPHS
    const TensorRange* GetOptionalInputTensorRange(size_t) const ASCENDRUN_FOR_GRAPHS
    const TensorRange* GetDynamicInputTensorRange(size_t, size_t) const ASCENDRUN_FOR_GRAPHS
    Range<Shape>* GetOutputShapeRange(size_t) ASCENDRUN_FOR_GRAPHS
};

}  // namespace gert
