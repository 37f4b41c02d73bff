"""DataCopy that converts between row-major matrices and NZ, the cube's columns of 32-byte blocks.

Copies from UB to L1 are refused: A2 has no such path, and its library goes through the Matmul object's workspace.
"""

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U16, GlobalT, LocalT, Params
from ascendrun.device.declare.table import WIDTH_16_32, instruction, instruction_with, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import MTE2, MTE3
from ascendrun.device.isa.copy.data_copy import DataCopyExtParams, DataCopyParams, move
from ascendrun.device.isa.cube.fractals import MOVABLE, ROWS, groups, per_block, placed
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import GlobalTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step, fill
from ascendrun.errors import Unsupported
from ascendrun.report.faults import Violation, dubious, require_range
from ascendrun.report.kinds import Kind, Severity

_MAX_MATRICES = 4095
_MAX_ROWS = 16384
_ROWS_PER_COPY = 255


class Nd2NzParams(Params):
    nd_num: U16 = 0
    n_value: U16 = 0
    d_value: U16 = 0
    src_nd_matrix_stride: U16 = 0
    src_d_value: U16 = 0
    dst_nz_c0_stride: U16 = 0
    dst_nz_n_stride: U16 = 0
    dst_nz_matrix_stride: U16 = 0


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
    require_range("dstNzC0Stride", p.dst_nz_c0_stride, int(p.d_value > c0), _MAX_ROWS)
    require_range("dstNzNStride", p.dst_nz_n_stride, int(p.n_value > 1), _MAX_ROWS)
    if dst.memory.name == "UB" and core.soc.arch.name == "A2":
        return _nd_to_nz_in_software(dst, src, p)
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


def _nd_to_nz_in_software(dst: LocalTensor, src: GlobalTensor, p: Nd2NzParams) -> Step:
    """Into UB, A2's library runs a DataCopyPad for each column and each 255 rows. Some offsets wrap at 16 bits."""
    size, c0 = dst.dtype.itemsize, ROWS if dst.dtype is dtypes.float32 else per_block(dst.dtype)
    is_wide = c0 > per_block(dst.dtype)
    if is_wide and p.dst_nz_n_stride < 2 and p.n_value > 1 and p.d_value >= c0:
        raise Unsupported(
            "DataCopy with Nd2NzParams of float32 into UB is not simulated on A2 with a dstNzNStride below 2: "
            "the vendor's library writes rows of two blocks, and so gives the chip a negative gap"
        )
    batch, row = np.divmod(np.arange(p.n_value), _ROWS_PER_COPY)
    read = p.src_nd_matrix_stride + batch * (_ROWS_PER_COPY * p.d_value & 0xFFFF) + row * p.src_d_value
    effects = []
    for first, count, width in groups(p.d_value, c0):
        column, lane = np.arange(first, first + count)[:, None], np.arange(round_up(width, per_block(dst.dtype))) * size
        blocks = (p.dst_nz_n_stride if width == c0 else 2) if is_wide else max(p.dst_nz_n_stride // BLOCK_BYTES, 1)
        column_start = p.dst_nz_matrix_stride + (column * p.dst_nz_c0_stride * per_block(dst.dtype) & 0xFFFF)
        to = ((column_start + batch * _ROWS_PER_COPY * c0) * size + row * blocks * BLOCK_BYTES)[..., None]
        source = ((read + column * c0) * size)[..., None]
        effects.append(Effect(placed(dst, to + lane[:width]), [placed(src, source + lane[:width])]))
        if len(filler := lane[width:]):  # as in any DataCopyPad, it repeats the row's first element
            effects.append(Effect(placed(dst, to + filler), [placed(src, source + 0 * filler)], rereads=True))
    return Step(MTE2, *effects, cost="copy nd2nz", repeats=p.n_value, violations=_departures(p, is_wide))


def _departures(p: Nd2NzParams, is_wide: bool) -> list[Violation]:
    """Where the library puts the data elsewhere than the vendor's page says."""
    found = []
    if p.nd_num > 1 or p.src_nd_matrix_stride or p.dst_nz_matrix_stride:
        found.append(("moves one matrix, and starts it one matrix stride further on", "copy each with strides of 0"))
    if p.dst_nz_n_stride > 1 and p.n_value > 1 and not is_wide:
        found.append(("does not space the rows by dstNzNStride blocks", "use a dstNzNStride of 1"))
    if p.n_value > _ROWS_PER_COPY and p.src_d_value * _ROWS_PER_COPY != p.d_value * _ROWS_PER_COPY & 0xFFFF:
        found.append(("misses the source's rows after the first 255", "copy at most 255 rows at a time"))
    return [Violation(Kind.ILLEGAL_OPERAND, f"into UB, A2 {what}", help, Severity.WARNING) for what, help in found]


@instruction("DataCopy", types=on(WIDTH_16_32))
def _nz_to_nd(core: CoreView, dst: GlobalT, src: LocalT, intri_params: Nz2NdParamsFull) -> Step:
    """Here the columns are 16 elements wide, whatever their type."""
    src.require_memory("src", "UB")
    p, size = intri_params, src.dtype.itemsize
    require_range("ndNum", p.nd_num, 0, _MAX_MATRICES)
    if not (p.n_value and p.d_value):
        return Step(MTE3, violations=[dubious(f"it copies nothing, as the matrix is {p.n_value} x {p.d_value}")])
    require_range("nValue", p.n_value, 1, 8192)
    require_range("dValue", p.d_value, 1, 8192)
    require_range("srcNStride", p.src_n_stride, 0, 4096)
    require_range("srcNdMatrixStride", p.src_nd_matrix_stride if p.nd_num > 1 else 1, 1, 512)
    row, steps = ROWS * size, []
    for first, count, width in groups(p.d_value, ROWS):
        shape, pitch = (p.nd_num, p.n_value, count, width), round_up(width * size, BLOCK_BYTES)
        strides = (p.src_nd_matrix_stride * ROWS * row, pitch, p.src_n_stride * row, size)
        source = src.strided(shape, strides, offset=first * strides[2])
        out = dst.strided(shape, (p.dst_nd_matrix_stride * size, p.dst_d_stride * size, row, size), offset=first * row)
        steps.append(move(core, MTE3, out, source, p.nd_num * p.n_value * count))
    effects, violations = [effect for step in steps for effect in step.effects], steps[0].violations
    if p.d_value % ROWS:
        message = f"dValue is {p.d_value}; the vendor's debug build takes only multiples of 16"
        violations.append(Violation(Kind.ILLEGAL_OPERAND, message, "", Severity.WARNING))
    return Step(MTE3, *effects, cost="copy", repeats=sum(step.repeats for step in steps), violations=violations)


def _ub_to_l1(core: CoreView, *operands: object) -> Step:
    raise Unsupported("a copy from UB to L1 with Nd2NzParams is not simulated")


instruction_with("DataCopy", _ub_to_l1, dst=LocalT, src=LocalT, intri_params=Nd2NzParams)
for _rows in (DataCopyParams, DataCopyExtParams):
    instruction_with("DataCopyPad", _ub_to_l1, dst=LocalT, src=LocalT, data_copy_params=_rows, nd2nz_params=Nd2NzParams)
