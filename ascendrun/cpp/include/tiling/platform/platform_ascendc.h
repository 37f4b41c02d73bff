// The simulated chip, as host code asks about it.
#pragma once
#include <cstdint>

#include "../../ascendrun/bridge.h"
#include "chip_names.h"

namespace platform_ascendc {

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
    SocVersion GetSocVersion() const { return ascendrun::version_of(GetCurNpuArch()); }

    void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const
    {
        bytes = memory < CoreMemType::RESERVED ? ask(ascendrun::figure_of(memory)) : 0;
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
