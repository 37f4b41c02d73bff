"""The struct that tells a Matmul object how its product is cut up. The fields have pyasc's names."""

from typing import ClassVar

from ascendrun.device.declare.c_types import I32
from ascendrun.device.library.forms.host_queries import Tiling

_LAYOUT_AXES = {"a": "b s n g d", "b": "b s n g d", "c": "b s1 n g s2"}


class TCubeTiling(Tiling):
    cpp_names: ClassVar[dict[str, str]] = {
        **{"m": "M", "n": "N", "k_a": "Ka", "k_b": "Kb", "step_k_a": "stepKa", "step_k_b": "stepKb"},
        **{"db_l0a": "dbL0A", "db_l0b": "dbL0B", "db_l0c": "dbL0C", "share_l0c_size": "shareL0CSize"},
        **{"depth_a_l1_cache_ub": "depthAL1CacheUB", "depth_b_l1_cache_ub": "depthBL1CacheUB", "batch_num": "BatchNum"},
        **{
            f"{matrix}_layout_info_{axis}": f"{matrix.upper()}LayoutInfo{axis.upper()}"
            for matrix, axes in _LAYOUT_AXES.items()
            for axis in axes.split()
        },
    }

    used_core_num: I32 = 0  # the number of single-core pieces
    m: I32 = 0  # the whole matrices: A is m x k_a, and B is k_b x n
    n: I32 = 0
    k_a: I32 = 0
    k_b: I32 = 0
    single_core_m: I32 = 0  # one core's piece
    single_core_n: I32 = 0
    single_core_k: I32 = 0
    base_m: I32 = 0  # one Mmad
    base_n: I32 = 0
    base_k: I32 = 0
    depth_a1: I32 = 0  # how many base blocks L1 holds
    depth_b1: I32 = 0
    step_m: I32 = 0  # how many base blocks one load into L1 spans
    step_n: I32 = 0
    is_bias: I32 = 0
    trans_length: I32 = 0  # bytes of UB that converting a format takes
    iterate_order: I32 = 0  # 0 moves along M first, and 1 along N
    share_mode: I32 = 0
    share_l1_size: I32 = 0
    share_l0c_size: I32 = 0
    share_ub_size: I32 = 0
    batch_m: I32 = 0
    batch_n: I32 = 0
    single_batch_m: I32 = 0
    single_batch_n: I32 = 0
    step_k_a: I32 = 0
    step_k_b: I32 = 0
    depth_a_l1_cache_ub: I32 = 0
    depth_b_l1_cache_ub: I32 = 0
    db_l0a: I32 = 0  # 2 for a double buffer
    db_l0b: I32 = 0
    db_l0c: I32 = 0
    a_layout_info_b: I32 = 0
    a_layout_info_s: I32 = 0
    a_layout_info_n: I32 = 0
    a_layout_info_g: I32 = 0
    a_layout_info_d: I32 = 0
    b_layout_info_b: I32 = 0
    b_layout_info_s: I32 = 0
    b_layout_info_n: I32 = 0
    b_layout_info_g: I32 = 0
    b_layout_info_d: I32 = 0
    c_layout_info_b: I32 = 0
    c_layout_info_s1: I32 = 0
    c_layout_info_n: I32 = 0
    c_layout_info_g: I32 = 0
    c_layout_info_s2: I32 = 0
    batch_num: I32 = 0
    mx_type_para: I32 = 0
