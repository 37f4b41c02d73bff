// Forms that a row of the instruction table cannot spell. Each only rearranges the arguments of generated calls.
#pragma once

namespace AscendC {

}  // namespace AscendC
