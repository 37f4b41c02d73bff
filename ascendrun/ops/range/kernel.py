"""Two kernels for z[i] = start + step * i. The count is in the tiling, so neither reads `end`."""

from ascendrun import lang as asc
from ascendrun.ops import Share
from ascendrun.ops.range.tiling import ITEM_BYTES, SCALAR_TILE, SLOTS, RangeTiling, share_of


@asc.jit
def range_scalar(
    start: asc.GlobalAddress, end: asc.GlobalAddress, step: asc.GlobalAddress, z: asc.GlobalAddress, tiling: RangeTiling
) -> None:
    share = share_of(tiling, asc.get_block_idx(), SCALAR_TILE)
    if share.length == 0:
        return
    first, increment = read_scalar(start), read_scalar(step)
    output = OutputQueue(asc.TPipe(), z, share, SCALAR_TILE)
    position = share.start
    for passes, count in share.passes:
        lanes = range(count)
        for _ in range(passes):
            z_local = output.queue.alloc_tensor(asc.float32)
            for lane in lanes:
                z_local.set_value(lane, first + increment * (position + lane))
            output.queue.enque(z_local)
            output.copy_out(position, count)
            position += count


@asc.jit
def range_vector(
    start: asc.GlobalAddress, end: asc.GlobalAddress, step: asc.GlobalAddress, z: asc.GlobalAddress, tiling: RangeTiling
) -> None:
    share = share_of(tiling, asc.get_block_idx())
    if share.length == 0:
        return
    first, increment = read_scalar(start), read_scalar(step)
    tile, stop = share.passes[0][1], share.start + share.length
    pipe, index_buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    output = OutputQueue(pipe, z, share, tile)
    pipe.init_buffer(index_buffer, tile * asc.int32.itemsize)
    indices = index_buffer.get(asc.int32)  # a float32 counter would go wrong above 2^24
    asc.create_vec_index(indices, share.start, tile)
    for position in range(share.start, stop, tile):
        z_local = output.queue.alloc_tensor(asc.float32)
        asc.cast(z_local, indices, asc.RoundMode.CAST_RINT, tile)
        asc.muls(z_local, z_local, increment, tile)
        asc.adds(z_local, z_local, first, tile)
        output.queue.enque(z_local)
        output.copy_out(position, min(tile, stop - position))
        asc.adds(indices, indices, tile, tile)


def read_scalar(address: asc.GlobalAddress) -> float:
    """The value stays a float32, so each operation on it rounds as on a chip."""
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address, 1)
    value: float = tensor.get_value(0)
    return value


class OutputQueue:
    """The queue that takes finished tiles to global memory."""

    def __init__(self, pipe: asc.TPipe, z: asc.GlobalAddress, share: Share, tile: int) -> None:
        self.z_gm = asc.GlobalTensor()
        self.z_gm.set_global_buffer(z, share.start + share.length)
        self.queue = asc.TQue(asc.TPosition.VECOUT, SLOTS)
        pipe.init_buffer(self.queue, SLOTS, tile * ITEM_BYTES)

    def copy_out(self, position: int, count: int) -> None:
        z_local = self.queue.deque(asc.float32)
        if count % SCALAR_TILE:
            asc.data_copy_pad(self.z_gm[position:], z_local, asc.DataCopyExtParams(1, count * ITEM_BYTES, 0, 0, 0))
        else:
            asc.data_copy(self.z_gm[position:], z_local, count)
        self.queue.free_tensor(z_local)
