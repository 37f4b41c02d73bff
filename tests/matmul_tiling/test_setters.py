"""Each setter and getter. Expected values come from the vendor's pages and from arithmetic."""

import pytest

from ascendrun import lang as asc
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.errors import BadInput, Unsupported
from ascendrun.ops import matmul_tiling as host

GM, ND = host.TPosition.GM, host.CubeFormat.ND
KIB = 1024


def tiler_for(m=2048, n=2048, k=2048, cores=1, dtype=asc.float16, kind=host.MultiCoreMatmulTiling):
    tiler = kind(DEFAULT_SOC)
    tiler.set_a_type(GM, ND, dtype)
    tiler.set_b_type(GM, ND, dtype)
    tiler.set_shape(m, n, k)
    if cores != 1:
        tiler.set_dim(cores)
    return tiler


def tiled(tiler):
    tiling = asc.TCubeTiling()
    assert tiler.get_tiling(tiling) == 0
    return tiling


def piece(t):
    return t.single_core_m, t.single_core_n, t.single_core_k


def base(t):
    return t.base_m, t.base_n, t.base_k


@pytest.fixture
def refusal(capsys):
    def refusal(tiler):
        tiling = asc.TCubeTiling(m=7)
        assert tiler.get_tiling(tiling) == -1
        assert tiling == asc.TCubeTiling(m=7)
        return capsys.readouterr().err

    return refusal


