"""ReduceSum, ReduceMax and ReduceMin: one result from a whole tensor.

With a count, the repeats' sums are added in sequence, in the element type. With a mask they go through a
second tree. The 950 is given A2's order. An index counts elements from the start of `src`. The work tensor is
left undefined where the chip keeps its partial results.

On A2 the scalar unit stores the result, so these calls wait for V, and later work on V and MTE3 waits for them.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from ascendrun.device.declare.c_types import I32, LocalT
from ascendrun.device.declare.table import FLOATS, INTS, LONGS, UNSIGNED, instruction, on
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import MTE3, S, V
from ascendrun.device.isa.vector.lanes import Lanes, with_mask
from ascendrun.device.isa.vector.reduce.tree import Groups, Mask, ReduceType, bits_type, finder, settler, tree_sum
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.registers import Extremes, Registers
from ascendrun.device.steps.step import Effect, Step, clobber
from ascendrun.dtypes import Array, int32, uint32
from ascendrun.report.faults import require_range

_PACKED = 8  # the repeat stride of contiguous data
_SUM_ON_950 = frozenset({int32, uint32})


def _store_by_scalar(core: Core) -> None:
    observer = core.observer
    observer.wait(S, observer.signal(V))
    stored = observer.signal(S)
    observer.wait(V, stored)
    observer.wait(MTE3, stored)


def _step(
    core: CoreView,
    lanes: Lanes,
    source: Region,
    out: Region,
    compute: Callable[[Registers, Array], Array],
    *scratch: Effect,
) -> Step:
    result = Effect(out, [source], compute, lambda marks: np.full(out.shape, marks.max()), uses_registers=True)
    effects = (result, *scratch) if source.size else ()
    conclude = _store_by_scalar if effects and core.soc.arch.name == "A2" and not core.is_cube else None
    return Step(
        V, *effects, cost="reduce repeat", repeats=lanes.repeats, mask_after=lanes.mask_after, conclude=conclude
    )


def _leave_undefined(work: LocalTensor, elements: Array, out: Region) -> Effect:
    """The result may share the work tensor, and is stored last."""
    work.require_memory("shared_tmp_buffer", "UB")
    offsets = elements * work.dtype.itemsize
    offsets = offsets[(work.start + offsets < out.low) | (work.start + offsets >= out.high)]
    is_dense = not offsets.size or offsets[-1] - offsets[0] == (offsets.size - 1) * work.dtype.itemsize
    return clobber(work.span(offsets.size, offset=int(offsets[:1].sum())) if is_dense else work.indexed(offsets))


def _select(core: CoreView, src: LocalTensor, mask: Mask, repeats: int, stride: int) -> tuple[Lanes, Region]:
    require_range("repeat_time", repeats, 0, src.memory.size)
    require_range("src_rep_stride", stride, 0, 65535)
    lanes = Lanes.masked(core, src.dtype.bits, mask, repeats, None)
    return lanes, lanes.region(src, "src", (1, stride))


def _result(dst: LocalTensor, has_index: bool = False) -> Region:
    dst.require_memory("dst", "UB")
    if has_index:
        return dst.span(2, dtype=bits_type(dst.dtype), align=2 * dst.dtype.itemsize)
    return dst.span(1, align=dst.dtype.itemsize)


def _sum_in_sequence(core: CoreView, dst: LocalTensor, src: LocalTensor, count: int, set_mask: bool) -> Step:
    if set_mask or core.soc.arch.name == "950":
        lanes = Lanes.counted(core, src.dtype.bits, count)
    else:
        lanes = Lanes.masked(core, src.dtype.bits, 0, 1, None, set_mask=False)
    source = lanes.region(src, "src")
    groups, settle = Groups(lanes, lanes.per_repeat), settler(core, src.dtype)

    def compute(registers: Registers, x: Array) -> Array:
        sums = groups.sums(x, settle)
        if settle is np.asarray:
            total = np.add.accumulate(sums, dtype=sums.dtype)[-1:]
        else:
            total = reduce(lambda a, b: settle(a + b), sums[:, None])
        registers.sum = total[0]
        return total

    return _step(core, lanes, source, _result(dst), compute)


def _sum_in_tree(
    core: CoreView, dst: LocalTensor, src: LocalTensor, work: LocalTensor, mask: Mask, repeats: int, stride: int
) -> Step:
    lanes, source = _select(core, src, mask, repeats, stride)
    groups, settle, out = Groups(lanes, lanes.per_repeat), settler(core, src.dtype), _result(dst)
    scratch = _leave_undefined(work, np.arange(lanes.repeats), out)
    return _step(core, lanes, source, out, lambda _, x: tree_sum(groups.sums(x, settle), settle), scratch)


@instruction("ReduceSum", template="typename T, bool isSetMask = true", types=on(FLOATS, _SUM_ON_950 | LONGS))
def reduce_sum(
    core: CoreView, dst: LocalT, src: LocalT, shared_tmp_buffer: LocalT, count: I32, is_set_mask: bool = True
) -> Step:
    return _sum_in_sequence(core, dst, src, count, is_set_mask)


@with_mask("ReduceSum", types=on(FLOATS, _SUM_ON_950))
def reduce_sum_masked(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    shared_tmp_buffer: LocalT,
    mask: Mask,
    repeat_time: I32,
    src_rep_stride: I32,
) -> Step:
    return _sum_in_tree(core, dst, src, shared_tmp_buffer, mask, repeat_time, src_rep_stride)


def _search_scratch(repeats: int, itemsize: int, has_index: bool) -> Array:
    """Each round leaves a value and an index per repeat. To trace an index back, every round is kept."""
    start, length = 0, 2 * repeats
    rounds = [np.arange(length)]
    while has_index and length > 2:
        start += round_up(length, BLOCK_BYTES // itemsize)
        length = 2 * ceil_div(length, REPEAT_BYTES // itemsize)
        rounds.append(start + np.arange(length))
    return np.concatenate(rounds)


def _search(
    core: CoreView,
    kind: ReduceType,
    dst: LocalTensor,
    src: LocalTensor,
    work: LocalTensor,
    has_index: bool,
    *selection: Any,
) -> Step:
    if len(selection) == 1:
        lanes = Lanes.counted(core, src.dtype.bits, selection[0])
        source, repeats, is_kept = lanes.region(src, "src"), max(selection[0] // lanes.per_repeat, 1), True
    else:
        lanes, source = _select(core, src, *selection)
        repeats, is_kept = lanes.repeats, selection[2] == _PACKED and lanes.count is None
    out, settle, find = _result(dst, has_index), settler(core, src.dtype), finder(kind)
    places = (source.addresses().ravel() - src.start) // src.dtype.itemsize
    word = out.dtype.numpy

    def compute(registers: Registers, x: Array) -> Array:
        best = find(x)
        value, place = settle(x.ravel()[best : best + 1].copy()), places[best : best + 1]
        registers.extremes = Extremes(value, place, find) if is_kept else None
        return np.concatenate((value.view(word), place.astype(word))) if has_index else value

    if core.soc.arch.name == "950":
        return _step(core, lanes, source, out, compute)
    scratch = _leave_undefined(work, _search_scratch(repeats, src.dtype.itemsize, has_index), out)
    return _step(core, lanes, source, out, compute, scratch)


def _extreme(name: str, kind: ReduceType) -> None:
    @instruction(name, template="typename T", types=on(FLOATS, INTS | UNSIGNED | LONGS))
    def counted(
        core: CoreView, dst: LocalT, src: LocalT, shared_tmp_buffer: LocalT, count: I32, cal_index: bool = False
    ) -> Step:
        return _search(core, kind, dst, src, shared_tmp_buffer, cal_index, count)

    @with_mask(name, template="typename T", types=on(FLOATS, INTS | UNSIGNED))
    def masked(
        core: CoreView,
        dst: LocalT,
        src: LocalT,
        shared_tmp_buffer: LocalT,
        mask: Mask,
        repeat_time: I32,
        src_rep_stride: I32,
        cal_index: bool = False,
    ) -> Step:
        return _search(core, kind, dst, src, shared_tmp_buffer, cal_index, mask, repeat_time, src_rep_stride)


_extreme("ReduceMax", ReduceType.MAX)
_extreme("ReduceMin", ReduceType.MIN)
