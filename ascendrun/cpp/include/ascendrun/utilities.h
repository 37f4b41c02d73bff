// The constants, type tests and integer helpers that kernels use, often in constant expressions.
#pragma once
#include <math.h>

#include <type_traits>

#include "bridge.h"

#define ASCEND_IS_AIC __ascendrun_if_constant__(::g_coreType == ::AscendC::AIC)
#define ASCEND_IS_AIV __ascendrun_if_constant__(::g_coreType == ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC __ascendrun_if_constant__(::g_coreType != ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV __ascendrun_if_constant__(::g_coreType != ::AscendC::AIV)
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// The empty pack lets any other min or max win where both fit.
template <typename T, typename U, typename... None>
constexpr auto min(T a, U b, None...) -> std::decay_t<decltype(b < a ? b : a)> { return b < a ? b : a; }
template <typename T, typename U, typename... None>
constexpr auto max(T a, U b, None...) -> std::decay_t<decltype(a < b ? b : a)> { return a < b ? b : a; }

namespace matmul {}

namespace AscendC {

constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, BLOCK_CUBE = 16, DEFAULT_C0_SIZE = 32;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, MAX_REPEAT_TIMES = 255;
constexpr uint16_t ONE_BLK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint8_t ONE_BYTE_BIT_SIZE = 8, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8, ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t NCHW_CONV_ADDR_LIST_SIZE = 16, PAD_SIZE = 4;
constexpr uint64_t FULL_MASK = ~uint64_t{0};
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

template <typename T, typename U>
struct IsSameType : std::is_same<T, U> {};

template <bool Condition, typename T, typename U>
struct Conditional : std::conditional<Condition, T, U> {};

template <typename T, typename... Supported>
constexpr bool SupportType() { return (std::is_same_v<T, Supported> || ...); }

constexpr uint32_t DivCeil(uint32_t value, uint32_t divisor) { return (value + divisor - 1) / divisor; }
constexpr uint32_t Ceil(uint32_t value, uint32_t divisor) { return DivCeil(value, divisor); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t multiple) { return DivCeil(value, multiple) * multiple; }
constexpr int32_t CeilDivision(int32_t value, int32_t divisor) { return divisor ? (value + divisor - 1) / divisor : 0; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

}  // namespace AscendC
