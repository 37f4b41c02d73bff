"""The 950's forms of LoadData. A source for both chips names them even in its A2 build, so they must compile."""

from ascendrun.device.declare.c_types import I32, U8, U16, U32, GlobalT, InCpp, LocalT, Params
from ascendrun.device.declare.table import immediate
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreFacts
from ascendrun.device.isa.cube.fractals import require_a2
from ascendrun.report.faults import illegal


class LoadData2DParamsV2(Params):
    m_start_position: U32 = 0
    k_start_position: U32 = 0
    m_step: U16 = 0
    k_step: U16 = 0
    src_stride: I32 = 0
    dst_stride: U16 = 0
    if_transpose: bool = False
    sid: U8 = 0
    in_cpp = InCpp(is_whole_only=True)


class LoadData2dTransposeParamsV2(Params):
    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    src_frac_gap: U16 = 0
    addr_mode: U8 = 0
    in_cpp = InCpp(prefixes=(6, 7), is_whole_only=True)


def _refuse(core: CoreFacts, call: str, params: Params) -> None:
    struct = type(params).__name__
    require_a2(core, f"{call} with {struct}")
    raise illegal(f"{call} with {struct} does not exist on {core.soc.name}", f"use {struct.removesuffix('V2')}")


@immediate("LoadData", template="typename T")
def _from_l1(core: Core, dst: LocalT, src: LocalT, params: LoadData2DParamsV2) -> None:
    _refuse(core, "LoadData", params)


@immediate("LoadData", template="typename T")
def _from_global(core: Core, dst: LocalT, src: GlobalT, params: LoadData2DParamsV2) -> None:
    _refuse(core, "LoadData", params)


@immediate("LoadDataWithTranspose", template="typename T")
def _transposed(core: Core, dst: LocalT, src: LocalT, params: LoadData2dTransposeParamsV2) -> None:
    _refuse(core, "LoadDataWithTranspose", params)
