// Each block takes whole rows.
#include "row_scale_tiling.h"

#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {

using Ops::Base::CeilDiv;

constexpr uint32_t TILE = 1024;
constexpr uint64_t PLAIN = 0, WITH_BIAS = 1;

static ge::graphStatus Tiling(gert::TilingContext* context)
{
    const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
    OP_CHECK_IF(x.GetDimNum() == 0 || x.GetShapeSize() == 0, OP_LOGE(context, "x needs an axis, and an element"),
                return ge::GRAPH_FAILED);
    const uint32_t columns = x.GetDim(x.GetDimNum() - 1), rows = x.GetShapeSize() / columns;
    const gert::StorageShape* bias = context->GetOptionalInputShape(2);
    for (const gert::StorageShape* row : {context->GetInputShape(1), bias}) {
        OP_CHECK_IF(row && row->GetStorageShape().GetShapeSize() != columns,
                    OP_LOGE(context, "gamma and bias need one value for each of the %u columns", columns),
                    return ge::GRAPH_FAILED);
    }

    const uint32_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    const uint32_t rowsPerBlock = CeilDiv(rows, cores);
    const uint32_t blocks = CeilDiv(rows, rowsPerBlock);

    RowScaleTilingData tiling;
    tiling.set_rows(rows);
    tiling.set_columns(columns);
    tiling.set_rowsPerBlock(rowsPerBlock);
    tiling.set_tile(TILE);
    tiling.set_alpha(*context->GetAttrs()->GetFloat(0));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(blocks);
    context->SetTilingKey(bias ? WITH_BIAS : PLAIN);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(RowScale).Tiling(Tiling);

}  // namespace optiling
