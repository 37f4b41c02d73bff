// The operator libraries' ways to read an input's values on the host.
#pragma once
#include "log.h"

namespace ascendrun {

// Calls `use` with a zero of the tensor's type, if that is an index type.
template <typename Use>
bool with_index_type(const gert::Tensor* tensor, Use use)
{
    switch (tensor ? tensor->GetDataType() : ge::DT_UNDEFINED) {
        case ge::DT_INT32: return use(int32_t{});
        case ge::DT_INT64: return use(int64_t{});
        case ge::DT_UINT32: return use(uint32_t{});
        case ge::DT_UINT64: return use(uint64_t{});
        default: return false;
    }
}

inline bool has_values(const gert::Tensor* tensor)
{
    if (!tensor->GetAddr()) D_OP_LOGE("", "an input's values are read, but it is not declared with ValueDepend");
    return tensor->GetAddr();
}

}  // namespace ascendrun

namespace Ops::Base {

using namespace ge;

template <typename Element, typename T>
bool GetValueToInteger(const gert::Tensor* tensor, T& value)
{
    if (!ascendrun::has_values(tensor) || !tensor->GetSize()) return false;
    value = static_cast<T>(*tensor->GetData<Element>());
    return true;
}

template <typename Element>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape)
{
    if (!ascendrun::has_values(tensor)) return false;
    shape.SetScalar();
    for (int64_t index = 0; index < tensor->GetShapeSize(); ++index) shape.AppendDim(tensor->GetData<Element>()[index]);
    return true;
}

template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t input, T& value)
{
    const gert::Tensor* tensor = context->GetInputTensor(input);
    const auto read = [&](auto zero) { return GetValueToInteger<decltype(zero)>(tensor, value); };
    return ascendrun::with_index_type(tensor, read);
}

template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& shape)
{
    const gert::Tensor* tensor = context->GetInputTensor(input);
    const auto read = [&](auto zero) { return GetValueToShape<decltype(zero)>(tensor, shape); };
    return ascendrun::with_index_type(tensor, read);
}

}  // namespace Ops::Base
