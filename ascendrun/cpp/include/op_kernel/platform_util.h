// Sizes that the toolkit lends to the kernels of its operator repositories, in bytes.
#pragma once
#include "../kernel_operator.h"

namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return 32; }
constexpr uint32_t GetVRegSize() { return 256; }

}  // namespace Ops::Base
