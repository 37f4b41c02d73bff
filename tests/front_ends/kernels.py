"""Kernels that are valid both in the kernel language and in pyasc. kernels.cpp has the same ones, call for call.

Each block has SHARE elements of x and of y. A comment names each line that a finding may point at.
"""

import asc

TILE, TILES = 64, 48
SHARE = TILE * TILES
BYTES = 4 * TILE


@asc.jit
def share_of(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address + asc.get_block_idx() * SHARE)
    return tensor


@asc.jit
def load(tile, source):
    asc.data_copy(tile, source, TILE)  # load


@asc.jit
def store(target, tile):
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(target, tile, TILE)  # store
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def stream(x, y, first, step, tiles):
    source, target, pipe = share_of(x), share_of(y), asc.TPipe()
    loads, stores = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(loads, 2, BYTES)
    pipe.init_buffer(stores, 2, BYTES)
    for turn in range(tiles):
        offset = (first + turn * step) * TILE
        tile = loads.alloc_tensor(asc.float32)
        load(tile, source[offset:])  # stream in
        loads.enque(tile)
        tile, result = loads.deque(asc.float32), stores.alloc_tensor(asc.float32)
        asc.muls(result, tile, 2.0, TILE)
        loads.free_tensor(tile)
        stores.enque(result)
        result = stores.deque(asc.float32)
        asc.data_copy(target[offset:], result, TILE)  # stream out
        stores.free_tensor(result)


@asc.jit
def doubled(x, y):
    stream(x, y, 0, 1, TILES)


@asc.jit
def doubled_backwards(x, y):
    stream(x, y, TILES - 1, -1, TILES)


@asc.jit
def masked_by_register(x, y):
    source, target, pipe, work = share_of(x), share_of(y), asc.TPipe(), asc.TBuf()
    pipe.init_buffer(work, BYTES)
    tile = work.get(asc.float32)
    for turn in range(TILES):
        load(tile, source[turn * TILE :])
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.set_vector_mask(1 + (turn + asc.get_block_idx()) % 3, dtype=asc.float32, mode=asc.MaskMode.NORMAL)
        asc.adds(tile, tile, 0.5, 0, 1, asc.UnaryRepeatParams(1, 1, 8, 8), is_set_mask=False)
        asc.reset_mask()
        store(target[turn * TILE :], tile)


@asc.jit
def rotated_by_table(x, y):
    source, target, pipe, work = share_of(x), share_of(y), asc.TPipe(), asc.TBuf()
    pipe.init_buffer(work, 3 * BYTES)
    tile = work.get(asc.float32)
    table = work.get_with_offset(TILE, 2 * BYTES, asc.uint32)
    for turn in range(TILES):
        load(tile, source[turn * TILE :])
        for lane in range(TILE):
            table.set_value(lane, (lane + turn // 2 + asc.get_block_idx()) % TILE * 4)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.gather(tile[TILE:], tile, table, 0, TILE)
        store(target[turn * TILE :], tile[TILE:])


@asc.jit
def summed_in_pools(x, y):
    """The two pools lie on the same bytes, and a TBuf serves as a queue."""
    source, target, pipe = share_of(x), share_of(y), asc.TPipe()
    first, second = asc.TBufPool(asc.TPosition.VECCALC), asc.TBufPool(asc.TPosition.VECCALC)
    pipe.init_buf_pool(first, 2 * BYTES)
    pipe.init_buf_pool(second, 2 * BYTES, first)
    written, read = asc.TBuf(), asc.TBuf()
    first.init_buffer(written, 2 * BYTES)
    second.init_buffer(read, 2 * BYTES)
    for turn in range(TILES):
        tile, same = written.alloc_tensor(asc.float32), read.get(asc.float32)
        load(tile, source[turn * TILE :])
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.reduce_sum(same[TILE:], tile, same[TILE + 8 :], TILE)
        asc.duplicate(tile, same.get_value(TILE), TILE)
        store(target[turn * TILE :], same)
        written.free_tensor(tile)


@asc.jit
def facts_of_tensors(x, y):
    target, pipe, work = share_of(y), asc.TPipe(), asc.TBuf()
    pipe.init_buffer(work, 4 * BYTES)
    whole, moved = work.get(asc.float32), asc.LocalTensor(asc.int16)
    whole.set_user_tag(7)
    moved.set_addr_with_offset(whole, 8)
    target.set_value(0, moved.get_size())
    target.set_value(1, moved.get_user_tag())
    target.set_value(2, whole[8:].get_size())
    target.set_value(3, pipe.alloc_event_id(asc.HardEvent.V_S) + pipe.alloc_event_id(asc.HardEvent.V_S))


@asc.jit
def off_the_end(x, y):
    stream(x, y, 0, 1, TILES + asc.get_block_idx() // 2)  # overrun


@asc.jit
def two_races_in_one_helper(x, y):
    source, pipe, work = share_of(x), asc.TPipe(), asc.TBuf()
    pipe.init_buffer(work, 2 * BYTES)
    tile = work.get(asc.float32)
    asc.duplicate(tile, 0.0, 2 * TILE)  # fill
    load(tile, source)  # first caller
    load(tile[TILE:], source)  # second caller


@asc.jit
def used_after_free(x, y):
    source, pipe, loads = share_of(x), asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(loads, 1, BYTES)
    tile = loads.alloc_tensor(asc.float32)
    loads.free_tensor(tile)
    load(tile, source)  # too late


@asc.jit
def misplaced(x, y):
    source, pipe, work = share_of(x), asc.TPipe(), asc.TBuf()
    pipe.init_buffer(work, BYTES)  # buffer
    load(work.get(asc.float32)[asc.get_block_idx() :], source)  # shifted
    source.get_value(4 * SHARE)  # scalar


@asc.jit
def unwritten_scalar(x, y):
    pipe, work = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(work, BYTES)
    work.get(asc.float32).get_value(5)  # unwritten


@asc.jit
def stuck(x, y):
    if asc.get_block_idx() != 1:
        asc.sync_all()  # barrier


@asc.jit
def never_initialised(x, y):
    asc.TQue(asc.TPosition.VECIN, 1).alloc_tensor(asc.float32)  # no memory
