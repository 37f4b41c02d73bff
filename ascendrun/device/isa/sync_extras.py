"""The rarer calls that order work: the scalar unit's barrier, early-start marks and the oldest flag spellings.

DataSyncBarrier is taken to wait for the scalar unit's own loads and stores only, whichever memory it names.
The early-start marks act only when kernels are fused into one, which never happens here.
"""

from ascendrun.device import flags
from ascendrun.device.core import Core
from ascendrun.device.enums import PipeID, S
from ascendrun.device.isa.parameters import I64, U16, U64, ApiEnum
from ascendrun.device.isa.sync import cross_core_set_flag, cross_core_wait_flag
from ascendrun.device.isa.table import immediate

_MODE_SHIFT, _FLAG_SHIFT = 4, 8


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


@immediate("WaitPreTaskEnd", template="bool force = false")
def wait_pre_task_end(core: Core, force: bool = False) -> None:
    """A hint: the launch before this one has always ended."""


@immediate("NotifyEvent", template="PipeID pipe")
def notify_event(core: Core, flag_id: U16, pipe: PipeID) -> None:
    cross_core_set_flag(core, flag_id, flags.CUBE_AND_VECTOR, pipe)


@immediate("GetffstMsg")
def flag_message(core: Core, mode: U16, flag_id: U16) -> U16:
    return 1 | (mode & 0x3) << _MODE_SHIFT | (flag_id & 0xF) << _FLAG_SHIFT


@immediate("ffts_cross_core_sync")
def send_flag_message(core: Core, pipe: PipeID, config: U64) -> None:
    cross_core_set_flag(core, config >> _FLAG_SHIFT & 0xF, config >> _MODE_SHIFT & 0x3, pipe)


@immediate("wait_flag_dev")
def wait_for_flag_message(core: Core, flag_id: I64) -> None:
    cross_core_wait_flag(core, flag_id)
