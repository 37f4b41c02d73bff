// The host's side of a kernel with template arguments: it packs their values into a tiling key.
#pragma once
#include "core.h"
#include "template_codes.h"

#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

constexpr uint64_t INVALID_TILING_KEY = ~uint64_t{0};

namespace AscendC {}

namespace ascendrun {

struct KeyField {
    const char* name;
    uint64_t bits;
    std::initializer_list<uint64_t> numbers;  // of a UINT field: its form, then its ranges and values
};

uint64_t pack_key(std::initializer_list<KeyField> fields, std::initializer_list<uint64_t> values);

}  // namespace ascendrun

#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ::ascendrun::KeyField{#name, bits, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_DECL(name, ...) ::ascendrun::KeyField{#name, 1}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) ::ascendrun::KeyField{#name, 8}
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL

#define ASCENDC_TPL_ARGS_DECL(Operator, ...)                              \
    static uint64_t ascendrun_key(std::initializer_list<uint64_t> values) \
    {                                                                     \
        return ::ascendrun::pack_key({__VA_ARGS__}, values);              \
    }
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ascendrun_key({__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
