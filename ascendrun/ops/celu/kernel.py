"""The Celu kernel. Both branches are computed in float32 for every element, and a mask picks one."""

from ascendrun import lang as asc
from ascendrun.ops import round_up
from ascendrun.ops.celu.tiling import COMPARE_LANES, CeluTiling, share_of

_EXP_LIMIT = 87.0  # keeps exp finite in the lanes that the mask drops


@asc.jit
def celu(x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: CeluTiling) -> None:
    share = share_of(tiling, asc.get_block_idx())
    if share.length == 0:
        return
    pipeline = Pipeline(x + share.start, y + share.start, share.length, tiling)
    for offset in range(0, share.length, tiling.ub_factor):
        count = min(tiling.ub_factor, share.length - offset)
        pipeline.copy_in(offset, count)
        pipeline.widen(count)
        pipeline.activate(count)
        pipeline.narrow(count)
        pipeline.copy_out(offset, count)


class Pipeline:
    """One block's buffers. Its stages hand the data on in `values`."""

    def __init__(self, x: asc.GlobalAddress, y: asc.GlobalAddress, length: int, tiling: CeluTiling) -> None:
        self.dtype, self.tiling = x.dtype, tiling
        self.padding = asc.DataCopyPadExtParams(self.dtype, False, 0, 0, 0)
        self.x_gm, self.y_gm = asc.GlobalTensor(), asc.GlobalTensor()
        self.x_gm.set_global_buffer(x, length)
        self.y_gm.set_global_buffer(y, length)

        pipe = asc.TPipe()
        self.x_queue = asc.TQue(asc.TPosition.VECIN, 1)
        self.y_queue = asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.x_queue, 1, tiling.ub_factor * self.dtype.itemsize)
        pipe.init_buffer(self.y_queue, 1, tiling.ub_factor * self.dtype.itemsize)

        lanes = round_up(tiling.ub_factor, COMPARE_LANES)
        scratch, mask = asc.TBuf(asc.TPosition.VECCALC), asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(scratch, 4 * lanes * asc.float32.itemsize)
        pipe.init_buffer(mask, lanes // 8)
        floats, self.mask = scratch.get(asc.float32), mask.get(asc.uint8)
        self.values, self.zeros, self.negative, self.divisor = (floats[part * lanes :] for part in range(4))
        asc.duplicate(floats, 0.0, 2 * lanes)  # `values` too, since Compare reads past a ragged pass
        asc.duplicate(self.divisor, tiling.alpha2, lanes)  # A2 chips cannot divide by a scalar

    def copy_in(self, offset: int, count: int) -> None:
        x_local = self.x_queue.alloc_tensor(self.dtype)
        extent = asc.DataCopyExtParams(1, count * self.dtype.itemsize, 0, 0, 0)
        asc.data_copy_pad(x_local, self.x_gm[offset:], extent, self.padding)
        self.x_queue.enque(x_local)

    def widen(self, count: int) -> None:
        x_local = self.x_queue.deque(self.dtype)
        if self.dtype is asc.float32:
            asc.adds(self.values, x_local, 0.0, count)
        else:
            asc.cast(self.values, x_local, asc.RoundMode.CAST_NONE, count)
        self.x_queue.free_tensor(x_local)

    def activate(self, count: int) -> None:
        values, negative = self.values, self.negative
        asc.div(negative, values, self.divisor, count)
        asc.mins(negative, negative, _EXP_LIMIT, count)
        asc.exp(negative, negative, count)
        asc.adds(negative, negative, -1.0, count)
        asc.muls(negative, negative, self.tiling.alpha1, count)
        asc.compare(self.mask, values, self.zeros, asc.CMPMODE.GE, round_up(count, COMPARE_LANES))
        asc.muls(values, values, self.tiling.alpha3, count)
        asc.select(values, self.mask, values, negative, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, count)

    def narrow(self, count: int) -> None:
        y_local = self.y_queue.alloc_tensor(self.dtype)
        if self.dtype is asc.float32:
            asc.adds(y_local, self.values, 0.0, count)
        else:
            asc.cast(y_local, self.values, asc.RoundMode.CAST_ROUND, count)
        self.y_queue.enque(y_local)

    def copy_out(self, offset: int, count: int) -> None:
        y_local = self.y_queue.deque(self.dtype)
        asc.data_copy_pad(self.y_gm[offset:], y_local, asc.DataCopyExtParams(1, count * self.dtype.itemsize, 0, 0, 0))
        self.y_queue.free_tensor(y_local)
