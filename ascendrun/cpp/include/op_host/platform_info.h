// The older way to ask about the chip, which needs no context.
#pragma once
#include "core.h"

using std::map, std::string, std::vector;

namespace fe {

struct PlatformInfo {
    struct {
        std::string short_soc_version;
    } str_info;
    struct {
        uint32_t ai_core_cnt, vector_core_cnt;
        uint64_t l2_size, memory_size;
    } soc_info;
    struct {
        double cube_freq;
        uint64_t l0_a_size, l0_b_size, l0_c_size, l1_size, ub_size, ubblock_size;
    } ai_core_spec;
};

struct OptionalInfo {
    std::string soc_version;
    uint32_t ai_core_num;
};

class OptionalInfos {
public:
    bool Init() { return true; }
    std::string GetSocVersion() const { return entry("version", "SoC_version"); }
    uint32_t GetAICoreNum() const { return PlatFormInfos().GetCoreNumByType("AiCore"); }

    static std::string entry(const char* section, const char* key)
    {
        std::string value;
        return PlatFormInfos().GetPlatformRes(section, key, value), value;
    }
};

// Each call gives 0 for success.
class PlatformInfoManager {
public:
    static PlatformInfoManager& Instance()
    {
        static PlatformInfoManager manager;
        return manager;
    }

    static PlatformInfoManager& GeInstance() { return Instance(); }
    uint32_t InitializePlatformInfo() { return 0; }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatFormInfos& infos, OptionalInfos&) { return infos = {}, 0; }

    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional)
    {
        const auto chip = [](const char* key) { return std::stoull(OptionalInfos::entry("SoCInfo", key)); };
        const auto core = [](const char* key) { return std::stoull(OptionalInfos::entry("AICoreSpec", key)); };
        info.str_info = {OptionalInfos::entry("version", "Short_SoC_version")};
        info.soc_info = {uint32_t(chip("ai_core_cnt")), uint32_t(chip("vector_core_cnt")), chip("l2_size"),
                         chip("memory_size")};
        info.ai_core_spec = {double(core("cube_freq")), core("l0_a_size"), core("l0_b_size"), core("l0_c_size"),
                             core("l1_size"), core("ub_size"), core("ubblock_size")};
        optional = {OptionalInfos().GetSocVersion(), info.soc_info.ai_core_cnt};
        return 0;
    }
};

}  // namespace fe
