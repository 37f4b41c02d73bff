"""Values of the math library and the activations, against Python's math module and the vendor's examples."""

import math
from functools import partial

import ml_dtypes
import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, scratch, try_in_ub

INF, NAN = math.inf, math.nan
EULER = 0.5772156649015329


def apply(call, *sources, dtype=np.float32):
    """`call(dst, *sources, count)`."""
    arrays = [np.array(source, dtype) for source in sources]
    return in_ub(lambda *tensors: call(*tensors, len(arrays[0])), np.zeros_like(arrays[0]), *arrays)[0]


def assert_same(actual, expected):
    """Equal values, NaN for NaN."""
    np.testing.assert_array_equal(actual, np.array(expected, actual.dtype))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(
    ("names", "low", "high"),
    [
        ("sin cos tan atan floor ceil trunc", -300, 300),
        ("erf erfc", -9, 9),
        ("asin acos", -0.99, 0.99),
        ("log lgamma", 1, 900),
    ],
)
def test_functions_are_correctly_rounded(names, low, high, dtype):
    x = np.random.default_rng(1).uniform(low, high, 77).astype(dtype)
    for name in names.split():
        assert_same(apply(getattr(asc, name), x, dtype=dtype), [getattr(math, name)(value) for value in x.tolist()])


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 1e-3), (np.float32, 1e-6)])
@pytest.mark.parametrize(
    ("names", "low", "high"), [("sinh cosh tanh asinh", -9, 9), ("atanh", -0.99, 0.99), ("acosh log2 log10", 1.5, 900)]
)
def test_formulas_are_close(names, low, high, dtype, tolerance):
    x = np.random.default_rng(1).uniform(low, high, 77).astype(dtype)
    for name in names.split():
        expected = [getattr(math, name)(value) for value in x.tolist()]
        np.testing.assert_allclose(apply(getattr(asc, name), x, dtype=dtype), expected, tolerance, tolerance)


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("sign", [-INF, -2, -0.0, 0, NAN, 2, INF], [-1, -1, 0, 0, 0, 1, 1]),
        ("round", [0.5, 1.5, 2.5, -2.5, 2.6, 3e9], [0, 2, 2, -2, 3, 3e9]),
        ("frac", [-258.41888, 5592.625], [-0.41888428, 0.625]),
        ("lgamma", [0, -3, 1, INF, -INF, NAN, -0.5], [INF, INF, 0, INF, INF, NAN, math.log(2 * math.sqrt(math.pi))]),
        ("digamma", [0, -0.0, -2, INF, 1, 2], [-INF, INF, NAN, INF, -EULER, 1 - EULER]),
        ("digamma", [0.5, -0.5], [-EULER - math.log(4), 2 - EULER - math.log(4)]),
        ("sin", [65505, -2e5, 1e9, INF], [math.sin(65505), math.sin(-2e5), NAN, NAN]),
        ("tan", [65504], [math.tan(65504)]),
        ("acosh", [0.5, 1, 2e19, INF], [NAN, 0, NAN, NAN]),  # the square overflows
        ("asinh", [2e19, -2e19, 1e20, INF, 1e-9], [INF, -INF, NAN, NAN, 0]),
        ("atan", [1e9, -INF], [math.atan(1e4), -math.atan(1e4)]),
        ("tanh", [1e-9, NAN], [0, NAN]),  # exp gives 1
        ("silu", [-INF, -200, INF], [NAN, 0, INF]),
        ("asin", [1.5, -1], [NAN, -math.pi / 2]),
        ("erfc", [-INF, INF, NAN], [2, 0, NAN]),
        ("sigmoid", [-INF, -89, 0, INF], [0, 0, 0.5, 1]),
    ],
)
def test_boundary_values(name, x, expected):
    assert_same(apply(getattr(asc, name), x), expected)


@pytest.mark.parametrize(
    ("name", "x", "expected", "tolerance"),
    [
        ("digamma", [5.3675685, 0.26528683, -2.872628, 9.001339], [1.5843406, -3.978809, -6.2081366, 2.1407988], 1e-5),
        ("silu", [-10, -1, 0.1, 5], [-0.00045398, -0.2689414, 0.05249792, 4.9665356], 1e-5),
        # The vendor worked these out in half.
        ("gelu", [-1.241, -0.2522, 0.902, 2.55], [-0.13342285, -0.10101318, 0.7363281, 2.5390625], 2e-3),
        ("faster_gelu", [-1.83887, 3.12891, -0.620605, 1.3291], [-0.0769653, 3.11328, -0.160034, 1.20312], 2e-3),
        ("faster_gelu_v2", [-1.251, 1.074, -6.137, 0.0841, 5.633], [-0.1411, 0.916, 0, 0.0486, 5.633], 2e-3),
    ],
)
def test_the_vendors_examples(name, x, expected, tolerance):
    np.testing.assert_allclose(apply(getattr(asc, name), x), expected, rtol=tolerance)


def test_gelu_is_the_tanh_approximation():
    x = [-3.0, -1.0, 0.5, 2.0]
    expected = [v / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (v + 0.044715 * v**3))) for v in x]
    np.testing.assert_allclose(apply(asc.gelu, x), expected, 2e-6)
    np.testing.assert_allclose(apply(asc.geglu, [2] * 4, x), [2 * value for value in expected], 2e-6)


