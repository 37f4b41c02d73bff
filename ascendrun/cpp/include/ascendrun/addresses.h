// What the thin forms in generate/thin/ need in order to hand their arguments to a call of the API.
#pragma once
#include "tensors.h"

namespace ascendrun::thin {

// The tensor at a pointer from GetPhyAddr, whole or cut to 32 bits, or at a plain offset into the position's memory.
template <typename T>
AscendC::LocalTensor<T> local(const T* address, AscendC::TPosition position = AscendC::TPosition::VECCALC)
{
    const Beside beside{reinterpret_cast<intptr_t>(address)};
    return AscendC::LocalTensor<T>::at(call<Place>("tensor_at", TypeOf<T>{}, position, beside));
}

template <typename T>
AscendC::GlobalTensor<T> global(const T* address)
{
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(const_cast<T*>(address));
    return tensor;
}

#if ASCENDRUN_ARCH == 3510
template <typename> constexpr bool is_950 = true;
#else
template <typename> constexpr bool is_950 = false;
#endif

inline uint8_t byte_stride(uint16_t stride)
{
    if (stride > UINT8_MAX) refuse("an intrinsic with a repeat stride above 255");
    return stride;
}

inline void require_plain_strides(bool repeatStrideMode, bool strideSizeMode)
{
    if (repeatStrideMode || strideSizeMode) refuse("an intrinsic with repeatStrideMode or strideSizeMode");
}

// Fields of one width in a word, the first lowest.
inline uint64_t packed(int bits, std::initializer_list<uint64_t> fields)
{
    uint64_t word = 0;
    for (size_t i = 0; i < fields.size(); ++i) word |= fields.begin()[i] << (bits * i);
    return word;
}

struct Mask {
    uint64_t words[2];  // the low one first
    uint64_t is_counter;

    static Mask of_core() { return call<Mask>("mask"); }
    void restore() const { call("restore_mask", words[0], words[1], is_counter); }
};

}  // namespace ascendrun::thin
