"""Reductions of a matrix along one axis: AR reduces each row, RA each column.

Rows are padded to whole blocks, and the padding is not read. Columns and products are folded: what lies beyond the
largest power of two goes onto the start, and then each upper half onto the lower. A row's sum is one such fold and
then a binary tree of neighbours. A mean multiplies by the reciprocal. C++ names the pattern with a tag such as
`Pattern::Reduce::AR`; Python passes it first.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import ApiEnum, LocalT, array, integer
from ascendrun.device.declare.table import BFLOAT, BYTES, FLOATS, INTS, LONGS, UNSIGNED, Types, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.reduce.tree import settler, tree_sum
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import ALL, DST, SOURCES, Conduct
from ascendrun.device.library.forms.host_queries import Shape, TypeNumber, elements_of, host_query, size_of_type
from ascendrun.device.library.forms.precision import Compute
from ascendrun.device.library.forms.scratch import Need, Use
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.soc import BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.faults import ignored, illegal

_TEMPLATE = "typename T, ReducePattern pattern, bool isReuseSource = false"
_Matrix = Annotated[Sequence[int], array(integer(dtypes.uint32), 2)]

# The scratch that reducing each row takes, from the rows, the columns, the type's size and the leave to reuse.
RowScratch = Callable[[int, int, int, bool], int]

# From the bytes of a row and of an element: the conduct of reducing each row, and whether it can work in its source.
RowConduct = Callable[[int, int], tuple[Conduct, bool]]


class ReducePattern(ApiEnum, tags_in="Pattern::Reduce"):
    AR = 0
    RA = 1


def _folded(length: int) -> int:
    """What is left after the first fold: the largest power of two below the length."""
    return 1 << max((length - 1).bit_length() - 1, 0)


def _sum_scratch(rows: int, columns: int, size: int, may_reuse: bool) -> int:
    if may_reuse or columns * 4 <= REPEAT_BYTES:
        return 0
    return 4 * rows * _folded(columns + (rows == 1))  # a lone row of 2**n columns is not folded


def _extreme_scratch(rows: int, columns: int, size: int, may_reuse: bool) -> int:
    if may_reuse or columns * size <= BLOCK_BYTES:
        return 0
    return rows * (BLOCK_BYTES if columns * size < REPEAT_BYTES else REPEAT_BYTES)


def _product_scratch(rows: int, columns: int, size: int, may_reuse: bool) -> int:
    folds = max(4 * _folded(columns + (rows == 1)), BLOCK_BYTES) + rows * BLOCK_BYTES
    return REPEAT_BYTES + (0 if may_reuse else folds)


def _logic_scratch(rows: int, columns: int, size: int, may_reuse: bool) -> int:
    if size == 1:  # bytes are widened to halves first
        return 2 * round_up(columns, BLOCK_BYTES) + rows * BLOCK_BYTES
    return _extreme_scratch(rows, columns, size, may_reuse)


def _sum_conduct(row_bytes: int, size: int) -> tuple[Conduct, bool]:
    if row_bytes <= REPEAT_BYTES:
        return Conduct(first=ALL, needs_normal_mode=row_bytes <= BLOCK_BYTES), False
    return Conduct(bears_scratch=DST), True


def _extreme_conduct(row_bytes: int, size: int) -> tuple[Conduct, bool]:
    if row_bytes <= BLOCK_BYTES:
        is_masked = row_bytes < BLOCK_BYTES
        return Conduct(first=ALL, ends_with_barrier=is_masked, needs_normal_mode=is_masked), False
    if size == 2 and row_bytes >= REPEAT_BYTES:
        return Conduct(bears_scratch=DST, registers=("extremes",)), True
    return Conduct(ends_with_barrier=False, bears_scratch=DST), True


def _product_conduct(row_bytes: int, size: int) -> tuple[Conduct, bool]:
    return Conduct(ends_with_barrier=False, bears_scratch=DST, registers=("kept",)), True


def _logic_conduct(row_bytes: int, size: int) -> tuple[Conduct, bool]:
    return (Conduct(bears_scratch=DST), False) if size == 1 else _extreme_conduct(row_bytes, size)


def _fold_once(combine: np.ufunc, rows: Array, kept: int) -> Array:
    head, tail = rows[:, :kept].copy(), rows[:, kept:]
    combine(head[:, : tail.shape[1]], tail, out=head[:, : tail.shape[1]])
    return head


def _fold(combine: np.ufunc, rows: Array) -> Array:
    while rows.shape[1] > 1:
        rows = _fold_once(combine, rows, _folded(rows.shape[1]))
    return rows[:, 0]


def _sum_rows(rows: Array) -> Array:
    is_long = rows.shape[1] * rows.itemsize > REPEAT_BYTES
    return tree_sum(_fold_once(np.add, rows, _folded(rows.shape[1])) if is_long else rows)


def _averaging(total: Compute) -> Compute:
    return lambda rows: total(rows) * (np.float32(1) / np.float32(rows.shape[1]))


class _Reduction(NamedTuple):
    rows: Compute
    columns: Compute  # of the transposed matrix
    row_scratch: RowScratch
    row_conduct: RowConduct


def _along_axis(name: str, types: Types, reduction: _Reduction) -> None:
    def need(pattern: ReducePattern, rows: int, columns: int, size: int, may_reuse: bool) -> Need:
        if pattern is ReducePattern.AR:
            total = reduction.row_scratch(rows, columns, size, may_reuse)
        else:
            total = 0 if may_reuse else _folded(rows) * round_up(columns * size, BLOCK_BYTES)
        return Need(total, total)

    @host_query(f"Get{name}MaxMinTmpSize")
    def sizes(
        src_shape: Shape, data_type: TypeNumber, pattern: ReducePattern, is_src_inner_pad: bool, is_reuse_source: bool
    ) -> Need:
        if len(src_shape) != 2 or not elements_of(src_shape):
            raise BadInput(f"Get{name}MaxMinTmpSize takes a shape of two positive lengths, not {list(src_shape)}")
        return need(ReducePattern(pattern), src_shape[0], src_shape[1], size_of_type(data_type), is_reuse_source)

    @library_call(name, template=_TEMPLATE, types=types)
    def decode(
        core: CoreView,
        pattern: ReducePattern,
        dst: LocalT,
        src: LocalT,
        temp_buffer: TempBuffer,
        src_shape: _Matrix,
        src_inner_pad: bool,
        is_reuse_source: bool = False,
    ) -> Step:
        in_ub(dst=dst, src=src)
        if len(src_shape) != 2 or not src_shape[pattern is ReducePattern.AR]:
            raise illegal(f"{name} takes a shape of two lengths, with elements to reduce, not {list(src_shape)}")
        (rows, columns), size = src_shape, src.dtype.itemsize
        if columns * size % BLOCK_BYTES and not src_inner_pad:
            if core.soc.arch.name != "A2":
                raise Unsupported(f"{name} of rows that are not padded to whole blocks is not simulated")
            core.violate(ignored("srcInnerPad = false", "each row starts a block", "pad the rows and set it"))
        source = src.strided((rows, columns), (round_up(columns * size, BLOCK_BYTES), size))
        axis, settle = int(pattern is ReducePattern.AR), settler(core, src.dtype)
        effect = Effect(
            dst.span(src_shape[1 - axis]),
            [source],
            lambda x: settle(reduction.rows(x) if axis else reduction.columns(x.T)),
            lambda marks: marks.max(axis=axis),
        )
        most = need(pattern, rows, columns, size, is_reuse_source).most
        if axis:
            conduct, works_in_source = reduction.row_conduct(columns * size, size)
            spoiled = [source] if works_in_source else []
        else:
            conduct, most = Conduct(bears_scratch=DST | SOURCES), most if rows > 1 else 0
            power = 1 << rows.bit_length() - 1
            spoiled = [source.part(slice(max(rows - power, power // 2)))]
        spoiled = spoiled if is_reuse_source else []
        return library_step(core, name, conduct, effect, temp_buffer=temp_buffer, use=Use(most, most), spoiled=spoiled)


def _largest(rows: Array) -> Array:
    return np.asarray(rows.max(axis=1))


def _smallest(rows: Array) -> Array:
    return np.asarray(rows.min(axis=1))


_SINGLE = {dtypes.float32}
_ORDERED = on(FLOATS, BYTES | INTS | UNSIGNED | BFLOAT | LONGS)
_LOGICAL = on({dtypes.uint8, dtypes.float32})

_sum_columns, _product = partial(_fold, np.add), partial(_fold, np.multiply)
_SUM = _Reduction(_sum_rows, _sum_columns, _sum_scratch, _sum_conduct)

_along_axis("ReduceSum", on(_SINGLE, {dtypes.int32, dtypes.uint32, *LONGS}), _SUM)
_along_axis("ReduceMean", on(_SINGLE), _SUM._replace(rows=_averaging(_sum_rows), columns=_averaging(_sum_columns)))
_along_axis("ReduceProd", on(_SINGLE), _Reduction(_product, _product, _product_scratch, _product_conduct))
_along_axis("ReduceMax", _ORDERED, _Reduction(_largest, _largest, _extreme_scratch, _extreme_conduct))
_along_axis("ReduceMin", _ORDERED, _Reduction(_smallest, _smallest, _extreme_scratch, _extreme_conduct))
# These two take only zeros and ones.
_along_axis("ReduceAny", _LOGICAL, _Reduction(_largest, _largest, _logic_scratch, _logic_conduct))
_along_axis("ReduceAll", _LOGICAL, _Reduction(_smallest, _smallest, _logic_scratch, _logic_conduct))
