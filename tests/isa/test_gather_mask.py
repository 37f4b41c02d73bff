"""GatherMask."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, scratch, try_in_ub

RAMP = np.arange(256, dtype=np.float32)


@pytest.mark.parametrize(
    ("pattern", "first", "step"), [(1, 0, 2), (2, 1, 2), (3, 0, 4), (4, 1, 4), (5, 2, 4), (6, 3, 4), (7, 0, 1)]
)
def test_fixed_patterns_work_in_place(pattern, first, step):
    counts = []
    (x,) = in_ub(lambda x: counts.append(asc.gather_mask(x, x, pattern, False, 0, asc.GatherMaskParams(1, 4))), RAMP)
    assert counts == [256 // step]
    assert x.tolist() == [*range(first, 256, step), *range(256 // step, 256)]


def test_counter_mode_takes_that_many_elements_in_each_repeat():
    counts = []

    def body(dst, src, pattern):
        counts.append(asc.gather_mask(dst, src, pattern, True, 70, asc.GatherMaskParams(1, 2, 8, 0)))
        counts.append(asc.get_gather_mask_remain_count())

    dst, *_ = in_ub(body, np.zeros(80, "f4"), RAMP, np.full(8, 0x99999999, "u4"))
    assert counts == [70, 70]
    assert dst.tolist() == [start + i for start in (0, 64) for i in range(70) if i % 4 in (0, 3)] + [0] * 10


def test_strides_and_a_changed_pattern():
    counts = []

    def body(dst, src, pattern):
        for word in (0, 0x101):
            pattern.set_value(0, word)
            pattern.set_value(8, word * 2)
            counts.append(asc.gather_mask(dst, src, pattern, False, 0, asc.GatherMaskParams(2, 2, 16, 1)))

    dst, *_ = in_ub(body, np.zeros(4, "f4"), RAMP, np.zeros(16, "u4"))
    assert (counts, dst.tolist()) == ([0, 4], [0, 16, 129, 145])


def test_bad_patterns_are_reported():
    def kinds(pattern):
        return try_in_ub(lambda x: asc.gather_mask(x, x, pattern(), False, 0, asc.GatherMaskParams(1, 1)), RAMP).kinds

    assert kinds(lambda: 8) == ["illegal-operand"]
    assert kinds(lambda: scratch(asc.int16, 16)) == ["illegal-operand"]
    assert kinds(lambda: scratch(asc.uint32, 8)) == ["undefined"]
