"""Fixpipe and DataCopy out of L0C, to global memory or L1, as NZ or row-major.

Row-major output takes any nSize and writes exactly that many columns. The vendor's table asks for a multiple
of 16 there too, but its own kernels do not keep to that.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

from ascendrun import dtypes
from ascendrun.device.declare.c_types import (
    U8,
    U16,
    U32,
    U64,
    ApiEnum,
    GlobalT,
    InCpp,
    InPyasc,
    LocalT,
    LocalU,
    Params,
    local,
)
from ascendrun.device.declare.table import immediate, instruction
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.engine.placement import held_in_mode
from ascendrun.device.enums import FIX, TPosition
from ascendrun.device.isa.copy.data_copy import move
from ascendrun.device.isa.cube.fractals import RESULT_FRACTAL_BYTES, RESULT_ROW_BYTES, ROWS, groups, require_a2
from ascendrun.device.isa.cube.mmad import uses_unit_flag
from ascendrun.device.isa.cube.quantize import SCALAR_MODES, VECTOR_MODES, QuantMode_t, converter
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.memory.tensors import BaseTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step, clobber
from ascendrun.report.faults import illegal, require_range

_FB_WORDS = 256
_TEMPLATE = "typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR"

Words = Annotated[LocalTensor, local("uint64_t")]


class CO2Layout(ApiEnum):
    NZ = 0
    ROW_MAJOR = 1
    COLUMN_MAJOR = 2


@dataclass
class FixpipeConfig(Params):
    format: CO2Layout = CO2Layout.ROW_MAJOR
    cfg_nz: ClassVar["FixpipeConfig"]
    cfg_row_major: ClassVar["FixpipeConfig"]
    in_cpp = InCpp(
        constructors=("format isToUB", "format isToUB enableFixVal"), reserved={"isToUB": 0, "enableFixVal": 0}
    )
    in_pyasc = InPyasc(keywords={"layout": "format"})


CFG_NZ = FixpipeConfig.cfg_nz = FixpipeConfig(CO2Layout.NZ)
CFG_ROW_MAJOR = FixpipeConfig.cfg_row_major = FixpipeConfig(CO2Layout.ROW_MAJOR)


@dataclass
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
    in_pyasc = InPyasc(
        "n_size m_size src_stride dst_stride quant_pre deq_scalar nd_num src_nd_stride dst_nd_stride relu_en"
        " unit_flag is_channel_split"
    )


@dataclass
class DataCopyCO12DstParams(Params):
    n_size: U16 = 0
    m_size: U16 = 0
    dst_stride: U32 = 0
    src_stride: U16 = 0
    quant_pre: QuantMode_t = QuantMode_t.NoQuant
    relu_pre: U8 = 0
    channel_split: bool = False
    nz2nd_en: bool = False
    sid: U8 = 0
    unit_flag: U8 = 0
    clip_relu_pre: U8 = 0
    elt_wise_op: U8 = 0


class _Axis(NamedTuple):
    """One loop of the move, and how far each turn goes: in L0C and at the target in bytes, in C in columns."""

    length: int
    source: int
    target: int
    column: int


_Piece = tuple[int, list[_Axis]]  # where on its first axis it starts, and the loops


def _pieces(p: FixpipeParamsV220, size: int, is_row_major: bool) -> list[_Piece]:
    source, target = p.src_stride * RESULT_ROW_BYTES, p.dst_stride * BLOCK_BYTES

    def rows(pitch: int, width: int) -> list[_Axis]:
        return [_Axis(p.m_size, RESULT_ROW_BYTES, pitch, 0), _Axis(width, 4, size, 1)]

    if is_row_major:
        matrices = _Axis(p.nd_num, p.src_nd_stride * RESULT_FRACTAL_BYTES, p.dst_nd_stride * size, 0)
        return [
            (first, [_Axis(count, source, ROWS * size, ROWS), matrices, *rows(p.dst_stride * size, width)])
            for first, count, width in groups(p.n_size, ROWS)
        ]
    if p.is_channel_split:  # each column of 16 becomes two of 8
        return [
            (first, [_Axis(count, source, 2 * target, ROWS), _Axis(width // 8, 32, target, 8), *rows(32, 8)])
            for first, count, width in groups(p.n_size, ROWS)
        ]
    if size == 1:  # two columns of 16 merge into one of 32
        return [
            (first, [_Axis(count, 2 * source, target, 32), _Axis(width // 16, source, 16, 16), *rows(width, 16)])
            for first, count, width in groups(p.n_size, 32)
        ]
    return [(0, [_Axis(p.n_size // ROWS, source, target, ROWS), *rows(ROWS * size, ROWS)])]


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
    if p.n_size and p.m_size and not p.dst_stride:
        raise illegal("dstStride must not be 0")


def _move_out(
    core: CoreView,
    dst: BaseTensor,
    src: LocalTensor,
    p: FixpipeParamsV220,
    is_row_major: bool,
    table: LocalTensor | None,
) -> Step:
    require_a2(core, "the Fixpipe")
    _check(dst, src, p, is_row_major)
    convert = converter(src.dtype, dst.dtype, p.quant_pre, p.relu_en, p.deq_scalar)
    effects = []
    for first, axes in _pieces(p, dst.dtype.itemsize, is_row_major):
        shape, source, target, column = zip(*axes, strict=True)
        out = dst.strided(shape, target, offset=first * target[0])
        sources = [src.strided(shape, source, offset=first * source[0])]
        if table is not None:
            own_shape = tuple(axis.length if axis.column else 1 for axis in axes)
            sources.append(table.strided(own_shape, tuple(8 * step for step in column), offset=8 * first * column[0]))
        effects.append(Effect(out, sources, convert, atomic=move(core, out, sources[0]).atomic))
    fractals = ceil_div(p.m_size, ROWS) * ceil_div(p.n_size, ROWS) * (p.nd_num if is_row_major else 1)
    return Step(FIX, *effects, cost="fixpipe", repeats=fractals, uses_unit_flag=uses_unit_flag(p.unit_flag))


def _fixpipe(
    core: CoreView,
    dst: BaseTensor,
    src: LocalTensor,
    table: LocalTensor | None,
    p: FixpipeParamsV220,
    config: FixpipeConfig,
) -> Step:
    if config.format is CO2Layout.COLUMN_MAJOR:
        require_a2(core, "Fixpipe")
        raise illegal("column-major output does not exist on A2")
    if (table is not None) != (p.quant_pre in VECTOR_MODES):
        raise illegal(f"quantPre {p.quant_pre.name} takes {'a' if table is None else 'no'} cbufWorkspace")
    step = _move_out(core, dst, src, p, config.format is CO2Layout.ROW_MAJOR, table)
    step.drains = dst.memory.is_global or table is not None  # the vendor's call holds a barrier on its pipe
    if table is not None:
        table.require_memory("cbufWorkspace", "L1")
        words = round_up(p.n_size, 16) if p.n_size <= _FB_WORDS else _FB_WORDS // 2  # they pass through FB
        step.effects.append(clobber(Region(core.memory_at(TPosition.C2PIPE2GM), None, table.dtype, 0, (words,), (8,))))
    return step


@instruction("Fixpipe", template=_TEMPLATE)
def _to_global(
    core: CoreView, dst: GlobalT, src: LocalU, params: FixpipeParamsV220, config: FixpipeConfig = CFG_ROW_MAJOR
) -> Step:
    return _fixpipe(core, dst, src, None, params, config)


@instruction("Fixpipe", template=_TEMPLATE)
def _to_l1(
    core: CoreView, dst: LocalT, src: LocalU, params: FixpipeParamsV220, config: FixpipeConfig = CFG_ROW_MAJOR
) -> Step:
    return _fixpipe(core, dst, src, None, params, config)


@instruction("Fixpipe", template=_TEMPLATE)
def _to_global_by_column(
    core: CoreView,
    dst: GlobalT,
    src: LocalU,
    cbuf_workspace: Words,
    params: FixpipeParamsV220,
    config: FixpipeConfig = CFG_ROW_MAJOR,
) -> Step:
    return _fixpipe(core, dst, src, cbuf_workspace, params, config)


@instruction("Fixpipe", template=_TEMPLATE)
def _to_l1_by_column(
    core: CoreView,
    dst: LocalT,
    src: LocalU,
    cbuf_workspace: Words,
    params: FixpipeParamsV220,
    config: FixpipeConfig = CFG_ROW_MAJOR,
) -> Step:
    return _fixpipe(core, dst, src, cbuf_workspace, params, config)


@immediate("SetFixpipePreQuantFlag", python="set_fix_pipe_pre_quant_flag")
def _set_quant_word(core: Core, config: U64) -> None:
    core.enter_modes(core.modes._replace(quant_word=config))


@immediate("SetFixpipeNz2ndFlag", python="set_fixpipe_nz2nd_flag")
def _set_matrices(core: Core, nd_num: U16, src_nd_stride: U16, dst_nd_stride: U16) -> None:
    core.enter_modes(core.modes._replace(matrices=(nd_num, src_nd_stride, dst_nd_stride)))


@immediate("SetFixPipeConfig", template="typename T, bool setRelu = false")
def _set_quant_table(core: Core, pre_data: LocalT, is_unit_flag: bool = False, set_relu: bool = False) -> None:
    if set_relu:
        raise illegal("setRelu must be false: A2 takes a table for quantisation only")
    if is_unit_flag and pre_data.memory.name == "L0C":
        return  # this clears L0C's full bits, which hold no data; steps with unit flags are ordered without them
    pre_data.require_memory("the quantisation table", "FB")
    core.enter_modes(core.modes._replace(quant_table=held_in_mode(core, pre_data.reinterpret_cast(dtypes.uint64))))


@immediate("SetFixPipeConfig", template="typename T")
def _set_tables(core: Core, relu_pre: LocalT, quant_pre: LocalT, is_unit_flag: bool = False) -> None:
    _set_quant_table(core, quant_pre, is_unit_flag)  # reluPre is reserved


def _copy_out(core: CoreView, dst: BaseTensor, src: LocalTensor, p: DataCopyCO12DstParams) -> Step:
    def setting(is_needed: bool, value: Any, call: str) -> Any:
        if is_needed and value is None:
            raise illegal(f"this DataCopy needs {call} before it")
        return value if is_needed else None

    require_a2(core, "DataCopy from L0C")
    require_range("reluPre", p.relu_pre, 0, 1)
    if p.clip_relu_pre or p.elt_wise_op:
        raise illegal("clipReluPre and eltWiseOp do not exist on A2")
    word = setting(p.quant_pre in SCALAR_MODES, core.modes.quant_word, "SetFixpipePreQuantFlag") or 0
    table = setting(p.quant_pre in VECTOR_MODES, core.modes.quant_table, "SetFixPipeConfig")
    params = FixpipeParamsV220(p.n_size, p.m_size, p.src_stride, p.dst_stride, bool(p.relu_pre), p.quant_pre, word)
    params.unit_flag, params.is_channel_split = p.unit_flag, p.channel_split
    if matrices := setting(p.nz2nd_en, core.modes.matrices, "SetFixpipeNz2ndFlag"):
        params.nd_num, params.src_nd_stride, params.dst_nd_stride = matrices
    return _move_out(core, dst, src, params, p.nz2nd_en, table)


@instruction("DataCopy", template="typename T, typename U")
def _copy_to_global(core: CoreView, dst: GlobalT, src: LocalU, intri_params: DataCopyCO12DstParams) -> Step:
    return _copy_out(core, dst, src, intri_params)


@instruction("DataCopy", template="typename T, typename U")
def _copy_to_l1(core: CoreView, dst: LocalT, src: LocalU, intri_params: DataCopyCO12DstParams) -> Step:
    return _copy_out(core, dst, src, intri_params)
