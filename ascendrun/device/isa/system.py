"""Queries about the core and the launch."""

from ascendrun.device.core import Core
from ascendrun.device.isa.parameters import I64
from ascendrun.device.isa.table import Faces, immediate
from ascendrun.dtypes import int32


@immediate("GetBlockIdx", faces=Faces(pyasc_result=int32))
def get_block_idx(core: Core) -> I64:
    return core.block if core.is_cube else core.number


@immediate("GetBlockNum", faces=Faces(pyasc_result=int32))
def get_block_num(core: Core) -> I64:
    return core.launch.blocks


@immediate("GetSubBlockIdx")
def get_sub_block_idx(core: Core) -> I64:
    return core.sub_block


@immediate("GetSubBlockNum")
@immediate("GetTaskRatio", older="GetTaskRation")
def get_sub_block_num(core: Core) -> I64:
    return 1 if core.is_cube else core.launch.vectors_per_block
