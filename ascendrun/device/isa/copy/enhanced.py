"""DataCopy with enhanced parameters.

They steer copies to and from L0C on older chips. On the paths here a chip ignores them too.
"""

from ascendrun.device.declare.c_types import U8, U64, ApiEnum, GlobalT, InPyasc, LocalT, Params
from ascendrun.device.declare.table import instruction_with
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.copy.data_copy import DataCopyParams, copy_blocks
from ascendrun.device.memory.tensors import BaseTensor
from ascendrun.device.steps.step import Step


class BlockMode(ApiEnum):
    BLOCK_MODE_NORMAL = 0
    BLOCK_MODE_MATRIX = 1
    BLOCK_MODE_VECTOR = 2
    BLOCK_MODE_SMALL_CHANNEL = 3
    BLOCK_MODE_DEPTHWISE = 4


class DeqScale(ApiEnum):
    DEQ_NONE = 0
    DEQ = 1
    VDEQ = 2
    DEQ8 = 3
    VDEQ8 = 4
    DEQ16 = 5
    VDEQ16 = 6


class pad_t(ApiEnum, is_built_in=True):
    PAD_NONE = 0
    PAD_MODE1 = 1
    PAD_MODE2 = 2
    PAD_MODE3 = 3
    PAD_MODE4 = 4
    PAD_MODE5 = 5
    PAD_MODE6 = 6
    PAD_MODE7 = 7
    PAD_MODE8 = 8


class DataCopyEnhancedParams(Params):
    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: DeqScale = DeqScale.DEQ_NONE
    deq_value: U64 = 0
    sid_store_mode: U8 = 0
    is_relu: bool = False
    pad_mode: pad_t = pad_t.PAD_NONE
    pad_value: U64 = 0
    deq_tensor_addr: U64 = 0
    in_pyasc = InPyasc(
        keywords={f"{name}_in": name for name in ("deq_value", "sid_store_mode", "is_relu", "pad_mode", "pad_value")}
    )


def _copy_enhanced(
    core: CoreView, dst: BaseTensor, src: BaseTensor, rows: DataCopyParams, options: DataCopyEnhancedParams
) -> Step:
    return copy_blocks(core, dst, src, rows)


for _dst, _src in ((LocalT, GlobalT), (GlobalT, LocalT), (LocalT, LocalT)):
    instruction_with(
        "DataCopy",
        _copy_enhanced,
        dst=_dst,
        src=_src,
        repeat_params=DataCopyParams,
        enhanced_params=DataCopyEnhancedParams,
    )
