"""The compiler's own functions for order, masks and core numbers, which older kernels call instead of the API's.

Those that move or compute data exist in C++ only, as forms of the calls that they lie under.
"""

from ascendrun.device.declare.c_types import I32, I64, U16, U64
from ascendrun.device.declare.table import immediate
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import PipeID
from ascendrun.device.isa.copy import atomic
from ascendrun.device.isa.scalar import system
from ascendrun.device.isa.sync import barriers
from ascendrun.device.isa.vector import gather_mask, masks
from ascendrun.device.sync import cross_core_flags
from ascendrun.device.sync.events import event_between

_MODE_SHIFT, _FLAG_SHIFT = 4, 8  # in the message of a cross-core flag

# The API's calls have these names in Python already.
for _name, _body in {
    "pipe_barrier": barriers.pipe_barrier,
    "set_mask_count": masks.set_mask_count,
    "set_mask_norm": masks.set_mask_norm,
    "set_atomic_none": atomic.disable_dma_atomic,
    "get_block_num": system.get_block_num,
    "get_subblockid": system.get_sub_block_idx,
    "get_subblockdim": system.get_sub_block_num,
    "get_rsvd_cnt": gather_mask.get_gather_mask_remain_count,
}.items():
    immediate(_name, python=f"raw_{_name}")(_body)  # type: ignore[type-var]


@immediate("get_block_idx", python="raw_get_block_idx")
def get_block_idx(core: Core) -> I64:
    """Unlike GetBlockIdx, it is the same on all the cores of a mixed block."""
    return core.block


@immediate("set_flag", python="raw_set_flag")
def set_flag(core: Core, src: PipeID, dst: PipeID, event_id: I32) -> None:
    core.events.set(event_between(src, dst), event_id)


@immediate("wait_flag", python="raw_wait_flag")
def wait_flag(core: Core, src: PipeID, dst: PipeID, event_id: I32) -> None:
    barriers.wait_for_event(core, event_between(src, dst), event_id)


@immediate("set_vector_mask", python="raw_set_vector_mask")
def set_vector_mask(core: Core, mask_high: U64, mask_low: U64) -> None:
    masks.choose_mask(core, (mask_high, mask_low))


@immediate("NotifyEvent", template="PipeID pipe")
def notify_event(core: Core, flag_id: U16, pipe: PipeID) -> None:
    barriers.cross_core_set_flag(core, flag_id, cross_core_flags.CUBE_AND_VECTOR, pipe)


@immediate("GetffstMsg")
def flag_message(core: Core, mode: U16, flag_id: U16) -> U16:
    return 1 | (mode & 0x3) << _MODE_SHIFT | (flag_id & 0xF) << _FLAG_SHIFT


@immediate("ffts_cross_core_sync")
def send_flag_message(core: Core, pipe: PipeID, config: U64) -> None:
    barriers.cross_core_set_flag(core, config >> _FLAG_SHIFT & 0xF, config >> _MODE_SHIFT & 0x3, pipe)


@immediate("wait_flag_dev")
def wait_for_flag_message(core: Core, flag_id: I64) -> None:
    barriers.cross_core_wait_flag(core, flag_id)
