"""op::fp16_t and op::bfloat16, with which host programs fill and read their tensors."""

import ml_dtypes
import numpy as np

from tests.cpp.conftest import PROGRAMS

PROGRAM = PROGRAMS / "host_halves.asc"


def test_they_round_as_numpy_does(compiler, run):
    edges = [0, -0.0, 2049, 2051, 257, 259, 65519, 65520, -1e9, 2**-24, 2**-25, 1.5 * 2**-25, 3.4e38, np.inf]
    numbers = np.array([*edges, *np.random.default_rng(0).normal(0, 5, 40)], np.float32)
    rows = [line.split() for line in run(PROGRAM, args=[float(each).hex() for each in numbers]).printed.splitlines()]
    for column, dtype in ((0, np.float16), (2, ml_dtypes.bfloat16)):
        with np.errstate(over="ignore"):
            expected = numbers.astype(dtype)
        assert [int(row[column]) for row in rows] == expected.view(np.uint16).tolist()
        assert [float.fromhex(row[column + 1]) for row in rows] == expected.astype(float).tolist()


def test_they_convert_and_compare_by_the_toolkits_rules(compiler, run):
    assert run(PROGRAM).printed.splitlines() == [
        "3 1 2048",  # a uint16_t is a number when assigned and bits in the constructor; a tie goes to even
        "2 4 127 0 -2147483648",  # to the nearest integer, saturating
        "11111-1",
        "1 -65504",  # no quotient is a NaN or, for a divisor of 0, infinite
        "255 256 3 1.41406 1.5 256",  # 257 is a tie; a bfloat16 truncates to an integer
        "01 0.0078125",
    ]
