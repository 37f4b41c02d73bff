"""The last stage, on vector cores: each bin's real row and imaginary row become one row of pairs."""

from ascendrun import lang as asc
from ascendrun.ops.stft.tiling import BLOCK_ITEMS, ITEM_BYTES, PARTS, SLOTS, StftTiling


class Interleave:
    """An input slot holds real rows in its first half and imaginary rows in its second."""

    def __init__(self, pipe: asc.TPipe, tiling: StftTiling, output_frames: int) -> None:
        self.frames, self.row_items, self.row_gap = (
            tiling.frame_count,
            tiling.frame_count_align,
            tiling.aiv_gather_ub_gap,
        )
        self.output_frames = output_frames
        self.half = tiling.size_per_repeat // ITEM_BYTES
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
        """Entry 2j is the byte offset of real part j, and 2j + 1 of its partner. The first block is doubled up."""
        for entry in range(BLOCK_ITEMS):
            pair, part = divmod(entry, PARTS)
            table.set_value(entry, (part * self.half + pair) * ITEM_BYTES)
        filled, size = BLOCK_ITEMS, PARTS * self.half
        while filled < size:
            asc.adds(table[filled:], table, filled // PARTS * ITEM_BYTES, min(filled, size - filled))
            filled *= 2

    def run(self, y: asc.GlobalTensor, products: asc.GlobalTensor, bins: int) -> None:
        pass_bins = self.half // self.row_items
        for first in range(0, bins, pass_bins):
            count = min(pass_bins, bins - first)
            self.copy_in(products[first * PARTS * self.frames :], count)
            self.merge(count)
            self.copy_out(y[first * PARTS * self.output_frames :], count)

    def copy_in(self, products: asc.GlobalTensor, count: int) -> None:
        parts = self.parts.alloc_tensor(asc.float32)
        every_other_row = asc.DataCopyExtParams(count, self.frames * ITEM_BYTES, self.frames * ITEM_BYTES, 0, 0)
        asc.data_copy_pad(parts, products, every_other_row, self.padding)
        asc.data_copy_pad(parts[self.half :], products[self.frames :], every_other_row, self.padding)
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
