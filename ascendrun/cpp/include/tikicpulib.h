// The vendor's library for debugging on the CPU. A program that makes none of its calls gets nothing from it.
#pragma once
#ifdef ASCENDRUN_CPU_DEBUG
#include "kernel_operator.h"
#endif
