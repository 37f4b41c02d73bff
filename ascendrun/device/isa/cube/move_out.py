"""The Fixpipe's one instruction: results go from L0C to global memory or L1, as NZ or row-major.

Row-major output takes any nSize and writes exactly that many columns. The vendor's table asks for a multiple
of 16 there too, but its own kernels do not keep to that.
"""

from typing import NamedTuple

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U8, U16, U32, U64, InCpp, InPyasc, Params
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.engine.placement import STAND_INS
from ascendrun.device.enums import FIX, TPosition
from ascendrun.device.isa.copy.atomic import combiner
from ascendrun.device.isa.cube.fractals import RESULT_FRACTAL_BYTES, RESULT_ROW_BYTES, ROWS, groups, require_a2
from ascendrun.device.isa.cube.hand_over import read_when_full
from ascendrun.device.isa.cube.quantize import QuantMode_t, converter
from ascendrun.device.memory.spaces import LocalBuffer, ceil_div
from ascendrun.device.memory.tensors import BaseTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.report.faults import Violation, illegal, require_range
from ascendrun.report.kinds import Kind, Severity

WORD_BYTES = 8


class FixpipeParamsV220(Params):
    n_size: U16 = 0
    m_size: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    relu_en: bool = False
    quant_pre: QuantMode_t = QuantMode_t.NoQuant
    deq_scalar: U64 = 0
    nd_num: U16 = 1
    src_nd_stride: U16 = 0
    dst_nd_stride: U16 = 0
    unit_flag: U8 = 0
    is_channel_split: bool = False
    in_cpp = InCpp(prefixes=(5, 11, 12), older_name="FixpipeParamsM300 FixpipeParamsM310")
    in_pyasc = InPyasc(
        "n_size m_size src_stride dst_stride quant_pre deq_scalar nd_num src_nd_stride dst_nd_stride relu_en"
        " unit_flag is_channel_split"
    )


class Columns(NamedTuple):
    """The columns that one instruction moves."""

    first: int  # a multiple of 16
    width: int
    target: int  # in bytes


class _Axis(NamedTuple):
    """One loop of the move, and how far each turn goes: in L0C and at the target in bytes, in C in columns."""

    length: int
    source: int
    target: int
    column: int


_Piece = tuple[int, list[_Axis]]  # where on its first axis it starts, and the loops


