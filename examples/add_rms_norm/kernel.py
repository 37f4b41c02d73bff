"""All arithmetic is in float32, and stays on the vector pipe: no value passes through the scalar unit."""

from ascendrun import lang as asc
from ascendrun.ops import BLOCK_BYTES

from .tiling import BLOCK_FLOATS, LANES, PACKED_ROWS, RSTD_BYTES, SLOTS, SPREAD_BYTES

FLOAT = asc.float32


@asc.jit
def add_rms_norm(x1, x2, gamma, y, rstd, x, tiling, *, tiling_key):
    first = asc.get_block_idx() * tiling.rows_per_block
    end = min(first + tiling.rows_per_block, tiling.rows)
    block = Block([x1, x2, gamma, y, rstd, x], tiling)
    if tiling_key == PACKED_ROWS:
        block.run_packed_rows(first, end)
    else:
        block.run_long_rows(first, end)


class Block:
    def __init__(self, addresses, tiling):
        self.tiling, self.dtype = tiling, addresses[0].dtype
        self.x1, self.x2, self.gamma, self.y, self.rstd, self.x = map(global_tensor, addresses)
        self.pipe = asc.TPipe()
        tile, size = tiling.tile_rows * tiling.pitch, self.dtype.itemsize
        self.x1_queue = self.queue(asc.TPosition.VECIN, SLOTS, tile * size)
        self.x2_queue = self.queue(asc.TPosition.VECIN, SLOTS, tile * size)
        self.gamma_queue = self.queue(asc.TPosition.VECIN, 1, tiling.pitch * size)
        self.out_queue = self.queue(asc.TPosition.VECOUT, SLOTS, tile * size)
        self.rstd_queue = self.queue(asc.TPosition.VECOUT, SLOTS, RSTD_BYTES)
        self.sum, self.work = self.floats(tile * 4), self.floats(tile * 4)
        self.totals, self.spread = self.floats(RSTD_BYTES), self.floats(SPREAD_BYTES)

    def queue(self, position, slots, nbytes):
        queue = asc.TQue(position, slots)
        self.pipe.init_buffer(queue, slots, nbytes)
        return queue

    def floats(self, nbytes):
        buffer = asc.TBuf(asc.TPosition.VECCALC)
        self.pipe.init_buffer(buffer, nbytes)
        return buffer.get(FLOAT)

    def run_packed_rows(self, first, end):
        """One repeat of each instruction takes up to 64 columns of one row."""
        columns, pitch = self.tiling.columns, self.tiling.pitch
        stride, sums, work = pitch // BLOCK_FLOATS, self.sum, self.work
        strips = [(start, min(LANES, columns - start)) for start in range(0, columns, LANES)]
        by_row = asc.BinaryRepeatParams(1, 1, 1, stride, stride, stride)
        by_rstd = asc.BinaryRepeatParams(1, 1, 0, stride, stride, 1)
        by_gamma = asc.BinaryRepeatParams(1, 1, 1, stride, stride, 0)
        gamma = self.load(self.gamma_queue, self.gamma, 1, columns)
        for row in range(first, end, self.tiling.tile_rows):
            rows, at = min(self.tiling.tile_rows, end - row), row * columns
            self.add(at, rows, columns)
            self.store(self.x[at:], rows, columns)

            asc.mul(work, sums, sums, rows * pitch)
            for start, width in strips[1:]:
                asc.add(work, work, work[start:], width, rows, by_row)
            asc.whole_reduce_sum(self.totals, work, strips[0][1], rows, 1, 1, stride)
            self.finish_rstd(row, rows)

            weights = self.widened(gamma, pitch)
            for start, width in strips:
                asc.mul(sums[start:], sums[start:], self.spread, width, rows, by_rstd)
                asc.mul(sums[start:], sums[start:], weights[start:], width, rows, by_gamma)
            self.store(self.y[at:], rows, columns)
        self.gamma_queue.free_tensor(gamma)

    def run_long_rows(self, first, end):
        """A row that fits in UB stays there, as does gamma. A longer one is read twice, a piece at a time."""
        columns, pitch = self.tiling.columns, self.tiling.pitch
        pieces = [(start, min(pitch, columns - start)) for start in range(0, columns, pitch)]
        fits = len(pieces) == 1
        gamma = self.load(self.gamma_queue, self.gamma, 1, columns) if fits else None
        for row in range(first, end):
            at = row * columns
            asc.duplicate(self.totals, 0.0, 1)
            for start, width in pieces:
                self.add(at + start, 1, width)
                self.store(self.x[at + start :], 1, width)
                asc.mul(self.work, self.sum, self.sum, width)
                asc.reduce_sum(self.spread, self.work, self.work, width)
                asc.add(self.totals, self.totals, self.spread, 1)
            self.finish_rstd(row, 1)

            for start, width in pieces:
                if not fits:
                    self.add(at + start, 1, width)
                    gamma = self.load(self.gamma_queue, self.gamma[start:], 1, width)
                self.scale_row(width)
                asc.mul(self.sum, self.sum, self.widened(gamma, width), width)
                self.store(self.y[at + start :], 1, width)
                if not fits:
                    self.gamma_queue.free_tensor(gamma)
        if fits:
            self.gamma_queue.free_tensor(gamma)

    def add(self, at, rows, width):
        """Leave x1 + x2 in `sum`."""
        count = rows * self.padded(width)
        x1, x2 = (
            self.load(self.x1_queue, self.x1[at:], rows, width),
            self.load(self.x2_queue, self.x2[at:], rows, width),
        )
        asc.add(self.sum, self.widened(x1, count, self.sum), self.widened(x2, count), count)
        self.x1_queue.free_tensor(x1)
        self.x2_queue.free_tensor(x2)

    def finish_rstd(self, row, rows):
        """From the rows' sums of squares in `totals`: store rstd, and fill a block of `spread` with each."""
        totals, rstd, groups = self.totals, self.rstd_queue.alloc_tensor(FLOAT), asc.ceildiv(rows, 8)
        asc.muls(totals, totals, 1 / self.tiling.columns, rows)
        asc.adds(totals, totals, self.tiling.epsilon, rows)
        asc.sqrt(totals, totals, rows)
        asc.duplicate(rstd, 1.0, 8 * groups)  # the chip's Rsqrt is too coarse, so this divides
        asc.div(rstd, rstd, totals, rows)
        asc.brcb(self.spread, rstd, groups, asc.BrcbRepeatParams(1, 8))
        self.rstd_queue.enque(rstd)
        rstd = self.rstd_queue.deque(FLOAT)
        asc.data_copy_pad(self.rstd[row:], rstd, asc.DataCopyExtParams(1, rows * 4))
        self.rstd_queue.free_tensor(rstd)

    def scale_row(self, width):
        repeats, rest = divmod(width, LANES)
        by_rstd, tail = asc.BinaryRepeatParams(1, 1, 0, 8, 8, 0), self.sum[width - rest :]
        if repeats:
            asc.mul(self.sum, self.sum, self.spread, LANES, repeats, by_rstd)
        if rest:
            asc.mul(tail, tail, self.spread, rest, 1, by_rstd)

    def padded(self, width):
        return width + -width % (BLOCK_BYTES // self.dtype.itemsize)

    def widened(self, tensor, count, into=None):
        if self.dtype is FLOAT:
            return tensor
        wide = self.work if into is None else into
        asc.cast(wide, tensor, asc.RoundMode.CAST_NONE, count)
        return wide

    def load(self, queue, source, rows, width):
        """Each row is filled up to whole blocks with zeros."""
        local = queue.alloc_tensor(self.dtype)
        padding = asc.DataCopyPadExtParams(self.dtype, True, 0, self.padded(width) - width, 0)
        asc.data_copy_pad(local, source, asc.DataCopyExtParams(rows, width * self.dtype.itemsize), padding)
        queue.enque(local)
        return queue.deque(self.dtype)

    def store(self, target, rows, width):
        """Write `sum` out, in the tensors' type."""
        local, count = self.out_queue.alloc_tensor(self.dtype), rows * self.padded(width)
        if self.dtype is FLOAT:
            asc.muls(local, self.sum, 1.0, count)
        else:
            asc.cast(local, self.sum, asc.RoundMode.CAST_RINT, count)
        self.out_queue.enque(local)
        local = self.out_queue.deque(self.dtype)
        asc.data_copy_pad(target, local, asc.DataCopyExtParams(rows, width * self.dtype.itemsize))
        self.out_queue.free_tensor(local)


def global_tensor(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor
