"""The padded kernel's tiling: equal shares at any alignment, in passes as long as UB allows."""

from ascendrun import lang as asc
from ascendrun.ops import BLOCK_BYTES, BadInput, Buffer, Case, Launch, Layout, Share, ceil_div, round_down, round_up
from ascendrun.ops.add.tiling import SLOTS

_ITEM_BYTES = asc.float32.itemsize
_UNIT = BLOCK_BYTES // _ITEM_BYTES
_QUEUES = ("x", "y", "z")


class PaddedTiling(asc.Struct):
    elem_num = asc.Field(asc.int64, name="elemNum")
    used_core_num = asc.Field(asc.int64, name="usedCoreNum")
    ub_former = asc.Field(asc.int64, name="ubFormer")
    elements_per_core = asc.Field(asc.int64, name="elementsPerCore")
    block_former = asc.Field(asc.int64, name="blockFormer")
    block_loop_cnt = asc.Field(asc.int64, name="blockLoopCnt")
    block_tail = asc.Field(asc.int64, name="blockTail")
    tail_core_elements = asc.Field(asc.int64, name="tailCoreElements")
    tail_core_block_loop_cnt = asc.Field(asc.int64, name="tailCoreBlockLoopCnt")
    tail_core_block_tail = asc.Field(asc.int64, name="tailCoreBlockTail")


def make_tiling(elem_num: int, cores: int, ub_bytes: int) -> PaddedTiling:
    t = PaddedTiling(elem_num=elem_num, used_core_num=1)
    t.ub_former = ub_bytes // (len(_QUEUES) * SLOTS * _ITEM_BYTES)
    if t.ub_former < _UNIT:
        raise BadInput(f"a UB of {ub_bytes} bytes is too small for the padded kernel's queues")
    if elem_num == 0:
        return t

    def split(length: int) -> tuple[int, int]:
        loops = ceil_div(length, t.block_former)
        return loops, length - (loops - 1) * t.block_former

    t.elements_per_core = max(_UNIT, ceil_div(elem_num, cores))
    t.used_core_num = ceil_div(elem_num, t.elements_per_core)
    t.block_former = min(round_up(t.elements_per_core, _UNIT), round_down(t.ub_former, _UNIT))
    t.block_loop_cnt, t.block_tail = split(t.elements_per_core)
    t.tail_core_elements = elem_num - (t.used_core_num - 1) * t.elements_per_core
    t.tail_core_block_loop_cnt, t.tail_core_block_tail = split(t.tail_core_elements)
    return t


def share_of(t: PaddedTiling, block: int) -> Share:
    if block == t.used_core_num - 1:
        length, loops, tail = t.tail_core_elements, t.tail_core_block_loop_cnt, t.tail_core_block_tail
    else:
        length, loops, tail = t.elements_per_core, t.block_loop_cnt, t.block_tail
    passes = ((loops - 1, t.block_former), (1, tail))
    return Share(block * t.elements_per_core, length, tuple(entry for entry in passes if min(entry) > 0))


def launch(case: Case) -> Launch:
    return _launch_of(make_tiling(case.size, case.cores, case.ub_bytes))


def _launch_of(t: PaddedTiling) -> Launch:
    return Launch(t.used_core_num, t, workspace_bytes=0)


def describe(case: Case, launch: Launch) -> Layout:
    t = launch.tiling
    assert isinstance(t, PaddedTiling)
    buffers = [Buffer(f"{name} queue", SLOTS, t.block_former * _ITEM_BYTES) for name in _QUEUES]
    return Layout([share_of(t, block) for block in range(launch.blocks)], buffers)


def replay(case: Case, t: PaddedTiling) -> Launch:
    """Refuse a struct that does not cover the data. Whether it suits the chip is for the device to say."""
    for name, value in t.to_dict().items():
        if value < 0:
            raise BadInput(f"{name} is negative: {value}")
    if t.elem_num != case.size:
        raise BadInput(f"elemNum is {t.elem_num}, but the data has {case.size} elements")
    for block in (0, max(t.used_core_num - 1, 0)):
        share = share_of(t, block)
        moved = sum(count * length for count, length in share.passes)
        if moved != share.length:
            raise BadInput(f"block {block} has a share of {share.length} elements, but its passes move {moved}")
    if share.start + share.length != case.size:
        raise BadInput(f"the shares cover {share.start + share.length} elements, but the data has {case.size}")
    return _launch_of(t)
