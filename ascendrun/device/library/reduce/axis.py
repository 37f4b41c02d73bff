"""Reductions of a matrix along one axis: AR reduces each row, RA each column.

Rows are padded to whole blocks, and the padding is not read. A sum is one binary tree; a product is rounded
once. C++ names the pattern with a tag such as `Pattern::Reduce::AR`; Python passes it first.
"""

from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import ApiEnum, LocalT, array, integer
from ascendrun.device.declare.table import BFLOAT, BYTES, FLOATS, INTS, LONGS, UNSIGNED, Types, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.reduce.tree import settler, tree_sum
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.host_queries import Shape, TypeNumber, elements_of, host_query, size_of_type
from ascendrun.device.library.forms.scratch import Need
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.soc import BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.faults import illegal

_TEMPLATE = "typename T, ReducePattern pattern, bool isReuseSource = false"
_Matrix = Annotated[Sequence[int], array(integer(dtypes.uint32), 2)]

# The scratch that reducing each row takes, from the rows, the columns, the type's size and the leave to reuse.
RowScratch = Callable[[int, int, int, bool], int]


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


def _along_axis(name: str, reduce_rows: Callable[[Array], Array], types: Types, row_scratch: RowScratch) -> None:
    def need(pattern: ReducePattern, rows: int, columns: int, size: int, may_reuse: bool) -> Need:
        if pattern is ReducePattern.AR:
            total = row_scratch(rows, columns, size, may_reuse)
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
        if len(src_shape) != 2 or not all(src_shape):
            raise illegal(f"{name} takes a shape of two positive lengths, not {list(src_shape)}")
        (rows, columns), size = src_shape, src.dtype.itemsize
        if columns * size % BLOCK_BYTES and not src_inner_pad:
            if core.soc.arch.name != "A2":
                raise Unsupported(f"{name} of rows that are not padded to whole blocks is not simulated")
            raise illegal(f"{name} takes only rows that are padded to whole blocks", "pad them and set src_inner_pad")
        source = src.strided((rows, columns), (round_up(columns * size, BLOCK_BYTES), size))
        axis, settle = int(pattern is ReducePattern.AR), settler(core, src.dtype)
        effect = Effect(
            dst.span(src_shape[1 - axis]),
            [source],
            lambda x: settle(reduce_rows(x if axis else x.T)),
            lambda marks: marks.max(axis=axis),
        )
        return library_step(
            core,
            name,
            effect,
            temp_buffer=temp_buffer,
            need=need(pattern, rows, columns, size, is_reuse_source),
            spoiled=[source] if is_reuse_source else [],
        )


def _largest(rows: Array) -> Array:
    return np.asarray(rows.max(axis=1))


def _smallest(rows: Array) -> Array:
    return np.asarray(rows.min(axis=1))


_SINGLE = {dtypes.float32}
_ORDERED = on(FLOATS, BYTES | INTS | UNSIGNED | BFLOAT | LONGS)
_LOGICAL = on({dtypes.uint8, dtypes.float32})

_along_axis("ReduceSum", tree_sum, on(_SINGLE, {dtypes.int32, dtypes.uint32, *LONGS}), _sum_scratch)
_along_axis("ReduceMean", lambda rows: tree_sum(rows) / rows.shape[1], on(_SINGLE), _sum_scratch)
_along_axis("ReduceProd", lambda rows: rows.prod(axis=1, dtype=np.float64), on(_SINGLE), _product_scratch)
_along_axis("ReduceMax", _largest, _ORDERED, _extreme_scratch)
_along_axis("ReduceMin", _smallest, _ORDERED, _extreme_scratch)
# These two take only zeros and ones.
_along_axis("ReduceAny", _largest, _LOGICAL, _logic_scratch)
_along_axis("ReduceAll", _smallest, _LOGICAL, _logic_scratch)
