"""Calls that order nothing between pipes: the scalar unit's own barrier, and the marks for an early start.

DataSyncBarrier is taken to wait for the scalar unit's own loads and stores only, whichever memory it names.
The early-start marks act only when kernels are fused into one, which never happens here.
"""

from ascendrun.device.declare.c_types import U64, ApiEnum
from ascendrun.device.declare.table import immediate
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import PipeID, S


class MemDsbT(ApiEnum):
    ALL = 0
    DDR = 1
    UB = 2
    SEQ = 3


@immediate("DataSyncBarrier", template="MemDsbT arg0")
def data_sync_barrier(core: Core, arg0: MemDsbT) -> None:
    core.observer.wait(S, core.observer.signal(S))


@immediate(
    "SetNextTaskStart",
    template="PipeID aivPipe = PipeID::PIPE_MTE3, PipeID aicPipe = PipeID::PIPE_FIX, bool force = false",
)
def set_next_task_start(
    core: Core, aiv_pipe: PipeID = PipeID.PIPE_MTE3, aic_pipe: PipeID = PipeID.PIPE_FIX, force: bool = False
) -> None:
    """A hint: it changes no result."""


@immediate("SetSyncBaseAddr", older="set_ffts_base_addr")
def set_sync_base_addr(core: Core, config: U64) -> None:
    """It says where the hardware for cross-core flags lies, which the cores here always know."""


@immediate("WaitPreTaskEnd", template="bool force = false")
def wait_pre_task_end(core: Core, force: bool = False) -> None:
    """A hint: the launch before this one has always ended."""
