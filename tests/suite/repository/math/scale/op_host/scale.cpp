#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
#include "scale_tiling.h"
#include "share.h"

namespace optiling {
static ge::graphStatus Tile(gert::TilingContext* context)
{
    const int64_t blocks = context->GetInputShape(0)->GetStorageShape().GetShapeSize() / kShare;
    ScaleTilingData tiling;
    tiling.set_factor(*context->GetAttrs()->GetFloat(0));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(blocks);
    context->SetTilingKey(1);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Scale).Tiling(Tile);
}  // namespace optiling

namespace ops {
class Scale : public OpDef {
public:
    explicit Scale(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("factor").AttrType(OPTIONAL).Float(1);
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Scale);
}  // namespace ops
