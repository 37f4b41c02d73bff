"""The scalar unit's caches.

Memory is always coherent here. A flush tells the sanitizer that a line was written back, and a preload, which
changes no result on a chip either, does nothing.
"""

from ascendrun.device.core import Core
from ascendrun.device.faults import illegal
from ascendrun.device.isa.parameters import ApiEnum, GlobalT, LocalT
from ascendrun.device.isa.table import immediate


class CacheLine(ApiEnum):
    SINGLE_CACHE_LINE = 0
    ENTIRE_DATA_CACHE = 1


class DcciDst(ApiEnum):
    CACHELINE_ALL = 0
    CACHELINE_UB = 1
    CACHELINE_OUT = 2
    CACHELINE_ATOMIC = 3


_WITH_TARGET = "typename T, CacheLine entireType, DcciDst dcciDst"


@immediate("DataCacheCleanAndInvalid", template="typename T, CacheLine entireType")
def flush(core: Core, entire_type: CacheLine, dst: GlobalT) -> None:
    if entire_type is CacheLine.ENTIRE_DATA_CACHE:
        core.observer.flush_cache(None, 0)
    else:
        line = dst.get_phy_addr()
        core.observer.flush_cache(line.allocation, line.offset)


@immediate("DataCacheCleanAndInvalid", template=_WITH_TARGET)
def flush_to(core: Core, entire_type: CacheLine, dcci_dst: DcciDst, dst: GlobalT) -> None:
    _require_target(core, dcci_dst)
    if dcci_dst is not DcciDst.CACHELINE_UB:
        flush(core, entire_type, dst)


@immediate("DataCacheCleanAndInvalid", template=_WITH_TARGET)
def flush_local(core: Core, entire_type: CacheLine, dcci_dst: DcciDst, dst: LocalT) -> None:
    """A line of UB has one user, so only a flush of the whole cache matters to other cores."""
    _require_target(core, dcci_dst)
    if entire_type is CacheLine.ENTIRE_DATA_CACHE and dcci_dst is not DcciDst.CACHELINE_UB:
        core.observer.flush_cache(None, 0)


def _require_target(core: Core, target: DcciDst) -> None:
    if target is DcciDst.CACHELINE_ATOMIC and core.soc.arch.name == "A2":
        raise illegal(f"{core.soc.name} has no cache flush of kind {target.name}")
