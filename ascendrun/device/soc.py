"""Chips as data. Figures come from the platform files of the CANN runtime (commit 681ef76)."""

from collections.abc import Mapping
from typing import NamedTuple

from ascendrun.errors import BadInput

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30

BLOCK_BYTES = 32
REPEAT_BYTES = 256
MAX_BLOCKS = 65535


class Arch(NamedTuple):
    """What the chips of one generation share. Instruction rows say which types each generation has."""

    name: str
    number: int  # __NPU_ARCH__
    memory_bytes: Mapping[str, int]  # per core
    reserved_bytes: int  # of UB and of L1, which tiling code is not told about
    malloc_slack: int  # bytes that the allocator adds after rounding up to 32
    orders_vector_pipe: bool  # dependent vector instructions need no barrier
    gm_rate: int  # bytes a cycle for one core, as tiling code is told
    l2_rate: int
    pipe_fb_bytes: int  # what the vendor's TPipe lays out in FB, which is more than exists

    def __reduce__(self) -> str:
        """It is compared by identity, so another process must get its own constant and not a copy."""
        return "A2" if self is A2 else "A5"

    def room_for_buffers(self, memory: str) -> int:
        return self.pipe_fb_bytes if memory == "FB" else self.memory_bytes[memory]

    @property
    def tiling_ub_bytes(self) -> int:
        return self.memory_bytes["UB"] - self.reserved_bytes

    @property
    def tiling_l1_bytes(self) -> int:
        return self.memory_bytes["L1"] - self.reserved_bytes


def _kib(**sizes: int) -> dict[str, int]:
    return {name: size * KIB for name, size in sizes.items()}


A2 = Arch("A2", 2201, _kib(UB=192, L1=512, L0A=64, L0B=64, L0C=128, BT=1, FB=2), 256, 32, False, 32, 110, 7 * KIB)
A5 = Arch("950", 3510, _kib(UB=248, L1=512, L0A=64, L0B=64, L0C=256, BT=4, FB=4), 0, 0, True, 31, 100, 16 * KIB)


class Soc(NamedTuple):
    name: str
    arch: Arch
    cube_cores: int
    vector_cores: int
    clock_mhz: int
    l2_bytes: int
    gm_bytes: int


def _chips(names: str, arch: Arch, cube_cores: int, mhz: int, l2_mib: int, gm_gib: int) -> list[Soc]:
    return [
        Soc(f"Ascend{name}", arch, cube_cores, 2 * cube_cores, mhz, l2_mib * MIB, gm_gib * GIB)
        for name in names.split()
    ]


SOCS = (
    *_chips("910B1", A2, 24, 1850, 192, 64),
    *_chips("910B2 910B2C", A2, 24, 1800, 192, 64),  # the 910B2C's file differs only in giving no memory size
    *_chips("910B3", A2, 20, 1800, 192, 64),
    *_chips("910B4", A2, 20, 1500, 96, 32),
    *_chips("910B4-1", A2, 20, 1500, 168, 32),
    *_chips("910_9391 910_9392", A2, 24, 1850, 192, 64),
    *_chips("910_9381 910_9382", A2, 24, 1800, 192, 64),
    *_chips("910_9372", A2, 20, 1800, 192, 64),
    *_chips("910_9362", A2, 20, 1500, 168, 64),
    *_chips("910_9363", A2, 20, 1500, 168, 32),
    *_chips("950PR_9589", A5, 32, 1650, 128, 128),
    *_chips("950PR_9579", A5, 28, 1650, 128, 128),
    *_chips("950PR_9599", A5, 36, 1800, 128, 128),
)
DEFAULT_SOC = SOCS[0]
_FAMILY_DEFAULTS = {"950": "950pr_9589", "950pr": "950pr_9589"}


def find_soc(name: str) -> Soc:
    """The chip of that name, in any letter case, with or without `Ascend`."""
    wanted = name.lower().removeprefix("ascend")
    wanted = _FAMILY_DEFAULTS.get(wanted, wanted)
    for soc in SOCS:
        if soc.name.lower() == f"ascend{wanted}":
            return soc
    raise BadInput(f"unknown chip {name}; choose one of {', '.join(soc.name for soc in SOCS)}")
