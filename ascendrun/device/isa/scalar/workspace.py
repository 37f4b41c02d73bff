"""The workspace, whose first part is the system's."""

from typing import Annotated

from ascendrun.device.declare.c_types import address
from ascendrun.device.declare.table import Faces, immediate
from ascendrun.device.engine.core import Core
from ascendrun.device.memory.spaces import NOWHERE
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.device.soc import MIB

SYSTEM_WORKSPACE_BYTES = 16 * MIB

Bytes = Annotated[GlobalAddress, address("uint8_t")]
BytesOrNull = Annotated[GlobalAddress | None, address("uint8_t")._replace(accepts=(GlobalAddress, type(None)))]


@immediate("SetSysWorkspace", older="SetSysWorkSpace")
def set_sys_workspace(core: Core, workspace: BytesOrNull) -> None:
    """Only the first call that passes more than a null pointer counts."""
    core.registers.system_workspace = core.registers.system_workspace or workspace


@immediate("SetSysWorkspaceForce", older="SetSysWorkSpacePtr")
def set_sys_workspace_force(core: Core, workspace: BytesOrNull) -> None:
    if not core.registers.is_workspace_apart:
        core.registers.system_workspace = workspace


@immediate("GetSysWorkSpacePtr", python="get_sys_workspace", faces=Faces(is_cpp_global=True))
def get_sys_workspace(core: Core) -> BytesOrNull:
    return core.registers.system_workspace


@immediate("GetUserWorkspace")
def get_user_workspace(core: Core, workspace: BytesOrNull) -> Bytes:
    """What follows the system's part. If no call has placed that part, it is the start of `workspace`."""
    if core.registers.is_workspace_apart:
        return workspace or GlobalAddress(NOWHERE)
    return (get_sys_workspace(core) or workspace or GlobalAddress(NOWHERE)) + SYSTEM_WORKSPACE_BYTES
