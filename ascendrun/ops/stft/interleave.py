"""The last stage, on vector cores: each bin's real row and imaginary row become one row of pairs."""

from ascendrun import lang as asc
from ascendrun.ops.stft.tiling import BLOCK_ITEMS, ITEM_BYTES, PARTS, SLOTS, StftTiling


def double_up(table: asc.LocalTensor, filled: int, size: int, growth: int) -> None:
    """Repeat the first `filled` entries up to `size`, raised by `growth` for each place that they move."""
    while filled < size:
        asc.adds(table[filled:], table, filled * growth, min(filled, size - filled))
        filled *= 2


class Interleave:
    """A pass takes the rows of as many bins as fit, each padded to whole blocks."""

    def __init__(self, pipe: asc.TPipe, tiling: StftTiling, output_frames: int) -> None:
        self.frames, self.row_items, self.row_gap = (
            tiling.frame_count,
            tiling.frame_count_align,
            tiling.aiv_gather_ub_gap,
        )
        self.output_frames = output_frames
        self.pass_bins = tiling.size_per_repeat // (self.row_items * ITEM_BYTES)
        self.padding = asc.DataCopyPadExtParams(asc.float32, False, 0, 0, 0)
        self.parts = asc.TQue(asc.TPosition.VECIN, SLOTS)
        self.pairs = asc.TQue(asc.TPosition.VECOUT, SLOTS)
        table = asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(self.parts, SLOTS, PARTS * tiling.size_per_repeat)
        pipe.init_buffer(self.pairs, SLOTS, PARTS * tiling.size_per_repeat)
        pipe.init_buffer(table, PARTS * tiling.size_per_repeat)
        self.fill_offsets(table.get(asc.int32))
        self.offsets = table.get(asc.uint32)

    def fill_offsets(self, table: asc.LocalTensor) -> None:
        """Each output element's byte offset in the input. The first block is doubled into a bin, and that into all."""
        for entry in range(BLOCK_ITEMS):
            frame, part = divmod(entry, PARTS)
            table.set_value(entry, (part * self.row_items + frame) * ITEM_BYTES)
        bin_items = PARTS * self.row_items
        double_up(table, BLOCK_ITEMS, bin_items, ITEM_BYTES // PARTS)
        double_up(table, bin_items, self.pass_bins * bin_items, ITEM_BYTES)

    def run(self, y: asc.GlobalTensor, products: asc.GlobalTensor, bins: int) -> None:
        for first in range(0, bins, self.pass_bins):
            count = min(self.pass_bins, bins - first)
            self.copy_in(products[first * PARTS * self.frames :], count)
            self.merge(count)
            self.copy_out(y[first * PARTS * self.output_frames :], count)

    def copy_in(self, products: asc.GlobalTensor, count: int) -> None:
        parts = self.parts.alloc_tensor(asc.float32)
        extent = asc.DataCopyExtParams(PARTS * count, self.frames * ITEM_BYTES, 0, 0, 0)
        asc.data_copy_pad(parts, products, extent, self.padding)
        self.parts.enque(parts)

    def merge(self, count: int) -> None:
        parts, pairs = self.parts.deque(asc.float32), self.pairs.alloc_tensor(asc.float32)
        asc.gather(pairs, parts, self.offsets, 0, count * PARTS * self.row_items)
        self.pairs.enque(pairs)
        self.parts.free_tensor(parts)

    def copy_out(self, y: asc.GlobalTensor, count: int) -> None:
        pairs = self.pairs.deque(asc.float32)
        pair_bytes = PARTS * ITEM_BYTES
        output_gap = (self.output_frames - self.frames) * pair_bytes
        asc.data_copy_pad(y, pairs, asc.DataCopyExtParams(count, self.frames * pair_bytes, self.row_gap, output_gap, 0))
        self.pairs.free_tensor(pairs)
