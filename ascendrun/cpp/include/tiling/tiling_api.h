// The host's queries for the scratch space of library calls.
#pragma once
#include <vector>

#include "../ascendrun/shape.h"
#include "../register/tilingdata_base.h"
#include "platform/platform_ascendc.h"

namespace ge {

#ifdef DT_FLOAT  // in a kernel with no main() these names are macros
enum DataType : int {};
#else
enum DataType {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64,
    DT_DOUBLE, DT_BOOL, DT_BF16 = 27
};
#endif

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& extents) : extents_(extents) {}

    size_t GetDimNum() const { return extents_.size(); }
    int64_t GetDim(size_t axis) const { return axis < extents_.size() ? extents_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return extents_; }

    int64_t GetShapeSize() const
    {
        int64_t size = !extents_.empty();
        for (int64_t extent : extents_) size *= extent;
        return size;
    }

    void write_to(ascendrun::Message& message) const
    {
        message.put(ascendrun::Items<int64_t>{extents_.data(), static_cast<int64_t>(extents_.size())});
    }

private:
    std::vector<int64_t> extents_;
};

}  // namespace ge

namespace AscendC {
using TensorDataType = ge::DataType;
using TensorShape = ge::Shape;
}

// The queries that the sources name.
__ascendrun_queries__
