#include <cstring>

#include "../op_kernel/work.h"
#include "log/log.h"
#include "register/op_def_registry.h"

namespace {

constexpr size_t kSystemWorkspace = 16 << 20;

Work* Start(gert::TilingContext* context)
{
    Work* work = context->GetTilingData<Work>();
    *work = {uint32_t(context->GetInputShape(0)->GetStorageShape().GetShapeSize())};
    context->SetBlockDim(1);
    context->GetWorkspaceSizes(1)[0] = 0;
    return work;
}

ge::graphStatus TileScaleAdd(gert::TilingContext* context)
{
    Work* work = Start(context);
    OP_CHECK_IF(work->length > 64, OP_LOGE(context, "%u elements do not fit a row", work->length), return ge::GRAPH_FAILED);
    const auto* attrs = context->GetAttrs();
    work->has_bias = context->GetOptionalInputShape(1) != nullptr;
    work->scale = *attrs->GetFloat(0) * (*attrs->GetBool(3) ? -1 : 1);
    for (size_t at = 0; at < attrs->GetListInt(1)->GetSize(); ++at) work->shift += attrs->GetListInt(1)->GetData()[at];
    const auto is = [&](const char* mode) { return !std::strcmp(attrs->GetStr(2), mode); };
    work->fault = is("overrun") ? kOverrun : is("write") ? kWriteInput : is("workspace") ? kUseWorkspace : kNone;
    if (is("workspace")) context->GetWorkspaceSizes(1)[0] = kSystemWorkspace + 256;
    if (is("crash")) work->length = context->GetOptionalInputShape(1)->GetStorageShape().GetDim(0);  // null
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus TileSumInto(gert::TilingContext* context)
{
    Start(context)->tensors = context->GetRequiredInputTensor(2)->GetData<int64_t>()[0];
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus TileFirstHalf(gert::TilingContext* context)
{
    Start(context);
    return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

struct ScaleAdd : OpDef {
    explicit ScaleAdd(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}).AutoContiguous();
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("alpha").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}).Scalar().To("x");
        Output("y").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("scale").Float();
        Attr("shifts").AttrType(OPTIONAL).ListInt({100, 200});
        Attr("mode").AttrType(OPTIONAL).String("plain");
        Attr("negate").AttrType(OPTIONAL).Bool(false).Version(2);
        AICore().SetTiling(TileScaleAdd).AddConfig("ascend910b");
    }
};
OP_ADD(ScaleAdd);

struct SumInto : OpDef {
    explicit SumInto(const char* name) : OpDef(name)
    {
        Input("total").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}).AutoContiguous();
        Input("terms").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("count").DataType({ge::DT_INT64}).Format({ge::FORMAT_ND}).ValueDepend(REQUIRED);
        Input("weights").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}).ScalarList().To(ge::DT_FLOAT);
        Output("total").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        AICore().SetTiling(TileSumInto).AddConfig("ascend910b");
    }
};
OP_ADD(SumInto);

struct FirstHalf : OpDef {
    explicit FirstHalf(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}).OutputShapeDependOnCompute();
        Output("filled").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}).InitValue({ScalarType::FLOAT32, 7.0f});
        AICore().SetTiling(TileFirstHalf).AddConfig("ascend910b");
    }
};
OP_ADD(FirstHalf);

}  // namespace ops
