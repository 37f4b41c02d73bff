// The operator libraries' helpers for shapes.
#pragma once
#include "log.h"

namespace Ops::Base {

template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis)
{
    const int64_t count = rank, index = axis;
    return count ? -count <= index && index < count : !index;
}

inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }

inline void SetUnknownShape(int64_t rank, gert::Shape& shape)
{
    if (rank >= 0) shape.SetScalar();
    while (rank-- > 0) shape.AppendDim(ge::UNKNOWN_DIM);
}

inline bool IsUnknownShape(const gert::Shape& shape)
{
    return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM);
}

}  // namespace Ops::Base
