"""Queries about the core and the launch, and Trap.

The cycle counter is no clock: it gains one tick each time a core reads it, so that runs repeat and delay loops end.
"""

from ascendrun.device.declare.c_types import I64
from ascendrun.device.declare.table import Faces, immediate
from ascendrun.device.engine.core import Core
from ascendrun.dtypes import int32
from ascendrun.report.faults import DeviceFault
from ascendrun.report.kinds import Kind

_PLACE = Faces(pyasc_result=int32, is_constant=True)


@immediate("GetBlockIdx", faces=_PLACE)
def get_block_idx(core: Core) -> I64:
    return core.block if core.is_cube else core.number


@immediate("GetBlockNum", faces=_PLACE)
def get_block_num(core: Core) -> I64:
    return core.launch.blocks


@immediate("GetSubBlockIdx")
def get_sub_block_idx(core: Core) -> I64:
    return core.sub_block


@immediate("GetSubBlockNum")
@immediate("GetTaskRatio", older="GetTaskRation")
def get_sub_block_num(core: Core) -> I64:
    return 1 if core.is_cube else core.launch.vectors_per_block


@immediate("GetSystemCycle")
def get_system_cycle(core: Core) -> I64:
    core.registers.cycle += 1
    return core.registers.cycle


@immediate("Trap")
def trap(core: Core) -> None:
    raise DeviceFault(Kind.CRASH, "the kernel calls Trap", "look at the condition that leads here")
