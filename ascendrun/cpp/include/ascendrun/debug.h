// Printing from a kernel, and its assertions.
#pragma once
#include <assert.h>

#include <cstdio>

#include "tensors.h"

namespace ascendrun {

// C's printf cannot take half, bfloat16_t or `tensor(index)`, which a chip's can.
template <typename T>
auto printable(T&& value)
{
    using Plain = std::decay_t<T>;
    if constexpr (std::is_class_v<Plain>) return +static_cast<T&&>(value);
    else return value;
}

template <typename Tensor>
void dump(const Tensor& tensor, uint32_t label, uint32_t count, const AscendC::ShapeInfo& shape)
{
    std::fflush(stdout);
    call("dump_tensor", tensor, label, count, shape);
}

}  // namespace ascendrun

template <typename... Values, typename = std::enable_if_t<(std::is_class_v<std::decay_t<Values>> || ...)>>
int printf(const char* format, Values&&... values)
{
    return std::printf(format, ascendrun::printable(static_cast<Values&&>(values))...);
}

namespace AscendC {

using ::printf;

template <typename... Values>
void PRINTF(const char* format, Values&&... values)
{
    std::printf(format, ascendrun::printable(static_cast<Values&&>(values))...);
}

template <typename T, template <typename> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape)
{
    ascendrun::dump(tensor, label, count, shape);
}

template <typename T, template <typename> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count) { ascendrun::dump(tensor, label, count, {}); }

template <typename T, template <typename> class Tensor>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count)
{
    ascendrun::dump(tensor[offset], label, count, {});
}

}  // namespace AscendC

// An address tells which memory it lies in, so these names share one body.
#define ASCENDRUN_DUMP(name)                                                                             \
    template <typename T>                                                                                \
    void name(T* input, uint32_t label, uint32_t count)                                                  \
    {                                                                                                    \
        std::fflush(stdout);                                                                             \
        ascendrun::call("dump_address", ascendrun::TypeOf<T>{}, uintptr_t(input), label, count);         \
    }
ASCENDRUN_DUMP(asc_dump)
ASCENDRUN_DUMP(asc_dump_gm)
ASCENDRUN_DUMP(asc_dump_ubuf)
ASCENDRUN_DUMP(asc_dump_l1buf)
ASCENDRUN_DUMP(asc_dump_cbuf)
#undef ASCENDRUN_DUMP

#define ascendc_assert(...) ASCENDRUN_ASSERT(__VA_ARGS__)
// These are empty for a chip. The rewriter drops those that do not compile.
#ifndef ASSERT
#define ASSERT(...) __ascendrun_assertion__(ASCENDRUN_ASSERT(__VA_ARGS__))
#endif
#ifndef ASCENDC_ASSERT
#define ASCENDC_ASSERT(condition, ...) __ascendrun_assertion__(ASCENDRUN_ASSERT(condition))
#endif
#define ASCENDC_DEBUG_ASSERT(...) ASCENDC_ASSERT(__VA_ARGS__)
// These are for the vendor's build on the CPU, and empty in any other.
#define DEBUG_CODE(...)
#define KERNEL_LOG(...)
