#pragma once

#ifdef HIGH_PERFORMANCE
constexpr float kFactor = 2.0f;
#endif
