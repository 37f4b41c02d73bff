"""DataCopy that converts between row-major matrices and NZ, the cube's columns of 32-byte blocks.

Copies from UB to L1 are refused: A2 has no such path, and its library goes through the Matmul object's workspace.
"""

from dataclasses import dataclass

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U16, GlobalT, LocalT, Params
from ascendrun.device.declare.table import WIDTH_16_32, instruction, instruction_with, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import MTE2, MTE3
from ascendrun.device.isa.copy.data_copy import DataCopyExtParams, DataCopyParams, move
from ascendrun.device.isa.cube.fractals import MOVABLE, ROWS, groups, per_block
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step, fill
from ascendrun.errors import Unsupported
from ascendrun.report.faults import illegal, require_range

_MAX_MATRICES = 4095
_MAX_ROWS = 16384


@dataclass
class Nd2NzParams(Params):
    nd_num: U16 = 0
    n_value: U16 = 0
    d_value: U16 = 0
    src_nd_matrix_stride: U16 = 0
    src_d_value: U16 = 0
    dst_nz_c0_stride: U16 = 0
    dst_nz_n_stride: U16 = 0
    dst_nz_matrix_stride: U16 = 0


@dataclass
class Nz2NdParamsFull(Params):
    nd_num: U16 = 1
    n_value: U16 = 0
    d_value: U16 = 0
    src_nd_matrix_stride: U16 = 1
    src_n_stride: U16 = 0
    dst_d_stride: U16 = 0
    dst_nd_matrix_stride: U16 = 1


@instruction("DataCopy", types=on(MOVABLE))
def _nd_to_nz(core: CoreView, dst: LocalT, src: GlobalT, intri_params: Nd2NzParams) -> Step:
    dst.require_memory("dst", "L1", "UB")
    p, size, c0 = intri_params, dst.dtype.itemsize, per_block(dst.dtype)
    require_range("ndNum", p.nd_num, 0, _MAX_MATRICES)
    require_range("nValue", p.n_value, 0, _MAX_ROWS)
    if not (p.nd_num and p.n_value and p.d_value):
        return Step(MTE2)
    if dst.memory.name == "UB" and dst.dtype is dtypes.float32 and p.d_value > c0 and core.soc.arch.name == "A2":
        raise Unsupported(
            "DataCopy with Nd2NzParams of float32 into UB is not simulated on A2: "
            "the vendor's page gives columns of 8 and its library writes columns of 16"
        )
    require_range("dstNzC0Stride", p.dst_nz_c0_stride, int(p.d_value > c0), _MAX_ROWS)
    require_range("dstNzNStride", p.dst_nz_n_stride, int(p.n_value > 1), _MAX_ROWS)
    column = p.dst_nz_c0_stride * BLOCK_BYTES
    to = (p.dst_nz_matrix_stride * size, p.dst_nz_n_stride * BLOCK_BYTES, column, size)
    source = (p.src_nd_matrix_stride * size, p.src_d_value * size, BLOCK_BYTES, size)
    effects = []
    for first, count, width in groups(p.d_value, c0):
        shape = (p.nd_num, p.n_value, count, width)
        out = dst.strided(shape, to, offset=first * column)
        effects.append(Effect(out, [src.strided(shape, source, offset=first * BLOCK_BYTES)]))
        if width < c0:
            effects.append(fill(dst.strided((*shape[:3], c0 - width), to, offset=first * column + width * size), 0))
    return Step(MTE2, *effects, cost="copy nd2nz", repeats=p.nd_num * p.n_value)


@instruction("DataCopy", types=on(WIDTH_16_32))
def _nz_to_nd(core: CoreView, dst: GlobalT, src: LocalT, intri_params: Nz2NdParamsFull) -> Step:
    """Here the columns are 16 elements wide, whatever their type."""
    src.require_memory("src", "UB")
    p, size = intri_params, src.dtype.itemsize
    require_range("ndNum", p.nd_num, 0, _MAX_MATRICES)
    require_range("nValue", p.n_value, 1, 8192)
    require_range("dValue", p.d_value, 1, 8192)
    require_range("srcNStride", p.src_n_stride, 0, 4096)
    require_range("srcNdMatrixStride", p.src_nd_matrix_stride if p.nd_num > 1 else 1, 1, 512)
    if p.d_value % ROWS:
        raise illegal(f"dValue is {p.d_value}; it must be a multiple of 16")
    shape, row = (p.nd_num, p.n_value, p.d_value // ROWS, ROWS), ROWS * size
    source = src.strided(shape, (p.src_nd_matrix_stride * ROWS * row, row, p.src_n_stride * row, size))
    out = dst.strided(shape, (p.dst_nd_matrix_stride * size, p.dst_d_stride * size, row, size))
    return Step(MTE3, move(core, out, source), cost="copy", repeats=p.nd_num * p.n_value * shape[2])


def _ub_to_l1(core: CoreView, *operands: object) -> Step:
    raise Unsupported("a copy from UB to L1 with Nd2NzParams is not simulated")


instruction_with("DataCopy", _ub_to_l1, dst=LocalT, src=LocalT, intri_params=Nd2NzParams)
for _rows in (DataCopyParams, DataCopyExtParams):
    instruction_with("DataCopyPad", _ub_to_l1, dst=LocalT, src=LocalT, data_copy_params=_rows, nd2nz_params=Nd2NzParams)
