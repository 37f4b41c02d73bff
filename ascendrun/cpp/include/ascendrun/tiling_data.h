// Reading a tiling struct from global memory.
#pragma once
#include "launch.h"

namespace ascendrun {

template <typename T>
T read_tiling(const void* address)
{
    return call<T>("read_tiling", address, sizeof(T));
}

}  // namespace ascendrun

#define REGISTER_TILING_DEFAULT(Struct) using AscendrunTilingData = Struct
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) Struct name = ::ascendrun::read_tiling<Struct>(address)
#if !defined(ASCENDRUN_CPU_DEBUG) || !defined(GET_TILING_DATA)  // programs for the CPU bring their own
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(AscendrunTilingData, name, address)
#endif
#define TILING_KEY_IS(key) (::ascendrun::tiling_key() == (key))
