"""Instructions of several stages, and those that SetDeqScale scales."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, scratch, try_in_ub

INF, NAN, MAX = np.inf, np.nan, 65504.0


def halves(*values):
    return np.array(values, np.float16)


@pytest.mark.parametrize(
    ("name", "expected"), [("mul_add_dst", [17, -13]), ("fused_mul_add", [11, -1]), ("fused_mul_add_relu", [11, 0])]
)
def test_which_operand_is_the_addend(name, expected):
    dst, *_ = in_ub(lambda *tensors: getattr(asc, name)(*tensors, 2), halves(2, 2), halves(3, -3), halves(5, 5))
    assert dst.tolist() == expected


@pytest.mark.parametrize(
    ("dtype", "saturates", "expected"),
    [("f2", False, [NAN, INF]), ("f2", True, [-MAX, 0]), ("f4", True, [-INF, MAX * MAX - MAX])],
)
def test_the_product_overflows_before_it_is_added(dtype, saturates, expected):
    def body(dst, src):
        asc.set_saturation_flag(saturates, asc.SaturationMode.FLOAT)
        asc.axpy(dst, src, MAX, 2)

    dst, _ = in_ub(body, np.array([-INF, -MAX], dtype), halves(MAX, MAX))
    np.testing.assert_array_equal(dst, np.array(expected, dtype))


def test_halves_go_into_floats_64_to_a_repeat():
    src = np.arange(128, dtype=np.float16)
    params = asc.UnaryRepeatParams(1, 1, 8, 4)
    dst, _ = in_ub(lambda dst, src: asc.axpy(dst, src, 2, 64, 2, params), np.ones(128, "f4"), src)
    assert dst.tolist() == [*range(1, 257, 2)]
    assert try_in_ub(lambda x: asc.axpy(x, x.reinterpret_cast(asc.half), 2, 8), dst).kinds == ["overlap"]
    assert try_in_ub(lambda x, y: asc.axpy(x, y, 2, 8), src, dst).kinds == ["illegal-operand"]


def test_an_accumulator_that_nothing_wrote_is_undefined():
    def body(x):
        total = scratch(asc.half, 16)
        asc.mul_add_dst(total, x, x, 1)
        asc.adds(x, total, 0, 1)

    assert try_in_ub(body, halves(1)).kinds == ["undefined"]


@pytest.mark.parametrize(
    ("name", "src", "dst", "a", "b", "expected"),
    [
        ("add_relu_cast", "f4", "f2", [1, -3, 7e4, NAN], [0.5, 1, 0, 0], [1.5, 0, INF, 0]),
        ("add_relu_cast", "f2", "i1", [2, 3, MAX, NAN], [0.5, 0.5, MAX, 0], [2, 4, 127, 0]),
        ("add_relu_cast", "i2", "i1", [32767, -32768, 1, 0], [32767, -32768, 2, 0], [127, 0, 3, 0]),
        ("sub_relu_cast", "i2", "i1", [32767, -32768, 5, 0], [-32768, 32767, 2, 0], [127, 0, 3, 0]),
        ("mul_cast", "f2", "i1", [MAX, MAX, 0, -3], [MAX, -MAX, INF, 2], [127, -128, 0, -6]),
        ("mul_cast", "f2", "u1", [MAX, MAX, 0, 100], [MAX, -MAX, INF, 2], [255, 0, 0, 200]),
    ],
)
def test_operations_that_end_in_a_cast(name, src, dst, a, b, expected):
    arrays = np.zeros(4, dst), np.array(a, src), np.array(b, src)
    assert in_ub(lambda *tensors: getattr(asc, name)(*tensors, 4), *arrays)[0].tolist() == expected


def test_a_pair_of_types_that_the_chip_lacks_is_refused():
    outcome = try_in_ub(lambda dst, x: asc.mul_cast(dst, x, x, 4), np.zeros(4, "i1"), np.zeros(4, "f4"))
    assert outcome.kinds == ["illegal-operand"]


def test_int32_is_scaled_into_half():
    def body(summed, scaled, x):
        asc.set_deq_scale(0.25)
        asc.cast_deq(scaled, x, 3)
        asc.add_deq_relu(summed, x, x, 3)
        asc.duplicate(x, 0, 3)

    summed, scaled, _ = in_ub(body, halves(0, 0, 0), halves(0, 0, 0), np.array([6, -6, 200000], np.int32))
    assert (summed.tolist(), scaled.tolist()) == ([3, 0, INF], [1.5, -1.5, 49984])


@pytest.mark.parametrize("half_block", [False, True])
def test_int16_is_quantized_into_half_of_each_block(half_block):
    def body(dst, src):
        asc.set_deq_scale(10.0, -100, True)
        asc.cast_deq(dst, src, 32, False, half_block)

    blocks = in_ub(body, np.zeros(64, "i1"), np.arange(32, dtype="i2"))[0].reshape(2, 2, 16)
    assert blocks[:, int(half_block)].ravel().tolist() == [min(10 * x - 100, 127) for x in range(32)]
    assert not blocks[:, 1 - half_block].any()


def test_each_lane_of_a_block_has_its_own_settings():
    def body(dst, src):
        asc.set_deq_scale(scratch(asc.uint64, 16), asc.VdeqInfo([*range(16)], [-30] * 16, [False] * 16))
        asc.cast_deq(dst, src, 32, 1, asc.UnaryRepeatParams())

    dst, _ = in_ub(body, np.zeros(64, "u1"), np.full(32, 20, "i2"))
    assert dst.tolist() == ([0] * 16 + [min(max(20 * lane - 30, 0), 255) for lane in range(16)]) * 2


def test_quantizing_needs_the_matching_settings():
    def body(dst, src):
        asc.set_deq_scale(1.0)
        asc.cast_deq(dst, src, 16)

    assert try_in_ub(body, np.zeros(32, "u1"), np.zeros(16, "i2")).kinds == ["illegal-operand"]


@pytest.mark.parametrize("per_block", [False, True])
def test_bilinear_interpolation_sums_weighted_blocks(per_block):
    values, weights = np.arange(512) % 31, np.arange(2, 34)
    order = np.arange(32)[::-1]

    def body(dst, src, offsets, weights):
        asc.bilinear_interpolation(dst, src, offsets, weights, 128, 2, per_block, 1, 128, 2, scratch(asc.uint8, 2048))

    factors = weights.repeat(16) if per_block else weights[:4].repeat(128)
    expected = (values.reshape(32, 16)[order].ravel() * factors).reshape(2, 2, 128).sum(axis=1)
    arrays = np.zeros(256, "f2"), values.astype("f2"), (order * 32).astype("u4"), weights.astype("f2")
    assert in_ub(body, *arrays)[0].tolist() == expected.ravel().tolist()