def _pieces(p: FixpipeParamsV220, n: int, size: int, is_row_major: bool) -> list[_Piece]:
    source, target = p.src_stride * RESULT_ROW_BYTES, p.dst_stride * BLOCK_BYTES

    def rows(pitch: int, width: int) -> list[_Axis]:
        return [_Axis(p.m_size, RESULT_ROW_BYTES, pitch, 0), _Axis(width, 4, size, 1)]

    if is_row_major:
        matrices = _Axis(p.nd_num, p.src_nd_stride * RESULT_FRACTAL_BYTES, p.dst_nd_stride * size, 0)
        return [
            (first, [_Axis(count, source, ROWS * size, ROWS), matrices, *rows(p.dst_stride * size, width)])
            for first, count, width in groups(n, ROWS)
        ]
    if p.is_channel_split:  # each column of 16 becomes two of 8
        return [
            (first, [_Axis(count, source, 2 * target, ROWS), _Axis(width // 8, 32, target, 8), *rows(32, 8)])
            for first, count, width in groups(n, ROWS)
        ]
    if size == 1:  # two columns of 16 merge into one of 32
        return [
            (first, [_Axis(count, 2 * source, target, 32), _Axis(width // 16, source, 16, 16), *rows(width, 16)])
            for first, count, width in groups(n, 32)
        ]
    return [(0, [_Axis(n // ROWS, source, target, ROWS), *rows(ROWS * size, ROWS)])]


def _check(dst: BaseTensor, src: LocalTensor, p: FixpipeParamsV220, is_row_major: bool) -> None:
    src.require_memory("src", "L0C")
    dst.require_memory("dst", "GM", "L1")
    require_range("nSize", p.n_size, 0, 4095)
    if not dst.memory.is_global and (is_row_major or dst.dtype.bits == 32):
        raise illegal("A2 moves L0C to L1 only as NZ, and only into 8- or 16-bit types", "use CFG_NZ and a quantPre")
    if p.is_channel_split and (is_row_major or dst.dtype is not dtypes.float32 or p.unit_flag):
        raise illegal("channel split needs float32 output as NZ, and no unitFlag")
    multiple = 8 if p.is_channel_split else ROWS
    if is_row_major:
        require_range("mSize", p.m_size, 0, 8192)
        require_range("srcNdStride", p.src_nd_stride * (p.nd_num > 1), 0, 512)
    elif p.n_size % multiple:
        raise illegal(f"nSize is {p.n_size}; NZ output takes a multiple of {multiple}")


def _zero_stride(p: FixpipeParamsV220, size: int, is_row_major: bool) -> Violation:
    column = 8 if p.is_channel_split else 32 if size == 1 else ROWS
    if p.m_size > 1 if is_row_major else p.n_size > column:
        return Violation(Kind.ILLEGAL_OPERAND, "dstStride is 0, so the results are written over each other")
    message = "dstStride is 0; nothing here steps by it, but the vendor's debug build refuses that"
    return Violation(Kind.ILLEGAL_OPERAND, message, severity=Severity.WARNING)


def move_out(
    core: CoreView,
    dst: BaseTensor,
    src: LocalTensor,
    p: FixpipeParamsV220,
    is_row_major: bool,
    table: LocalTensor | None,
    parts: list[Columns] | None = None,
) -> Step:
    """`table` has a word for each column. A call that is made of several instructions names their `parts`."""
    require_a2(core, "the Fixpipe")
    _check(dst, src, p, is_row_major)
    convert = converter(src.dtype, dst.dtype, p.quant_pre, p.relu_en, p.deq_scalar)
    atomic = combiner(core, dst.dtype) if dst.memory.is_global else None
    effects = []
    for part in parts or [Columns(0, p.n_size, 0)]:
        start = part.first // ROWS * p.src_stride * RESULT_ROW_BYTES
        for first, axes in _pieces(p, part.width, dst.dtype.itemsize, is_row_major):
            shape, source, target, column = zip(*axes, strict=True)
            out = dst.strided(shape, target, offset=part.target + first * target[0])
            sources = [src.strided(shape, source, offset=start + first * source[0])]
            if table is not None:
                own_shape = tuple(axis.length if axis.column else 1 for axis in axes)
                strides, skipped = tuple(WORD_BYTES * step for step in column), part.first + first * column[0]
                sources.append(table.strided(own_shape, strides, offset=WORD_BYTES * skipped))
            effects.append(Effect(out, sources, convert, atomic=atomic))
    fractals = ceil_div(p.m_size, ROWS) * ceil_div(p.n_size, ROWS) * (p.nd_num if is_row_major else 1)
    step = Step(FIX, *effects, cost="fixpipe", repeats=fractals)
    if step.effects and not p.dst_stride:
        step.violations.append(_zero_stride(p, dst.dtype.itemsize, is_row_major))
    read_when_full(core, step, [effect.sources[0] for effect in step.effects], p.unit_flag)
    return step


def table_in_register(core: CoreView) -> LocalTensor | None:
    """The words in FB that the last SetFixPipeConfig, or the last Fixpipe with a table, pointed to."""
    address = core.ask(lambda core: core.registers.quant_table)
    if address is None:
        return None
    memory = core.memory_at(TPosition.C2PIPE2GM)
    whole = STAND_INS.buffer_like(LocalBuffer(memory, TPosition.C2PIPE2GM, 0, memory.size))
    return LocalTensor.at(STAND_INS, core.buffer_at(memory, address) or whole, address, dtypes.uint64)
