// Shapes, strides and coordinates as tuples.
#pragma once
#include <tuple>

#include "message.h"

namespace AscendC {

template <typename... Lengths> using Shape = std::tuple<Lengths...>;
template <typename... Steps> using Stride = std::tuple<Steps...>;
template <typename... Indices> using Coord = std::tuple<Indices...>;

template <typename... Indices> constexpr Coord<Indices...> MakeCoord(const Indices&... indices) { return {indices...}; }
template <typename... Lengths> constexpr Shape<Lengths...> MakeShape(const Lengths&... lengths) { return {lengths...}; }
template <typename... Steps> constexpr Stride<Steps...> MakeStride(const Steps&... steps) { return {steps...}; }

template <typename ShapeType, typename StrideType>
class Layout {
public:
    constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {}) : shape_(shape), stride_(stride) {}

    constexpr const ShapeType& GetShape() const { return shape_; }
    constexpr const StrideType& GetStride() const { return stride_; }

    // The offset of a coordinate that has a number for each axis.
    template <typename... Indices>
    constexpr auto operator()(const Coord<Indices...>& coord) const
    {
        return offset(coord, std::index_sequence_for<Indices...>{});
    }

    void write_to(ascendrun::Message& message) const
    {
        std::apply([&](const auto&... lengths) { message.list(static_cast<int64_t>(lengths)...); }, shape_);
    }

private:
    template <typename Point, std::size_t... Axis>
    constexpr auto offset(const Point& coord, std::index_sequence<Axis...>) const
    {
        return ((std::get<Axis>(coord) * std::get<Axis>(stride_)) + ...);
    }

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
