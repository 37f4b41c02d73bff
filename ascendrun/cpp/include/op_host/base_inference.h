// The operator libraries' usual ways to infer a shape.
#pragma once
#include "base_shapes.h"

namespace Ops::Base {

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context)
{
    const gert::Shape* input = context->GetInputShape(0);
    gert::Shape* output = context->GetOutputShape(0);
    OP_CHECK_IF(!input || !output, D_OP_LOGE(context, "it takes an input and an output"), return ge::GRAPH_FAILED);
    *output = *input;
    return ge::GRAPH_SUCCESS;
}

inline bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* result)
{
    if (IsUnknownRank(*first) || IsUnknownRank(*second)) return SetUnknownRank(*result), true;
    const bool is_first_longer = first->GetDimNum() > second->GetDimNum();
    gert::Shape joined = is_first_longer ? *first : *second;
    const gert::Shape& shorter = is_first_longer ? *second : *first;
    for (size_t axis = 0; axis < shorter.GetDimNum(); ++axis) {
        int64_t& extent = joined[joined.GetDimNum() - shorter.GetDimNum() + axis];
        const int64_t other = shorter[axis];
        if (extent == 1 || (extent == ge::UNKNOWN_DIM && other != 1)) extent = other;
        OP_CHECK_IF(other != extent && other != 1 && other != ge::UNKNOWN_DIM,
                    D_OP_LOGE("", "the shapes %s do not broadcast", ToString({first, second}).c_str()), return false);
    }
    return *result = joined, true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result)
{
    gert::Shape joined;
    for (const gert::Shape* shape : shapes) {
        if (!shape || !BroadcastShape(&joined, shape, &joined)) return false;
    }
    return *result = joined, !shapes.empty();
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs)
{
    std::vector<const gert::Shape*> shapes;
    while (shapes.size() < inputs) shapes.push_back(context->GetInputShape(shapes.size()));
    gert::Shape* output = context->GetOutputShape(0);
    return output && BroadcastShape(shapes, output) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context)
{
    return InferShape4Broadcast(context, 2);
}

}  // namespace Ops::Base

namespace ascendrun {

template <typename T>
ge::graphStatus reduce_shape(gert::Shape input, const T* axes, int32_t count, bool keeps_axes, gert::Shape* result)
{
    if (Ops::Base::IsUnknownRank(input)) return *result = input, ge::GRAPH_SUCCESS;
    const int64_t rank = input.GetDimNum(), bound = rank ? rank : 1;
    bool is_reduced[gert::Shape::kMaxDimNum] = {};
    for (const T* axis = axes; axis < axes + count && (rank || keeps_axes); ++axis) {
        const long long index = *axis;
        OP_CHECK_IF(!Ops::Base::CheckAxisBounds(bound, index),
                    D_OP_LOGE("", "the shape %s has no axis %lld", Ops::Base::ToString(input).c_str(), index),
                    return ge::GRAPH_FAILED);
        is_reduced[(index + bound) % bound] = true;
    }
    result->SetScalar();
    for (int64_t axis = 0; axis < rank; ++axis) {
        if (keeps_axes || !is_reduced[axis]) result->AppendDim(is_reduced[axis] ? 1 : input[axis]);
    }
    return ge::GRAPH_SUCCESS;
}

}  // namespace ascendrun

namespace Ops::Base {

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* input, const T* axes, int32_t count, gert::Shape* result)
{
    return ascendrun::reduce_shape(*input, axes, count, true, result);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* input, const T* axes, int32_t count, gert::Shape* result)
{
    return ascendrun::reduce_shape(*input, axes, count, false, result);
}

template <typename T>
ge::graphStatus ReduceDims(const gert::Shape* input, const gert::Tensor* axes, int32_t count, bool keeps_axes,
                           gert::Shape* result)
{
    return ascendrun::reduce_shape(*input, axes->GetData<T>(), count, keeps_axes, result);
}

inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context)
{
    const gert::Tensor* axes = context->GetInputTensor(1);
    const bool* keeps_axes = context->GetAttrs()->GetBool(0);
    gert::Shape* output = context->GetOutputShape(0);
    OP_CHECK_IF(!axes || !keeps_axes || !output, D_OP_LOGE(context, "it takes axes, an attribute and an output"),
                return ge::GRAPH_FAILED);
    const ge::DataType type = axes->GetDataType();
    OP_CHECK_IF(axes->GetShapeSize() && type != ge::DT_INT32 && type != ge::DT_INT64,
                D_OP_LOGE(context, "the axes must be int32 or int64"), return ge::GRAPH_FAILED);
    const auto reduce = type == ge::DT_INT32 ? ReduceDims<int32_t> : ReduceDims<int64_t>;
    return reduce(context->GetInputShape(0), axes, axes->GetShapeSize(), *keeps_axes, output);
}

}  // namespace Ops::Base
