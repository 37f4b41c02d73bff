"""Where a block of an operand lies: in global memory, in the object's own slots, or in the kernel's part of L1."""

from typing import NamedTuple

import numpy as np

from ascendrun.device.isa.cube.fractals import ROWS
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.memory.tensors import BaseTensor, LocalTensor
from ascendrun.dtypes import Array
from ascendrun.report.faults import illegal


class Block(NamedTuple):
    """A part of an operand. Its lines are the rows of A or the columns of B."""

    line: int
    lines: int
    k: int
    depth: int


class Piece(NamedTuple):
    """Stored elements to copy. Strides count bytes; `group` is 0 for ND, and otherwise the width of an NZ column."""

    rows: int
    columns: int
    row_stride: int
    group: int = 0
    group_stride: int = 0


class Window(NamedTuple):
    """A block in L1, as rows that may be padded and cut into groups."""

    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    columns: int
    has_k_down: bool
    packing: int

    def region(self, tensor: LocalTensor) -> Region:
        return tensor.strided(self.shape, self.strides, offset=self.offset)

    def rows(self, values: Array) -> Array:
        return values.reshape(self.shape[0], -1)[:, : self.columns]

    def line_marks(self, marks: Array) -> Array:
        rows = self.rows(marks)
        return np.repeat(rows.max(axis=0), self.packing) if self.has_k_down else np.asarray(rows.max(axis=1))


class Matrix(NamedTuple):
    """An operand as it is stored."""

    name: str
    tensor: BaseTensor
    has_k_down: bool  # K counts its rows, as in a plain B or a transposed A
    pitch: int  # of ND, the values in a row; of NZ, the rows in a column
    group: int = 0  # the stored elements in a row of an NZ column, or 0 for ND
    packing: int = 1  # how many values along a row one stored element stands for

    @property
    def is_global(self) -> bool:
        return bool(self.tensor.origin.memory.is_global)

    def piece(self, block: Block) -> tuple[int, Piece]:
        """Its offset in bytes, and its form."""
        row, rows, column, columns = self._stored(block)
        size = self.tensor.dtype.itemsize
        if not self.group:
            pitch = self._packed(self.pitch, "its rows have") * size
            return row * pitch + column * size, Piece(rows, columns, pitch)
        if column % self.group:
            message = f"{self.name} is NZ, and a block of it starts at column {column * self.packing}"
            raise illegal(message, f"keep the tiling's base to multiples of {self.group * self.packing} along its rows")
        if row + rows > self.pitch:
            message = f"{self.name} is NZ with columns of {self.pitch} rows, and the product takes {row + rows}"
            raise illegal(message, "give the whole matrix's shape in the tiling, or with SetOrgShape")
        row_bytes = self.group * size
        piece = Piece(rows, columns, row_bytes, self.group, self.pitch * row_bytes)
        return row * row_bytes + column // self.group * piece.group_stride, piece

    def window_in_place(self, block: Block) -> Window:
        """Of a matrix that the kernel has put into L1."""
        offset, (rows, columns, row_stride, group, group_stride) = self.piece(block)
        size = self.tensor.dtype.itemsize
        if not group:
            return Window(offset, (rows, columns), (row_stride, size), columns, self.has_k_down, self.packing)
        shape, strides = (rows, ceil_div(columns, group), group), (row_stride, group_stride, size)
        return Window(offset, shape, strides, columns, self.has_k_down, self.packing)

    def window_in_slot(self, held: Block, block: Block) -> Window:
        """A slot has the rows of the block that it holds end to end."""
        top, _, left, width = self._stored(held)
        row, rows, column, columns = self._stored(block)
        size = self.tensor.dtype.itemsize
        offset = ((row - top) * width + column - left) * size
        return Window(offset, (rows, columns), (width * size, size), columns, self.has_k_down, self.packing)

    def _stored(self, block: Block) -> tuple[int, int, int, int]:
        row, rows, column, columns = (*block[2:], *block[:2]) if self.has_k_down else block
        if self.packing == 1:
            return row, rows, column, columns
        return row, rows, self._packed(column, "a block of it starts after"), self._packed(columns, "a block of it has")

    def _packed(self, values: int, what: str) -> int:
        if values % self.packing:
            message = f"{self.name} stores {self.packing} values in a byte, and {what} {values}"
            raise illegal(message, f"keep the length of its rows to multiples of {self.packing}")
        return values // self.packing


class Product(NamedTuple):
    """What the object is working on: m x k times k x n."""

    m: int
    n: int
    k: int
    a: Matrix
    b: Matrix
    indices: Matrix | None  # of a sparse B
    bias: Matrix | None


class Tile(NamedTuple):
    row: int
    height: int
    column: int
    width: int
    k: int
    depth: int

    @property
    def padded_height(self) -> int:
        return ceil_div(self.height, ROWS) * ROWS

    @property
    def padded_width(self) -> int:
        return ceil_div(self.width, ROWS) * ROWS
