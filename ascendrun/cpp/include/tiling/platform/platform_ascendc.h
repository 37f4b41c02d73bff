// The simulated chip, as host code asks about it.
#pragma once
#include <cstdint>

#include "../../ascendrun/bridge.h"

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

class PlatformAscendC {
public:
    uint32_t GetCoreNumAic() const { return ask("cube_cores"); }
    uint32_t GetCoreNumAiv() const { return ask("vector_cores"); }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumVector() const { return 0; }  // only the 310P has vector cores beside its combined ones
    uint32_t GetVecRegLen() const { return ask("vector_register"); }
    uint32_t GetLibApiWorkSpaceSize() const { return ask("system_workspace"); }
    uint32_t GetResCubeGroupWorkSpaceSize() const { return ask("group_workspace"); }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return ask("group_workspace"); }
    NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(ask("arch")); }

    SocVersion GetSocVersion() const
    {
        return GetCurNpuArch() == NpuArch::DAV_2201 ? SocVersion::ASCEND910B : SocVersion::ASCEND950;
    }

    void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const
    {
        constexpr const char* names[] = {"L0A", "L0B", "L0C", "tiling_L1", "L2", "tiling_UB", "GM", "FB", "BT"};
        bytes = memory < CoreMemType::RESERVED ? ask(names[static_cast<int>(memory)]) : 0;
        if (memory == CoreMemType::UB) bytes -= reserved_;
    }

    void GetCoreMemBw(const CoreMemType& memory, uint64_t& rate) const
    {
        rate = memory == CoreMemType::L2 ? ask("L2_rate") : memory == CoreMemType::HBM ? ask("GM_rate") : 0;
    }

    void ReserveLocalMemory(ReservedSize size)
    {
        if (static_cast<uint32_t>(size) < 3) reserved_ = 8192 << static_cast<int>(size);
    }

    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        return ascendrun::host_call<uint32_t>("blocks_for_slices", slices, cubeCores, vectorCores);
    }

    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        return CalcTschNumBlocks(slices, cubeCores, vectorCores);
    }

    void write_to(ascendrun::Message& message) const { message.put(nullptr); }

private:
    static uint64_t ask(const char* name) { return ascendrun::host_call<uint64_t>("chip_figure", ascendrun::Text{name}); }

    uint32_t reserved_ = 0;
};

class PlatformAscendCManager {
public:
    // A chip's name changes nothing: the program runs on the one that --soc chose.
    static PlatformAscendC* GetInstance(const char* = nullptr)
    {
        static PlatformAscendC platform;
        return &platform;
    }
};

}  // namespace platform_ascendc
