// What the functions for graph compilation use, such as that of SetCheckSupport. They are built, but never called.
#pragma once
#include <memory>

#include "types.h"

#define ASCENDRUN_FOR_GRAPHS { ascendrun::refuse((std::string(__func__) + " (graph compilation)").c_str()); }

namespace ge {

using std::function, std::shared_ptr, std::string, std::vector;

class TensorDesc {
public:
    DataType GetDataType() const ASCENDRUN_FOR_GRAPHS
    Format GetFormat() const ASCENDRUN_FOR_GRAPHS
    Format GetOriginFormat() const ASCENDRUN_FOR_GRAPHS
    Shape GetShape() const ASCENDRUN_FOR_GRAPHS
    Shape GetOriginShape() const ASCENDRUN_FOR_GRAPHS
    int64_t GetSize() const ASCENDRUN_FOR_GRAPHS
};

class Operator {
public:
    std::string GetName() const ASCENDRUN_FOR_GRAPHS
    graphStatus GetName(AscendString&) const ASCENDRUN_FOR_GRAPHS
    graphStatus GetOpType(AscendString&) const ASCENDRUN_FOR_GRAPHS
    size_t GetInputsSize() const ASCENDRUN_FOR_GRAPHS
    size_t GetOutputsSize() const ASCENDRUN_FOR_GRAPHS
    template <typename Port> TensorDesc GetInputDesc(const Port&) const ASCENDRUN_FOR_GRAPHS
    template <typename Port> TensorDesc GetOutputDesc(const Port&) const ASCENDRUN_FOR_GRAPHS
    TensorDesc GetInputDescByName(const char*) const ASCENDRUN_FOR_GRAPHS
    TensorDesc GetOutputDescByName(const char*) const ASCENDRUN_FOR_GRAPHS
    TensorDesc GetDynamicInputDesc(const char*, uint32_t) const ASCENDRUN_FOR_GRAPHS
    int32_t GetDynamicInputNum(const char*) const ASCENDRUN_FOR_GRAPHS
    template <typename Name, typename T> graphStatus GetAttr(const Name&, T&) const ASCENDRUN_FOR_GRAPHS
};

}  // namespace ge
