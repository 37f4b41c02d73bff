"""The first stage, on vector cores: a signal's overlapping frames become the rows of a matrix."""

from ascendrun import lang as asc
from ascendrun.ops.stft.tiling import ITEM_BYTES, StftTiling, frame_row_bytes


class Framing:
    """The even core takes the first half of the frames, and the odd core the rest.

    The rows of one copy cannot overlap, so a pass takes frames that are `spacing` apart.
    """

    def __init__(self, pipe: asc.TPipe, tiling: StftTiling, is_odd: bool) -> None:
        self.nfft, self.hop, self.pass_frames = tiling.nfft, tiling.hop, tiling.blk_frame
        middle = tiling.frame_count // 2
        self.own_frames = range(middle, tiling.frame_count) if is_odd else range(middle)
        self.spacing = asc.ceildiv(self.nfft, self.hop)
        self.padding = asc.DataCopyPadExtParams(asc.float32, False, 0, 0, 0)
        self.queue = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.queue, 1, self.pass_frames * frame_row_bytes(self.nfft))

    def run(self, frames: asc.GlobalTensor, signal: asc.GlobalTensor) -> None:
        for phase in range(min(self.spacing, len(self.own_frames))):
            apart = self.own_frames[phase :: self.spacing]
            for done in range(0, len(apart), self.pass_frames):
                count = min(self.pass_frames, len(apart) - done)
                self.copy_in(signal[apart[done] * self.hop :], count)
                self.copy_out(frames[apart[done] * self.nfft :], count)

    def copy_in(self, samples: asc.GlobalTensor, count: int) -> None:
        rows = self.queue.alloc_tensor(asc.float32)
        gap = (self.spacing * self.hop - self.nfft) * ITEM_BYTES
        asc.data_copy_pad(rows, samples, asc.DataCopyExtParams(count, self.nfft * ITEM_BYTES, gap, 0, 0), self.padding)
        self.queue.enque(rows)

    def copy_out(self, frames: asc.GlobalTensor, count: int) -> None:
        rows = self.queue.deque(asc.float32)
        gap = (self.spacing - 1) * self.nfft * ITEM_BYTES
        asc.data_copy_pad(frames, rows, asc.DataCopyExtParams(count, self.nfft * ITEM_BYTES, 0, gap, 0))
        self.queue.free_tensor(rows)
