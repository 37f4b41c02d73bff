"""What a kernel fixes about a Matmul object at compile time: its four operands and its configuration."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from ascendrun.device.declare.c_types import U8, U32, ApiEnum, InCpp, Params
from ascendrun.device.enums import MEMORY_AT, TPosition
from ascendrun.dtypes import DType


class CubeFormat(ApiEnum):
    ND = 0
    NZ = 1
    ZN = 2
    ZZ = 3
    NN = 4
    ND_ALIGN = 5
    SCALAR = 6
    VECTOR = 7
    ROW_MAJOR = 0
    COLUMN_MAJOR = 8


class LayoutMode(ApiEnum):
    NONE = 0
    BSNGD = 1
    SBNGD = 2
    BNGS1S2 = 3
    NORMAL = 4


class BatchMode(ApiEnum):
    NONE = 0
    BATCH_LESS_THAN_L1 = 1
    BATCH_LARGE_THAN_L1 = 2
    SINGLE_LARGE_THAN_L1 = 3


class BatchOutMode(ApiEnum):
    SINGLE_BATCH = 0
    MULTI_BATCH = 1
    DYNAMIC = 2


class IterateOrder(ApiEnum):
    ORDER_M = 0
    ORDER_N = 1
    UNDEF = 2


class ScheduleType(ApiEnum):
    INNER_PRODUCT = 0
    OUTER_PRODUCT = 1


class DecompressionMode(ApiEnum):
    DECOMP_NONE = 0
    DECOMP_2bitTo8bit = 1
    DECOMP_3bitTo8bit = 2
    DECOMP_4bitTo8bit = 3
    DECOMP_16bitTo64bit = 4
    DECOMP_1bitTo8bit = 5
    DECOMP_1bitTo4bit = 6
    DECOMP_2bitTo4bit = 7
    DECOMP_3bitTo4bit = 8


class BuiltInPolicy(ApiEnum):
    """The vendor's policies. The triangular ones skip whole tiles."""

    DEFAULT = 0
    N_BUFFER_33 = 1
    UPPER_TRIANGLE = 2
    LOWER_TRIANGLE = 3


class MatmulConfig(Params):
    """Sources copy and edit it in constant expressions, so it has every field. Most only steer the vendor's code."""

    cpp_names: ClassVar[dict[str, str]] = {
        **{"en_vec_nd2nz": "enVecND2NZ", "do_mte2_preload": "doMTE2Preload", "base_mn": "baseMN"},
        **{"single_core_mn": "singleCoreMN", "do_ib_share_norm": "doIBShareNorm", "do_special_mdl": "doSpecialMDL"},
        **{"enable_ub_reuse": "enableUBReuse", "enable_l1_cache_ub": "enableL1CacheUB"},
        **{"is_a2b2_shared": "isA2B2Shared", "is_co1_shared": "isCO1Shared", "batch_out_mode": "bmmOutMode"},
        "shared_co1_buffer_size": "sharedCO1BufferSize",
    }
    in_cpp = InCpp(is_aggregate=True)

    do_norm: bool = False
    do_basic_block: bool = False
    do_multi_data_load: bool = False
    basic_m: U32 = 0
    basic_n: U32 = 0
    basic_k: U32 = 0
    intrinsics_check: bool = False
    is_n_batch: bool = False
    en_vec_nd2nz: bool = False
    do_special_basic_block: bool = False
    do_mte2_preload: U32 = 0
    single_core_m: U32 = 0
    single_core_n: U32 = 0
    single_core_k: U32 = 0
    step_m: U32 = 0
    step_n: U32 = 0
    base_mn: U32 = 0
    single_core_mn: U32 = 0
    en_unit_flag: bool = True
    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False
    do_ib_share_norm: bool = False
    do_special_mdl: bool = False
    enable_init: bool = True
    batch_mode: BatchMode = BatchMode.NONE
    enable_end: bool = True
    enable_get_tensor_c: bool = True
    enable_set_org_shape: bool = True
    enable_set_bias: bool = True
    enable_set_tail: bool = True
    enable_quant_vector: bool = True
    enable_set_define_data: bool = True
    iterate_mode: U8 = 0xFF
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    enable_l1_cache_ub: bool = False
    intra_block_part_sum: bool = False
    iterate_order: IterateOrder = IterateOrder.UNDEF
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_double_cache: bool = False
    is_bias_batch: bool = True
    enable_static_pad_zeros: bool = False
    is_partial_output: bool = False
    enable_mix_dual_master: bool = False
    is_a2b2_shared: bool = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False
    is_co1_shared: bool = False
    shared_co1_buffer_size: U32 = 64 << 10
    batch_out_mode: BatchOutMode = BatchOutMode.SINGLE_BATCH
    enable_l1_bank_conflict_optimise: bool = False
    enable_relu: bool = False
    decomp_mode: DecompressionMode = DecompressionMode.DECOMP_NONE


class MatmulType(NamedTuple):
    """Where one of A, B, C and the bias lies, and in which form."""

    position: TPosition
    format: CubeFormat
    dtype: DType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE
    ib_share: bool = False
    is_sparse: bool = False

    @staticmethod
    def of(fields: Sequence[Any]) -> "MatmulType":
        """C++ sends plain numbers."""
        position, format, dtype, is_trans, layout, *flags = fields
        return MatmulType(
            TPosition(position), CubeFormat(format), dtype, bool(is_trans), LayoutMode(layout), *map(bool, flags)
        )

    @property
    def memory(self) -> str:
        return MEMORY_AT.get(self.position, "GM")
