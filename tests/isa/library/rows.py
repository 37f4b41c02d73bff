"""What the tests of softmax and the norms share."""

import numpy as np

from ascendrun import lang as asc
from tests.harness import scratch, try_in_ub

BOTH = [np.float16, np.float32]
WARNING, ERROR = [("overlap", "warning")], [("overlap", "error")]
ILLEGAL, DUBIOUS = [("illegal-operand", "error")], [("illegal-operand", "warning")]
CAPACITY, UNDEFINED = [("capacity", "error")], [("undefined", "error")]


def noise(shape, dtype=np.float32, seed=0, low=-4, high=4):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype)


def blocks(column, dtype=np.float32):
    """One value for each row, over 32 bytes."""
    return np.repeat(np.reshape(column, (-1, 1)), 32 // np.dtype(dtype).itemsize, axis=1).astype(dtype)


def room(size):
    return scratch(asc.uint8, size)


def verdicts(body, *arrays, **options):
    return [(finding.kind, finding.severity) for finding in try_in_ub(body, *arrays, **options).findings]


def assert_close(got, expected):
    """To the precision of the result's type, against arithmetic in double."""
    expected = np.asarray(expected, np.float64).ravel()
    tolerance = 1e-3 if got.dtype == np.float16 else 4e-6
    np.testing.assert_allclose(got.ravel(), expected, tolerance, tolerance * np.abs(expected).max() / 4)
