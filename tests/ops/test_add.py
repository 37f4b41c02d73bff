"""Both kernels on the device, with every check on, against arithmetic that shares nothing with them."""

import numpy as np
import pytest

from ascendrun import dtypes
from ascendrun.device.soc import find_soc
from ascendrun.host.execute import execute
from ascendrun.host.plan import plan_for_arrays
from ascendrun.host.reference import compute_goldens
from ascendrun.host.settings import Settings
from ascendrun.ops.add import OPERATOR
from ascendrun.runtime import Options

TYPES = ["bf16", "fp16", "fp32", "int8", "int16", "int32"]
SHAPES = [(0,), (1,), (7,), (17, 1023), (32, 1024), (1_000_003,)]
INF, NAN = np.inf, np.nan


def float_edges(largest, half_ulp):
    return [
        (largest, largest, INF),
        (-largest, -largest, -INF),
        (1, half_ulp, 1),  # ties go to the even neighbour
        (1 + 2 * half_ulp, half_ulp, 1 + 4 * half_ulp),
        (INF, -INF, NAN),
        (NAN, 1, NAN),
        (-0.0, -0.0, -0.0),
        (INF, 1, INF),
        (3, -3, 0.0),
    ]


EDGES = {
    "bf16": [*float_edges(2.0**127 * (2 - 2.0**-7), 2.0**-8), (2.0**-133, 2.0**-133, 2.0**-132)],
    "fp16": [*float_edges(65504, 2.0**-11), (2.0**-24, 2.0**-24, 2.0**-23)],
    "fp32": [*float_edges(2.0**127 * (2 - 2.0**-23), 2.0**-24), (2.0**-149, 2.0**-149, 2.0**-148)],
    "int8": [(100, 100, 127), (-100, -100, -128), (127, -128, -1)],
    "int16": [(32767, 32767, -2), (-32768, -1, 32767)],
    "int32": [(2**31 - 1, 1, -(2**31)), (-(2**31), -(2**31), 0), (2**24, 1, 2**24 + 1)],
}


def make_inputs(name, shape):
    """Random bit patterns, so that every magnitude occurs, behind the edge cases."""
    dtype, size = dtypes.by_name(name).numpy, int(np.prod(shape))
    x, y = np.random.default_rng(size).integers(0, 256, (2, size * dtype.itemsize), np.uint8).view(dtype)
    for index, (a, b, _) in enumerate(EDGES[name][:size]):
        x[index], y[index] = a, b
    return x.reshape(shape), y.reshape(shape)


def expected_sum(name, x, y):
    if name.startswith("int"):
        exact = x.astype(np.int64) + y.astype(np.int64)
        return (exact.clip(-128, 127) if name == "int8" else exact).astype(x.dtype)
    with np.errstate(all="ignore"):
        if name != "bf16":
            return (x.astype(np.float64) + y.astype(np.float64)).astype(x.dtype)
        a, b = ((each.view(np.uint16).astype(np.uint32) << 16).view(np.float32) for each in (x, y))
        bits = (a + b).view(np.uint32)
        rounded = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
        return np.where(np.isnan(a + b), 0x7FC0, rounded).astype(np.uint16).view(x.dtype)


def assert_same_bits(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    with np.errstate(invalid="ignore"):
        is_nan = np.isnan(expected.astype(np.float32))
        assert np.isnan(actual[is_nan].astype(np.float32)).all()
    bits = f"u{actual.itemsize}"
    np.testing.assert_array_equal(actual[~is_nan].view(bits), expected[~is_nan].view(bits))


def add(x, y, check=True, **settings):
    plan = plan_for_arrays(OPERATOR, Settings(**settings), [x, y])
    [output], report = execute(plan, [x, y], Options(check=check, strict=True))
    assert [finding.message for finding in report.findings] == []
    return output


@pytest.mark.parametrize("blocks", [1, 8, 48])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("kernel", "name"), [*(("tiled", name) for name in TYPES), ("padded", "fp32")])
def test_bit_for_bit(kernel, name, shape, blocks):
    x, y = make_inputs(name, shape)
    assert_same_bits(add(x, y, kernel=kernel, blocks=blocks), expected_sum(name, x, y))


@pytest.mark.parametrize("name", TYPES)
def test_overflow_ties_and_special_values(name):
    x, y, expected = (np.array(column, dtypes.by_name(name).numpy) for column in zip(*EDGES[name], strict=True))
    assert_same_bits(add(x, y), expected)


@pytest.mark.parametrize("name", TYPES)
def test_the_golden_is_right(name):
    x, y = make_inputs(name, (50, 1000))
    golden = compute_goldens(plan_for_arrays(OPERATOR, Settings(), [x, y]), [x, y])[0]
    assert_same_bits(golden, expected_sum(name, x, y))


@pytest.mark.parametrize("tile_blocks", [1, 2, 3, 101])
@pytest.mark.parametrize("name", ["bf16", "fp32", "int8"])
def test_any_tile_size(name, tile_blocks):
    x, y = make_inputs(name, (9973,))
    assert_same_bits(add(x, y, blocks=3, attributes={"tile_blocks": tile_blocks}), expected_sum(name, x, y))


@pytest.mark.parametrize("soc", ["910B4", "950PR"])
@pytest.mark.parametrize(("kernel", "name"), [*(("tiled", name) for name in TYPES), ("padded", "fp32")])
def test_other_chips(kernel, name, soc):
    x, y = make_inputs(name, (30011,))
    assert_same_bits(add(x, y, kernel=kernel, blocks=2, soc=find_soc(soc)), expected_sum(name, x, y))


def test_more_blocks_than_cores():
    x, y = make_inputs("int16", (5000,))
    assert_same_bits(add(x, y, blocks=200), expected_sum("int16", x, y))


def test_the_checks_do_not_change_the_output():
    x, y = make_inputs("bf16", (17, 1023))
    assert add(x, y, check=False).tobytes() == add(x, y).tobytes()


def test_strided_and_big_endian_arrays():
    x = np.arange(24, dtype=">i4").reshape(4, 6).T
    y = np.full((6, 8), 100, np.int32)[:, ::2]
    assert add(x, y).tolist() == [[100 + 6 * column + row for column in range(4)] for row in range(6)]