@pytest.mark.parametrize(("dtype", "base_k"), [(asc.float32, 32), (asc.float16, 64), (asc.int8, 128), (asc.int4, 256)])
def test_a_large_product_gets_the_recommended_blocks(dtype, base_k):
    t = tiled(tiler_for(6144, 8192, 8192, 24, dtype))
    assert base(t) == (128, 256, base_k)
    assert (t.used_core_num, t.single_core_m * t.single_core_n) == (24, 6144 * 8192 // 24)
    assert (t.db_l0a, t.db_l0b, t.depth_a1 // t.step_k_a, t.depth_b1 // t.step_k_b) == (2, 2, 2, 2)
    assert t.share_l1_size >= 384 * KIB


def test_a_tiny_product_stays_on_one_core_and_two_cores_share_rows():
    assert tiled(tiler_for(64, 64, 64, 24)).used_core_num == 1
    assert piece(tiled(tiler_for(512, 512, 128, 2))) == (256, 512, 128)


@pytest.mark.parametrize(
    ("shape", "cores", "bases", "vendors"),
    [
        ((512, 128, 128), 2, (128, 64), (512, 64, 128)),
        ((256, 128, 64), 16, (), (128, 16, 64)),
        ((1024, 640, 256), 2, (256, 128), (512, 640, 256)),
        ((64, 256, 256), 2, (), (32, 256, 256)),
        ((640, 1024, 512), 48, (), (64, 256, 512)),
        ((7680, 480, 320), 24, (), (320, 480, 320)),
    ],
)
def test_pieces_that_the_vendors_samples_count_on(shape, cores, bases, vendors):
    tiler = tiler_for(*shape, cores)
    tiler.set_fix_split(*bases)
    assert piece(tiled(tiler)) == vendors


def test_vector_cores_are_used_in_pairs():
    assert [tiled(tiler_for(16 * rows, 256, 512, 48)).used_core_num % 2 for rows in range(2, 60)] == [0] * 58


def test_the_shape_is_a_part_of_the_original():
    tiler = tiler_for(-1, 100, 50)
    tiler.set_org_shape(30, 200, 64, 80)
    t = tiled(tiler)
    assert (t.m, t.n, t.k_a, t.k_b, *piece(t)) == (30, 200, 64, 80, 30, 100, 50)
    tiler.set_org_shape(org_m_in=40, org_n_in=200, org_k_in=70)
    assert (tiled(tiler).k_a, tiled(tiler).k_b) == (70, 70)


def test_a_missing_or_empty_shape_no_cores_and_a_wrong_type_are_named(refusal):
    assert "neither SetShape nor SetOrgShape gave M" in refusal(host.MatmulApiTiling(DEFAULT_SOC))
    assert "K is 0" in refusal(tiler_for(k=0))
    assert "SetDim gave 0 cores" in refusal(tiler_for(cores=0))
    assert "A is of the type DT_DOUBLE" in refusal(tiler_for(dtype=asc.float64))


def test_a_single_shape_is_kept_and_gets_every_core():
    tiler = tiler_for(cores=20)
    tiler.set_single_shape(100, 300, -1)
    t = tiled(tiler)
    assert (t.used_core_num, *piece(t)) == (20, 100, 300, 2048)
    assert (tiler.get_single_shape(), tiler.get_core_num()) == ((100, 300, 2048), (20, 21, 7))


def test_a_single_range_bounds_the_pieces():
    tiler = tiler_for(cores=24)
    tiler.set_single_range(max_m=128, min_n=2048)
    t = tiled(tiler)
    assert t.single_core_m <= 128 and t.single_core_n == 2048
    tiler.set_single_range(min_m=1500, max_n=256)
    t = tiled(tiler)
    assert t.single_core_m >= 1500 and t.single_core_n <= 256


def test_an_alignment_holds_along_each_axis():
    tiler = tiler_for(1000, 1000, 30000, 48)
    tiler.enable_multi_core_split_k(True)
    tiler.set_single_range(max_m=999, max_n=999, max_k=20000)
    tiler.set_align_split(112, 176, 1000)
    m, n, k = piece(tiled(tiler))
    assert m % 112 == n % 176 == k % 1000 == 0


def test_a_split_range_bounds_the_bases():
    tiler = tiler_for()
    tiler.set_split_range(max_base_n=48, max_base_k=32, min_base_m=512)
    m, n, k = base(tiled(tiler))
    assert m >= 512 and n <= 48 and k <= 32


@pytest.mark.parametrize(
    ("setter", "arguments", "reason"),
    [
        ("set_single_range", (64, 64), "2 cores cannot cover 2048 x 2048 x 2048"),
        ("set_split_range", (-1, -1, -1, 256, 256), "262144 bytes of L0C"),
        ("set_fix_split", (-1, -1, 4096), "131072 bytes of L0A"),
    ],
)
def test_a_wish_that_the_vendor_ignores_is_dropped_aloud_if_it_cannot_be_met(setter, arguments, reason, capsys):
    tiler = tiler_for(cores=2)
    assert getattr(tiler, setter)(*arguments) == 0
    assert tiled(tiler) == tiled(tiler_for(cores=2))
    said = capsys.readouterr().err
    assert "ignores" in said and reason in said
    assert tiler.get_base_k() == 64


def test_k_is_split_only_on_request():
    tiler = tiler_for(128, 256, 24 * 1024, 24)
    assert tiled(tiler).single_core_k == 24 * 1024
    tiler.enable_multi_core_split_k(True)
    t = tiled(tiler)
    assert (t.used_core_num, *piece(t)) == (24, 128, 256, 1024)


def test_fixed_bases_are_kept_and_reported():
    tiler = tiler_for()
    assert tiler.get_base_m() == -1
    assert tiler.set_fix_split(80, 48) == 0
    assert (tiler.get_base_m(), tiler.get_base_n(), tiler.get_base_k()) == (80, 48, -1)
    t = tiled(tiler)
    assert base(t) == (80, 48, tiler.get_base_k())
    tiler.set_fix_split(256, 128, 128)
    t = tiled(tiler)
    assert (*base(t), t.db_l0a, t.db_l0b) == (256, 128, 128, 1, 2)


def test_fixed_bases_prefer_pieces_of_whole_blocks():
    tiler = tiler_for(2048, 384, 64, 20)
    tiler.set_fix_split(128, 128)
    m, n, _ = piece(tiled(tiler))
    assert m % 128 == n % 128 == 0


@pytest.mark.parametrize(("bases", "word"), [((24,), "baseM 24"), ((16, 0), "be 0"), ((16, 16, 8), "baseK 8")])
def test_a_base_that_is_no_whole_fractal_is_refused(bases, word, capsys):
    assert tiler_for().set_fix_split(*bases) == -1
    assert word in capsys.readouterr().err


def test_fixed_bases_that_cannot_work_are_refused(refusal):
    tiler = tiler_for()
    tiler.set_fix_split(256, 256)
    assert "262144 bytes of L0C, and it offers 131072" in refusal(tiler)
    tiler.set_fix_split(16, 512)
    assert tiled(tiler).base_n == 512
    tiler.enable_bias(True)
    assert "2048 bytes of the bias table, and it offers 1024" in refusal(tiler)
    tiler = tiler_for(m=12)  # the page's own example
    tiler.set_fix_split(32)
    assert "baseM 32, but singleCoreM 12 allows only 16" in refusal(tiler)


def test_buffer_space_limits_each_memory(refusal, capsys):
    tiler = tiler_for()
    tiler.enable_bias(True)
    assert tiler.set_buffer_space(64 * KIB, 16 * KIB, -1, 128) == 0
    t = tiled(tiler)
    assert t.share_l1_size <= 64 * KIB and t.base_m * t.base_n * 4 <= 16 * KIB and t.base_n <= 32
    assert tiler.set_buffer_space(65 * KIB) == tiler.set_buffer_space(ub_size=-2) == -1
    assert "66560 bytes of L1, which offers 65536" in capsys.readouterr().err
    tiler.set_buffer_space(1000)
    assert "need 1088 bytes of L1, and it offers 992" in refusal(tiler)  # two fractals, and 16 floats of bias


@pytest.mark.parametrize("ub", [-1, 32 * KIB])
def test_two_tiles_of_a_result_for_ub_fit_there(ub):
    tiler = tiler_for()
    tiler.set_c_type(asc.TPosition.VECIN, ND, asc.float32)
    tiler.set_buffer_space(ub_size=ub)
    t = tiled(tiler)
    assert t.base_m * t.base_n * 4 == (64 * KIB if ub == -1 else 16 * KIB)


def test_double_buffers_are_switched_for_each_matrix():
    tiler = tiler_for()
    tiler.set_double_buffer(False, True, True, False)
    t = tiled(tiler)
    assert (t.db_l0a, t.db_l0b, t.db_l0c) == (1, 2, 2)
    assert t.depth_a1 == t.step_m * t.step_k_a and t.base_m * t.base_n * 8 <= 128 * KIB


@pytest.mark.parametrize(("order", "steps"), [("FIRSTM", (0, 4, 1)), ("FIRSTN", (1, 1, 2))])
def test_the_operand_that_tiles_sweep_stays_in_l1(order, steps):
    tiler = tiler_for(512, 512, 128)
    tiler.set_traverse(host.MatrixTraverse[order])
    t = tiled(tiler)
    assert (t.iterate_order, t.step_m, t.step_n) == steps


def test_bias_and_a_quant_vector_take_l1_and_an_operand_in_tscm_none():
    tiler = tiler_for(32, 64, 32, dtype=asc.int8)
    assert tiled(tiler).share_l1_size == 32 * 32 + 64 * 32
    tiler.enable_bias(True)
    tiler.set_bias_type(GM, ND, asc.float16)
    assert (tiled(tiler).is_bias, tiled(tiler).share_l1_size) == (1, 3072 + 64 * 2)
    tiler.set_dequant_type(host.DequantType.TENSOR)
    assert tiled(tiler).share_l1_size == 3200 + 64 * 8
    tiler.set_a_type(host.TPosition.TSCM, host.CubeFormat.NZ, asc.int8)
    assert tiled(tiler).share_l1_size == 3712 - 32 * 32


def test_an_operand_in_tscm_is_left_its_room():
    tiler = tiler_for(128, 4096, 1536)
    tiler.set_a_type(host.TPosition.TSCM, host.CubeFormat.NZ, asc.float16)
    assert tiled(tiler).share_l1_size + 128 * 1536 * 2 <= 512 * KIB


def test_sparse_blocks_are_multiples_of_64_deep():
    tiler = tiler_for(128, 256, 96, dtype=asc.int8)
    assert tiled(tiler).base_k == 96
    tiler.set_sparse(True)
    assert tiled(tiler).base_k == 128


def test_layouts_and_batches_reach_their_fields(refusal):
    tiler = tiler_for(32, 256, 64, kind=host.BatchMatmulTiling)
    tiler.set_a_layout(1, 2, 3, 4, 5)
    tiler.set_b_layout(6, 7, 8, 9, 10)
    tiler.set_c_layout(11, 12, 13, 14, 15)
    tiler.set_batch_num(3)
    assert list(vars(tiled(tiler)).values())[33:49] == [*range(1, 16), 3]
    assert tiler.get_core_num() == (1, 1, 1, 1, 1)
    tiler.set_batch_num(15)
    assert f"15 batches need {15 * (32 + 256) * 64 * 2} bytes of L1" in refusal(tiler)
    tiler.set_batch_info_for_normal(15, 5, 32, 256, 64)
    assert list(vars(tiled(tiler)).values())[33:48] == [15, 32, 1, 1, 64, 5, 256, 1, 1, 64, 15, 32, 1, 1, 256]


def test_an_outer_product_sums_two_tiles_of_all_of_k(refusal):
    params = host.MatmulConfigParams(1, False, host.ScheduleType.OUTER_PRODUCT, host.MatrixTraverse.FIRSTN)
    tiler = tiler_for(k=400)
    tiler.set_matmul_config_params(params)
    t = tiled(tiler)
    assert t.base_k >= 400 and t.base_m * t.base_n * 8 <= 128 * KIB and t.iterate_order == 1 and t.step_m > 1
    tiler.set_shape(-1, -1, 2048)
    assert tiled(tiler).base_k == 2048
    tiler.set_shape(-1, -1, 4096)
    assert "OUTER_PRODUCT takes all of K in one block" in refusal(tiler)
    tiler.set_matmul_config_params(0, schedule_type=host.ScheduleType.OUTER_PRODUCT)  # Norm has no such limit
    assert tiled(tiler).step_n > 1


def test_n_buffer_33_keeps_up_to_nine_blocks_of_a(refusal):
    tiler = tiler_for(1536, 512, 1152, 24)
    tiler.set_matmul_config_params(schedule_type=host.ScheduleType.N_BUFFER_33)
    tiler.enable_multi_core_split_k(True)
    t = tiled(tiler)
    assert (*piece(t), t.step_m, t.step_k_a, t.step_k_b, t.depth_a1) == (384, 512, 192, 3, 3, 3, 9)
    tiler.set_dim(1)
    assert "N_BUFFER_33 takes 3 blocks along M and K at most" in refusal(tiler)


def test_hf32_changes_no_field_and_mx_is_not_simulated():
    tiler = tiler_for(dtype=asc.float32)
    assert tiler.set_mad_type(host.MatrixMadType.HF32) == 0
    assert tiled(tiler) == tiled(tiler_for(dtype=asc.float32))
    tiler.set_mad_type(host.MatrixMadType.MXMODE)
    (scaled := tiler_for()).set_scale_b_type(GM, ND)
    for each in (tiler, scaled):
        with pytest.raises(Unsupported, match="MxMatmul"):
            tiled(each)


def test_l1_banks_can_be_kept_apart_if_each_half_holds_its_buffers():
    def can(tiler):
        tiled(tiler)
        return tiler.enable_l1_bank_conflict_optimise()

    tiler = tiler_for(8192, 8192, 8192)
    assert can(tiler)
    tiler.set_matmul_config_params(0)
    assert not can(tiler)
    assert not can(tiler_for(128, 256, 512))  # 384 KiB, in single buffers


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tiler: tiler.set_dim(2.0), "dim of set_dim is an int32, and is given 2.0"),
        (lambda tiler: tiler.set_shape(1, 2**31, 1), "n of set_shape is an int32"),
        (lambda tiler: tiler.set_a_type(ND, GM, asc.half), "pos of set_a_type is a TPosition"),
        (lambda tiler: tiler.get_tiling(asc.TCubeTiling), "get_tiling fills a TCubeTiling"),
        (lambda tiler: host.MatmulApiTiling("910B1"), "takes the chip"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(BadInput, match=message):
        call(tiler_for())
