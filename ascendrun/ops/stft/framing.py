"""The first stage, on vector cores: a signal's overlapping frames become the rows of a matrix."""

from ascendrun import lang as asc
from ascendrun.ops.stft.tiling import BLOCK_ITEMS, ITEM_BYTES, StftTiling, frame_row_bytes


class Framing:
    """The even core takes the first half of the full passes, and the odd core the rest."""

    def __init__(self, pipe: asc.TPipe, tiling: StftTiling, is_odd: bool) -> None:
        self.nfft, self.hop, self.pass_frames = tiling.nfft, tiling.hop, tiling.blk_frame
        middle = tiling.frame_count // self.pass_frames // 2 * self.pass_frames
        self.first, self.end = (middle, tiling.frame_count) if is_odd else (0, middle)
        self.row_items = frame_row_bytes(self.nfft) // ITEM_BYTES
        self.padding = asc.DataCopyPadExtParams(asc.float32, False, 0, 0, 0)
        self.queue = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.queue, 1, self.pass_frames * self.row_items * ITEM_BYTES)

    def run(self, frames: asc.GlobalTensor, signal: asc.GlobalTensor) -> None:
        for first in range(self.first, self.end, self.pass_frames):
            count = min(self.pass_frames, self.end - first)
            self.copy_in(signal[first * self.hop :], count)
            self.copy_out(frames[first * self.nfft :], count)

    def copy_in(self, samples: asc.GlobalTensor, count: int) -> None:
        """The rows of one copy cannot overlap, so each copy takes the frames that are `spacing` apart."""
        rows = self.queue.alloc_tensor(asc.float32)
        spacing = asc.ceildiv(self.nfft, self.hop)
        source_gap = (spacing * self.hop - self.nfft) * ITEM_BYTES
        row_gap = (spacing - 1) * self.row_items // BLOCK_ITEMS
        for first in range(min(spacing, count)):
            taken = asc.ceildiv(count - first, spacing)
            gaps = (source_gap, row_gap) if taken > 1 else (0, 0)
            extent = asc.DataCopyExtParams(taken, self.nfft * ITEM_BYTES, *gaps, 0)
            asc.data_copy_pad(rows[first * self.row_items :], samples[first * self.hop :], extent, self.padding)
        self.queue.enque(rows)

    def copy_out(self, frames: asc.GlobalTensor, count: int) -> None:
        rows = self.queue.deque(asc.float32)
        asc.data_copy_pad(frames, rows, asc.DataCopyExtParams(count, self.nfft * ITEM_BYTES, 0, 0, 0))
        self.queue.free_tensor(rows)
