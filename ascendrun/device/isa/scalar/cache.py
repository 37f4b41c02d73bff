"""The scalar unit's caches.

Memory is always coherent here. A flush tells the sanitizer that a line was written back, and a preload, which
changes no result on a chip either, does nothing.
"""

from typing import Annotated

from ascendrun.device.declare.c_types import I64, ApiEnum, IdleT, ScalarT, address, global_, idle
from ascendrun.device.declare.table import BYTES, INTS, LONGS, UNSIGNED, immediate, on
from ascendrun.device.engine.core import Core
from ascendrun.device.memory import scalar_access
from ascendrun.device.memory.tensors import GlobalAddress, GlobalTensor
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind, Severity


class CacheLine(ApiEnum):
    SINGLE_CACHE_LINE = 0
    ENTIRE_DATA_CACHE = 1


class DcciDst(ApiEnum):
    CACHELINE_ALL = 0
    CACHELINE_UB = 1
    CACHELINE_OUT = 2
    CACHELINE_ATOMIC = 3


AddressT = Annotated[GlobalAddress, address("T")]
# A flush of the whole cache and a hint look at no tensor.
_AnyGlobal = Annotated[GlobalTensor, idle(global_("T"))]
_AnyLongs = Annotated[GlobalTensor, idle(global_("uint64_t"))]

_INTEGERS = on(BYTES | INTS | UNSIGNED | LONGS)
_WITH_TARGET = "typename T, CacheLine entireType, DcciDst dcciDst"


@immediate("DataCacheCleanAndInvalid", template="typename T, CacheLine entireType")
def flush(core: Core, entire_type: CacheLine, dst: _AnyGlobal) -> None:
    if entire_type is CacheLine.ENTIRE_DATA_CACHE:
        core.observer.flush_cache(None, 0)
    elif not dst.points_nowhere:
        line = dst.get_phy_addr()
        core.observer.flush_cache(line.allocation, line.offset)


@immediate("DataCacheCleanAndInvalid", template=_WITH_TARGET)
def flush_to(core: Core, entire_type: CacheLine, dcci_dst: DcciDst, dst: _AnyGlobal) -> None:
    _require_target(core, dcci_dst)
    if dcci_dst is not DcciDst.CACHELINE_UB:
        flush(core, entire_type, dst)


@immediate("DataCacheCleanAndInvalid", template=_WITH_TARGET)
def flush_local(core: Core, entire_type: CacheLine, dcci_dst: DcciDst, dst: IdleT) -> None:
    """A line of UB has one user, so only a flush of the whole cache matters to other cores."""
    _require_target(core, dcci_dst)
    if entire_type is CacheLine.ENTIRE_DATA_CACHE and dcci_dst is not DcciDst.CACHELINE_UB:
        core.observer.flush_cache(None, 0)


def _require_target(core: Core, target: DcciDst) -> None:
    if target is DcciDst.CACHELINE_ATOMIC and core.soc.arch.name == "A2":
        raise illegal(f"{core.soc.name} has no cache flush of kind {target.name}")


@immediate("ReadGmByPassDCache", template="typename T", types=_INTEGERS, python="read_gm_bypass_dcache")
def read_past_cache(core: Core, addr: AddressT) -> ScalarT:
    core.observer.bypass_cache()
    return scalar_access.to_kernel_value(scalar_access.load_global(core, addr, 1)[0])


@immediate("WriteGmByPassDCache", template="typename T", types=_INTEGERS, python="write_gm_bypass_dcache")
def write_past_cache(core: Core, addr: AddressT, value: ScalarT) -> None:
    scalar_access.store_global(core, addr, value, cached=False)


@immediate("DataCachePreload", template="typename T")
def preload_data(core: Core, src: _AnyLongs, cache_offset: ScalarT) -> None:
    """A hint: it changes no result."""


@immediate("ICachePreLoad", python="icache_preload")
def preload_code(core: Core, pre_fetch_len: I64) -> None:
    """A hint: it changes no result. The length counts units of 2 KiB and must be less than the cache."""
    if not 0 <= pre_fetch_len < (16 if core.is_cube else 8):
        message = f"a preload of {2 * pre_fetch_len} KiB does not fit the instruction cache"
        core.violate(Violation(Kind.ILLEGAL_OPERAND, message, severity=Severity.WARNING))


@immediate("GetICachePreloadStatus", python="get_icache_preload_status")
def is_preloading_code(core: Core) -> I64:
    """A preload takes no time here, so none is ever under way."""
    return 0
