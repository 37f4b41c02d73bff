"""The structs that tell a norm its shape, its passes and where in the scratch each intermediate tensor lies.

Positions and sizes count floats.
"""

from typing import ClassVar

from ascendrun.device.declare.c_types import U32
from ascendrun.device.library.forms.host_queries import Tiling


class LayerNormTiling(Tiling):
    b_length: U32 = 0
    s_length: U32 = 0
    h_length: U32 = 0
    original_h_length: U32 = 0
    input_x_size: U32 = 0
    mean_var_size: U32 = 0
    number_of_tmp_buf: U32 = 0
    mean_tmp_tensor_pos: U32 = 0
    mean_tmp_tensor_size: U32 = 0
    variance_tmp_tensor_pos: U32 = 0
    variance_tmp_tensor_size: U32 = 0
    tmp_buf_size: U32 = 0
    one_tmp_size: U32 = 0
    first_tmp_start_pos: U32 = 0
    second_tmp_start_pos: U32 = 0
    third_tmp_start_pos: U32 = 0
    loop_round: U32 = 0
    input_round_size: U32 = 0
    input_tail_size: U32 = 0
    input_tail_pos: U32 = 0
    mean_var_round_size: U32 = 0
    mean_var_tail_size: U32 = 0
    mean_var_tail_pos: U32 = 0
    bsh_cur_length: U32 = 0
    bs_cur_length: U32 = 0
    last_dim_value_back: float = 0.0


class DeepNormTiling(LayerNormTiling):
    pass


class LayerNormSeparateTiling(Tiling):
    a_length: U32 = 0
    r_length: U32 = 0
    half_add_repeat_times: U32 = 0
    r_head_length: U32 = 0
    k2_rec: float = 0.0
    k2_r_rec: float = 0.0
    input_x_size: U32 = 0
    mean_var_size: U32 = 0
    number_of_tmp_buf: U32 = 0
    variance_tmp_tensor_pos: U32 = 0
    variance_tmp_tensor_size: U32 = 0
    tmp_buf_size: U32 = 0
    one_tmp_size: U32 = 0
    first_tmp_start_pos: U32 = 0
    second_tmp_start_pos: U32 = 0
    third_tmp_start_pos: U32 = 0
    loop_round: U32 = 0
    input_round_size: U32 = 0
    input_tail_size: U32 = 0
    input_tail_pos: U32 = 0
    mean_var_round_size: U32 = 0
    mean_var_tail_size: U32 = 0
    mean_var_tail_pos: U32 = 0
    ar_cur_length: U32 = 0
    a_cur_length: U32 = 0
    r_value_back: float = 0.0


class RmsNormTiling(Tiling):
    b_length: U32 = 0
    s_length: U32 = 0
    h_length: U32 = 0
    original_h_length: U32 = 0
    reciprocal_of_h_length: float = 0.0
    main_bsh_length: U32 = 0
    main_bs_length: U32 = 0
    main_bs_length_align: U32 = 0
    loop_round: U32 = 0
    input_tail_pos: U32 = 0
    tail_bsh_length: U32 = 0
    tail_bs_length: U32 = 0


class LayerNormGradTiling(Tiling):
    cpp_names: ClassVar[dict[str, str]] = {
        "tmp_tensor_bsh_pos": "tmpTensorBSHPos",
        "tmp_tensor_bsh_size": "tmpTensorBSHSize",
    }

    stack_buffer_size: U32 = 0
    b_length: U32 = 0
    s_length: U32 = 0
    h_length: U32 = 0
    original_h_length: U32 = 0
    one_cal_size: U32 = 0
    noh_cal_size: U32 = 0
    loop_num: U32 = 0
    tail_size: U32 = 0
    noh_tail_size: U32 = 0
    tmp_tensor_bsh_pos: U32 = 0
    tmp_tensor_bsh_size: U32 = 0
    pd_var_tensor_pos: U32 = 0
    pd_var_tensor_size: U32 = 0
    pd_mean_tensor_pos: U32 = 0
    pd_mean_tensor_size: U32 = 0
    x1_tensor_pos: U32 = 0
    x1_tensor_size: U32 = 0
    x2_tensor_pos: U32 = 0
    x2_tensor_size: U32 = 0
    x3_tensor_pos: U32 = 0
    x3_tensor_size: U32 = 0
    tmp_tensor_pos: U32 = 0
    tmp_tensor_size: U32 = 0
    tmp_tensor1_pos: U32 = 0
    tmp_tensor1_size: U32 = 0
    tmp_tensor2_pos: U32 = 0
    tmp_tensor2_size: U32 = 0
    last_dim_value_back: U32 = 0  # the bits of a float, as is the next
    last_dim_value_back_mul_two: U32 = 0


class LayerNormGradBetaTiling(Tiling):
    stack_buffer_size: U32 = 0
    b_length: U32 = 0
    s_length: U32 = 0
    h_length: U32 = 0
    original_h_length: U32 = 0
    bsh_length: U32 = 0
    bs_length: U32 = 0
    one_cal_size: U32 = 0
    number_of_tmp_buf: U32 = 0
    loop_round: U32 = 0
    input_tail_size: U32 = 0
    input_tail_pos: U32 = 0
    bs_tail_size: U32 = 0
    bsh_cur_length: U32 = 0
    bs_cur_length: U32 = 0
    gamma_temp_tensor_pos: U32 = 0
    beta_temp_tensor_pos: U32 = 0
    input_dy_tmp_tensor_pos: U32 = 0
    res_for_gamma_tmp_tensor_pos: U32 = 0
    reserved: U32 = 0
