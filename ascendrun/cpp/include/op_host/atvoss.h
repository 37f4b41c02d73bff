// The atvoss templates are for the 950. An A2 source often includes a header whose classes only mention them.
#pragma once
#include "base_math.h"
#include "base_platform.h"
#include "base_shapes.h"

namespace Ops::Base {

class ElewiseBaseTiling;
struct EleBaseTilingData;
struct EleBaseTilingDataV2;

}  // namespace Ops::Base
