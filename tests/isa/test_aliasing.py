"""Operands that share memory: each fault, next to the legal use that resembles it."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, try_in_ub

RAMP = np.arange(256, dtype=np.float32)


def verdict(body):
    return [(finding.kind, finding.severity) for finding in try_in_ub(body, RAMP).findings]


@pytest.mark.parametrize(
    ("dst", "src", "count", "is_legal"),
    [(0, 0, 256, True), (8, 0, 64, False), (0, 8, 64, False), (8, 0, 8, True), (0, 64, 192, True), (64, 0, 192, False)],
)
def test_shifted_operands(dst, src, count, is_legal):
    assert verdict(lambda x: asc.adds(x[dst:], x[src:], 1, count)) == ([] if is_legal else [("overlap", "error")])


def test_a_repeat_sees_what_earlier_ones_wrote():
    (x,) = try_in_ub(lambda x: asc.adds(x[64:], x, 1000, 192), RAMP).outputs
    assert x[::64].tolist() == [0, 1000, 2000, 3000]


def test_working_in_place_with_strides_is_silent():
    (x,) = in_ub(lambda x: asc.muls(x, x, -1, 9, 2, asc.UnaryRepeatParams(2, 2, 16, 16)), RAMP + 1)
    assert np.flatnonzero(x < 0).tolist() == [*range(8), 16, *range(128, 136), 144]


def test_only_the_second_source_may_accumulate():
    def summing(x, through_first):
        sources, strides = ((x, x[64:]), (0, 8)) if through_first else ((x[64:], x), (8, 0))
        asc.add(x, *sources, 64, 3, asc.BinaryRepeatParams(1, 1, 1, 0, *strides))

    assert verdict(lambda x: summing(x, False)) == []
    assert verdict(lambda x: summing(x, True)) == [("overlap", "warning")]


def test_a_cast_in_place_may_narrow_but_not_widen():
    none = asc.RoundMode.CAST_NONE
    (x,) = in_ub(lambda x: asc.cast(x.reinterpret_cast(asc.half), x, none, 256), RAMP)
    assert x.view(np.float16)[:256].tolist() == RAMP.tolist()
    assert verdict(lambda x: asc.cast(x, x.reinterpret_cast(asc.half), none, 256)) == [("overlap", "error")]
