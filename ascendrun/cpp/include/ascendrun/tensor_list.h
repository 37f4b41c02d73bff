// Lists of tensors in global memory. The device reads and checks their layout.
#pragma once
#include "tensors.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* extents) { extents_ = extents; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    T* GetDataPtr() const { return data_; }

    uint64_t GetShape(uint32_t axis) const
    {
        return ascendrun::call<uint64_t>("list_extent", list_, index_, axis);
    }

    // Its size is in bytes, as the vendor's is.
    GlobalTensor<T> GetDataObj() const
    {
        uint64_t size = sizeof(T);
        for (uint32_t axis = 0; axis < rank_; ++axis) size *= GetShape(axis);
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    const void* list_ = nullptr;
    T* data_ = nullptr;
    uint64_t* extents_ = nullptr;
    uint64_t rank_ = 0, index_ = 0;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;

    ListTensorDesc(const void* list, uint32_t bytes = ~0u, uint32_t count = ~0u)
    {
        Init(list, bytes, count);
    }

    void Init(const void* list, uint32_t bytes = ~0u, uint32_t count = ~0u)
    {
        size_ = ascendrun::call<uint32_t>("list_size", list_ = list, bytes, count);
    }

    uint32_t GetSize() const { return size_; }

    template <typename T>
    T* GetDataPtr(uint32_t index) const
    {
        return ascendrun::call<T*>("list_pointer", list_, index);
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& description, uint32_t index) const
    {
        description.list_ = list_;
        description.index_ = index;
        description.data_ = GetDataPtr<T>(index);
        description.rank_ = ascendrun::call<uint64_t>("list_extent", list_, index, nullptr);
        for (uint32_t axis = 0; description.extents_ && axis < description.rank_; ++axis) {
            description.extents_[axis] = description.GetShape(axis);
        }
    }

private:
    const void* list_ = nullptr;
    uint32_t size_ = 0;
};

}  // namespace AscendC
