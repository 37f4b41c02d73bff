// What the test build of an operator project puts in front of each source.
#pragma once
#include "project_entry.h"

// One build serves every tiling key, so one struct does.
#undef REGISTER_TILING_DEFAULT
#define REGISTER_TILING_DEFAULT(...) using TestUtDefaultTilingStruct = __VA_ARGS__
#define ASCENDRUN_TILING_STRUCT TestUtDefaultTilingStruct
