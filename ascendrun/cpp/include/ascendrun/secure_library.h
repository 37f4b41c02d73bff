// The secure C library, with its code, which every source of a program may then have.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "../op_host/securec.h"

#pragma weak memset_s
#pragma weak memcpy_s
#pragma weak memmove_s
#pragma weak strcpy_s
#pragma weak strncpy_s
#pragma weak strcat_s
#pragma weak strncat_s
#pragma weak sprintf_s
#pragma weak vsprintf_s
#pragma weak snprintf_s
#pragma weak vsnprintf_s
#pragma weak snprintf_truncated_s
#pragma weak vsnprintf_truncated_s

#include "../op_host/support/securec.inc"
