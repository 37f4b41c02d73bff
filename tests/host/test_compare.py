import numpy as np
import pytest

from ascendrun import dtypes
from ascendrun.host.compare import compare
from ascendrun.ops import Tolerance, default_tolerance

INF, NAN = np.inf, np.nan


@pytest.mark.parametrize(
    ("output", "golden", "passes"),
    [
        (NAN, NAN, True),
        (-NAN, NAN, True),
        (INF, INF, True),
        (-0.0, 0.0, True),
        (NAN, 1, False),
        (1, NAN, False),
        (1e38, INF, False),
        (-INF, INF, False),
        (105.5, 100, True),
        (105.6, 100, False),
        (94.6, 100, True),  # the golden sets the scale, not the output
    ],
)
def test_one_element(output, golden, passes):
    assert compare(np.float32([output]), np.float32([golden]), Tolerance(0.05, 0.5)).passed is passes


@pytest.mark.parametrize(("name", "bound"), [("fp32", 1 / 8192), ("fp16", 1 / 1024), ("bf16", 1 / 128), ("int32", 0)])
def test_default_tolerances(name, bound):
    assert default_tolerance(dtypes.by_name(name)) == (bound, bound)


def test_integers_are_compared_without_rounding_or_wrapping():
    assert not compare(np.int64([2**60]), np.int64([2**60 + 1]), Tolerance()).passed
    assert compare(np.int8([127]), np.int8([-128]), Tolerance(0, 1)).max_error == 255


def test_says_where_mismatches_lie_across_pieces():
    golden = np.zeros(3 << 20, np.int16)
    output, edge = golden.copy(), 1 << 20
    output[3], output[edge - 2 : edge + 2], output[-1] = 5, 1, -9
    result = compare(output, golden, Tolerance())
    assert (result.mismatches, result.first, result.last, result.run_count) == (6, 3, golden.size - 1, 3)
    assert result.runs == [[3, 3], [edge - 2, edge + 1], [golden.size - 1] * 2]
    assert [(m.at, m.output) for m in result.worst[:2]] == [(golden.size - 1, -9), (3, 5)]


def test_allow_is_a_fraction():
    output, golden = np.int8([1, 1, 1] + [0] * 97), np.zeros(100, np.int8)
    assert [compare(output, golden, Tolerance(), allow).passed for allow in (0, 0.029, 0.03)] == [0, 0, 1]


def test_sizes_and_shapes_come_first():
    zeros = np.zeros(6, np.float32)
    assert "(20 bytes)" in compare(zeros[:5], zeros, Tolerance(), allow=1).shape_problem
    assert not compare(zeros.reshape(2, 3), zeros.reshape(3, 2), Tolerance()).passed
    assert compare(zeros, zeros.reshape(3, 2), Tolerance()).passed
