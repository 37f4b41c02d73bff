"""The two Add kernels. Both stream their share through UB: copy in, add, copy out."""

from ascendrun import lang as asc
from ascendrun.ops import BLOCK_BYTES, Share
from ascendrun.ops.add import padded_tiling
from ascendrun.ops.add.padded_tiling import PaddedTiling
from ascendrun.ops.add.tiling import SLOTS, WIDER_TYPE, AddTiling, share_of, slot_length

_EXACT = asc.RoundMode.CAST_NONE
_TIES_TO_EVEN = asc.RoundMode.CAST_RINT


@asc.jit
def add_tiled(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, tiling: AddTiling) -> None:
    block = asc.get_block_idx()
    share = share_of(tiling, block)
    if share.length == 0:
        return
    pipeline = Pipeline(x, y, z, share, slot_length(tiling, block))
    for passes, count in share.passes:
        pipeline.run(passes, count, padded=count * x.dtype.itemsize % BLOCK_BYTES != 0)


@asc.jit
def add_padded(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    z: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling_address: asc.GlobalAddress,
) -> None:
    tiling = PaddedTiling.load(tiling_address)
    share = padded_tiling.share_of(tiling, asc.get_block_idx())
    if share.length == 0:
        return
    pipeline = Pipeline(x, y, z, share, tiling.block_former)
    for passes, count in share.passes:
        pipeline.run(passes, count, padded=True)


class Pipeline:
    """One block's queues and its place in the tensors."""

    def __init__(
        self, x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, share: Share, slot: int
    ) -> None:
        self.dtype: asc.DataType = x.dtype
        self.offset = 0
        self.x_gm, self.y_gm, self.z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
        self.x_gm.set_global_buffer(x + share.start, share.length)
        self.y_gm.set_global_buffer(y + share.start, share.length)
        self.z_gm.set_global_buffer(z + share.start, share.length)

        self.pipe = asc.TPipe()
        self.x_queue = asc.TQue(asc.TPosition.VECIN, SLOTS)
        self.y_queue = asc.TQue(asc.TPosition.VECIN, SLOTS)
        self.z_queue = asc.TQue(asc.TPosition.VECOUT, SLOTS)
        self.pipe.init_buffer(self.x_queue, SLOTS, slot * self.dtype.itemsize)
        self.pipe.init_buffer(self.y_queue, SLOTS, slot * self.dtype.itemsize)
        self.pipe.init_buffer(self.z_queue, SLOTS, slot * self.dtype.itemsize)

        if self.dtype in WIDER_TYPE:
            wide = WIDER_TYPE[self.dtype]
            x_scratch, y_scratch = asc.TBuf(asc.TPosition.VECCALC), asc.TBuf(asc.TPosition.VECCALC)
            self.pipe.init_buffer(x_scratch, slot * wide.itemsize)
            self.pipe.init_buffer(y_scratch, slot * wide.itemsize)
            self.x_wide, self.y_wide = x_scratch.get(wide), y_scratch.get(wide)

    def run(self, passes: int, count: int, padded: bool) -> None:
        """Add the next `passes * count` elements. Only padded copies can move part of a 32-byte block."""
        load, store = (load_padded, store_padded) if padded else (asc.data_copy, asc.data_copy)
        add = self.add_widened if self.dtype in WIDER_TYPE else asc.add
        dtype, x_queue, y_queue, z_queue = self.dtype, self.x_queue, self.y_queue, self.z_queue
        first, self.offset = self.offset, self.offset + passes * count
        for offset in range(first, self.offset, count):
            x_local, y_local = x_queue.alloc_tensor(dtype), y_queue.alloc_tensor(dtype)
            load(x_local, self.x_gm[offset:], count)
            load(y_local, self.y_gm[offset:], count)
            x_queue.enque(x_local)
            y_queue.enque(y_local)

            x_local, y_local = x_queue.deque(dtype), y_queue.deque(dtype)
            z_local = z_queue.alloc_tensor(dtype)
            add(z_local, x_local, y_local, count)
            z_queue.enque(z_local)
            x_queue.free_tensor(x_local)
            y_queue.free_tensor(y_local)

            z_local = z_queue.deque(dtype)
            store(self.z_gm[offset:], z_local, count)
            z_queue.free_tensor(z_local)

    def add_widened(self, z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor, count: int) -> None:
        cast, x_wide, y_wide = asc.cast, self.x_wide, self.y_wide
        cast(x_wide, x, _EXACT, count)
        cast(y_wide, y, _EXACT, count)
        asc.add(x_wide, x_wide, y_wide, count)
        cast(z, x_wide, _TIES_TO_EVEN, count)


def load_padded(dst: asc.LocalTensor, src: asc.GlobalTensor, count: int) -> None:
    extent = asc.DataCopyExtParams(1, count * dst.dtype.itemsize)
    asc.data_copy_pad(dst, src, extent, asc.DataCopyPadExtParams(dst.dtype))


def store_padded(dst: asc.GlobalTensor, src: asc.LocalTensor, count: int) -> None:
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, count * src.dtype.itemsize))
