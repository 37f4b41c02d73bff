// The chip, as a project's host code asks about it. project/host_side/platform.py has the figures.
#pragma once
#include <csignal>
#include <map>
#include <mutex>

#include "../tiling/platform/chip_names.h"
#include "link.h"

#define ASCENDC_ASSERT(condition, action) \
    do {                                  \
        if (!(condition)) {               \
            action;                       \
            raise(SIGABRT);               \
        }                                 \
    } while (0)

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    bool Init() { return true; }
    bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const;
    bool GetPlatformRes(const std::string& section, std::map<std::string, std::string>& values) const;
    void GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes) const;
    void GetLocalMemBw(const LocalMemType& memory, uint64_t& rate) const;
    uint32_t GetCoreNumByType(const std::string& type) const;
    void SetCoreNumByCoreType(const std::string& type) { cores_ = GetCoreNumByType(type); }
    void SetCoreNum(const uint32_t& cores) { cores_ = cores; }
    uint32_t GetCoreNum() const;
    uint32_t GetCoreNumWithLock() const { return GetCoreNum(); }

    template <typename... Arguments>
    bool GetPlatformResWithLock(Arguments&&... arguments) const { return GetPlatformRes(arguments...); }

private:
    uint32_t cores_ = 0;  // the vector cores, until it is set
};

}  // namespace fe

namespace platform_ascendc {

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* platform) : platform_(platform) {}

    uint32_t GetCoreNum() const { return infos().GetCoreNum(); }
    uint32_t GetCoreNumAic() const;
    uint32_t GetCoreNumAiv() const;
    uint32_t GetCoreNumVector() const { return 0; }  // only the 310P has vector cores beside its combined ones
    uint32_t GetVecRegLen() const { return figure("vector_register"); }
    uint32_t GetLibApiWorkSpaceSize() const { return figure("system_workspace"); }
    uint32_t GetResCubeGroupWorkSpaceSize() const { return figure("group_workspace"); }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return figure("group_workspace"); }
    NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(figure("arch")); }
    SocVersion GetSocVersion() const { return ascendrun::version_of(GetCurNpuArch()); }
    void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const;
    void GetCoreMemBw(const CoreMemType& memory, uint64_t& rate) const;
    void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192 << static_cast<int>(size); }
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const;

    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        return CalcTschNumBlocks(slices, cubeCores, vectorCores);
    }

    void write_to(ascendrun::Message& message) const { message.put(0); }

private:
    const fe::PlatFormInfos& infos() const;
    uint64_t figure(const char* name) const;

    fe::PlatFormInfos* platform_;
    uint32_t reserved_ = 0;
};

class PlatformAscendCManager {
public:
    // A chip's name changes nothing: the operator runs on the one that --soc chose.
    static PlatformAscendC* GetInstance(const char* = nullptr);
};

}  // namespace platform_ascendc
