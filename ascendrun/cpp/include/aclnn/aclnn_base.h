// These load and unload the installed operator packages. Here the project is ready before the program starts.
#pragma once
#include "acl_meta.h"

inline aclnnStatus aclnnInit(const char*) { return ACL_SUCCESS; }
inline aclnnStatus aclnnFinalize() { return ACL_SUCCESS; }

// What the headers of hand-written layers put before their functions.
#ifndef ACLNN_API
#define ACLNN_API
#endif
