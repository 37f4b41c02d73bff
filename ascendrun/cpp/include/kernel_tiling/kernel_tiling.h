// The structs that the host works out for library calls.
#pragma once
#include "../ascendrun/bridge.h"

__ascendrun_tilings__
