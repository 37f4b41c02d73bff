"""Reductions that give one result per repeat, per block or per pair of lanes.

In counter mode they cover the counted elements, and the last repeat is a short one.
"""

from collections.abc import Callable

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I32, ApiEnum, LocalT, LocalU
from ascendrun.device.declare.table import FLOATS, INTS, UNSIGNED, Faces, Types, instruction, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.vector.lanes import Lanes, with_mask
from ascendrun.device.isa.vector.reduce.tree import (
    Groups,
    Mask,
    ReduceType,
    bits_type,
    chained_repeats,
    finder,
    settler,
)
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.registers import Extremes, Registers
from ascendrun.device.steps.step import Effect, Step, fill
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import illegal, require_range

_CURRENT = "ReduceType reduceType, typename T, typename U, bool isSetMask = true"
_OLDER = "typename T, bool isSetMask = true"
_REPEAT_TYPES = on(FLOATS, INTS | UNSIGNED)
_WIDENED = {dtypes.int16: dtypes.int32, dtypes.uint16: dtypes.uint32}
_IDENTITIES = {ReduceType.SUM: 0.0, ReduceType.MAX: -np.inf, ReduceType.MIN: np.inf}


class ReduceOrder(ApiEnum):
    ORDER_VALUE_INDEX = 0
    ORDER_INDEX_VALUE = 1
    ORDER_ONLY_VALUE = 2
    ORDER_ONLY_INDEX = 3


