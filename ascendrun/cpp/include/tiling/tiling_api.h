// The host's queries for the scratch space and the tiling of library calls.
#pragma once
#include <iostream>  // the vendor's samples count on it
#include <vector>

#include "../ascendrun/shape.h"
#include "../register/tilingdata_base.h"
#include "platform/platform_ascendc.h"

#ifdef DT_FLOAT  // in a kernel with no main() these names are macros
namespace ge { enum DataType : int {}; }
#else
#include "../op_host/codes.h"
#endif

namespace ge {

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

#ifndef DT_FLOAT
#include "matmul_classes.h"
#endif
