// Several small operators in the classic form. Each runs on one block.
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Extra)
TILING_DATA_FIELD_DEF(int32_t, offset);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(Sizes)
TILING_DATA_FIELD_DEF(uint32_t, count);
TILING_DATA_FIELD_DEF_STRUCT(Extra, extra);
TILING_DATA_FIELD_DEF_ARR(int16_t, 3, steps);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(ExtraOp, Extra)
REGISTER_TILING_DATA_CLASS(Shift, Sizes)
REGISTER_TILING_DATA_CLASS(SumList, Sizes)
REGISTER_TILING_DATA_CLASS(Positives, Sizes)
REGISTER_TILING_DATA_CLASS(Staged, Sizes)
REGISTER_TILING_DATA_CLASS(Twice, Sizes)

static ge::graphStatus Save(gert::TilingContext* context, Sizes& sizes)
{
    sizes.set_count(context->GetInputShape(0)->GetStorageShape().GetShapeSize());
    sizes.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(sizes.GetDataSize());
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Plain(gert::TilingContext* context)
{
    Sizes sizes;
    return Save(context, sizes);
}

static ge::graphStatus ForShift(gert::TilingContext* context)
{
    const auto* attributes = context->GetAttrs();
    const auto* given = attributes->GetListInt(1);
    int16_t steps[3] = {};
    for (size_t i = 0; i < given->GetSize() && i < 3; ++i) steps[i] = given->GetData()[i];
    Sizes sizes;
    sizes.extra.set_offset(100 / *attributes->GetInt(0));
    sizes.set_steps(steps);
    context->SetTilingKey(*attributes->GetInt(3) + *attributes->GetBool(2));
    return Save(context, sizes);
}

static ge::graphStatus ForStaged(gert::TilingContext* context)
{
    const size_t system = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetLibApiWorkSpaceSize();
    context->GetWorkspaceSizes(1)[0] = 1024 + (*context->GetAttrs()->GetBool(0) ? 0 : system);
    return Plain(context);
}

}  // namespace optiling

namespace ops {

static ge::graphStatus LikeFirst(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

// acc += offset + steps[i % 3] + bias, in place; under `negated` it is subtracted.
struct Shift : OpDef {
    explicit Shift(const char* name) : OpDef(name)
    {
        Input("acc").DataType({ge::DT_INT32, ge::DT_FLOAT, ge::DT_COMPLEX64}).FormatList({ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_INT16, ge::DT_FLOAT, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        Output("acc").DataType({ge::DT_INT32, ge::DT_FLOAT, ge::DT_COMPLEX64}).FormatList({ge::FORMAT_ND});
        Attr("divisor").Int();
        Attr("step_sizes").AttrType(OPTIONAL).ListInt({1, 2, 3});
        Attr("negated").AttrType(OPTIONAL).Bool(false);
        Attr("op").AttrType(OPTIONAL).Int(1);
        AICore().SetTiling(optiling::ForShift).AddConfig("ascend910b");
    }
};
OP_ADD(Shift);

// total starts at 5, and gets every tensor added; tensors is their number.
struct SumList : OpDef {
    explicit SumList(const char* name) : OpDef(name)
    {
        Input("xs").ParamType(DYNAMIC).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("total").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND}).InitValue(5);
        Output("tensors").DataType({ge::DT_INT64}).Format({ge::FORMAT_ND});
        AICore().SetTiling(optiling::Plain).AddConfig("ascend910b");
    }
};
OP_ADD(SumList);

struct Positives : OpDef {
    explicit Positives(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND}).OutputShapeDependOnCompute();
        AICore().SetTiling(optiling::Plain).AddConfig("ascend910b");
    }
};
OP_ADD(Positives);

// Reverses x by way of the workspace.
struct Staged : OpDef {
    explicit Staged(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Attr("forgets_system").AttrType(OPTIONAL).Bool(false);
        SetInferShape(LikeFirst);
        AICore().SetTiling(optiling::ForStaged).AddConfig("ascend910b");
    }
};
OP_ADD(Staged);

// Doubles x where it is.
struct Twice : OpDef {
    explicit Twice(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        AICore().SetTiling(optiling::Plain).AddConfig("ascend910b");
    }
};
OP_ADD(Twice);

struct Newer : OpDef {
    explicit Newer(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        AICore().SetTiling(optiling::Plain).AddConfig("ascend950");
    }
};
OP_ADD(Newer);

}  // namespace ops
