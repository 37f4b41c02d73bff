// The operator libraries' base for a tiling that is written as a class of steps.
#pragma once
#include "log.h"

#define ASCENDC_EXTERN_C

namespace Ops::Base {

struct AiCoreParams {
    uint64_t ubSize = 0, numBlocks = 0, aicNum = 0, l1Size = 0, l0aSize = 0, l0bSize = 0, l0cSize = 0;
};

struct CompileInfoCommon {
    uint32_t aivNum, aicNum;
    uint64_t ubSize, l1Size, l0aSize, l0bSize, l0cSize, l2CacheSize;
    int64_t coreNum;
    int32_t socVersion;
    uint32_t rsvd;
};

class TilingBaseClass {
public:
    explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
    virtual ~TilingBaseClass() = default;
    virtual void Reset(gert::TilingContext* context) { context_ = context; }

    // GRAPH_PARAM_INVALID tells a registry of such classes to try the next.
    ge::graphStatus DoTiling()
    {
        ge::graphStatus status = ge::GRAPH_FAILED;
        if (!context_ || (status = GetShapeAttrsInfo()) || (status = GetPlatformInfo())) return status;
        if (!IsCapable()) return ge::GRAPH_PARAM_INVALID;
        if ((status = DoOpTiling()) || (status = DoLibApiTiling())) return status;
        if ((status = GetWorkspaceSize()) || (status = PostTiling())) return status;
        context_->SetTilingKey(GetTilingKey());
        DumpTilingInfo();
        return ge::GRAPH_SUCCESS;
    }

protected:
    virtual ge::graphStatus GetShapeAttrsInfo() = 0;
    virtual ge::graphStatus GetPlatformInfo() = 0;
    virtual bool IsCapable() = 0;
    virtual ge::graphStatus DoOpTiling() = 0;
    virtual ge::graphStatus DoLibApiTiling() = 0;
    virtual ge::graphStatus GetWorkspaceSize() = 0;
    virtual ge::graphStatus PostTiling() = 0;
    virtual uint64_t GetTilingKey() const = 0;
    virtual void DumpTilingInfo() {}  // at the debugging level, which is off
    int64_t DefaultTilingInfoDump() { return 0; }

    static uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores)
    {
        const uint32_t ratio = cubeCores && cubeCores <= vectorCores ? vectorCores / cubeCores : 1;
        return (slices + ratio - 1) / ratio;
    }

    template <typename Shape>
    std::string GetShapeDebugStr(const Shape& shape) const
    {
        gert::Shape extents;
        for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) extents.AppendDim(shape.GetDim(axis));
        return ToString(extents);
    }

    std::string GetTensorDebugStr(const gert::StorageShape* shape, const gert::CompileTimeTensorDesc* tensor) const
    {
        return shape && tensor ? ToString(tensor->GetDataType()) + ToString(shape->GetStorageShape()) + " " : "nil ";
    }

    std::string GetTilingContextDebugStr() const
    {
        std::string text;
        for (size_t index = 0; index < context_->GetComputeNodeInputNum(); ++index) {
            text += GetTensorDebugStr(context_->GetInputShape(index), context_->GetInputDesc(index));
        }
        text += "to ";
        for (size_t index = 0; index < context_->GetComputeNodeOutputNum(); ++index) {
            text += GetTensorDebugStr(context_->GetOutputShape(index), context_->GetOutputDesc(index));
        }
        return text;
    }

    std::string GetTilingDataDebugStr() const
    {
        const gert::TilingData& data = *context_->GetRawTilingData();
        std::string text;
        for (size_t index = 0; index < data.GetDataSize() / sizeof(int32_t); ++index) {
            text += std::to_string(static_cast<const int32_t*>(data.GetData())[index]) + ", ";
        }
        return text;
    }

    gert::TilingContext* context_;
    std::unique_ptr<platform_ascendc::PlatformAscendC> ascendcPlatform_;
    uint32_t blockDim_ = 0;
    uint64_t workspaceSize_ = 0, tilingKey_ = 0;
    AiCoreParams aicoreParams_;
};

}  // namespace Ops::Base
