// Types, formats and shapes: their sizes and their names.

template class std::vector<ge::DataType>;
template class std::vector<ge::Format>;

namespace ascendrun {

const char* name_of(ge::DataType type)
{
#define ASCENDRUN_CASE(name, number, size) if (type == number) return #name;
    ASCENDRUN_DATA_TYPES(ASCENDRUN_CASE)
#undef ASCENDRUN_CASE
    return "DT_UNDEFINED";
}

const char* name_of(ge::Format format)
{
#define ASCENDRUN_NAME(name) "FORMAT_" #name,
    static const char* const names[] = {ASCENDRUN_FORMATS(ASCENDRUN_NAME)};
    const int32_t primary = ge::GetPrimaryFormat(format);
    return names[primary < ge::FORMAT_END ? primary : ge::FORMAT_RESERVED];
}

// The enumerator below `end` that `spelt` gives this name.
template <typename Enum, typename Spelt>
static Enum named(const char* name, Enum end, Enum otherwise, Spelt spelt)
{
    for (int number = 0; number < end; ++number) {
        const Enum each = static_cast<Enum>(number);
        if (!std::strcmp(c_text(spelt(each)), name) && std::strcmp(name, c_text(spelt(otherwise)))) return each;
    }
    return otherwise;
}

}  // namespace ascendrun

namespace ge {

const std::vector<int64_t> UNKNOWN_SHAPE = {-1}, UNKNOWN_RANK = {-2}, DUMMY_SHAPE = {-3};

int GetSizeByDataType(DataType type)
{
#define ASCENDRUN_CASE(name, number, size) if (type == number) return size;
    ASCENDRUN_DATA_TYPES(ASCENDRUN_CASE)
#undef ASCENDRUN_CASE
    return -1;
}

int64_t GetSizeInBytes(int64_t count, DataType type)
{
    const int size = GetSizeByDataType(type);
    if (count < 0 || size < 0) return -1;
    return size > kDataTypeSizeBitOffset ? (count * (size - kDataTypeSizeBitOffset) + 7) / 8 : count * size;
}

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t& length)
{
    const int size = GetSizeByDataType(type);
    if (size > 0) length = size;
    return size > 0;
}

const char* GetFormatName(Format format) { return ascendrun::name_of(format) + std::strlen("FORMAT_"); }
std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }
std::string TypeUtils::DataTypeToSerialString(DataType type)
{
    return type == DT_BF16 ? "DT_BFLOAT16" : ascendrun::name_of(type);
}

DataType TypeUtils::SerialStringToDataType(const std::string& name)
{
    return ascendrun::named(name.c_str(), DT_MAX, DT_UNDEFINED, DataTypeToSerialString);
}

Format TypeUtils::SerialStringToFormat(const std::string& name)
{
    return ascendrun::named(name.c_str(), FORMAT_END, FORMAT_RESERVED, GetFormatName);
}

graphStatus Shape::SetDim(size_t axis, int64_t extent)
{
    return axis < extents_.size() ? (extents_[axis] = extent, GRAPH_SUCCESS) : GRAPH_FAILED;
}

int64_t Shape::GetShapeSize() const
{
    int64_t size = !extents_.empty();
    for (size_t axis = 0; axis < extents_.size(); ++axis) {
        if (extents_[axis] < 0) return UNKNOWN_DIM;
        size *= extents_[axis];
    }
    return size;
}

void Shape::write_to(ascendrun::Message& message) const { message.put(extents_); }

}  // namespace ge

namespace gert {

Shape::Shape(const std::initializer_list<int64_t>& extents)
{
    if (extents.size() > kMaxDimNum) return;
    for (int64_t extent : extents) AppendDim(extent);
}

bool Shape::operator==(const Shape& other) const
{
    return rank_ == other.rank_ && !std::memcmp(extents_, other.extents_, rank_ * sizeof *extents_);
}

// As the vendor's, it raises the rank only to `axis`, so the extent that it sets past the end stays outside.
void Shape::SetDim(size_t axis, int64_t extent)
{
    if (axis >= kMaxDimNum) return;
    extents_[axis] = extent;
    if (rank_ < axis) rank_ = axis;
}

Shape& Shape::AppendDim(int64_t extent)
{
    if (rank_ < kMaxDimNum) extents_[rank_++] = extent;
    return *this;
}

int64_t Shape::GetShapeSize() const
{
    int64_t size = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
        if (ge::MulOverflow(size, GetDim(axis), size)) return kInvalidDimValue;
    }
    return size;
}

Tensor::Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
               TensorAddress address)
    : shape_(shape), placement_(placement), address_(address), bytes_(ge::GetSizeInBytes(GetShapeSize(), type))
{
    SetDataType(type);
    MutableFormat() = format;
}

}  // namespace gert

namespace Ops::Base {

std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
std::string ToString(ge::Format format) { return ge::GetFormatName(format); }

std::string ToString(const gert::Shape& shape)
{
    std::string text = "[";
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        text.append(axis ? ", " : "").append(std::to_string(shape[axis]));
    }
    return text += "]";
}

std::string ToString(const std::vector<const gert::Shape*>& shapes)
{
    std::string text = "[";
    for (size_t index = 0; index < shapes.size(); ++index) {
        text.append(index ? ", " : "").append(ToString(*shapes[index]));
    }
    return text += "]";
}

}  // namespace Ops::Base
