// Asking Python about the chip.

namespace ascendrun {

static uint64_t chip_figure(const char* name) { return host_call<uint64_t>("chip_figure", name); }

}  // namespace ascendrun

namespace fe {

bool PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const
{
    const auto answer = ascendrun::host_call<ascendrun::Array<char, 1024>>("chip_entry", section.c_str(), key.c_str());
    if (*answer.items) value = answer.items;
    return *answer.items;
}

bool PlatFormInfos::GetPlatformRes(const std::string&, std::map<std::string, std::string>&) const
{
    ascendrun::refuse("GetPlatformRes for a whole section");
}

void PlatFormInfos::GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes) const
{
    constexpr const char* names[] = {"L0A", "L0B", "L0C", "L1", "L2", "UB", "GM"};
    bytes = memory < LocalMemType::RESERVED ? ascendrun::chip_figure(names[static_cast<int>(memory)]) : 0;
}

void PlatFormInfos::GetLocalMemBw(const LocalMemType& memory, uint64_t& rate) const
{
    const bool is_known = memory == LocalMemType::L2 || memory == LocalMemType::HBM;
    rate = is_known ? ascendrun::chip_figure(memory == LocalMemType::L2 ? "L2_rate" : "GM_rate") : 0;
}

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& type) const
{
    return ascendrun::chip_figure(type == "VectorCore" || type == "AIV" ? "vector_cores" : "cube_cores");
}

uint32_t PlatFormInfos::GetCoreNum() const { return cores_ ? cores_ : ascendrun::chip_figure("cores"); }

}  // namespace fe

namespace platform_ascendc {

const fe::PlatFormInfos& PlatformAscendC::infos() const
{
    if (!platform_) ascendrun::fault("a PlatformAscendC that was made of a null pointer");
    return *platform_;
}

uint64_t PlatformAscendC::figure(const char* name) const { return infos(), ascendrun::chip_figure(name); }
uint32_t PlatformAscendC::GetCoreNumAic() const { return infos().GetCoreNumByType("AiCore"); }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return infos().GetCoreNumByType("VectorCore"); }

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const
{
    bytes = memory < CoreMemType::RESERVED ? figure(ascendrun::figure_of(memory)) : 0;
    if (memory == CoreMemType::UB) bytes -= reserved_;
}

void PlatformAscendC::GetCoreMemBw(const CoreMemType& memory, uint64_t& rate) const
{
    infos().GetLocalMemBw(static_cast<fe::LocalMemType>(memory), rate);
}

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
{
    return ascendrun::host_call<uint32_t>("blocks_for_slices", slices, cubeCores, vectorCores);
}

PlatformAscendC* PlatformAscendCManager::GetInstance(const char*)
{
    static fe::PlatFormInfos infos;
    static PlatformAscendC platform(&infos);
    return &platform;
}

}  // namespace platform_ascendc
