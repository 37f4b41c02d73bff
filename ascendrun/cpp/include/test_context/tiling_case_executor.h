// How a kernel's unit test runs the project's tiling function. project/unit_tests/tilings.py does the work.
#pragma once
#include <cstring>
#include <iomanip>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "../ascendrun/bridge.h"
#include "../op_host/codes.h"

using namespace std;  // tests count on it

namespace ascendrun {

template <typename T>
std::string json_of(const std::vector<T>& items);

template <typename T>
std::string json_of(const T& value)
{
    std::ostringstream text;
    if constexpr (std::is_floating_point_v<T>) text << '"' << std::hexfloat << value << '"';
    else if constexpr (std::is_integral_v<T>) text << +value;
    else if constexpr (std::is_convertible_v<T, std::string>) text << std::quoted(std::string(value));
    else text << value.json;
    return text.str();
}

template <typename T>
std::string json_of(const std::vector<T>& items)
{
    std::string text;
    for (size_t at = 0; at < items.size(); ++at) text += (at ? "," : "") + json_of<T>(items[at]);
    return "[" + text + "]";
}

template <typename... Values>
std::string json_list(const Values&... values)
{
    std::string text;
    ((text += "," + json_of(values)), ...);
    return "[" + text.substr(1) + "]";
}

struct AnyValue {
    template <typename T>
    static AnyValue CreateFrom(const T& value) { return {json_of(value)}; }

    std::string json;
};

// The test's own stand-in for what TilingParse would have worked out.
struct CompileInfo {
    CompileInfo(std::nullptr_t = nullptr) {}

    template <typename T>
    CompileInfo(T* info) : address(reinterpret_cast<uintptr_t>(info))
    {
        if constexpr (!std::is_void_v<T>) size = sizeof(T);
    }

    uint64_t address = 0, size = 0;
};

}  // namespace ascendrun

namespace Ops::Math { using AnyValue = ::ascendrun::AnyValue; }
namespace Ops::NN { using AnyValue = ::ascendrun::AnyValue; }

namespace gert {

struct Shape {
    Shape(std::initializer_list<int64_t> extents = {}) : extents(extents) {}

    Shape& AppendDim(int64_t extent) { return extents.push_back(extent), *this; }
    size_t GetDimNum() const { return extents.size(); }
    int64_t GetDim(size_t axis) const { return extents.at(axis); }

    std::vector<int64_t> extents;
};

struct StorageShape {
    StorageShape() {}
    StorageShape(std::initializer_list<int64_t> origin, std::initializer_list<int64_t> storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }

private:
    Shape origin_, storage_;
};

struct TilingContextPara {
    struct TensorDescription {
        TensorDescription(const StorageShape& shape, ge::DataType type, ge::Format format, bool is_known = false,
                          const void* values = nullptr)
            : json(ascendrun::json_list(type_name(type), shape.GetStorageShape().extents, format_name(format),
                                        is_known ? reinterpret_cast<uintptr_t>(values) : 0)) {}

        std::string json;
    };

    struct OpAttr {
        OpAttr(const std::string&, const ascendrun::AnyValue& value) : json(value.json) {}  // only the order counts

        std::string json;
    };

    using Tensors = std::vector<TensorDescription>;
    using Attributes = std::vector<OpAttr>;
    using Counts = std::vector<uint32_t>;
#define ASCENDRUN_CHIP ascendrun::CompileInfo info = {}, uint64_t cores = 64, uint64_t ub = 262144, uint64_t = 0

    TilingContextPara(const std::string& name, const Tensors& inputs, const Tensors& outputs, const Attributes& attrs,
                      const Counts& input_counts, const Counts& output_counts, ASCENDRUN_CHIP)
        : json(ascendrun::json_list(name, inputs, input_counts, outputs, output_counts, attrs, info.address, info.size,
                                    cores, ub)) {}
    TilingContextPara(const std::string& name, const Tensors& inputs, const Tensors& outputs,
                      const Counts& input_counts, const Counts& output_counts, ASCENDRUN_CHIP)
        : TilingContextPara(name, inputs, outputs, {}, input_counts, output_counts, info, cores, ub) {}
    TilingContextPara(const std::string& name, const Tensors& inputs, const Tensors& outputs, const Attributes& attrs,
                      ASCENDRUN_CHIP)
        : TilingContextPara(name, inputs, outputs, attrs, Counts(), Counts(), info, cores, ub) {}
    TilingContextPara(const std::string& name, const Tensors& inputs, const Tensors& outputs, ASCENDRUN_CHIP)
        : TilingContextPara(name, inputs, outputs, Attributes(), info, cores, ub) {}
#undef ASCENDRUN_CHIP

    std::string json;

private:
    static const char* type_name(ge::DataType type)
    {
#define ASCENDRUN_NAMED(name, number, size) type == number ? #name:
        return ASCENDRUN_DATA_TYPES(ASCENDRUN_NAMED) "";
#undef ASCENDRUN_NAMED
    }

    static const char* format_name(ge::Format format)
    {
#define ASCENDRUN_NAMED(name) format == ge::FORMAT_##name ? "FORMAT_" #name:
        return ASCENDRUN_FORMATS(ASCENDRUN_NAMED) "";
#undef ASCENDRUN_NAMED
    }
};

}  // namespace gert

struct TilingInfo {
    int64_t tilingKey = -1;
    std::vector<int64_t> workspaceSizes;
    std::unique_ptr<uint8_t[]> tilingData;
    size_t tilingDataSize = 0;
    size_t blockNum = 0;
};

inline bool ExecuteTiling(const gert::TilingContextPara& call, TilingInfo& result)
{
    const auto* words = ascendrun::host_call<const int64_t*>("execute_tiling", ascendrun::Text{call.json.c_str()});
    if (!words) return false;
    const int64_t *workspaces = words + 4, *data = workspaces + words[3];
    result = {words[0], {workspaces, data}, std::make_unique<uint8_t[]>(words[2]), size_t(words[2]), size_t(words[1])};
    std::memcpy(result.tilingData.get(), data, words[2]);
    return true;
}
