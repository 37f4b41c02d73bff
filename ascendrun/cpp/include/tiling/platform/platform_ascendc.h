// The simulated chip, as host code asks about it.
#pragma once
#include <cstdint>

#include "../../ascendrun/bridge.h"

enum class NpuArch : uint32_t { DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3510 = 3510 };

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_95 = ASCEND950, ASCEND910_93 = 12
};

class PlatformAscendC {
    using Site = ascendrun::Site;

public:
    uint32_t GetCoreNumAic(Site site = Site::here()) const { return ask("cube_cores", site); }
    uint32_t GetCoreNumAiv(Site site = Site::here()) const { return ask("vector_cores", site); }
    uint32_t GetCoreNum(Site site = Site::here()) const { return GetCoreNumAiv(site); }
    uint32_t GetLibApiWorkSpaceSize(Site site = Site::here()) const { return ask("system_workspace", site); }
    NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(__NPU_ARCH__); }
    SocVersion GetSocVersion() const { return __NPU_ARCH__ == 2201 ? SocVersion::ASCEND910B : SocVersion::ASCEND950; }

    void GetCoreMemSize(CoreMemType memory, uint64_t& bytes, Site site = Site::here()) const
    {
        constexpr const char* names[] = {"L0A", "L0B", "L0C", "L1", "L2", "UB", "GM", "FB", "BT", "RESERVED"};
        bytes = ask(names[static_cast<int>(memory)], site);
    }

    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores,
                               Site site = Site::here()) const
    {
        return ascendrun::host_call<uint32_t>("blocks_for_slices", site, slices, cubeCores, vectorCores);
    }

    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores, Site site = Site::here()) const
    {
        return CalcTschNumBlocks(slices, cubeCores, vectorCores, site);
    }

    void write_to(ascendrun::Message& message) const { message.put(nullptr); }

private:
    static uint64_t ask(const char* figure, const Site& site)
    {
        return ascendrun::host_call<uint64_t>("platform_figure", site, ascendrun::Text{figure});
    }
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
