"""Each block takes some rows. Subtracting a row's maximum keeps exp finite."""

from ascendrun import lang as asc


@asc.jit
def softmax(x, y, tiling):
    columns, first = tiling.columns, asc.get_block_idx() * tiling.rows_per_block
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)

    pipe, row_bytes = asc.TPipe(), columns * asc.float32.itemsize
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    scratch_buffer, result_buffer = asc.TBuf(asc.TPosition.VECCALC), asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(x_queue, 2, row_bytes)
    pipe.init_buffer(y_queue, 2, row_bytes)
    pipe.init_buffer(scratch_buffer, row_bytes)
    pipe.init_buffer(result_buffer, 32)
    scratch, result = scratch_buffer.get(asc.float32), result_buffer.get(asc.float32)
    extent = asc.DataCopyExtParams(1, row_bytes, 0, 0, 0)

    for row in range(first, min(first + tiling.rows_per_block, tiling.rows)):
        x_local = x_queue.alloc_tensor(asc.float32)
        asc.data_copy_pad(x_local, x_gm[row * columns :], extent, asc.DataCopyPadExtParams(asc.float32, False, 0, 0, 0))
        x_queue.enque(x_local)

        x_local, y_local = x_queue.deque(asc.float32), y_queue.alloc_tensor(asc.float32)
        asc.reduce_max(result, x_local, scratch, columns)
        asc.adds(y_local, x_local, -result.get_value(0), columns)
        asc.exp(y_local, y_local, columns)
        asc.reduce_sum(result, y_local, scratch, columns)
        asc.muls(y_local, y_local, 1 / result.get_value(0), columns)
        x_queue.free_tensor(x_local)
        y_queue.enque(y_local)

        y_local = y_queue.deque(asc.float32)
        asc.data_copy_pad(y_gm[row * columns :], y_local, extent)
        y_queue.free_tensor(y_local)
