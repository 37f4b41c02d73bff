"""The steps that the object is made of. They take the path of any instruction, under the name of the kernel's call."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView, action_for
from ascendrun.device.engine.placement import Placement
from ascendrun.device.enums import MTE1, MTE2, MTE3, M
from ascendrun.device.isa.cube.fixpipe import CFG_NZ, CFG_ROW_MAJOR, fixpipe
from ascendrun.device.isa.cube.fractals import RESULT_FRACTAL_BYTES, RESULT_ROW_BYTES, ROWS, groups
from ascendrun.device.isa.cube.mmad import accumulate, cost_class, widener
from ascendrun.device.isa.cube.move_out import FixpipeParamsV220
from ascendrun.device.isa.cube.quantize import QuantMode_t
from ascendrun.device.isa.cube.sparse import with_zeros
from ascendrun.device.matmul.matrices import Piece, Window
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.memory.tensors import BaseTensor, GlobalTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Lead, Step, clobber, fill
from ascendrun.device.steps.unit_flags import HAND_OVER, KEEP, UnitFlagUse
from ascendrun.dtypes import Array


class Cause(NamedTuple):
    """The kernel's call, and how to order another core's accesses with what it does."""

    name: str
    remedy: str = ""


class _Part(NamedTuple):
    cause: Cause
    body: Callable[..., Step]

    def key(self, values: Sequence[Any], placement: Placement) -> Hashable:
        return tuple(placement.stand_in(each) if isinstance(each, BaseTensor) else each for each in values)

    def decode(self, core: CoreView, values: Sequence[Any], placement: Placement) -> Step:
        step = self.body(core, *self.key(values, placement))  # type: ignore[misc]
        step.name, step.remedy = self.cause
        return step

    def snapshot(self, values: Sequence[Any]) -> Sequence[Any]:
        return values


def issue(core: Core, cause: Cause, body: Callable[..., Step], *values: Hashable, base: int = 0) -> None:
    """Tensors are given as their origins, and `base` is the offset of the global one."""
    key = (cause, body, *values)
    action = core.actions.get(key)
    if action is None:
        core.remember(key, action := action_for(core, _Part(cause, body), values))
    action(core.where(), base)


def load(core: CoreView, slot: LocalTensor, src: GlobalTensor, piece: Piece) -> Step:
    rows, columns, row_stride, group, group_stride = piece
    size = src.dtype.itemsize
    if not group:
        out = slot.strided((rows, columns), (columns * size, size))
        effect = Effect(out, [src.strided((rows, columns), (row_stride, size))])
        return Step(MTE2, effect, cost="copy nd2nz", repeats=rows)
    effects = []
    for first, count, width in groups(columns, group):
        shape = (count, rows, width)
        out = slot.strided(shape, (group * size, columns * size, size), offset=first * group * size)
        effects.append(Effect(out, [src.strided(shape, (group_stride, row_stride, size), offset=first * group_stride)]))
    return Step(MTE2, *effects, cost="copy", repeats=ceil_div(columns, group))


def pad(core: CoreView, slot: LocalTensor, start: int, end: int) -> Step:
    size = slot.dtype.itemsize
    return Step(MTE2, fill(slot.strided((end - start,), (size,), offset=start * size), 0), cost="copy", repeats=1)


def feed(core: CoreView, memory: str, fractals: int, spoils: bool) -> Step:
    """The time that an operand takes from L1 to L0A or L0B. Its values skip that stop, as they would not all fit."""
    whole = core.memory_named(memory)
    effects = [clobber(Region(whole, None, dtypes.uint32, 0, (whole.size // 4,), (4,)))] * spoils
    return Step(MTE1, *effects, cost=f"feed {memory}", repeats=fractals)


class Stretch(NamedTuple):
    """What one step adds to a tile: a stretch of K, which stands for several Mmads."""

    height: int
    width: int
    depth: int
    a: Window
    b: Window
    indices: Window | None
    bias: Window | None
    accumulates: bool
    unit_flag: int


def multiply(
    core: CoreView,
    sums: LocalTensor,
    a: LocalTensor,
    b: LocalTensor,
    indices: LocalTensor | None,
    bias: LocalTensor | None,
    stretch: Stretch,
) -> Step:
    """Whole fractals of C are written. Their padding comes out as zeros."""
    height, width = round_up(stretch.height, ROWS), round_up(stretch.width, ROWS)
    padding = ((0, height - stretch.height), (0, width - stretch.width))
    is_padded, shape = (height, width) != stretch[:2], (height, width // ROWS, ROWS)
    result = sums.strided(shape, (RESULT_ROW_BYTES, height * RESULT_ROW_BYTES, 4), align=RESULT_FRACTAL_BYTES)
    operands = ((a, stretch.a), (b, stretch.b), (indices, stretch.indices), (bias, stretch.bias))
    in_l1 = [window.region(tensor) for tensor, window in operands if tensor is not None and window]
    widen = widener(core, a.dtype)

    def as_result(tile: Array) -> Array:
        return (np.pad(tile, padding) if is_padded else tile).reshape(shape)

    def compute(a: Array, b: Array, *others: Array) -> Array:
        left, right = widen(stretch.a.rows(a)), stretch.b.rows(b)
        right = with_zeros(right, stretch.indices.rows(others[0])) if stretch.indices else widen(right)
        product = (left.T if stretch.a.has_k_down else left) @ (right if stretch.b.has_k_down else right.T)
        if stretch.bias:
            product += others[-1]
        return accumulate(as_result(product), others[-1] if stretch.accumulates else None)

    def flow(a: Array, b: Array, *others: Array) -> Array:
        columns = stretch.b.line_marks(b)
        if stretch.indices:
            columns = np.maximum(columns, stretch.indices.line_marks(others[0]))
        if stretch.bias:
            columns = np.maximum(columns, others[-1])
        marks = as_result(np.maximum(stretch.a.line_marks(a)[:, None], columns))
        return np.maximum(marks, others[-1]) if stretch.accumulates else marks

    blocks = ceil_div(stretch.depth * a.dtype.bits, 8 * BLOCK_BYTES * (2 if stretch.indices else 1))
    step = Step(
        M,
        Effect(result, [*in_l1, *[result] * stretch.accumulates], compute, flow),
        cost=cost_class(core, a.dtype),
        repeats=height // ROWS * (width // ROWS) * blocks,
        lead=Lead(MTE1, reads=in_l1),
        drains=True,
    )
    step.unit_flags = UnitFlagUse.of([result], stretch.unit_flag) if stretch.unit_flag else None
    return step


def unit_flag_for(is_last: bool) -> int:
    return HAND_OVER if is_last else KEEP


class Exit(NamedTuple):
    """How a tile leaves L0C. The first six are the Fixpipe's own parameters."""

    width: int
    height: int
    source_stride: int
    stride: int
    has_relu: bool
    mode: QuantMode_t
    word: int
    is_nz: bool
    splits_channels: bool
    has_unit_flag: bool


