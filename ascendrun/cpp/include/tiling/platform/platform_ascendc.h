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
public:
    uint32_t GetCoreNumAic() const { return ask("cube_cores"); }
    uint32_t GetCoreNumAiv() const { return ask("vector_cores"); }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetLibApiWorkSpaceSize() const { return ask("system_workspace"); }
    NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(__NPU_ARCH__); }
    SocVersion GetSocVersion() const { return __NPU_ARCH__ == 2201 ? SocVersion::ASCEND910B : SocVersion::ASCEND950; }

    void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const
    {
        constexpr const char* names[] = {"L0A", "L0B", "L0C", "L1", "L2", "UB", "GM", "FB", "BT", "RESERVED"};
        bytes = ask(names[static_cast<int>(memory)]);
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
    static uint64_t ask(const char* figure)
    {
        return ascendrun::host_call<uint64_t>("platform_figure", ascendrun::Text{figure});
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
