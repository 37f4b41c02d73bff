// Shapes, tensors and attributes, as a context hands them out.
#pragma once
#include <initializer_list>
#include <memory>

#include "types.h"

namespace gert {

struct Shape {
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() {}
    Shape(const std::initializer_list<int64_t>& extents);

    bool operator==(const Shape& other) const;
    bool operator!=(const Shape& other) const { return !(*this == other); }
    const int64_t& operator[](size_t axis) const { return extents_[axis]; }
    int64_t& operator[](size_t axis) { return extents_[axis]; }
    bool IsScalar() const { return !rank_; }
    void SetScalar() { rank_ = 0; }
    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? extents_[axis] : kInvalidDimValue; }
    void SetDim(size_t axis, int64_t extent);
    Shape& AppendDim(int64_t extent);
    int64_t GetShapeSize() const;

private:
    size_t rank_ = 0;
    int64_t extents_[kMaxDimNum] = {};
};

struct StorageShape {
    StorageShape() {}
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_, storage_;
};

// No tensor here is a view, so no context hands out a stride.
struct Stride : Shape {
    using Shape::Shape;
    int64_t GetStride(size_t axis) const { return GetDim(axis); }
    void SetStride(size_t axis, int64_t step) { SetDim(axis, step); }
    Stride& AppendStride(int64_t step) { return AppendDim(step), *this; }
};

// No tensor here has axes added for its format.
class ExpandDimsType {
public:
    uint64_t GetFullSize() const { return 0; }
    bool IsExpandIndex(uint64_t) const { return false; }
    bool operator==(const ExpandDimsType&) const { return true; }
    ge::graphStatus Expand(Shape&) const { return ge::GRAPH_SUCCESS; }
    ge::graphStatus Expand(const Shape& shape, Shape& result) const { return result = shape, ge::GRAPH_SUCCESS; }
};

struct StorageFormat {
    StorageFormat() {}
    StorageFormat(ge::Format origin, ge::Format storage, const ExpandDimsType&) : origin_(origin), storage_(storage) {}

    ge::Format GetOriginFormat() const { return origin_; }
    ge::Format GetStorageFormat() const { return storage_; }
    ExpandDimsType GetExpandDimsType() const { return {}; }
    void SetOriginFormat(ge::Format format) { origin_ = format; }
    void SetStorageFormat(ge::Format format) { storage_ = format; }
    bool operator==(const StorageFormat& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageFormat& other) const { return !(*this == other); }

private:
    ge::Format origin_ = ge::FORMAT_ND, storage_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return format_; }
    StorageFormat& MutableFormat() { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
    ExpandDimsType GetExpandDimsType() const { return {}; }
    bool IsExist() const { return true; }
    void SetDataType(ge::DataType type) { type_ = type; }
    void SetOriginFormat(ge::Format format) { format_.SetOriginFormat(format); }
    void SetStorageFormat(ge::Format format) { format_.SetStorageFormat(format); }

private:
    ge::DataType type_ = ge::DT_UNDEFINED;
    StorageFormat format_;
};

enum TensorPlacement : int32_t { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };
using TensorAddress = void*;

// Its address is null unless the input is declared to be read on the host.
class Tensor : public CompileTimeTensorDesc {
public:
    Tensor() {}
    Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type)
        : Tensor(shape, format, kTensorPlacementEnd, type, nullptr) {}
    Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
           TensorAddress address);

    template <typename T> const T* GetData() const { return static_cast<const T*>(address_); }
    template <typename T> T* GetData() { return static_cast<T*>(address_); }
    const void* GetAddr() const { return address_; }
    void* GetAddr() { return address_; }
    size_t GetSize() const { return bytes_; }
    void SetSize(size_t bytes) { bytes_ = bytes; }
    TensorPlacement GetPlacement() const { return placement_; }
    void SetPlacement(TensorPlacement placement) { placement_ = placement; }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }

private:
    StorageShape shape_;
    TensorPlacement placement_ = kTensorPlacementEnd;
    TensorAddress address_ = nullptr;
    size_t bytes_ = 0;
};

template <typename T>
class Range {
public:
    Range() {}
    Range(T* least, T* most) : least_(least), most_(most) {}
    explicit Range(T* only) : Range(only, only) {}

    bool operator==(const Range& other) const { return *least_ == *other.least_ && *most_ == *other.most_; }
    const T* GetMin() const { return least_; }
    const T* GetMax() const { return most_; }
    T* GetMin() { return least_; }
    T* GetMax() { return most_; }
    void SetMin(T* least) { least_ = least; }
    void SetMax(T* most) { most_ = most; }

private:
    T *least_ = nullptr, *most_ = nullptr;
};

using TensorRange = Range<Tensor>;

// Its elements follow it. project/host_side/request.py writes this layout and the next.
class ContinuousVector {
public:
    template <typename T>
    static std::unique_ptr<uint8_t[]> Create(size_t capacity, size_t& bytes)
    {
        std::unique_ptr<uint8_t[]> memory(new uint8_t[bytes = sizeof(ContinuousVector) + capacity * sizeof(T)]);
        reinterpret_cast<ContinuousVector*>(memory.get())->Init(capacity);
        return memory;
    }

    template <typename T>
    static std::unique_ptr<uint8_t[]> Create(size_t capacity)
    {
        size_t bytes;
        return Create<T>(capacity, bytes);
    }

    void Init(size_t capacity) { capacity_ = capacity, size_ = 0; }
    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return capacity_; }
    const void* GetData() const { return this + 1; }
    void* MutableData() { return this + 1; }

    ge::graphStatus SetSize(size_t size)
    {
        return size > capacity_ ? ge::GRAPH_PARAM_OUT_OF_RANGE : (size_ = size, ge::GRAPH_SUCCESS);
    }

private:
    size_t capacity_, size_;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
    T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

// The offset of each vector follows it.
class ContinuousVectorVector {
public:
    size_t GetSize() const { return size_; }

    const ContinuousVector* Get(size_t index) const
    {
        return reinterpret_cast<const ContinuousVector*>(reinterpret_cast<const char*>(this) + (&size_)[1 + index]);
    }

private:
    size_t size_;
};

class RuntimeAttrs {
public:
    explicit RuntimeAttrs(ascendrun::Span<const void*> values) : values_(values) {}

    template <typename T>
    const T* GetAttrPointer(size_t index) const { return static_cast<const T*>(at(index)); }
    size_t GetAttrNum() const { return values_.size; }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    const Tensor* GetTensor(size_t) const { ascendrun::refuse("an attribute that is a tensor"); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
    auto GetListListFloat(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

private:
    const void* at(size_t index) const { return index < values_.size ? values_.first[index] : nullptr; }

    ascendrun::Span<const void*> values_;
};

}  // namespace gert
