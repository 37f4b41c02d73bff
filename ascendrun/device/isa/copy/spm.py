"""The SPM buffer: global memory that a TPipe spills tensors to. Its copies bring their own events.

Offsets count elements, as in the vendor's library, although its pages say bytes.
"""

from typing import Annotated

from ascendrun.device.declare.c_types import I32, LocalT, global_, idle
from ascendrun.device.declare.table import CALLS, Faces, immediate
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import MTE2, MTE3, V
from ascendrun.device.isa.copy.data_copy import DataCopyParams
from ascendrun.device.memory.tensors import GlobalTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind

_Workspace = Annotated[GlobalTensor, idle(global_("T"))]
_OF_TPIPE = Faces(is_cpp_member=True)


@immediate("InitSpmBuffer", template="typename T", faces=_OF_TPIPE)
def init_in_workspace(core: Core, workspace: _Workspace, buffer_size: I32) -> None:
    core.registers.spill_area = None if workspace.points_nowhere else (workspace.get_phy_addr(), buffer_size)


@immediate("WriteSpmBuffer", template="typename T", faces=_OF_TPIPE)
def write_rows(core: Core, write_local: LocalT, copy_params: DataCopyParams, write_offset: I32 = 0) -> None:
    _write(core, write_local, copy_params, write_offset)


@immediate("WriteSpmBuffer", template="typename T", faces=_OF_TPIPE)
def write_count(core: Core, write_local: LocalT, write_size: I32, write_offset: I32 = 0) -> None:
    _write(core, write_local, write_size or write_local.size, write_offset)


@immediate("ReadSpmBuffer", template="typename T", faces=_OF_TPIPE)
def read_rows(core: Core, read_local: LocalT, copy_params: DataCopyParams, read_offset: I32 = 0) -> None:
    _read(core, read_local, copy_params, read_offset)


@immediate("ReadSpmBuffer", template="typename T", faces=_OF_TPIPE)
def read_count(core: Core, read_local: LocalT, read_size: I32, read_offset: I32 = 0) -> None:
    _read(core, read_local, read_size or read_local.size, read_offset)


def _write(core: Core, tensor: LocalTensor, amount: int | DataCopyParams, offset: int) -> None:
    spm = _place(core, tensor, amount, offset, "dst_stride")
    _order(core, (V, MTE3), (MTE2, MTE3))
    CALLS["data_copy"](core, spm, tensor, amount)
    _order(core, (MTE3, MTE2), (MTE3, V))


def _read(core: Core, tensor: LocalTensor, amount: int | DataCopyParams, offset: int) -> None:
    spm = _place(core, tensor, amount, offset, "src_stride")
    _order(core, (V, MTE2))
    CALLS["data_copy"](core, tensor, spm, amount)
    _order(core, (MTE2, V), (MTE2, MTE3))


def _order(core: Core, *pairs: tuple[int, int]) -> None:
    for earlier, later in pairs:
        core.observer.wait(later, core.observer.signal(earlier))


def _place(core: Core, tensor: LocalTensor, amount: int | DataCopyParams, offset: int, gap: str) -> GlobalTensor:
    """Where in the buffer a copy starts. `gap` names the parameter that spaces its rows there."""
    if core.registers.spill_area is None:
        raise illegal("there is no SPM buffer", "call init_spm_buffer first, with a workspace")
    (address, size), width = core.registers.spill_area, tensor.dtype.itemsize
    if isinstance(amount, int):
        length = amount * width
    else:
        length = (amount.block_count * (amount.block_len + getattr(amount, gap)) - getattr(amount, gap)) * BLOCK_BYTES
    start = offset * width
    if start < 0 or start + length > size:
        core.violate(Violation(Kind.OUT_OF_BOUNDS, f"uses bytes {start}:{start + length} of an SPM buffer of {size}"))
    spm = GlobalTensor()
    spm.set_global_buffer(address.view(tensor.dtype) + offset)
    return spm
