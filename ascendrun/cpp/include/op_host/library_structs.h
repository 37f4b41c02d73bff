// The tiling structs of the library's calls, which a project nests in its own.
#pragma once
#include "core.h"

namespace AscendC {
using TensorDataType = ge::DataType;
using TensorShape = ge::Shape;
}

// Those of the simulated calls, and their size queries. The build writes it from the device's table.
#include "../library_queries.h"

// The calls that take the rest are not simulated, so nothing fills them. Host code reaches a field by name or by
// its accessors, and knows each struct in three namespaces.
#define ASCENDRUN_WORD(T, name) \
    T name = 0; void set_##name(T value) { name = value; } T get_##name() const { return name; }
#define ASCENDRUN_LIBRARY_STRUCT(Name, fields)                                                                     \
    namespace AscendC::tiling {                                                                                    \
    struct Name {                                                                                                  \
        fields                                                                                                     \
        size_t GetDataSize() const { return sizeof *this; }                                                        \
        void SaveToBuffer(void* buffer, size_t capacity) const { memcpy_s(buffer, capacity, this, sizeof *this); } \
    };                                                                                                             \
    }                                                                                                              \
    using AscendC::tiling::Name;                                                                                   \
    namespace optiling { using AscendC::tiling::Name; }

#define U_(name) ASCENDRUN_WORD(uint32_t, name)
#define F_(name) ASCENDRUN_WORD(float, name)

ASCENDRUN_LIBRARY_STRUCT(GroupNormTiling,
    U_(n) U_(c) U_(hw) U_(g) U_(d) U_(hwAlignSize) U_(dhwAlignSize) U_(inputXSize) U_(meanVarSize) U_(numberOfTmpBuf)
    U_(meanTmpTensorPos) U_(meanTmpTensorSize) U_(varianceTmpTensorPos) U_(varianceTmpTensorSize) U_(tmpBufSize)
    U_(oneTmpSize) U_(firstTmpStartPos) U_(secondTmpStartPos) U_(thirdTmpStartPos) U_(loopRound) U_(inputRoundSize)
    U_(inputTailSize) U_(inputTailPos) U_(meanVarRoundSize) U_(meanVarTailSize) U_(meanVarTailPos) U_(bshCurLength)
    U_(bsCurLength) F_(factor) ASCENDRUN_WORD(bool, smallShape))
ASCENDRUN_LIBRARY_STRUCT(BatchNormTiling,
    U_(originalBLength) U_(meanVarSize) U_(meanTmpTensorPos) U_(varianceTmpTensorPos) U_(tmpBufSize) U_(oneTmpSize)
    U_(firstTmpStartPos) U_(secondTmpStartPos) U_(thirdTmpStartPos) U_(loopRound) U_(inputTailSize) U_(inputTailPos)
    U_(meanVarTailSize) U_(meanVarTailPos) U_(bshCurLength) U_(shCurLength) F_(firstDimValueBack) U_(castHalfRepStride)
    U_(shCurLengthBlockNum) U_(castHalfOutRepStride))

#undef U_
#undef F_
