"""The order of a product's tiles, and where each goes in C."""

from collections.abc import Iterator
from typing import NamedTuple

from ascendrun.device.isa.cube.fractals import ROWS
from ascendrun.device.isa.cube.quantize import QuantMode_t
from ascendrun.device.matmul.config import BuiltInPolicy, CubeFormat, IterateOrder
from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.matrices import Tile
from ascendrun.device.matmul.spec import Spec
from ascendrun.device.matmul.steps import Exit
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.soc import BLOCK_BYTES


def _cuts(length: int, base: int) -> list[tuple[int, int]]:
    return [(start, min(base, length - start)) for start in range(0, length, base)]


def tiles_of(spec: Spec, tiling: TCubeTiling, m: int, n: int, k: int) -> Iterator[Tile]:
    """In order M, N moves fastest within a group of stepN tiles, then M, then the group. Order N swaps the axes."""
    rows, columns = _cuts(m, tiling.base_m), _cuts(n, tiling.base_n)
    depths = _cuts(k, tiling.base_k) if spec.config.is_partial_output else [(0, k)]
    order = tiling.iterate_order if spec.config.iterate_order is IterateOrder.UNDEF else spec.config.iterate_order
    is_order_m = order == IterateOrder.ORDER_M and spec.policy is not BuiltInPolicy.N_BUFFER_33
    grouped, others, step = (columns, rows, tiling.step_n) if is_order_m else (rows, columns, tiling.step_m)
    for first in range(0, len(grouped), step := max(step, 1)):
        for other in others:
            for member in grouped[first : first + step]:
                row, column = (other, member) if is_order_m else (member, other)
                yield from (Tile(*row, *column, *depth) for depth in depths)


def count_of_tiles(spec: Spec, tiling: TCubeTiling, m: int, n: int, k: int) -> int:
    if min(tiling.base_m, tiling.base_n, tiling.base_k) < 1:  # the cube core reports that
        return 0
    parts = ceil_div(k, tiling.base_k) if spec.config.is_partial_output else 1
    return ceil_div(m, tiling.base_m) * ceil_div(n, tiling.base_n) * parts


def is_skipped(spec: Spec, tiling: TCubeTiling, tile: Tile) -> bool:
    above = tile.column // tiling.base_n - tile.row // tiling.base_m
    return (
        above < 0
        if spec.policy is BuiltInPolicy.UPPER_TRIANGLE
        else above > 0 and spec.policy is BuiltInPolicy.LOWER_TRIANGLE
    )


class Frame(NamedTuple):
    """The whole C that tiles are placed in: the length of a row of ND, and the rows in a column of NZ."""

    width: int
    height: int


class Landing(NamedTuple):
    start: int  # in elements of C
    end: int
    exit: Exit


def landing_of(spec: Spec, tile: Tile, frame: Frame | None, mode: QuantMode_t, word: int) -> Landing:
    """Without a frame the tile is packed at its own size, as by a sequential write."""
    config, size = spec.config, spec.c.dtype.itemsize
    height, width, is_nz = tile.height, tile.width, spec.c.format is CubeFormat.NZ
    splits = is_nz and config.is_enable_channel_split
    if is_nz:
        group = 8 if splits else BLOCK_BYTES if size == 1 else ROWS
        rows = tile.padded_height if frame is None else round_up(frame.height, ROWS) if splits else frame.height
        height, width = (tile.padded_height, round_up(width, group)) if splits else (height, tile.padded_width)
        start = 0 if frame is None else tile.column * rows + tile.row * group
        stride = rows * group * size // BLOCK_BYTES
        end = start + ((ceil_div(width, group) - 1) * rows + height) * group
    else:
        multiple = BLOCK_BYTES // size if spec.c.format is CubeFormat.ND_ALIGN and frame else 1
        width = min(round_up(width, multiple), tile.padded_width)
        stride = width if frame is None else round_up(frame.width, multiple)
        start = 0 if frame is None else tile.row * stride + tile.column
        end = start + (height - 1) * stride + width
    has_unit_flag = config.en_unit_flag
    exit = Exit(width, height, tile.padded_height, stride, config.enable_relu, mode, word, is_nz, splits, has_unit_flag)
    return Landing(start, end, exit)
