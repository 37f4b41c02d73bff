"""The three sides that the vendor's compiler builds a source for, and the macros that each sees."""

from enum import Enum

from ascendrun.device.soc import Soc

_CORE_VERSIONS = {2201: 220, 3510: 310}


class Side(Enum):
    """The values are the names of `g_coreType`'s."""

    VECTOR = "AIV"
    CUBE = "AIC"
    HOST = "MIX"


CORES = (Side.VECTOR, Side.CUBE)


def macros_of(side: Side, soc: Soc) -> dict[str, int]:
    if side is Side.HOST:
        return {"__NPU_HOST__": 1}
    version, core = _CORE_VERSIONS[soc.arch.number], "CUBE" if side is Side.CUBE else "VEC"
    flags = [f"__DAV_{core}__", f"__DAV_C{version}_{core}__", f"SPLIT_CORE_{core}"]
    flags += ["__NPU_DEVICE__", "__CCE_IS_AICORE__", *(["__DAV_C310__"] if version == 310 else [])]
    return {"__NPU_ARCH__": soc.arch.number, "__CCE_AICORE__": version, **dict.fromkeys(flags, 1)}
