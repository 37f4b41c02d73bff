// The code behind the host's headers. It is compiled once, as one unit, and linked into every project's library.
#include "guard.inc"
#include "link.inc"
#include "securec.inc"
#include "types.inc"
#include "platform.inc"
#include "tiling_data.inc"
#include "registry.inc"
#include "runner.inc"
