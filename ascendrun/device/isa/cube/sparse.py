"""Mmad with a 2-of-4 sparse B, whose indices go into a buffer of their own beside L0B.

Where the vendor's pages leave it open: each row of A's fractals is padded to a multiple of 64 values, the
width that one fractal of B stands for, and a second index of 3 picks the last of its four values.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import LocalT, LocalU
from ascendrun.device.declare.table import instruction, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import MTE1, M
from ascendrun.device.isa.cube.fractals import FRACTAL_BYTES, ROWS, require_a2
from ascendrun.device.isa.cube.load2d import LoadData2DParams, move_fractals
from ascendrun.device.isa.cube.mmad import (
    MmadParams,
    accumulate,
    as_rows,
    check_operands,
    cost_class,
    first_value,
    mmad_step,
    result_marks,
    right_operand,
    row_marks,
)
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import SPARSE_INDICES, ceil_div
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array
from ascendrun.report.faults import illegal

_PER_BYTE = 4  # indices of two bits


def _indices_of(core: CoreView, weights: Region) -> Region:
    """Each value in L0B has its index at a quarter of its address."""
    shape = (*weights.shape[:-1], weights.shape[-1] // _PER_BYTE)
    strides = (*(stride // _PER_BYTE for stride in weights.strides[:-1]), 1)
    return Region(core.memory_named(SPARSE_INDICES), None, dtypes.uint8, weights.start // _PER_BYTE, shape, strides)


@instruction("LoadDataWithSparse", template="typename T = int8_t, typename U = uint8_t", types=on({dtypes.int8}))
def _load_sparse(core: CoreView, dst: LocalT, src: LocalT, idx: LocalU, load_data_params: LoadData2DParams) -> Step:
    require_a2(core, "LoadDataWithSparse")
    dst.require_memory("dst", "L0B")
    src.require_memory("src", "L1")
    idx.require_memory("idx", "L1")
    if idx.dtype is not dtypes.uint8:
        raise illegal(f"LoadDataWithSparse takes idx as uint8, not {idx.dtype}")
    first, count = load_data_params.start_index, load_data_params.repeat_times  # the chip reads no other field
    weights = move_fractals(dst, src, LoadData2DParams(first, count, src_stride=1))
    assert weights.dst is not None
    out = _indices_of(core, weights.dst)
    indices = idx.strided(out.shape, out.strides, offset=first * FRACTAL_BYTES // _PER_BYTE)
    return Step(MTE1, weights, Effect(out, [indices]), cost="load L0B", repeats=count)


@instruction("MmadWithSparse", template="typename T = int32_t, typename U = int8_t")
def _mmad_sparse(core: CoreView, dst: LocalT, fm: LocalU, filter: LocalU, mmad_params: MmadParams) -> Step:
    m, n, k = mmad_params.m, mmad_params.n, mmad_params.k
    check_operands(core, dst, fm, filter, mmad_params)
    if fm.dtype is not dtypes.int8:
        raise illegal(f"MmadWithSparse takes int8, not {fm.dtype}")
    if m == 1:
        raise illegal("MmadWithSparse does not take m = 1")
    if not (m and n and k):
        return Step(M)
    kept = 2 * ceil_div(k, 4)
    weights = right_operand(filter, n, kept)
    shape = (ceil_div(m, ROWS), ROWS, ceil_div(k, BLOCK_BYTES), BLOCK_BYTES)
    left = fm.strided(shape, (2 * weights.shape[2] * FRACTAL_BYTES, BLOCK_BYTES, FRACTAL_BYTES, 1))

    def compute(a: Array, b: Array, indices: Array, c: Array | None = None) -> Array:
        right = with_zeros(as_rows(b, kept), indices)[:, :k].reshape(-1, ROWS, k)
        return accumulate(np.matmul(as_rows(a, k).astype(np.float64), right.swapaxes(1, 2)), c)

    def flow(a: Array, b: Array, indices: Array, c: Array | None = None) -> Any:
        columns = np.maximum(row_marks(b, kept), row_marks(indices, ceil_div(kept, _PER_BYTE)))
        return result_marks(row_marks(a, k), columns, c)

    sources = [left, weights, _indices_of(core, weights), *first_value(core, dst, replace(mmad_params, is_bias=False))]
    return mmad_step(core, dst, mmad_params, sources, compute, flow, cost_class(core, fm.dtype))


def with_zeros(weights: Array, packed: Array) -> Array:
    """The columns of B with their zeros put back. The second index of a pair counts from the second place."""
    count, kept = weights.shape
    indices = ((packed[..., None] >> np.arange(0, 8, 2)) & 3).reshape(count, -1)[:, :kept]
    places = np.minimum(indices.reshape(count, -1, 2) + np.arange(2), 3)
    spread = (places[..., None] == np.arange(4)) * weights.reshape(count, -1, 2, 1)
    return np.asarray(spread.sum(axis=2, dtype=np.float64)).reshape(count, -1)
