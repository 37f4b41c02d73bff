// Operators with no example and no test. Each macro plants one bug.
#include "../op_kernel/shares.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

static const gert::Shape& Input(gert::TilingContext* context, int index)
{
    return context->GetInputShape(index)->GetStorageShape();
}

static ge::graphStatus ForCopy(gert::TilingContext* context)
{
    const uint32_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    Shares* shares = context->GetTilingData<Shares>();
    shares->length = Input(context, 0).GetShapeSize();
    shares->each = (shares->length + cores - 1) / cores;
#if defined(DROPS_THE_TAIL)
    context->SetBlockDim(shares->length / shares->each);
#elif defined(DIVIDES_BY_ZERO)
    context->SetBlockDim((shares->length + shares->each - 1) / shares->each);
    shares->width = 100 / (shares->length / 2);
#else
    context->SetBlockDim((shares->length + shares->each - 1) / shares->each);
#endif
    context->SetTilingKey(shares->length > 1000 ? 2 : 1);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus ForRows(gert::TilingContext* context)
{
    OP_CHECK_IF(Input(context, 0).GetDimNum() != 2 || Input(context, 1).GetDimNum() != 1,
                OP_LOGE(context, "the table must be a matrix, and the indices a vector"), return ge::GRAPH_FAILED);
    OP_CHECK_IF(Input(context, 1).GetDim(0) * Input(context, 0).GetDim(1) > 2000, OP_LOGE(context, "too large"),
                return ge::GRAPH_FAILED);
    Shares* shares = context->GetTilingData<Shares>();
    shares->length = Input(context, 1).GetDim(0);
    shares->width = Input(context, 0).GetDim(1);
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus ForNothing(gert::TilingContext* context)
{
    OP_LOGE(context, "only on Tuesdays");
    return ge::GRAPH_FAILED;
}

static ge::graphStatus LikeFirst(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus RowForEachIndex(gert::InferShapeContext* context)
{
    const gert::Shape* table = context->GetInputShape(0);
    *context->GetOutputShape(0) = {context->GetInputShape(1)->GetDim(0), table->GetDim(table->GetDimNum() - 1)};
    return ge::GRAPH_SUCCESS;
}

namespace ops {

struct Copy : OpDef {
    explicit Copy(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_INT16}).FormatList({ge::FORMAT_ND});
        Input("unused").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_INT16}).FormatList({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT, ge::DT_INT16}).FormatList({ge::FORMAT_ND});
        SetInferShape(LikeFirst);
        AICore().SetTiling(ForCopy).AddConfig("ascend910b");
    }
};
OP_ADD(Copy);

struct TakeRows : OpDef {
    explicit TakeRows(const char* name) : OpDef(name)
    {
        Input("table").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("indices").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        SetInferShape(RowForEachIndex);
        AICore().SetTiling(ForRows).AddConfig("ascend910b");
    }
};
OP_ADD(TakeRows);

struct Fussy : OpDef {
    explicit Fussy(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        SetInferShape(LikeFirst);
        AICore().SetTiling(ForNothing).AddConfig("ascend910b");
    }
};
OP_ADD(Fussy);

}  // namespace ops
