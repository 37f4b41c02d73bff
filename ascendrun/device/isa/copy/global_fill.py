"""Fill on a GlobalTensor, as its real steps: V fills the stack buffer, and MTE3 stores that piece by piece.

Nothing waits for the stores, so whatever writes that memory next needs an event. A second fill with the same
value needs none, since it changes no byte there. A whole piece is filled, however little is stored.
"""

from typing import Any

from ascendrun.device.declare.c_types import U32, U64, GlobalT, ScalarT
from ascendrun.device.declare.table import BFLOAT, BYTES, CALLS, FLOATS, INTS, LONGS, UNSIGNED, immediate, on
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.stack_buffer import stack_buffer
from ascendrun.device.enums import MTE3, V
from ascendrun.device.isa.copy.data_copy import DataCopyExtParams
from ascendrun.device.isa.vector.masks import reset_mask, set_mask_norm
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.memory.tensors import GlobalTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.registers import ScratchFill
from ascendrun.device.steps.step import Step, fill

_MAX_REPEATS = 255


@immediate("InitGlobalMemory", template="typename T", types=on(FLOATS | INTS | UNSIGNED, BYTES | BFLOAT | LONGS))
@immediate("Fill", template="typename T", types=on(FLOATS | INTS | UNSIGNED, BYTES | BFLOAT | LONGS))
def fill_global(core: Core, gm_workspace_addr: GlobalT, size: U64, value: ScalarT) -> None:
    _fill(core, "Fill", gm_workspace_addr, size, value, _MAX_REPEATS * REPEAT_BYTES)
    core.observer.barrier(MTE3)


@immediate("InitOutput", template="typename T", types=on(FLOATS | INTS | UNSIGNED | BFLOAT, BYTES | LONGS))
def init_output(core: Core, gm_workspace_addr: GlobalT, size: U32, value: ScalarT = 0) -> None:
    _fill(core, "InitOutput", gm_workspace_addr, size, value, _MAX_REPEATS * BLOCK_BYTES)


def _fill(core: Core, name: str, dst: GlobalTensor, size: int, value: Any, piece_bytes: int) -> None:
    if core.is_cube:  # the vendor's code returns, whatever the kind of kernel
        core.launch.dropped_calls.setdefault((name, MTE3, False), core.where())
        return
    core.launch.note_call(name, MTE3, False)
    scratch, width = stack_buffer(core, needed=BLOCK_BYTES).reinterpret_cast(dst.dtype), dst.dtype.itemsize
    piece = min(scratch.size, piece_bytes // width)
    _fill_scratch(core, name, scratch, piece, dst.dtype.scalar(value))
    set_mask_norm(core)  # as after any Duplicate with a count
    reset_mask(core)
    core.observer.wait(MTE3, core.observer.signal(V))
    for start in range(0, size, piece):
        CALLS["data_copy_pad"](core, dst[start:], scratch, DataCopyExtParams(1, min(piece, size - start) * width))
        if dst.base + start * width > dst.origin.memory.size:
            break  # already reported, and a negative size would go on for ever


def _fill_scratch(core: Core, name: str, scratch: LocalTensor, count: int, value: Any) -> None:
    last, layout, kept = core.registers.last_fill, len(core.memories["UB"].buffers), 0
    is_same_place = last is not None and last[:2] == (scratch, layout)
    if (
        last is not None
        and is_same_place
        and scratch.span(last.elements).load().tobytes() == value.tobytes() * last.elements
    ):
        kept = last.elements
    if count > kept:
        rest = scratch.span(count - kept, offset=kept * scratch.dtype.itemsize)
        repeats = ceil_div(rest.high - rest.low, REPEAT_BYTES)
        core.run_once(name, Step(V, fill(rest, value), cost="simple", repeats=repeats))
    core.registers.last_fill = ScratchFill(scratch, layout, max(count, kept))
