"""AscendQuant, AscendDequant and AscendAntiQuant."""

import ml_dtypes
import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, scratch, try_in_ub

BF16 = ml_dtypes.bfloat16


def test_quant_rounds_ties_to_even_saturates_and_works_in_half():
    # 1.0001 is 1 in half, so its result is the tie 2.5; in float it would round up to 3.
    src = np.array([0, 0.5, 1, 1.0001, -1, 100, -100, np.inf], np.float32)
    dst, _ = in_ub(lambda d, s: asc.quant(d, s, 2.0, 0.5, 8), np.ones(9, np.int8), src)
    assert dst.tolist() == [0, 2, 2, 2, -2, 127, -128, 127, 1]


def test_quant_may_narrow_in_place():
    (data,) = in_ub(lambda x: asc.quant(x.reinterpret_cast(asc.int8), x, 2.0, 1.0), np.arange(32, dtype=np.float16))
    assert data.view(np.int8)[:32].tolist() == list(range(1, 64, 2))


def test_quant_by_channel():
    src, scale, offset = np.repeat([1, -2], 32), np.arange(32), np.arange(32) % 3
    arrays = np.zeros(64, np.int8), *(each.astype(np.float16) for each in (src, scale, offset))
    products = src.reshape(2, 32) * scale
    assert in_ub(asc.quant, *arrays)[0].tolist() == (products + offset).ravel().tolist()
    first_row = in_ub(lambda d, x, s, _: asc.quant(d, x, s, offset=5, scale_count=32, count=32), *arrays)[0]
    assert first_row.tolist() == [*scale + 5, *[0] * 32]
    (finding,) = try_in_ub(lambda d, x, s, _: asc.quant(d, x, s, offset=5, scale_count=32, count=48), *arrays).findings
    assert "32 scales for 48 elements" in finding.message


def test_quant_casts_float_scales_where_they_lie():
    def body(dst, src, scale):
        asc.quant(dst, src, scale, offset=0.0, scale_count=32, count=32)

    outcome = try_in_ub(body, np.zeros(32, np.int8), np.ones(32, "f4"), np.full(32, 3, "f4"))
    assert outcome.kinds == ["undefined"]
    assert outcome.outputs[0].tolist() == [3] * 32
    assert (outcome.outputs[2] == 3).tolist() == [False] * 16 + [True] * 16


def test_a_constant_count_replaces_the_argument():
    config = asc.AscendQuantConfig(16, 0, 0, 512)
    dst, _ = in_ub(lambda d, s: asc.quant(d, s, 1.0, 0.0, 32, config=config), np.zeros(32, np.int8), np.ones(32, "f2"))
    assert dst.tolist() == [1] * 16 + [0] * 16


def test_dequant_pads_its_rows_and_leaves_their_rest_undefined():
    src, scale = np.arange(-16, 16, dtype=np.int32), np.array([0.5, 2, -1, 4], np.float32)
    outcome = try_in_ub(lambda *t: asc.dequant(*t, asc.DequantParams(4, 8, 4)), np.zeros(64, BF16), src, scale)
    assert outcome.outputs[0].reshape(4, 16)[:, :4].tolist() == (src.reshape(4, 8)[:, :4] * scale).tolist()
    assert outcome.kinds == ["undefined"]


def test_dequant_folds_a_single_row_unless_told_not_to():
    arrays, params = (np.zeros(16, "f4"), np.ones(16, np.int32), np.arange(8, dtype="f4")), asc.DequantParams(1, 16, 8)
    assert in_ub(lambda *t: asc.dequant(*t, params), *arrays)[0].tolist() == [*range(8)] * 2
    assert in_ub(asc.dequant, *arrays)[0].tolist() == [*range(8)] * 2
    unfolded = try_in_ub(lambda *t: asc.dequant(*t, params, asc.DeQuantMode.DEQUANT_WITH_MULTI_ROW), *arrays)
    assert unfolded.kinds == ["undefined"]


def test_dequant_scales():
    src, params = np.arange(16, dtype=np.int32), asc.DequantParams(1, 16, 16)
    wide = np.full(16, 0xABCD_0000_3F00_0000, np.uint64)  # 0.5 in the low half
    assert in_ub(lambda *t: asc.dequant(*t, params), np.zeros(16, "f2"), src, wide)[0].tolist() == [*src / 2]
    assert in_ub(lambda d, s: asc.dequant(d, s, -3.0, params), np.zeros(16, "f4"), src)[0].tolist() == [*src * -3]
    (finding,) = try_in_ub(lambda *t: asc.dequant(*t, params), np.zeros(16, "f2"), src, np.ones(16, "f4")).findings
    assert "takes scales of uint64" in finding.message


@pytest.mark.parametrize("dtype", [np.float16, BF16])
@pytest.mark.parametrize("is_transpose", [False, True])
def test_anti_quant_by_group(is_transpose, dtype):
    random, shape = np.random.default_rng(2), (32, 2) if is_transpose else (2, 32)
    src = random.integers(-9, 9, (32, 64) if is_transpose else (64, 32)).astype(np.int8)
    offset, scale = random.integers(-5, 5, (2, *shape))
    info = asc.AntiQuantShapeInfo(*shape, *shape)
    arrays = np.zeros(src.size, dtype), src, offset.astype(dtype), scale.astype(dtype)
    dst = in_ub(lambda *t: asc.anti_quant(*t, 64, info, is_transpose), *arrays, soc="950")[0]
    (finding,) = try_in_ub(lambda *t: asc.anti_quant(*t, 64, info, is_transpose), *arrays).findings
    assert "one scale for each channel" in finding.message
    offset, scale = (each.repeat(32, axis=int(is_transpose)) for each in (offset, scale))
    assert dst.tolist() == (scale * (src + offset)).ravel().tolist()


def test_anti_quant_rounds_its_sum_in_half_only():
    src = np.ones(32, np.int8)
    # 2049 is 2048 in half, and 3 * 257 = 771 is nearer to 772 than 3 * 256 is.
    assert in_ub(lambda d, s: asc.anti_quant(d, s, 2048, 3, 1), np.zeros(32, "f2"), src)[0][0] == 6144
    assert in_ub(lambda d, s: asc.anti_quant(d, s, 256, 3, 1), np.zeros(32, BF16), src)[0][0] == 772


def test_anti_quant_without_a_shape_needs_one_scale_for_each_channel():
    def body(dst, src, scale):
        asc.anti_quant(dst, src, scale, temp_buffer=scratch(asc.uint8, 32), k=k)

    arrays = np.zeros(128, "f2"), np.full(128, 2, np.int8), np.arange(64, dtype="f2")
    k = 2
    assert in_ub(body, *arrays)[0].tolist() == [*range(0, 128, 2)] * 2
    k = 4
    assert "no shape" in try_in_ub(body, *arrays).findings[0].message