@pytest.mark.parametrize(
    ("call", "x", "expected"),
    [
        (asc.faster_gelu_v2, [0, -0.0, 4], [NAN, NAN, 4]),  # its guard of 1e-12 is 0 in half
        (partial(asc.faster_gelu_v2, high_precision=True), [0], [0]),
        (partial(asc.faster_gelu_v2, high_performance=True), [2**-17], [INF]),  # the reciprocal overflows
        (asc.sigmoid, [-12], [0]),  # exp(12) is beyond 65504
        (asc.silu, [-12, -INF], [0, NAN]),
        (asc.faster_gelu, [-7], [0]),
        (partial(asc.faster_gelu, high_precision=True), [-7], [-7 / (1 + math.exp(7 * 1.702))]),
        (asc.gelu, [300, -300, -INF], [300, 0, NAN]),
        (lambda dst, x, count: asc.swish(dst, x, count, 2), [-6], [0]),
        (lambda dst, x, count: asc.swiglu(dst, x, x, 2.0, count), [-6], [36 / (1 + math.exp(12))]),  # works in float
    ],
)
def test_intermediate_halves_overflow(call, x, expected):
    assert_same(apply(call, x, dtype=np.float16), expected)


@pytest.mark.parametrize(
    ("call", "x", "expected"), [(asc.faster_gelu_v2, 0, 0), (asc.sigmoid, -12, 1 / 65504), (asc.sinh, 20, 65504)]
)
def test_saturation_reaches_inside(call, x, expected):
    def saturated(dst, src, count):
        asc.set_saturation_flag(True, asc.SaturationMode.FLOAT)
        call(dst, src, count)
        asc.set_saturation_flag(False, asc.SaturationMode.FLOAT)

    assert_same(apply(saturated, [x], dtype=np.float16), [expected])


@pytest.mark.parametrize("name", ["ceil", "trunc", "round"])
def test_rounding_is_the_casts_which_gives_no_negative_zero(name):
    assert apply(getattr(asc, name), [-0.25, -0.0]).tobytes() == bytes(8)


def test_gates_and_their_scalars():
    swish = apply(lambda dst, src, count: asc.swish(dst, src, count, 1.702), [-4, 0.12903225, 4])
    np.testing.assert_allclose(swish, [-0.00441472, 0.07157208, 3.995585], rtol=1e-5)
    swiglu = apply(lambda dst, x, gate, count: asc.swiglu(dst, x, gate, 1.0, count), [-4, 4], [0.5, 0.5])
    np.testing.assert_allclose(swiglu, [-1.2449187, 1.2449187], rtol=1e-6)
    for dtype in (np.float16, np.float32, ml_dtypes.bfloat16):
        assert apply(asc.reglu, [2, 2, -3], [-1.5, 1.5, 0.5], dtype=dtype).tolist() == [0, 3, -1.5]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int32])
def test_power_in_its_three_forms(dtype):
    close = partial(np.testing.assert_allclose, rtol=1e-6)
    close(apply(asc.power, [2, -3, 0], [10, 3, 0], dtype=dtype), [1024, -27, 1])
    close(apply(lambda dst, x, count: asc.power(dst, x, 3, count), [2, -3], dtype=dtype), [8, -27])
    close(apply(lambda dst, x, count: asc.power(dst, 3, x, count), [2, 0], dtype=dtype), [9, 1])


def test_power_at_its_edges():
    assert_same(apply(asc.power, [-8, 0, 1, NAN], [0.5, -1, NAN, 0]), [NAN, INF, 1, 1])
    # The test for a base of 1 or an exponent of 0 is a "not equal", which NaN fails too.
    assert_same(apply(asc.power, [NAN, 2, NAN], [2, NAN, 0.5]), [1, 1, NAN])
    assert_same(apply(lambda dst, x, count: asc.power(dst, x, 0.5, count), [-INF, 4]), [INF, 2])
    integers = apply(asc.power, [2, 1, -1, -1, 0, 3], [-1, -5, -3, -2, -1, 21], dtype=np.int32)
    assert integers.tolist() == [0, 1, -1, 1, 0, 3**21 % 2**32]


@pytest.mark.parametrize(("level", "fraction"), [(0, math.exp(0.5)), (1, 1.5), (2, 1.625), (255, math.exp(0.5))])
def test_exp_cuts_its_series_at_the_level(level, fraction):
    result = apply(lambda dst, x, count: asc.adv_exp(dst, x, count, level), [2.5, -1.5])
    assert_same(result, [math.exp(2) * fraction, math.exp(-2) * fraction])


def test_fmod_xor_and_clamps():
    assert_same(apply(asc.fmod, [2, -3, 5, 1], [1.5, 1.25, 0, INF]), [0.5, -0.5, NAN, NAN])
    assert_same(apply(asc.fmod, [2**33], [3]), [0])  # three times the rounded quotient rounds to 2**33 again
    assert_same(apply(asc.xor, [0b1100, -1], [0b1010, 5], dtype=np.int16), [0b0110, -6])
    assert_same(apply(lambda dst, x, count: asc.clamp_max(dst, x, 2, count), [1, 3, NAN]), [1, 2, NAN])
    assert_same(apply(lambda dst, x, count: asc.clamp_min(dst, x, 2, count), [1, 3, NAN]), [2, 3, NAN])


@pytest.mark.parametrize("dst_type", [np.float16, np.float32])
def test_axpy_keeps_a_half_product_in_float(dst_type):
    def body(dst, src):
        asc.adv_axpy(dst, src, 2, scratch(asc.uint8, 1024), 2)

    assert in_ub(body, np.array([-60000, 1], dst_type), np.array([60000, 3], np.float16))[0].tolist() == [60000, 7]


def test_axpy_does_not_narrow():
    arrays = np.zeros(16, np.float16), np.zeros(16, np.float32)
    outcome = try_in_ub(lambda dst, src: asc.adv_axpy(dst, src, 2, scratch(asc.uint8, 1024), 16), *arrays)
    assert outcome.kinds == ["illegal-operand"]