class _Reduction:
    """The operands that all three share. A `width` of 0 makes each repeat one group."""

    def __init__(
        self,
        core: CoreView,
        dst: LocalTensor,
        src: LocalTensor,
        width: int,
        mask: Mask,
        repeats: int,
        strides: tuple[int, int, int],
        set_mask: bool,
    ) -> None:
        require_range("repeat_time", repeats, 0, 255)
        for name, stride in zip(("dst_rep_stride", "src_blk_stride", "src_rep_stride"), strides, strict=True):
            require_range(name, stride, 0, 65535)
        dst.require_memory("dst", "UB")
        self.lanes = Lanes.masked(core, src.dtype.bits, mask, repeats, None, set_mask)
        self.source = self.lanes.region(src, "src", strides[1:])
        self.groups = Groups(self.lanes, width or self.lanes.per_repeat)
        self._dst, self._dst_stride = dst, strides[0]

    def results(self, numbers: Array, dtype: DType, words: int = 1) -> Region:
        """Where the numbered groups' results go, each as `words` elements."""
        per_repeat, size = self.groups.per_repeat, dtype.itemsize * words
        align = min(per_repeat * size, BLOCK_BYTES)
        offsets = (numbers // per_repeat * self._dst_stride * per_repeat + numbers % per_repeat) * size
        step = int(offsets[1]) if len(offsets) > 1 else size
        if step and np.array_equal(offsets, np.arange(len(offsets)) * step):
            return self._dst.strided((len(offsets), words), (step, dtype.itemsize), dtype=dtype, align=align)
        return self._dst.indexed(offsets[:, None] + np.arange(words) * dtype.itemsize, dtype=dtype, align=align)

    def step(self, cost: str, dtype: DType, compute: Callable[[Registers, Array], Array], words: int = 1) -> Step:
        groups, lanes = self.groups, self.lanes
        if not self.source.size:
            return Step(V, cost=cost, mask_after=lanes.mask_after)
        out = self.results(groups.numbers, dtype, words)
        effect = Effect(
            out,
            [self.source],
            lambda registers, x: compute(registers, x).reshape(-1, words),
            lambda marks: np.repeat(groups.marks(marks)[:, None], words, axis=1),
            uses_registers=True,
        )
        violations = chained_repeats(out, groups.numbers[:, None] // groups.per_repeat, self.source, lanes.positions[0])
        return Step(V, effect, cost=cost, repeats=lanes.repeats, violations=violations, mask_after=lanes.mask_after)

    def values_only(self, core: CoreView, kind: ReduceType, cost: str) -> Step:
        """A2 skips a group with no active lane. The 950 writes the reduction's identity there."""
        groups, dtype = self.groups, self._dst.dtype
        settle = settler(core, dtype)
        if kind is ReduceType.SUM:
            step = self.step(cost, dtype, lambda _, x: groups.sums(x.astype(dtype.numpy, copy=False), settle))
        else:
            step = self.step(cost, dtype, lambda _, x: settle(groups.extremes(x, kind)[0]))
        if core.soc.arch.name == "950" and self.source.size:
            idle = np.setdiff1d(np.arange(self.lanes.repeats * groups.per_repeat), groups.numbers)
            if idle.size:
                step.effects.append(fill(self.results(idle, dtype), _IDENTITIES[kind]))
        return step


def _require_pair(dst: LocalTensor, src: LocalTensor, wanted: DType) -> None:
    if dst.dtype is not wanted:
        raise illegal(f"this reduction of {src.dtype} gives {wanted}, but dst is {dst.dtype}")


@with_mask("ReduceRepeat", template=_CURRENT, types=_REPEAT_TYPES)
def reduce_repeat(
    core: CoreView,
    reduce_type: ReduceType,
    dst: LocalT,
    src: LocalU,
    mask: Mask,
    repeat_time: I32,
    dst_rep_stride: I32,
    src_blk_stride: I32,
    src_rep_stride: I32,
    order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
    is_set_mask: bool = True,
) -> Step:
    is_sum = reduce_type is ReduceType.SUM
    _require_pair(dst, src, _WIDENED.get(src.dtype, src.dtype) if is_sum else src.dtype)
    strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
    reduction = _Reduction(core, dst, src, 0, mask, repeat_time, strides, is_set_mask)
    if is_sum:
        return reduction.values_only(core, reduce_type, "reduce repeat")
    groups, settle, bits = reduction.groups, settler(core, dst.dtype), bits_type(dst.dtype)
    is_promised = strides[1:] == (1, 8) and reduction.lanes.count is None

    def search(registers: Registers, x: Array) -> tuple[Array, Array]:
        values, places = groups.extremes(x, reduce_type)
        values = settle(values)
        registers.extremes = Extremes(values, places, finder(reduce_type), is_promised)
        return values, places % groups.width

    def search_pairs(registers: Registers, x: Array) -> Array:
        values, indices = search(registers, x)
        pairs = np.stack((values.view(bits.numpy), indices.astype(bits.numpy)), axis=1)
        return pairs if order is ReduceOrder.ORDER_VALUE_INDEX else pairs[:, ::-1]

    if order is ReduceOrder.ORDER_ONLY_VALUE:
        return reduction.step("reduce repeat", dst.dtype, lambda registers, x: search(registers, x)[0])
    if order is ReduceOrder.ORDER_ONLY_INDEX:
        return reduction.step("reduce repeat", dtypes.uint32, lambda registers, x: search(registers, x)[1])
    return reduction.step("reduce repeat", bits, search_pairs, words=2)


@with_mask("ReduceDataBlock", template=_CURRENT, types=on(FLOATS))
def reduce_data_block(
    core: CoreView,
    reduce_type: ReduceType,
    dst: LocalT,
    src: LocalU,
    mask: Mask,
    repeat_time: I32,
    dst_rep_stride: I32,
    src_blk_stride: I32,
    src_rep_stride: I32,
    is_set_mask: bool = True,
) -> Step:
    _require_pair(dst, src, src.dtype)
    strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
    reduction = _Reduction(core, dst, src, BLOCK_BYTES // src.dtype.itemsize, mask, repeat_time, strides, is_set_mask)
    # A repeat of halves takes as long as reducing it whole.
    return reduction.values_only(core, reduce_type, "reduce repeat" if src.dtype.bits == 16 else "reduce block")


@with_mask("ReducePairElem", template=_CURRENT, types=on(FLOATS))
def reduce_pair_elem(
    core: CoreView,
    reduce_type: ReduceType,
    dst: LocalT,
    src: LocalU,
    mask: Mask,
    repeat_time: I32,
    dst_rep_stride: I32,
    src_blk_stride: I32,
    src_rep_stride: I32,
    is_set_mask: bool = True,
) -> Step:
    if reduce_type is not ReduceType.SUM:
        raise illegal(f"ReducePairElem takes ReduceType SUM only, not {reduce_type.name}")
    _require_pair(dst, src, src.dtype)
    strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
    return _Reduction(core, dst, src, 2, mask, repeat_time, strides, is_set_mask).values_only(
        core, reduce_type, "simple"
    )


def _repeats_before_mask(name: str, body: Callable[..., Step], kind: ReduceType, types: Types) -> None:
    """The older block and pair calls take the repeat count before the mask."""

    @with_mask(name, template=_OLDER, types=types, faces=Faces(pyasc_keywords={"repeat": "repeat_time"}))
    def decode(
        core: CoreView,
        dst: LocalT,
        src: LocalT,
        repeat_time: I32,
        mask: Mask,
        dst_rep_stride: I32,
        src_blk_stride: I32,
        src_rep_stride: I32,
        is_set_mask: bool = True,
    ) -> Step:
        return body(
            core, kind, dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask
        )


def _whole_extreme(name: str, kind: ReduceType) -> None:
    @with_mask(name, template=_OLDER, types=_REPEAT_TYPES)
    def decode(
        core: CoreView,
        dst: LocalT,
        src: LocalT,
        mask: Mask,
        repeat_time: I32,
        dst_rep_stride: I32,
        src_blk_stride: I32,
        src_rep_stride: I32,
        order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
        is_set_mask: bool = True,
    ) -> Step:
        strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
        return reduce_repeat(core, kind, dst, src, mask, repeat_time, *strides, order, is_set_mask)


@with_mask("WholeReduceSum", template=_OLDER, types=_REPEAT_TYPES)
def whole_reduce_sum(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    mask: Mask,
    repeat_time: I32,
    dst_rep_stride: I32,
    src_blk_stride: I32,
    src_rep_stride: I32,
    is_set_mask: bool = True,
) -> Step:
    strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
    return reduce_repeat(core, ReduceType.SUM, dst, src, mask, repeat_time, *strides, is_set_mask=is_set_mask)


@instruction("RepeatReduceSum", template=_OLDER, types=_REPEAT_TYPES)
def repeat_reduce_sum(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    repeat_time: I32,
    mask: I32,
    dst_blk_stride: I32,
    src_blk_stride: I32,
    dst_rep_stride: I32,
    src_rep_stride: I32,
    is_set_mask: bool = True,
) -> Step:
    """A repeat gives one element, so `dst_blk_stride` has nothing to space out."""
    return whole_reduce_sum(
        core, dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask
    )


_whole_extreme("WholeReduceMax", ReduceType.MAX)
_whole_extreme("WholeReduceMin", ReduceType.MIN)
_repeats_before_mask("BlockReduceSum", reduce_data_block, ReduceType.SUM, on(FLOATS))
_repeats_before_mask("BlockReduceMax", reduce_data_block, ReduceType.MAX, on(FLOATS))
_repeats_before_mask("BlockReduceMin", reduce_data_block, ReduceType.MIN, on(FLOATS))
_repeats_before_mask("PairReduceSum", reduce_pair_elem, ReduceType.SUM, on(FLOATS))
