// LocalTensor and GlobalTensor: typed positions in the device's memories.
#pragma once
#include "bridge.h"
#include "element.h"
#include "shape.h"

namespace ascendrun {

// Where a local tensor lies. Buffers are numbered per core, from 1.
struct Place {
    int64_t buffer = 0;
    int64_t start = 0;
    int64_t size = 0;
};

// What both kinds of tensor have.
template <typename T>
struct Tensor {
    using PrimType = T;

    void SetShapeInfo(const AscendC::ShapeInfo& info) { shape_ = info; }
    AscendC::ShapeInfo GetShapeInfo() const { return shape_; }

    AscendC::ShapeInfo shape_;
};

}  // namespace ascendrun

namespace AscendC {

using ::bfloat16_t;
using ::half;
using ::int4b_t;
using TTagType = int32_t;
template <typename T> using PrimT = T;

using TBufHandle = uint8_t*;  // a buffer's number

struct TBuffAddr {
    uint32_t dataLen;
    uint32_t bufferAddr;
    TBufHandle bufferHandle;
    uint8_t logicPos;
};

template <typename T>
class LocalTensor : public ascendrun::Tensor<T> {
public:
    constexpr LocalTensor() = default;

    LocalTensor(TPosition position, uint64_t address, uint32_t size)
        : place_(ascendrun::call<ascendrun::Place>("static_tensor", ascendrun::TypeOf<T>{}, position, address,
                                                   size))
    {
    }

    static LocalTensor at(const ascendrun::Place& place)
    {
        LocalTensor tensor;
        tensor.place_ = place;
        return tensor;
    }

    LocalTensor operator[](uint32_t offset) const
    {
        LocalTensor view = *this;
        // Addresses have 32 bits, so a negative offset wraps round to an earlier element.
        const int64_t elements = static_cast<int32_t>(offset);
        view.place_.start += elements * ascendrun::bits_of<T> / 8;
        view.place_.size = elements < place_.size ? place_.size - elements : 0;
        return view;
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const
    {
        auto view = LocalTensor<U>::at(place_);
        view.place_.size = place_.size * ascendrun::bits_of<T> / ascendrun::bits_of<U>;
        return view;
    }

    TBufHandle GetBufferHandle() const { return reinterpret_cast<TBufHandle>(place_.buffer); }

    // Kernels fill the struct by hand and leave its handle unset, so it counts only if it is one.
    void SetAddr(const TBuffAddr& address)
    {
        const uint32_t size = address.dataLen * int64_t{8} / ascendrun::bits_of<T>;
        place_ = {reinterpret_cast<intptr_t>(address.bufferHandle), address.bufferAddr, size};
        if (ascendrun::call<bool>("starts_in_its_buffer", *this)) return;
        place_ = LocalTensor(static_cast<TPosition>(address.logicPos), address.bufferAddr, size).place_;
    }

    template <typename U>
    void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t offset)
    {
        place_ = source.template ReinterpretCast<T>().place_;
        place_.start = source[offset].place_.start;
    }

    T GetValue(uint32_t index) const
    {
        return ascendrun::from_bits<T>(ascendrun::call<int64_t>("get_value", *this, beside(index)));
    }

    template <typename U = T>
    void SetValue(uint32_t index, U&& value) const
    {
        const T element = static_cast<T>(static_cast<U&&>(value));
        ascendrun::call("set_value", *this, beside(index, ascendrun::to_bits(element)));
    }

    ascendrun::Element<LocalTensor, T> operator()(uint32_t index) const
    {
        return {*this, index};
    }

    // An address in this process, so that a pointer made from it works.
    uint64_t GetPhyAddr(uint32_t offset = 0) const
    {
        return ascendrun::call<uint64_t>("local_address", (*this)[offset]);
    }

    int32_t GetPosition() const
    {
        return ascendrun::call<int32_t>("position", *this);
    }
    uint32_t GetSize() const { return place_.size; }
    uint32_t GetLength() const { return place_.size * ascendrun::bits_of<T> / 8; }
    void SetSize(uint32_t size) { place_.size = size; }
    void SetBufferLen(uint32_t bytes) { place_.size = bytes * int64_t{8} / ascendrun::bits_of<T>; }
    void SetUserTag(TTagType tag) const
    {
        ascendrun::call("set_user_tag", *this, tag);
    }
    TTagType GetUserTag() const
    {
        return ascendrun::call<TTagType>("user_tag", *this);
    }

