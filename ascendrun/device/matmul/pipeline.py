"""A tile's way through the cube core: MTE2 brings stretches of K into L1, M sums them in L0C, and FIX takes it out."""

from collections.abc import Callable
from functools import partial

from ascendrun import dtypes
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import FIX, MTE1, MTE2, M, TPosition
from ascendrun.device.isa.cube.fractals import FRACTAL_BYTES
from ascendrun.device.matmul import steps
from ascendrun.device.matmul.layout import Layout, Share
from ascendrun.device.matmul.matrices import Block, Matrix, Product, Tile, Window
from ascendrun.device.matmul.slots import Slots, lay_out
from ascendrun.device.matmul.spec import Spec
from ascendrun.device.matmul.steps import Cause, Exit, Stretch, issue
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.memory.tensors import BaseTensor, LocalTensor
from ascendrun.device.sync.events import TPIPE
from ascendrun.dtypes import DType
from ascendrun.report.site import Site

_L0_IS_FREE = (M, MTE1)
_ABSENT = (None, None)


class _Stream:
    """One operand on its way through its slots."""

    def __init__(self, core: Core, lay_out: Callable[[], list[LocalTensor]], user: int, depth: int) -> None:
        self._core = core
        self._lay_out = lay_out
        self.slots = Slots(core, [], MTE2, user)
        self._depth = depth
        self.in_use: LocalTensor | None = None

    def end_of_load(self, k: int, end: int) -> int:
        return min((k // self._depth + 1) * self._depth, end) if self._depth else end

    def bring(self, cause: Cause, matrix: Matrix, block: Block, whole_k: int) -> tuple[LocalTensor, Window]:
        if not matrix.is_global:
            return matrix.tensor.origin, matrix.window_in_place(block)
        start = block.k - block.k % self._depth if self._depth else 0
        held = Block(block.line, block.lines, start, self.end_of_load(start, whole_k) - start)
        slot = self.slots.holding(held)
        if slot is None:
            if not self.slots:  # only now, since tilings also reserve a bias that is never used and does not fit
                self.slots.extend(self._lay_out())
            slot, (offset, piece) = self.slots.claim(held), matrix.piece(held)
            issue(self._core, cause, steps.load, slot, matrix.tensor.origin, piece, base=matrix.tensor.base + offset)
        self.in_use = slot
        return slot, matrix.window_in_slot(held, block)

    def release(self) -> None:
        if self.in_use is not None:
            self.slots.release(self.in_use)
            self.in_use = None


class Pipeline:
    def __init__(
        self, core: Core, spec: Spec, layout: Layout, l1_start: int, l0c_start: int, l0_halves: int, site: Site
    ) -> None:
        self._core = core
        self.has_unit_flag = spec.config.en_unit_flag and spec.c.memory != "L0C"
        self._l0_halves, self._l0_half = l0_halves, 0
        self._is_fresh = True

        def stream(position: TPosition, share: Share, dtype: DType, user: int = MTE1) -> _Stream:
            nonlocal l1_start
            tensors = partial(lay_out, core, position, l1_start, share.slots, share.size, dtype, site)
            l1_start += share.total
            return _Stream(core, tensors, user, share.depth)

        self._a = stream(TPosition.A1, layout.a, spec.a.dtype)
        self._b = stream(TPosition.B1, layout.b, spec.b.dtype)
        self._indices = stream(TPosition.B1, layout.indices, dtypes.uint8)
        self._bias = stream(TPosition.C1, layout.bias, spec.bias.dtype)
        self._quant = stream(TPosition.C1, layout.quant, dtypes.uint64, FIX)
        self._streams = (self._a, self._b, self._indices, self._bias)
        count, size, _ = layout.sums
        tiles = lay_out(core, TPosition.CO1, l0c_start, count, size, spec.accumulator, site) if count else []
        self.sums = Slots(core, tiles, M, FIX)

    def start_product(self) -> None:
        self._is_fresh = True
        for stream in self._streams:
            stream.slots.forget_contents()

    def compute(self, cause: Cause, product: Product, tile: Tile, sums: LocalTensor, accumulates: bool) -> None:
        k, end = tile.k, tile.k + tile.depth
        bias = None if accumulates else product.bias
        while k < end:
            stop = self._a.end_of_load(k, self._b.end_of_load(k, end))
            flag = steps.unit_flag_for(stop == end) if self.has_unit_flag else 0
            self._add(cause, product, tile._replace(k=k, depth=stop - k), sums, bias, accumulates, flag)
            k, bias, accumulates = stop, None, True

    def _add(
        self,
        cause: Cause,
        product: Product,
        tile: Tile,
        sums: LocalTensor,
        bias: Matrix | None,
        accumulates: bool,
        unit_flag: int,
    ) -> None:
        core, observer = self._core, self._core.observer
        row, height, column, width, k, depth = tile
        columns = Block(column, width, k, depth)
        a, in_a = self._a.bring(cause, product.a, Block(row, height, k, depth), product.k)
        b, in_b = self._b.bring(cause, product.b, columns, product.k)
        indices, in_indices = (
            self._indices.bring(cause, product.indices, columns, product.k) if product.indices else _ABSENT
        )
        first, in_first = self._bias.bring(cause, bias, Block(column, width, 0, 1), 1) if bias else _ABSENT
        if any(stream.in_use for stream in self._streams):
            observer.wait(MTE1, observer.signal(MTE2))
        core.events.wait(_L0_IS_FREE, self._l0_half)
        row_bytes = ceil_div(depth * product.a.tensor.dtype.bits, 8)
        for memory, lines in (("L0A", tile.padded_height), ("L0B", tile.padded_width)):
            # What the kernel's own calls have left there is lost. If they made none, the memory does not exist yet.
            spoils = self._is_fresh and memory in core.memories
            issue(core, cause, steps.feed, memory, ceil_div(lines * row_bytes, FRACTAL_BYTES), spoils)
        observer.wait(M, observer.signal(MTE1))
        stretch = Stretch(height, width, depth, in_a, in_b, in_indices, in_first, accumulates, unit_flag)
        issue(core, cause, steps.multiply, sums, a, b, indices, first, stretch)
        for stream in self._streams:
            stream.release()
        core.events.set(_L0_IS_FREE, self._l0_half, TPIPE)
        self._l0_half, self._is_fresh = (self._l0_half + 1) % self._l0_halves, False

    def store(
        self, cause: Cause, dst: BaseTensor, sums: LocalTensor, exit: Exit, table: Matrix | None, tile: Tile
    ) -> None:
        core, observer, words = self._core, self._core.observer, None
        if not self.has_unit_flag:
            observer.wait(FIX, observer.signal(M))
        if table is not None:
            self._quant.slots.forget_contents()
            count = exit.width if exit.is_nz else tile.width
            words, window = self._quant.bring(cause, table, Block(tile.column, count, 0, 1), 1)
            if count < exit.width and table.is_global:  # for the padding of ND_ALIGN
                issue(core, cause, steps.pad, words, count, exit.width)
            words = words[window.offset // dtypes.uint64.itemsize]
            observer.wait(FIX, observer.signal(MTE2))
        issue(core, cause, steps.store, dst.origin, sums, words, exit, base=dst.base)
        self._quant.release()

    def free(self, sums: LocalTensor) -> None:
        if not self.has_unit_flag:
            self.sums.release(sums)

    def end(self) -> None:
        """Whatever uses the memory next comes after the object. The scalar unit and the stores are not waited for."""
        for stream in (*self._streams, self._quant):
            stream.slots.await_idle()
        self.sums.await_idle()
        if self.has_unit_flag:
            self._core.observer.wait(M, self._core.observer.signal(FIX))
