// The host's tiling of the library's calls. That of SoftmaxFlash, GroupNorm and BatchNorm is not simulated: a source
// that uses it builds, and a call refuses by name.
#pragma once
#include "library_structs.h"
#include "../tiling/matmul_classes.h"

#define ASCENDRUN_REFUSED(feature, Result, Name) \
    template <typename... Arguments>             \
    Result Name(Arguments&&...) { ::ascendrun::refuse(#Name " (" feature ")"); }

namespace matmul_tiling {
using half = double;
}

namespace AscendC {

constexpr uint32_t BLOCK_CUBE = 16, ONE_BLK_SIZE = 32;
constexpr int32_t CUBE_MAX_SIZE = 256;

#define S_(Name) ASCENDRUN_REFUSED("softmax tiling", uint32_t, Name)
S_(GetSoftMaxFlashMaxTmpSize) S_(GetSoftMaxFlashMinTmpSize) S_(SoftMaxFlashTilingFunc)
#undef S_

#define N_(Name) ASCENDRUN_REFUSED("norm tiling", uint32_t, Name)
N_(GetGroupNormMaxMinTmpSize) N_(GetGroupNormNDTilingInfo) N_(GetBatchNormMaxMinTmpSize) N_(GetBatchNormNDTilingInfo)
#undef N_

}  // namespace AscendC