    T peek(uint32_t index) const
    {
        return ascendrun::from_bits<T>(ascendrun::call<int64_t>("peek", *this, beside(index)));
    }

    void write_to(ascendrun::Message& message) const
    {
        message.tag('l', ascendrun::type_name<T>);
        message.word(place_.buffer);
        message.word(place_.start);
        message.word(place_.size);
    }

    ascendrun::Place place_;

private:
    static ascendrun::Beside beside(uint32_t index, int64_t bits = 0) { return {static_cast<int32_t>(index), bits}; }
};

template <typename T>
class GlobalTensor : public ascendrun::Tensor<T> {
    using Value = std::remove_cv_t<T>;

public:
    void SetGlobalBuffer(T* buffer, uint64_t size = 0)
    {
        const intptr_t address = reinterpret_cast<intptr_t>(buffer);
        allocation_ = ascendrun::call<intptr_t>("find_allocation", ascendrun::Beside{address});
        offset_ = address - allocation_;
        size_ = size;
        tag_ = 'g';
    }

    GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor view = *this;
        view.offset_ += bytes(offset);
        view.size_ = offset < size_ ? size_ - offset : 0;
        return view;
    }

    template <typename U>
    GlobalTensor<U> ReinterpretCast() const
    {
        GlobalTensor<U> view;
        view.tag_ = tag_;
        view.allocation_ = allocation_;
        view.offset_ = offset_;
        view.size_ = size_ * ascendrun::bits_of<T> / ascendrun::bits_of<U>;
        return view;
    }

    Value GetValue(uint64_t index) const
    {
        return ascendrun::from_bits<Value>(ascendrun::call<int64_t>("get_value", moving(bytes(index))));
    }

    void SetValue(uint64_t index, Value value) const
    {
        ascendrun::call("set_value", moving(bytes(index), ascendrun::to_bits(value)));
    }

    ascendrun::Element<GlobalTensor, Value> operator()(uint64_t index) const
    {
        return {*this, static_cast<int64_t>(index)};
    }

    T* GetPhyAddr(uint64_t offset = 0) const { return reinterpret_cast<T*>(allocation_ + offset_ + bytes(offset)); }
    uint64_t GetSize() const { return size_; }

    // The L2 cache changes how long a copy takes, never what it gives.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) { tag_ = mode == CacheMode::CACHE_MODE_DISABLE ? 'b' : 'g'; }

    Value peek(uint64_t index) const
    {
        return ascendrun::from_bits<Value>(ascendrun::call<int64_t>("peek", moving(bytes(index))));
    }

    void write_to(ascendrun::Message& message) const
    {
        message.tag(tag_, ascendrun::type_name<T>);
        message.word(allocation_);
        message.word(offset_);
        message.word(size_);
    }

    // The tensor as its allocation, with its offset beside the words.
    struct Moving {
        char tag;
        intptr_t allocation;
        ascendrun::Beside beside;

        void write_to(ascendrun::Message& message) const
        {
            message.tag(tag, ascendrun::type_name<T>);
            message.word(allocation);
            message.word(beside.position & (sizeof(T) - 1));  // a pointer between two elements decodes differently
            message.word(0);
            beside.write_to(message);
        }
    };

    Moving moving(int64_t further = 0, int64_t bits = 0) const
    {
        return {tag_, allocation_, {offset_ + further, bits}};
    }

    char tag_ = 'g';  // or 'b' if its copies bypass L2
    intptr_t allocation_ = 0;  // the address of its first byte; 0 if the tensor lies in none
    int64_t offset_ = 0;
    uint64_t size_ = 0;

private:
    static int64_t bytes(uint64_t elements) { return static_cast<int64_t>(elements * ascendrun::bits_of<T>) / 8; }
};

}  // namespace AscendC

namespace ascendrun {

// Where the device stores what a call gives through a parameter.
template <typename T> intptr_t output(AscendC::LocalTensor<T>& tensor)
{
    return reinterpret_cast<intptr_t>(&tensor.place_);
}
inline intptr_t output(uint32_t* counts) { return reinterpret_cast<intptr_t>(counts); }

}  // namespace ascendrun
