"""Range's tiling: shares of whole 32-byte blocks, the longer ones first, in tiles that suit each kernel."""

from functools import partial

from ascendrun import lang as asc
from ascendrun.ops import BadInput, Buffer, Case, Launch, Layout, Share, ceil_div, passes_of, round_down, round_up
from ascendrun.ops.add.former_tail import Split, block_count, deal_shares, padded_share
from ascendrun.ops.range.sequence import count_of

SLOTS = 2
ITEM_BYTES = asc.float32.itemsize
SCALAR_TILE = 8  # one 32-byte block


class RangeTiling(asc.Struct):
    total_length = asc.Field(asc.uint32, name="totalLength")
    data_type_start = asc.Field(asc.uint32, name="dataTypeStart")
    data_type_end = asc.Field(asc.uint32, name="dataTypeEnd")
    data_type_step = asc.Field(asc.uint32, name="dataTypeStep")
    total_length_aligned = asc.Field(asc.uint32, name="totalLengthAligned")
    block_length = asc.Field(asc.uint32, name="blockLength")
    tile_num = asc.Field(asc.uint32, name="tileNum")
    tile_length = asc.Field(asc.uint32, name="tileLength")
    last_tile_length = asc.Field(asc.uint32, name="lastTileLength")
    former_num = asc.Field(asc.uint32, name="formerNum")
    former_length = asc.Field(asc.uint32, name="formerLength")
    former_tile_num = asc.Field(asc.uint32, name="formerTileNum")
    former_tile_length = asc.Field(asc.uint32, name="formerTileLength")
    former_last_tile_length = asc.Field(asc.uint32, name="formerLastTileLength")
    tail_num = asc.Field(asc.uint32, name="tailNum")
    tail_length = asc.Field(asc.uint32, name="tailLength")
    tail_tile_num = asc.Field(asc.uint32, name="tailTileNum")
    tail_tile_length = asc.Field(asc.uint32, name="tailTileLength")
    tail_last_tile_length = asc.Field(asc.uint32, name="tailLastTileLength")
    is_even_core = asc.Field(asc.uint32, name="isEvenCore")


def scalar_split(length: int) -> tuple[int, int, int]:
    """The scalar kernel does not read tileLength, which keeps the vendor's value."""
    return length // SCALAR_TILE, round_up(length, SLOTS * SCALAR_TILE), SCALAR_TILE


def vector_split(ub_bytes: int, length: int) -> tuple[int, int, int]:
    """Tiles as long as the output slots and one array of indices fit in UB."""
    if length == 0:
        return 0, 0, 0
    tile = min(length, round_down(ub_bytes // ((SLOTS + 1) * ITEM_BYTES), SCALAR_TILE))
    tiles = ceil_div(length, tile)
    return tiles, tile, length - (tiles - 1) * tile


def make_tiling(total_length: int, cores: int, split: Split = scalar_split) -> RangeTiling:
    t = RangeTiling(total_length=total_length, total_length_aligned=round_up(total_length, SCALAR_TILE))
    deal_shares(t, SCALAR_TILE, cores, split)
    return t


def share_of(t: RangeTiling, block: int, tile: int | None = None) -> Share:
    """A block's elements and passes, cut off where the output ends. `tile` overrides the struct's length."""
    start, length, _, tile_length, _ = padded_share(t, block)
    start = min(start, t.total_length)
    length, tile = min(length, t.total_length - start), tile or tile_length
    if length == 0:
        return Share(start, 0)
    return Share(start, length, passes_of(length, tile))


def scalar_launch(case: Case) -> Launch:
    return Launch(case.cores, make_tiling(count_of(case), case.cores))


def vector_launch(case: Case) -> Launch:
    return Launch(case.cores, make_tiling(count_of(case), case.cores, partial(vector_split, case.ub_bytes)))


def describe(case: Case, launch: Launch, tile: int | None = None) -> Layout:
    t = launch.tiling
    assert isinstance(t, RangeTiling)
    slot_bytes = (tile or padded_share(t, 0)[3]) * ITEM_BYTES
    buffers = [Buffer("z queue", SLOTS, slot_bytes), *([] if tile else [Buffer("indices", 1, slot_bytes)])]
    return Layout([share_of(t, block, tile) for block in range(launch.blocks)], buffers)


def replay(case: Case, t: RangeTiling, tile: int | None = None) -> Launch:
    """Refuse a struct that does not cover the output. Whether it suits the chip is for the device to say."""
    if t.data_type_start or t.data_type_end or t.data_type_step:
        raise BadInput("dataTypeStart, dataTypeEnd and dataTypeStep must be 0, which is float32")
    if t.total_length != count_of(case):
        raise BadInput(f"totalLength is {t.total_length}, but the range has {count_of(case)} elements")
    blocks = block_count(t, case.cores)
    for block in (0, max(blocks - 1, 0)):
        start, length, tiles, tile_length, last_tile_length = padded_share(t, block)
        each = tile or tile_length
        held = (tiles - 1) * each + last_tile_length if tiles and last_tile_length <= each else 0
        if held != length:
            raise BadInput(
                f"block {block} has a share of {length} elements, which {tiles} tiles of {each}, "
                f"the last of {last_tile_length}, do not make up"
            )
    if start + length < t.total_length:
        raise BadInput(f"the shares cover {start + length} elements, but the range has {t.total_length}")
    return Launch(blocks, t)
