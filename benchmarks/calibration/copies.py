"""Loads of a half matrix into UB, tile by tile and with no synchronisation, as `data_copy` was measured."""

from ascendrun import lang as asc

Tile = tuple[int, int]


@asc.jit
def read_own_rows(matrix: asc.GlobalAddress, rows: int, columns: int, tile: Tile, slices: int, times: int) -> None:
    """The columns are cut into slices, and a core reads its rows of each several times before the next."""
    reader, share = _Reader(matrix, columns, tile), rows // asc.get_block_num()
    top, width = asc.get_block_idx() * share, columns // slices
    for left in range(0, columns, width):
        for _ in range(times):
            for row in range(top, top + share, tile[0]):
                reader.read_band(row, left, left + width)


@asc.jit
def read_all_rows(matrix: asc.GlobalAddress, rows: int, columns: int, tile: Tile, is_rotated: bool) -> None:
    """Every core reads everything past L2. If rotated, each starts at a band of its own."""
    reader, bands = _Reader(matrix, columns, tile), rows // tile[0]
    reader.source.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    first = asc.get_block_idx() if is_rotated else 0
    for band in range(first, first + bands):
        reader.read_band(band % bands * tile[0], 0, columns)


class _Reader:
    def __init__(self, matrix: asc.GlobalAddress, columns: int, tile: Tile) -> None:
        self.source = asc.GlobalTensor()
        self.source.set_global_buffer(matrix)
        self._columns, self._tile = columns, tile
        self._buffer = asc.LocalTensor(asc.half, asc.TPosition.VECIN, 0, tile[0] * tile[1])

    def read_band(self, row: int, left: int, right: int) -> None:
        height, width = self._tile
        for column in range(left, right, width):
            length = min(width, right - column)
            extent = asc.DataCopyParams(height, 2 * length, 2 * (self._columns - length), 0)
            asc.data_copy_pad(
                self._buffer, self.source[row * self._columns + column :], extent, asc.DataCopyPadParams()
            )
