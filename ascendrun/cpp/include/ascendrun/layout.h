// Shapes and strides as tuples. Only TransData reads them.
#pragma once
#include <tuple>

#include "message.h"

namespace AscendC {

template <typename... Lengths> using Shape = std::tuple<Lengths...>;
template <typename... Steps> using Stride = std::tuple<Steps...>;

template <typename... Lengths> constexpr Shape<Lengths...> MakeShape(const Lengths&... lengths) { return {lengths...}; }
template <typename... Steps> constexpr Stride<Steps...> MakeStride(const Steps&... steps) { return {steps...}; }

template <typename ShapeType, typename StrideType>
class Layout {
public:
    constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {}) : shape_(shape), stride_(stride) {}

    constexpr const ShapeType& GetShape() const { return shape_; }
    constexpr const StrideType& GetStride() const { return stride_; }

    void write_to(ascendrun::Message& message) const
    {
        std::apply([&](const auto&... lengths) { message.list(static_cast<int64_t>(lengths)...); }, shape_);
    }

private:
    ShapeType shape_;
    StrideType stride_;
};

template <typename ShapeType, typename StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType& stride)
{
    return {shape, stride};
}

template <typename Source, typename Target>
struct TransDataParams {
    Source srcLayout;
    Target dstLayout;

    void write_to(ascendrun::Message& message) const { message.list(srcLayout, dstLayout); }
};

}  // namespace AscendC
