"""Fixpipe with the older FixpipeParams, which counts in bursts and gaps. It is the same call in other units."""

from dataclasses import field
from typing import Annotated

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U8, U16, U32, U64, GlobalU, InCpp, LocalU, Params, TypeT, local
from ascendrun.device.declare.table import instruction
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.cube.fixpipe import CFG_NZ, CFG_ROW_MAJOR, Words, fixpipe
from ascendrun.device.isa.cube.fractals import RESULT_ROW_BYTES, ROWS
from ascendrun.device.isa.cube.move_out import FixpipeParamsV220
from ascendrun.device.isa.cube.quantize import VECTOR_MODES, QuantMode_t
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import BaseTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Step
from ascendrun.errors import Unsupported
from ascendrun.report.faults import illegal

# The struct has a type of its own here, so that a brace list still means FixpipeParamsV220.
_TEMPLATE = "typename U, typename S, typename T"
_Results = Annotated[LocalTensor, local("S")]


class QuantParams(Params):
    quant_pre: QuantMode_t = QuantMode_t.NoQuant
    deq_scalar: U64 = 0


class Nz2NdParams(Params):
    nz2nd_en: bool = False
    nd_num: U16 = 1
    src_nd_stride: U16 = 0
    dst_nd_stride: U16 = 0
    original_n_size: U16 = 0


class FixpipeParams(Params):
    cburst_num: U16 = 1
    burst_len: U16 = 1
    src_stride: U16 = 0
    dst_stride: U32 = 0
    quant_params: QuantParams = field(default_factory=QuantParams)
    relu_en: bool = False
    nz2nd_params: Nz2NdParams = field(default_factory=Nz2NdParams)
    unit_flag: U8 = 0
    dtype: TypeT = dtypes.int32
    in_cpp = InCpp(prefixes=(4,), default_type="int32_t")


def _in_bursts(core: CoreView, dst: BaseTensor, src: LocalTensor, table: LocalTensor | None, p: FixpipeParams) -> Step:
    quant, nd, rows = p.quant_params, p.nz2nd_params, p.burst_len * BLOCK_BYTES // RESULT_ROW_BYTES
    if quant.quant_pre not in VECTOR_MODES:
        table = None
    elif table is None:
        raise illegal(f"quantPre {quant.quant_pre.name} takes a cbufWorkspace")
    if nd.nz2nd_en and not dst.memory.is_global:
        raise Unsupported("Fixpipe into L1 with nz2ndEn is not simulated")
    if nd.nz2nd_en:
        columns, pitch = nd.original_n_size, p.dst_stride
    else:
        columns, pitch = p.cburst_num * ROWS, p.dst_stride + p.burst_len * dst.dtype.itemsize // src.dtype.itemsize
    height = p.src_stride * ROWS + round_up(rows, ROWS)
    params = FixpipeParamsV220(columns, rows, height, dtypes.uint32.wrap(pitch), p.relu_en, quant.quant_pre)
    params.deq_scalar, params.unit_flag = quant.deq_scalar, p.unit_flag
    params.nd_num, params.src_nd_stride, params.dst_nd_stride = nd.nd_num, nd.src_nd_stride, nd.dst_nd_stride
    return fixpipe(core, dst, src, table, params, CFG_ROW_MAJOR if nd.nz2nd_en else CFG_NZ)


@instruction("Fixpipe", template=_TEMPLATE)
def _to_global(core: CoreView, dst: GlobalU, src: _Results, params: FixpipeParams) -> Step:
    return _in_bursts(core, dst, src, None, params)


@instruction("Fixpipe", template=_TEMPLATE)
def _to_l1(core: CoreView, dst: LocalU, src: _Results, params: FixpipeParams) -> Step:
    return _in_bursts(core, dst, src, None, params)


@instruction("Fixpipe", template=_TEMPLATE)
def _to_global_by_column(
    core: CoreView, dst: GlobalU, src: _Results, cbuf_workspace: Words, params: FixpipeParams
) -> Step:
    return _in_bursts(core, dst, src, cbuf_workspace, params)


@instruction("Fixpipe", template=_TEMPLATE)
def _to_l1_by_column(core: CoreView, dst: LocalU, src: _Results, cbuf_workspace: Words, params: FixpipeParams) -> Step:
    return _in_bursts(core, dst, src, cbuf_workspace, params)
