"""DataCopy that converts between row-major matrices and NZ, the cube's columns of 32-byte blocks."""

from dataclasses import dataclass

from ascendrun.device.core import Core
from ascendrun.device.enums import MTE2
from ascendrun.device.faults import require_range
from ascendrun.device.isa.cube.fractals import MOVABLE, groups, per_block
from ascendrun.device.isa.parameters import U16, GlobalT, LocalT, Params
from ascendrun.device.isa.table import instruction, on
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.step import Effect, Step, fill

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


@instruction("DataCopy", types=on(MOVABLE))
def _nd_to_nz(core: Core, dst: LocalT, src: GlobalT, intri_params: Nd2NzParams) -> Step:
    dst.require_memory("dst", "L1", "UB")
    p, size, c0 = intri_params, dst.dtype.itemsize, per_block(dst.dtype)
    require_range("ndNum", p.nd_num, 0, _MAX_MATRICES)
    require_range("nValue", p.n_value, 0, _MAX_ROWS)
    if not (p.nd_num and p.n_value and p.d_value):
        return Step(MTE2)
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