def store(core: CoreView, dst: BaseTensor, sums: LocalTensor, table: LocalTensor | None, exit: Exit) -> Step:
    params = FixpipeParamsV220(*exit[:6], deq_scalar=exit.word, is_channel_split=exit.splits_channels)
    step = fixpipe(core, dst, sums, table, params, CFG_NZ if exit.is_nz else CFG_ROW_MAJOR)
    if exit.has_unit_flag:  # the object pairs its own products and stores, so the flags' bits need no keeping
        read = [effect.sources[0] for effect in step.effects if effect.sources and not effect.rereads]
        step.unit_flags = UnitFlagUse.of(read, HAND_OVER)
    return step


def send(core: CoreView, dst: GlobalTensor, src: LocalTensor, count: int) -> Step:
    return Step(MTE3, Effect(dst.span(count), [src.span(count)]), cost="copy", repeats=1)


class Rows(NamedTuple):
    """Rows that a vector core fetches, in elements. Each is padded with zeros to whole blocks."""

    rows: int
    length: int
    source_pitch: int
    pitch: int
    spoilt: int = 0  # after a single row: what the vendor's copy takes along, and the cube has not written


def fetch(core: CoreView, dst: LocalTensor, src: GlobalTensor, rows: Rows) -> Step:
    dst.require_memory("the tensor for C", "UB")
    size, (count, length, source_pitch, pitch, spoilt) = dst.dtype.itemsize, rows
    source = src.strided((count, length), (source_pitch * size, size))
    rest = (count, spoilt or -length % (BLOCK_BYTES // size))
    after = dst.strided(rest, (pitch * size, size), offset=length * size)
    effects = Effect(dst.strided((count, length), (pitch * size, size)), [source])
    return Step(MTE2, effects, clobber(after) if spoilt else fill(after, 0), cost="copy", repeats=count)
