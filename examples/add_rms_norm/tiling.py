"""Blocks take whole rows. Short rows are packed several to a tile, and a row too long for UB is cut into pieces."""

from ascendrun import lang as asc
from ascendrun.ops import BLOCK_BYTES, Buffer, Case, Launch, Layout, Share, ceil_div, passes_of, round_down, round_up

PACKED_ROWS, LONG_ROWS = 0, 1  # the tiling keys

LANES = 64  # floats in one repeat of a vector instruction
BLOCK_FLOATS = 8
MOST_REPEATS = 255  # and the longest stride between repeats, in blocks
SLOTS = 2
# A float for each row of a tile, and a block for each, rounded up to the 8 rows that Brcb takes at once.
RSTD_BYTES, SPREAD_BYTES = 256 * 4, 256 * BLOCK_BYTES
_FIXED_BYTES = (SLOTS + 1) * RSTD_BYTES + SPREAD_BYTES


class Tiling(asc.Struct):
    rows = asc.Field(asc.uint32)
    columns = asc.Field(asc.uint32)
    rows_per_block = asc.Field(asc.uint32, name="rowsPerBlock")
    tile_rows = asc.Field(asc.uint32, name="tileRows")
    pitch = asc.Field(asc.uint32)  # elements from one row of a tile to the next: whole 32-byte blocks
    epsilon = asc.Field(asc.float32)


def tiling(case: Case) -> Launch:
    columns, size = case.inputs[0].shape[-1], case.dtype.itemsize
    rows = case.size // columns
    rows_per_block = ceil_div(rows, case.cores)
    # Each element of a tile is in the queues of x1, x2 and the results, and in two float buffers.
    room, element_bytes = case.ub_bytes - _FIXED_BYTES, 3 * SLOTS * size + 2 * 4
    pitch = round_up(columns, BLOCK_BYTES // size)
    if pitch <= MOST_REPEATS * BLOCK_FLOATS:
        key, tile_rows = PACKED_ROWS, min((room - pitch * size) // (pitch * element_bytes), MOST_REPEATS)
    else:
        key, tile_rows, pitch = LONG_ROWS, 1, min(pitch, round_down(room // (element_bytes + size), LANES))
    struct = Tiling(
        rows=rows,
        columns=columns,
        rows_per_block=rows_per_block,
        tile_rows=min(tile_rows, rows_per_block),
        pitch=pitch,
        epsilon=case.attrs.epsilon,
    )
    return Launch(ceil_div(rows, rows_per_block), struct, tiling_key=key)


def describe(case: Case, launch: Launch) -> Layout:
    t, size = launch.tiling, case.dtype.itemsize
    lengths = {first: min(t.rows_per_block, t.rows - first) for first in range(0, t.rows, t.rows_per_block)}
    tile = t.tile_rows * t.pitch
    buffers = [
        *(Buffer(name, SLOTS, tile * size) for name in ("x1", "x2", "x and y")),
        Buffer("gamma", 1, t.pitch * size),
        Buffer("rstd", SLOTS, RSTD_BYTES),
        *(Buffer(name, 1, tile * 4) for name in ("sum", "work")),
        Buffer("totals", 1, RSTD_BYTES),
        Buffer("spread", 1, SPREAD_BYTES),
    ]
    return Layout(
        [Share(first, rows, passes_of(rows, t.tile_rows)) for first, rows in lengths.items()], buffers, "rows"
    )
