"""The scalar unit's intrinsics. Those that Python has too are rows in device/isa/sync/intrinsics.py."""

from ascendrun.cpp.generate.thin.form import declaration, intrinsic

for _name, (_params, _value) in {
    "bcnt0": ("uint64_t value", "GetBitCount<0>(value)"),
    "bcnt1": ("uint64_t value", "GetBitCount<1>(value)"),
    "clz": ("uint64_t value", "CountLeadingZero(value)"),
    "get_acc_val": ("", "GetAccVal()"),
    "get_sys_cnt": ("", "GetSystemCycle()"),
    "sff0": ("uint64_t value", "GetSFFValue<0>(value)"),
    "sff1": ("uint64_t value", "GetSFFValue<1>(value)"),
    "sflbits": ("int64_t value", "CountBitsCntSameAsSignBit(value)"),
}.items():
    intrinsic(_name, _params, f"return {_value};", "", "int64_t")

intrinsic("get_imm", "uint64_t offset", "return offset;", "", "uint64_t")
intrinsic("sbitset0", "uint64_t value, int64_t bit", "return value & ~(uint64_t{1} << bit);", "", "uint64_t")
intrinsic("sbitset1", "uint64_t value, int64_t bit", "return value | uint64_t{1} << bit;", "", "uint64_t")
intrinsic("icache_preload", "int64_t length", "ICachePreLoad(length);", "")
intrinsic("trap", "", "Trap();", "")
intrinsic("set_deqscale", "half scale", "SetDeqScale(scale);", "")
intrinsic("set_deqscale", "uint64_t", '::ascendrun::refuse("set_deqscale with packed settings or an address");', "")

declaration("mem_dsb_t", "enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };")
intrinsic(
    "dsb",
    "mem_dsb_t kind",
    " else ".join(f"if (kind == DSB_{k}) DataSyncBarrier<MemDsbT::{k}>();" for k in ("ALL", "DDR", "UB", "SEQ")),
    "",
)
declaration("cache_line_t", "enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };")
declaration("dcci_dst_t", "enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };")
intrinsic(
    "dcci",
    "const void* address, uint64_t entire, uint64_t target = dcci_dst_t::CACHELINE_OUT",
    """if (target != CACHELINE_OUT && target != CACHELINE_ALL) ::ascendrun::refuse("dcci of UB or of atomic lines");
    const auto line = global(static_cast<const uint8_t*>(address));
    if (entire == cache_line_t::ENTIRE_DATA_CACHE) ::ascendrun::call("flush_whole_cache");
    else DataCacheCleanAndInvalid<uint8_t, CacheLine::SINGLE_CACHE_LINE>(line);""",
    "",
)
