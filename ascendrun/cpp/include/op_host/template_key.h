// The host's side of a kernel with template arguments: it packs their values into a tiling key.
#pragma once
#include "core.h"

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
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
