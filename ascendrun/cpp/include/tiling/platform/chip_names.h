// The names of chips and of their memories.
#pragma once
#include <cstdint>

enum class NpuArch : uint32_t {
    DAV_1001 = 1001, DAV_1002, DAV_1003, DAV_1004, DAV_1999 = 1999, DAV_2002 = 2002, DAV_2003, DAV_2004, DAV_2006 = 2006,
    DAV_2102 = 2102, DAV_2103, DAV_2104, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3003, DAV_3004, DAV_3102 = 3102, DAV_3103,
    DAV_3113 = 3113, DAV_3502 = 3502, DAV_3505 = 3505, DAV_3510 = 3510, DAV_3801 = 3801, DAV_5101 = 5101, DAV_5102,
    DAV_5161 = 5161, DAV_9201 = 9201, DAV_9202, DAV_9301 = 9301, DAV_RESV = 0xFFFF
};

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, ASCEND910_95 = ASCEND950, AS31XM1, ASCEND031,
    ASCEND035, ASCEND310, ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A, HI3796CV300CS, HI3796CV300ES,
    MC61AM21A, MC62, SD3403, KIRINX90, KIRIN9030, MC32DM11A, ASCEND350, RESERVED_VERSION = 99999
};

}  // namespace platform_ascendc

namespace ascendrun {

constexpr platform_ascendc::SocVersion version_of(NpuArch arch)
{
    return arch == NpuArch::DAV_2201 ? platform_ascendc::SocVersion::ASCEND910B : platform_ascendc::SocVersion::ASCEND950;
}

// What chip_figures calls the size that tiling code is told.
constexpr const char* figure_of(platform_ascendc::CoreMemType memory)
{
    constexpr const char* names[] = {"L0A", "L0B", "L0C", "tiling_L1", "L2", "tiling_UB", "GM", "FB", "BT"};
    return names[static_cast<int>(memory)];
}

}  // namespace ascendrun
