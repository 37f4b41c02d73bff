"""Pipes, positions, events and kernel types, numbered as in Ascend C."""

from enum import IntEnum
from functools import cache


class PipeID(IntEnum):
    PIPE_S = 0
    PIPE_V = 1
    PIPE_M = 2
    PIPE_MTE1 = 3
    PIPE_MTE2 = 4
    PIPE_MTE3 = 5
    PIPE_ALL = 6
    PIPE_FIX = 10


# Inside the device a pipe is a plain index, since lists are read faster with those than with enums.
S, V, MTE2, MTE3, MTE1, M, FIX = PIPES = range(7)
PIPE_NAMES = ("S", "V", "MTE2", "MTE3", "MTE1", "M", "FIX")
VECTOR_CORE_PIPES = (S, V, MTE2, MTE3)
CUBE_CORE_PIPES = (S, MTE2, MTE3, MTE1, M, FIX)


@cache
def pipe_index(pipe: PipeID) -> int:
    return PIPE_NAMES.index(pipe.name.removeprefix("PIPE_"))


class TPosition(IntEnum):
    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    CO2 = 8
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    LCM = 11
    SPM = 12
    TSCM = 13
    C2PIPE2GM = 14
    C2PIPE2LOCAL = 15
    MAX = 16


MEMORY_AT = {
    **dict.fromkeys((TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC), "UB"),
    **dict.fromkeys((TPosition.A1, TPosition.B1, TPosition.C1, TPosition.TSCM), "L1"),
    TPosition.A2: "L0A",
    TPosition.B2: "L0B",
    TPosition.C2: "BT",
    TPosition.CO1: "L0C",
    TPosition.C2PIPE2GM: "FB",
}


class CacheMode(IntEnum):
    CACHE_MODE_DISABLE = 0
    CACHE_MODE_NORMAL = 1
    CACHE_MODE_LAST = 2
    CACHE_MODE_PERSISTENT = 4


class CacheRwMode(IntEnum):
    READ = 1
    WRITE = 2
    RW = 3


class DataFormat(IntEnum):
    ND = 0
    NZ = 1
    NCHW = 2
    NC1HWC0 = 3
    NHWC = 4
    NCDHW = 5
    NDC1HWC0 = 6
    FRACTAL_Z_3D = 7


class Hardware(IntEnum):
    """A physical memory."""

    GM = 0
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BIAS = 6
    FIXBUF = 7
    MAX = 8


class HardEvent(IntEnum):
    """A kind of event, named for the pipe that sets it and the pipe that waits for it."""

    MTE2_MTE1 = 0
    MTE1_MTE2 = 1
    MTE1_M = 2
    M_MTE1 = 3
    MTE2_V = 4
    V_MTE2 = 5
    MTE3_V = 6
    V_MTE3 = 7
    M_V = 8
    V_M = 9
    V_V = 10
    MTE3_MTE1 = 11
    MTE1_MTE3 = 12
    MTE1_V = 13
    MTE2_M = 14
    M_MTE2 = 15
    V_MTE1 = 16
    M_FIX = 17
    FIX_M = 18
    MTE3_MTE2 = 19
    MTE2_MTE3 = 20
    S_V = 21
    V_S = 22
    S_MTE2 = 23
    MTE2_S = 24
    S_MTE3 = 25
    MTE3_S = 26
    MTE2_FIX = 27
    FIX_MTE2 = 28
    FIX_S = 29
    M_S = 30
    FIX_MTE3 = 31
    MTE1_FIX = 32
    FIX_MTE1 = 33
    FIX_FIX = 34


EVENT_PIPES = {event: tuple(map(PIPE_NAMES.index, event.name.split("_"))) for event in HardEvent}


class KernelType(IntEnum):
    """Which cores one block of a launch runs on."""

    AIV_ONLY = 0
    AIC_ONLY = 1
    MIX_AIV_HARD_SYNC = 2
    MIX_AIC_HARD_SYNC = 3
    MIX_AIV_1_0 = 4
    MIX_AIC_1_0 = 5
    MIX_AIC_1_1 = 6
    MIX_AIC_1_2 = 7


# Cube cores and vector cores in one block.
CORES_PER_BLOCK = {
    KernelType.AIV_ONLY: (0, 1),
    KernelType.AIC_ONLY: (1, 0),
    KernelType.MIX_AIV_HARD_SYNC: (0, 1),
    KernelType.MIX_AIC_HARD_SYNC: (1, 0),
    KernelType.MIX_AIV_1_0: (0, 1),
    KernelType.MIX_AIC_1_0: (1, 0),
    KernelType.MIX_AIC_1_1: (1, 1),
    KernelType.MIX_AIC_1_2: (1, 2),
}


class RoundMode(IntEnum):
    CAST_NONE = 0
    CAST_RINT = 1
    CAST_FLOOR = 2
    CAST_CEIL = 3
    CAST_ROUND = 4
    CAST_TRUNC = 5
    CAST_ODD = 6
