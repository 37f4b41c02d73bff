"""The mask register and counter mode."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, marked_lines, try_in_ub

ZEROS = np.zeros(256, np.float32)


def add_one(x, repeats=2):
    asc.adds(x, x, 1, 0, repeats, asc.UnaryRepeatParams(), is_set_mask=False)


@pytest.mark.parametrize(("mask", "touched"), [((2,), [0, 1, 64, 65]), ((0, 0b101), [0, 2, 64, 66])])
def test_a_mask_that_the_kernel_sets_applies_to_each_repeat(mask, touched):
    def body(x):
        asc.set_vector_mask(*mask, dtype=asc.float32)
        add_one(x)
        asc.reset_mask()

    assert np.flatnonzero(in_ub(body, ZEROS)[0]).tolist() == touched


def test_counter_mode_ignores_the_repeats():
    def body(x):
        asc.set_mask_count()
        for count in (200, 3):
            asc.set_vector_mask(count, asc.float32, asc.MaskMode.COUNTER)
            add_one(x, 1)
        asc.set_mask_norm()
        asc.reset_mask()

    assert in_ub(body, ZEROS)[0].tolist() == [2] * 3 + [1] * 197 + [0] * 56


def test_a_count_is_ignored_when_the_call_may_not_set_the_mask():
    def body(x):
        asc.set_vector_mask(3, asc.float32)
        asc.adds(x, x, 1, 200, is_set_mask=False)
        asc.reset_mask()

    assert np.flatnonzero(in_ub(body, ZEROS)[0]).tolist() == [0, 1, 2]


def count_to_eight(x):
    asc.set_mask_count()  # mode
    asc.set_vector_mask(0, 8, asc.float32)  # mask
    add_one(x)


def test_a_mask_or_mode_left_set_is_a_warning():
    findings = try_in_ub(count_to_eight, ZEROS).findings
    assert {(f.kind, f.severity, *marked_lines(f)) for f in findings} == {
        ("flag", "warning", "mode"),
        ("flag", "warning", "mask"),
    }


def test_a_call_with_a_count_restores_both():
    def body(x):
        for _ in range(2):
            count_to_eight(x)
            asc.adds(x, x, 1, 16)
        asc.adds(x, x, 1, 4, 1, asc.UnaryRepeatParams())

    assert in_ub(body, ZEROS)[0][:17].tolist() == [5] * 4 + [4] * 4 + [2] * 8 + [0]


def test_counter_mode_without_a_count_is_refused():
    def body(x):
        asc.set_mask_count()
        add_one(x)

    assert try_in_ub(body, ZEROS).kinds == ["illegal-operand"]
