// The shape that a kernel may note on a tensor. DumpTensor, slice copies and a few library calls read it.
#pragma once
#include "message.h"

// Kernels set this to 0 to save stack. That is no concern here, so a ShapeInfo always has room for K_MAX_DIM.
#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

namespace AscendC {

constexpr int K_MAX_DIM = 8;

struct ShapeInfo {
    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {};
    uint32_t originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;

    constexpr ShapeInfo() = default;

    constexpr ShapeInfo(uint8_t rank, const uint32_t* extents, DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, extents, rank, extents, format) {}

    constexpr ShapeInfo(uint8_t rank, const uint32_t* extents, uint8_t originalRank, const uint32_t* originalExtents,
                        DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format)
    {
        for (int i = 0; i < K_MAX_DIM; ++i) {
            shape[i] = i < rank ? extents[i] : 0;
            originalShape[i] = i < originalRank ? originalExtents[i] : 0;
        }
    }

    constexpr ShapeInfo original() const { return ShapeInfo(originalShapeDim, originalShape, dataFormat); }

    void write_to(ascendrun::Message& message) const
    {
        message.put(ascendrun::Items<uint32_t>{shape, shapeDim < K_MAX_DIM ? shapeDim : K_MAX_DIM});
    }
};

constexpr uint64_t GetShapeSize(const ShapeInfo& info)
{
    uint64_t size = 1;
    for (int i = 0; i < info.shapeDim && i < K_MAX_DIM; ++i) size *= info.shape[i];
    return size;
}

}  // namespace AscendC
