// What the kernel of an operator project gets on top of entry.h.
#pragma once
#include "../op_host/template_codes.h"
#include "entry.h"

// The vendor's build reads these macros out of the preprocessed text, and so does project/survey.py.
#define ASCENDRUN_QUOTED(kind, ...) static_assert(sizeof("ascendrun " #kind " " #__VA_ARGS__) > 0)
#define ASCENDRUN_NOTE(kind, ...) ASCENDRUN_QUOTED(kind, __VA_ARGS__)

#undef REGISTER_TILING_DEFAULT
#undef REGISTER_TILING_FOR_TILINGKEY
#undef ASCENDC_TPL_ARGS_DECL
#undef ASCENDC_TPL_SEL
#define REGISTER_TILING_DEFAULT(...) ASCENDRUN_NOTE(default_struct, __VA_ARGS__)
#define REGISTER_TILING_FOR_TILINGKEY(...) ASCENDRUN_NOTE(keyed_struct, __VA_ARGS__)
#define ASCENDC_TPL_ARGS_DECL(name, ...) ASCENDRUN_NOTE(arguments, __VA_ARGS__);
#define ASCENDC_TPL_SEL(...) ASCENDRUN_NOTE(selections, __VA_ARGS__);

// Each build defines the struct for its key.
#undef GET_TILING_DATA
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(ASCENDRUN_TILING_STRUCT, name, address)
