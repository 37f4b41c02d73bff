#include "../op_kernel/affine_key.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"

namespace ops {

struct Affine : OpDef {
    explicit Affine(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Attr("choice").AttrType(OPTIONAL).Int(1);
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Affine);

// The key is a bare number: the type's code, and then the index of the offset.
static ge::graphStatus Tiling(gert::TilingContext* context)
{
    const int64_t count = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    OP_CHECK_IF(count % 16, OP_LOGE(context, "%ld is no multiple of 16", count), return ge::GRAPH_FAILED);
    context->GetTilingData<AffineTiling>()->count = count;
    context->SetBlockDim(1);
    return context->SetTilingKey(context->GetInputDesc(0)->GetDataType() | *context->GetAttrs()->GetInt(0) << 8);
}
IMPL_OP_OPTILING(Affine).Tiling(Tiling);

}  // namespace ops
