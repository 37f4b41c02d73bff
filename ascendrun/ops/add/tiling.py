"""The tiled kernel's tiling: shares of whole 32-byte blocks, the longer ones first."""

from ascendrun import lang as asc
from ascendrun.ops import BLOCK_BYTES, BadInput, Buffer, Case, Launch, Layout, Share, round_up
from ascendrun.ops.add.former_tail import block_count, deal_shares, padded_share

DATA_TYPES = (asc.bfloat16, asc.float16, asc.float32, asc.int8, asc.int16, asc.int32)  # by dataType
WIDER_TYPE = {asc.bfloat16: asc.float32, asc.int8: asc.float16}  # for types that Add does not take
HOST_BLOCKS = 8
TILE_BLOCKS = 100
SLOTS = 2  # double buffering: a tile is moved as two halves


class AddTiling(asc.Struct):
    total_length = asc.Field(asc.uint32, name="totalLength")
    data_type = asc.Field(asc.uint32, name="dataType")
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


def data_type(code: int) -> asc.DataType:
    if code >= len(DATA_TYPES):
        known = ", ".join(f"{index} ({dtype.short_name})" for index, dtype in enumerate(DATA_TYPES))
        raise BadInput(f"unknown dataType {code}; expected {known}")
    return DATA_TYPES[code]


def make_tiling(total_length: int, dtype: asc.DataType, cores: int, tile_blocks: int = TILE_BLOCKS) -> AddTiling:
    unit = BLOCK_BYTES // dtype.itemsize
    tile = tile_blocks * unit

    def split(length: int) -> tuple[int, int, int]:
        return length // tile, tile if length >= tile else 0, length % tile

    t = AddTiling(total_length=total_length, data_type=DATA_TYPES.index(dtype))
    deal_shares(t, unit, cores, split)
    return t


def share_of(t: AddTiling, block: int) -> Share:
    """A block's elements and passes, cut off where the tensor ends."""
    start, length, tiles, tile_length, _ = padded_share(t, block)
    start = min(start, t.total_length)
    length = min(length, t.total_length - start)
    half = tile_length // SLOTS
    halves = min(SLOTS * tiles, length // half) if half else 0
    passes = ((halves, half), (1, length - halves * half))
    return Share(start, length, tuple(entry for entry in passes if all(entry)))


def slot_length(t: AddTiling, block: int) -> int:
    """Elements in each of a block's buffers."""
    *_, tile_length, last_tile_length = padded_share(t, block)
    longest: int = max(tile_length // SLOTS, last_tile_length)
    return round_up(longest, BLOCK_BYTES // DATA_TYPES[t.data_type].itemsize)


def launch(case: Case) -> Launch:
    return Launch(case.cores, make_tiling(case.size, case.dtype, case.cores, case.attrs.tile_blocks))


def describe(case: Case, launch: Launch) -> Layout:
    t = launch.tiling
    assert isinstance(t, AddTiling)
    slot = max(slot_length(t, 0), slot_length(t, launch.blocks - 1))
    buffers = [Buffer(f"{name} queue", SLOTS, slot * case.dtype.itemsize) for name in "xyz"]
    if wide := WIDER_TYPE.get(case.dtype):
        buffers += [Buffer(f"{name} as {wide.short_name}", 1, slot * wide.itemsize) for name in "xy"]
    return Layout([share_of(t, block) for block in range(launch.blocks)], buffers)


def replay(case: Case, t: AddTiling) -> Launch:
    """Refuse a struct that does not cover the data. Whether it suits the chip is for the device to say."""
    if data_type(t.data_type) is not case.dtype:
        declared = DATA_TYPES[t.data_type].short_name
        raise BadInput(f"dataType is {t.data_type} ({declared}), but the data is {case.dtype.short_name}")
    if t.total_length != case.size:
        raise BadInput(f"totalLength is {t.total_length}, but the data has {case.size} elements")
    blocks = block_count(t, case.cores)
    for block in (0, max(blocks - 1, 0)):
        start, length, tiles, tile_length, last_tile_length = padded_share(t, block)
        moved = SLOTS * tiles * (tile_length // SLOTS) + last_tile_length
        if moved != length:
            raise BadInput(f"block {block} has a share of {length} elements, but its tiles hold {moved}")
    if start + length < case.size:
        raise BadInput(f"the shares cover {start + length} elements, but the data has {case.size}")
    return Launch(blocks, t)
