"""ReduceSum, ReduceMax and ReduceMin: one result from a whole tensor.

With a count, the repeats' sums are added in sequence, in the element type. With a mask they go through a
second tree. The 950 is given A2's order. An index counts elements from the start of `src`. The work tensor is
left undefined where the chip keeps its partial results.

Where A2's scalar unit stores the result, the call waits for V, and later work on V and MTE3 waits for the call.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from ascendrun.device.declare.c_types import I32, IdleT, LocalT
from ascendrun.device.declare.table import FLOATS, INTS, LONGS, UNSIGNED, instruction, on
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import MTE3, S, V
from ascendrun.device.isa.vector.compare import bit_numbers
from ascendrun.device.isa.vector.hidden_scratch import spoil
from ascendrun.device.isa.vector.lanes import Lanes, by_count, leading_lanes, leave_counter_mode, with_mask
from ascendrun.device.isa.vector.reduce.rounds import Rounds, Search, sum_rounds
from ascendrun.device.isa.vector.reduce.tree import (
    Groups,
    Mask,
    ReduceType,
    bits_type,
    finder,
    first_extreme,
    settler,
    tree_sum,
)
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, REPEAT_BYTES
from ascendrun.device.steps.registers import Extremes, Registers
from ascendrun.device.steps.step import Effect, Lead, Step
from ascendrun.dtypes import Array, int32, uint32
from ascendrun.report.faults import require_range

_PACKED = 8  # the repeat stride of contiguous data
_EVERY_PLACE: Any = range(1 << 31)
_SUM_ON_950 = frozenset({int32, uint32})


def _store_by_scalar(core: Core) -> None:
    core.events.borrow_ids((V, S), (S, V), (S, MTE3))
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
    rounds: Rounds,
    work: LocalTensor | None = None,
) -> Step:
    is_a2 = core.soc.arch is A2
    if not source.size:
        return Step(V, cost="reduce repeat", mask_after=None if is_a2 else lanes.mask_after)
    effects = [Effect(out, [source], compute, lambda marks: np.full(out.shape, marks.max()), uses_registers=True)]
    if work is not None and rounds.work.size:
        work.require_memory("shared_tmp_buffer", "UB")
        effects.append(spoil(work, rounds.work * work.dtype.itemsize, out))
    if not is_a2:
        return Step(V, *effects, cost="reduce repeat", repeats=lanes.repeats, mask_after=lanes.mask_after)
    return Step(
        V,
        *effects,
        cost="reduce repeat",
        repeats=lanes.repeats,
        mask_after=rounds.mask,
        lead=Lead(V, [source], [each.dst for each in effects[1:] if each.dst]) if rounds.has_barrier else None,
        conclude=_store_by_scalar if rounds.ends_on_scalar and not core.is_cube else None,
    )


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
    if core.soc.arch is A2 and not count:
        return Step(V, cost="reduce repeat")
    if set_mask or core.soc.arch is not A2:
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

    return _step(core, lanes, source, _result(dst), compute, Rounds(lanes.mask_after))


def _sum_in_tree(
    core: CoreView, dst: LocalTensor, src: LocalTensor, work: LocalTensor, mask: Mask, repeats: int, stride: int
) -> Step:
    lanes, source = _select(core, src, mask, repeats, stride)
    groups, settle, out = Groups(lanes, lanes.per_repeat), settler(core, src.dtype), _result(dst)
    if core.soc.arch is A2 and lanes.repeats > 1:
        leave_counter_mode(core)
    return _step(
        core, lanes, source, out, lambda _, x: tree_sum(groups.sums(x, settle), settle), sum_rounds(lanes), work
    )


@instruction(
    "ReduceSum",
    template="typename T, bool isSetMask = true",
    types=on(FLOATS, _SUM_ON_950 | LONGS),
    stretch=by_count(lambda: 3, reduces=True),
)
def reduce_sum(
    core: CoreView, dst: LocalT, src: LocalT, shared_tmp_buffer: IdleT, count: I32, is_set_mask: bool = True
) -> Step:
    return _sum_in_sequence(core, dst, src, count, is_set_mask)


@with_mask("ReduceSum", types=on(FLOATS, _SUM_ON_950))
def reduce_sum_masked(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    shared_tmp_buffer: IdleT,
    mask: Mask,
    repeat_time: I32,
    src_rep_stride: I32,
) -> Step:
    return _sum_in_tree(core, dst, src, shared_tmp_buffer, mask, repeat_time, src_rep_stride)


def _search(
    core: CoreView,
    kind: ReduceType,
    dst: LocalTensor,
    src: LocalTensor,
    work: LocalTensor,
    has_index: bool,
    *selection: Any,
) -> Step:
    per_repeat = REPEAT_BYTES // src.dtype.itemsize
    if len(selection) == 1:
        (count,) = selection
        lanes = Lanes.counted_by_masks(
            core, src.dtype.bits, count, leading_lanes(min(count, per_repeat)) if count > 0 else None
        )
        source, is_promised = lanes.region(src, "src"), True
        repeats, tail = divmod(max(count, per_repeat), per_repeat)
    else:
        lanes, source = _select(core, src, *selection)
        repeats, tail, is_promised = lanes.repeats, 0, selection[2] == _PACKED and lanes.count is None
    search = Search(per_repeat, repeats, tail, has_index)
    out, settle, find = _result(dst, has_index), settler(core, src.dtype), finder(kind)
    places = numbers = _EVERY_PLACE
    if len(selection) > 1:
        places, numbers = (source.addresses().ravel() - src.start) // src.dtype.itemsize, bit_numbers(lanes).ravel()
    word = out.dtype.numpy

    def compute(registers: Registers, x: Array) -> Array:
        best = first_extreme(kind, x)
        value = settle(x.ravel()[best : best + 1].copy())
        lane = search.last_lane(*divmod(int(numbers[best]), per_repeat))
        registers.extremes = Extremes(value, np.array([lane]), find, is_promised)
        return np.concatenate((value.view(word), np.array([places[best]]).astype(word))) if has_index else value

    return _step(
        core, lanes, source, out, compute, search.rounds(lanes.mask_after), work if core.soc.arch is A2 else None
    )


def _class_of_search(count: int, per_repeat: int) -> tuple[int, int]:
    repeats, tail = divmod(count, per_repeat)
    return repeats, tail > 0 if repeats else tail


_BY_ROUNDS = by_count(lambda: 3, _class_of_search, reduces=True)


def _extreme(name: str, kind: ReduceType) -> None:
    @instruction(name, template="typename T", types=on(FLOATS, INTS | UNSIGNED | LONGS), stretch=_BY_ROUNDS)
    def counted(
        core: CoreView, dst: LocalT, src: LocalT, shared_tmp_buffer: IdleT, count: I32, cal_index: bool = False
    ) -> Step:
        return _search(core, kind, dst, src, shared_tmp_buffer, cal_index, count)

    @with_mask(name, template="typename T", types=on(FLOATS, INTS | UNSIGNED))
    def masked(
        core: CoreView,
        dst: LocalT,
        src: LocalT,
        shared_tmp_buffer: IdleT,
        mask: Mask,
        repeat_time: I32,
        src_rep_stride: I32,
        cal_index: bool = False,
    ) -> Step:
        return _search(core, kind, dst, src, shared_tmp_buffer, cal_index, mask, repeat_time, src_rep_stride)


_extreme("ReduceMax", ReduceType.MAX)
_extreme("ReduceMin", ReduceType.MIN)
