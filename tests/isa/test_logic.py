"""Bitwise operations and shifts."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, try_in_ub

PATTERN = np.full(16, 0b1010101010101010, np.uint16)


def test_and_or_and_not():
    def body(both, either, a, b):
        asc.bitwise_and(both, a, b, 1)
        asc.bitwise_or(either, a, b, 1)
        asc.bitwise_not(a, a, 1)

    results = in_ub(body, *[np.array([value], np.int16) for value in (0, 0, 12, 10)])
    assert [result[0] for result in results] == [8, 14, -13, 10]


def test_a2_counts_32_bit_operands_of_and_in_halves():
    arrays = np.full(8, -1, np.int32), np.full(8, 0x10001, np.int32)
    outcome = try_in_ub(lambda a, b: asc.bitwise_and(a, a, b, 8), *arrays)
    assert outcome.outputs[0].tolist() == [0x10001] * 4 + [-1] * 4
    assert [finding.severity for finding in outcome.findings] == ["warning"]
    masked = try_in_ub(lambda a, b: asc.bitwise_and(a, a, b, 8, 1, asc.BinaryRepeatParams()), *arrays)
    assert (masked.kinds, masked.outputs) == (["illegal-operand"], [])


@pytest.mark.parametrize(
    ("name", "dtype", "distance", "expected"),
    [
        ("shift_left", np.uint16, 1, 0b0101010101010100),
        ("shift_left", np.int16, 1, 0b1101010101010100),
        ("shift_left", np.int16, 3, 0b1101010101010000),
        ("shift_left", np.uint16, 16, 0),
        ("shift_right", np.uint16, 1, 0b0101010101010101),
        ("shift_right", np.int16, 3, 0b1111010101010101),
        ("shift_right", np.int16, 16, 0xFFFF),
    ],
)
def test_shifts(name, dtype, distance, expected):
    (result,) = in_ub(lambda x: getattr(asc, name)(x, x, distance, 16), PATTERN.view(dtype))
    assert result.view(np.uint16).tolist() == [expected] * 16


@pytest.mark.parametrize(("dtype", "expected"), [(np.int16, [1, 0, 2]), (np.uint16, [0, 0, 1])])
def test_only_signed_shifts_round(dtype, expected):
    def body(x):
        asc.shift_right(x, x, 5, 3, 1, asc.UnaryRepeatParams(), round_en=True)

    assert in_ub(body, np.array([17, 15, 48], dtype))[0].tolist() == expected


def test_a_shift_beyond_the_width_is_refused():
    assert try_in_ub(lambda x: asc.shift_left(x, x, 17, 16), PATTERN).kinds == ["illegal-operand"]
