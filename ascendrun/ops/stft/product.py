"""The second stage, on a cube core: its rows of the plan times the transposed frames."""

from ascendrun import lang as asc
from ascendrun.ops import round_up
from ascendrun.ops.stft.tiling import (
    BLOCK_ITEMS,
    FRACTAL_ROWS,
    ITEM_BYTES,
    SLICE_DEPTH,
    SLOTS,
    TILE_DEPTH,
    TILE_FRAMES,
    TILE_ROWS,
    StftTiling,
)


def pieces(total: int, size: int) -> list[tuple[int, int]]:
    """The start and the length of each."""
    return [(start, min(size, total - start)) for start in range(0, total, size)]


class Product:
    """Both operands are stored with a frame's samples along their rows, so nothing is transposed on the way."""

    def __init__(self, pipe: asc.TPipe, plan: asc.GlobalTensor, rows: int, tiling: StftTiling) -> None:
        self.plan, self.rows, self.nfft, self.frame_count = plan, rows, tiling.nfft, tiling.frame_count
        self.plan_tiles = asc.TQue(asc.TPosition.A1, 1)
        self.frame_tiles = asc.TQue(asc.TPosition.B1, 1)
        self.plan_slices = asc.TQue(asc.TPosition.A2, 1)
        self.frame_slices = asc.TQue(asc.TPosition.B2, 1)
        self.product_tiles = asc.TQue(asc.TPosition.CO1, 1)
        pipe.init_buffer(self.plan_tiles, 1, TILE_ROWS * TILE_DEPTH * ITEM_BYTES)
        pipe.init_buffer(self.frame_tiles, SLOTS, TILE_FRAMES * TILE_DEPTH * ITEM_BYTES)
        pipe.init_buffer(self.plan_slices, SLOTS, TILE_ROWS * SLICE_DEPTH * ITEM_BYTES)
        pipe.init_buffer(self.frame_slices, SLOTS, TILE_FRAMES * SLICE_DEPTH * ITEM_BYTES)
        pipe.init_buffer(self.product_tiles, SLOTS, TILE_ROWS * TILE_FRAMES * ITEM_BYTES)

    def run(self, products: asc.GlobalTensor, frames: asc.GlobalTensor) -> None:
        for row, m in pieces(self.rows, TILE_ROWS):
            self.run_rows(products[row * self.frame_count :], self.plan[row * self.nfft :], frames, m)

    def run_rows(self, products: asc.GlobalTensor, plan: asc.GlobalTensor, frames: asc.GlobalTensor, m: int) -> None:
        plan_stays = self.nfft <= TILE_DEPTH  # one tile of it then serves every frame
        for frame, n in pieces(self.frame_count, TILE_FRAMES):
            sums = self.product_tiles.alloc_tensor(asc.float32)
            for sample, depth in pieces(self.nfft, TILE_DEPTH):
                if frame == 0 or not plan_stays:
                    # Spare rows fill the last fractal. Their sums are never copied out.
                    plan_tile = self.load_tile(self.plan_tiles, plan[sample:], round_up(m, FRACTAL_ROWS), depth)
                frame_tile = self.load_tile(self.frame_tiles, frames[frame * self.nfft + sample :], n, depth)
                for start, k in pieces(depth, SLICE_DEPTH):
                    self.load_plan_slice(plan_tile, m, start, k)
                    self.load_frame_slice(frame_tile, n, start, k)
                    self.multiply(sums, m, n, k, is_first=sample + start == 0)
                self.frame_tiles.free_tensor(frame_tile)
                if frame + n == self.frame_count or not plan_stays:
                    self.plan_tiles.free_tensor(plan_tile)
            self.product_tiles.enque(sums)
            self.copy_out(products[frame:], m, n)

    def load_tile(self, queue: asc.TQue, matrix: asc.GlobalTensor, rows: int, depth: int) -> asc.LocalTensor:
        """To L1, as columns of fractals."""
        tile = queue.alloc_tensor(asc.float32)
        asc.data_copy(tile, matrix, asc.Nd2NzParams(1, rows, depth, 0, self.nfft, round_up(rows, FRACTAL_ROWS), 1, 0))
        queue.enque(tile)
        loaded: asc.LocalTensor = queue.deque(asc.float32)
        return loaded

    def load_plan_slice(self, tile: asc.LocalTensor, m: int, start: int, k: int) -> None:
        """An im2col with a 1 x 1 filter reorders the fractals as L0A wants them, in one call."""
        height, width = round_up(m, FRACTAL_ROWS), round_up(k, BLOCK_ITEMS)
        params = asc.LoadData3DParamsV2(l1_h=1, l1_w=height, channel_size=width, k_extension=width, m_extension=height)
        piece = self.plan_slices.alloc_tensor(asc.float32)
        asc.load_data(piece, tile[start * height :], params)
        self.plan_slices.enque(piece)

    def load_frame_slice(self, tile: asc.LocalTensor, n: int, start: int, k: int) -> None:
        """The fractals are already in L0B's order."""
        columns = asc.ceildiv(n, FRACTAL_ROWS)
        params = asc.LoadData2DParams(0, columns * asc.ceildiv(k, BLOCK_ITEMS), 1)
        piece = self.frame_slices.alloc_tensor(asc.float32)
        asc.load_data(piece, tile[start * columns * FRACTAL_ROWS :], params)
        self.frame_slices.enque(piece)

    def multiply(self, sums: asc.LocalTensor, m: int, n: int, k: int, is_first: bool) -> None:
        left, right = self.plan_slices.deque(asc.float32), self.frame_slices.deque(asc.float32)
        asc.mmad(sums, left, right, asc.MmadParams(m, n, k, cmatrix_init_val=is_first))
        asc.pipe_barrier(asc.PipeID.PIPE_M)
        self.plan_slices.free_tensor(left)
        self.frame_slices.free_tensor(right)

    def copy_out(self, products: asc.GlobalTensor, m: int, n: int) -> None:
        sums = self.product_tiles.deque(asc.float32)
        asc.fixpipe(products, sums, asc.FixpipeParamsV220(n, m, round_up(m, FRACTAL_ROWS), self.frame_count))
        self.product_tiles.free_tensor(sums)
