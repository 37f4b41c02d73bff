// What the graph engine offers for types, formats and strings.
#pragma once
#include <functional>
#include <string>
#include <vector>

#include "codes.h"
#include "link.h"

using UINT32 = uint32_t;
#define VAR_UNUSED __attribute__((unused))
#define GE_FUNC_HOST_VISIBILITY
#define GE_FUNC_DEV_VISIBILITY
#define GE_FUNC_VISIBILITY
#define FMK_FUNC_HOST_VISIBILITY
#define FMK_FUNC_DEV_VISIBILITY
#define ATTRIBUTED_DEPRECATED(replacement)

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2, SHAPE_RANGE_LOWER_LIMIT = 0;
constexpr int32_t kDataTypeSizeBitOffset = 1000;
constexpr uint32_t kBitNumOfOneByte = 8;
extern const std::vector<int64_t> UNKNOWN_SHAPE, UNKNOWN_RANK, DUMMY_SHAPE;

int GetSizeByDataType(DataType type);
int64_t GetSizeInBytes(int64_t count, DataType type);
const char* GetFormatName(Format format);

// A format's word has the format in its low byte, then two bytes of sub-format, then four bits for C0.
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xffff; }
inline int32_t GetC0Format(int32_t format) { return format >> 24 & 0xf; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format); }
inline bool HasC0Format(int32_t format) { return GetC0Format(format); }
inline int64_t GetC0Value(int32_t format) { return HasC0Format(format) ? 1 << (GetC0Format(format) - 1) : -1; }
inline int32_t GetFormatFromSub(int32_t format, int32_t sub) { return (format & 0xff) | (sub & 0xffff) << 8; }
inline int32_t GetFormatFromC0(int32_t format, int32_t c0) { return (format & 0xffffff) | (c0 & 0xf) << 24; }

inline int32_t GetFormatFromSubAndC0(int32_t format, int32_t sub, int32_t c0)
{
    return GetFormatFromC0(GetFormatFromSub(format, sub), c0);
}

template <typename A, typename B, typename Result>
bool MulOverflow(A a, B b, Result& result) { return __builtin_mul_overflow(a, b, &result); }
template <typename A, typename B, typename Result>
bool AddOverflow(A a, B b, Result& result) { return __builtin_add_overflow(a, b, &result); }

class AscendString {
public:
    AscendString() = default;
    AscendString(const char* text) : text_(text ? text : "") {}
    AscendString(const char* text, size_t length) : text_(text ? text : "", text ? length : 0) {}

    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    size_t Find(const AscendString& part) const { return text_.find(part.text_); }
    size_t Hash() const { return std::hash<std::string>()(text_); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }
    bool operator>(const AscendString& other) const { return text_ > other.text_; }
    bool operator<=(const AscendString& other) const { return text_ <= other.text_; }
    bool operator>=(const AscendString& other) const { return text_ >= other.text_; }

private:
    std::string text_;
};

class TypeUtils {
public:
    static std::string DataTypeToSerialString(DataType type);
    static std::string FormatToSerialString(Format format);
    static DataType SerialStringToDataType(const std::string& name);
    static Format SerialStringToFormat(const std::string& name);
    static bool GetDataTypeLength(DataType type, uint32_t& length);

    static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
    static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
    static DataType AscendStringToDataType(const AscendString& name)
    {
        return SerialStringToDataType(name.GetString());
    }
    static Format AscendStringToFormat(const AscendString& name) { return SerialStringToFormat(name.GetString()); }
    static Format DataFormatToFormat(const std::string& name) { return SerialStringToFormat(name); }
    static Format DataFormatToFormat(const AscendString& name) { return AscendStringToFormat(name); }
};

// The shape that the library's size queries take.
class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& extents) : extents_(extents) {}

    size_t GetDimNum() const { return extents_.size(); }
    int64_t GetDim(size_t axis) const { return axis < extents_.size() ? extents_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return extents_; }
    graphStatus SetDim(size_t axis, int64_t extent);
    int64_t GetShapeSize() const;
    void write_to(ascendrun::Message& message) const;

private:
    std::vector<int64_t> extents_;
};

}  // namespace ge

template <>
struct std::hash<ge::AscendString> {
    size_t operator()(const ge::AscendString& text) const { return text.Hash(); }
};

namespace ascendrun {
// As the enumerators are spelt.
const char* name_of(ge::DataType type);
const char* name_of(ge::Format format);
}  // namespace ascendrun
