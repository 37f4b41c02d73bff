"""The rarer system calls: the workspace, the cycle counter and Trap.

The cycle counter is no clock: it gains one tick each time a core reads it, so that runs repeat and delay loops end.
"""

from typing import Annotated

from ascendrun.device.core import Core
from ascendrun.device.isa.parameters import I64, address
from ascendrun.device.isa.table import Faces, immediate
from ascendrun.device.soc import MIB
from ascendrun.device.tensors import GlobalAddress
from ascendrun.report.faults import DeviceFault
from ascendrun.report.kinds import Kind

SYSTEM_WORKSPACE_BYTES = 16 * MIB

Bytes = Annotated[GlobalAddress, address("uint8_t")]
BytesOrNull = Annotated[GlobalAddress | None, address("uint8_t")]


@immediate("SetSysWorkspace", older="SetSysWorkSpace")
def set_sys_workspace(core: Core, workspace: Bytes) -> None:
    """Only the first call counts."""
    core.registers.system_workspace = core.registers.system_workspace or workspace


@immediate("SetSysWorkspaceForce", older="SetSysWorkSpacePtr")
def set_sys_workspace_force(core: Core, workspace: Bytes) -> None:
    core.registers.system_workspace = workspace


@immediate("GetSysWorkSpacePtr", python="get_sys_workspace", faces=Faces(is_cpp_global=True))
def get_sys_workspace(core: Core) -> BytesOrNull:
    return core.registers.system_workspace


@immediate("GetUserWorkspace")
def get_user_workspace(core: Core, workspace: Bytes) -> Bytes:
    """What follows the system's part. If no call has placed that part, it is the start of `workspace`."""
    return (get_sys_workspace(core) or workspace) + SYSTEM_WORKSPACE_BYTES


@immediate("GetSystemCycle")
def get_system_cycle(core: Core) -> I64:
    core.registers.cycle += 1
    return core.registers.cycle


@immediate("Trap")
def trap(core: Core) -> None:
    raise DeviceFault(Kind.CRASH, "the kernel calls Trap", "look at the condition that leads here")
