"""The count, mask and bit-mask forms, shown on Add and Adds."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, try_in_ub

RAMP = np.arange(512, dtype=np.int32)
UNTOUCHED = np.full(512, -1, np.int32)


def test_count_touches_exactly_that_many_elements():
    dst, _ = in_ub(lambda dst, src: asc.adds(dst, src, 1000, 70), UNTOUCHED, RAMP)
    assert dst.tolist() == [*range(1000, 1070), *[-1] * 442]


@pytest.mark.parametrize("mask", [1, 5, 8, 20, 64, [0x5555555555555555, 0], [1 << 63, 0]])
@pytest.mark.parametrize("strides", [(1, 1, 8, 8), (2, 1, 16, 8), (1, 2, 8, 16), (1, 0, 9, 1)])
def test_masks_and_strides_pick_the_documented_elements(mask, strides):
    bits = (1 << mask) - 1 if isinstance(mask, int) else mask[0]
    dst_block, src_block, dst_repeat, src_repeat = strides
    expected = UNTOUCHED.copy()
    for repeat in range(3):
        for lane in (lane for lane in range(64) if bits >> lane & 1):
            source = (repeat * src_repeat + lane // 8 * src_block) * 8 + lane % 8
            expected[(repeat * dst_repeat + lane // 8 * dst_block) * 8 + lane % 8] = source + 1000

    dst, _ = in_ub(lambda dst, src: asc.adds(dst, src, 1000, mask, 3, asc.UnaryRepeatParams(*strides)), UNTOUCHED, RAMP)
    assert dst.tolist() == expected.tolist()


def test_a_zero_stride_accumulates_repeat_by_repeat():
    params = asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0)
    total, _ = in_ub(lambda total, rows: asc.add(total, rows, total, 64, 8, params), np.zeros(64, np.int32), RAMP)
    assert total.tolist() == RAMP.reshape(8, 64).sum(axis=0).tolist()


def test_without_set_mask_the_previous_mask_holds():
    def body(dst, src):
        for mask in (3, 5):
            asc.adds(src, src, 0, mask, 1, asc.UnaryRepeatParams())
            asc.adds(dst, src, 1000, 64, 1, asc.UnaryRepeatParams(), is_set_mask=False)

    assert in_ub(body, UNTOUCHED, RAMP)[0][:7].tolist() == [1000, 1001, 1002, 1003, 1004, -1, -1]


def test_a_cached_step_tells_the_two_zeros_apart():
    def body(first, second, src):
        for zero, dst in ((0, first), (-0.0, first), (-0.0, second), (0, second)):
            asc.muls(dst, src, zero, 8)

    first, second, _ = in_ub(body, *[np.ones(8, np.float32)] * 3)
    assert np.signbit(first).all()
    assert not np.signbit(second).any()


def test_a_repeat_count_wraps_at_its_c_width():
    outcome = try_in_ub(lambda dst, src: asc.adds(dst, src, 1, 64, 257, asc.UnaryRepeatParams()), UNTOUCHED, RAMP)
    assert outcome.outputs[0].tolist() == [*range(1, 65), *[-1] * 448]
    assert "repeat_times is 257, which its type uint8_t turns into 1" in outcome.findings[0].message


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda a, b: asc.adds(a, b, 1, 1 << 31, 1, asc.UnaryRepeatParams()), "the mask is 2147483648"),
        (lambda a, b: asc.adds(a, b, 1, -5), "the count is -5"),
        (lambda a, b: asc.div(a, a, b, 8), "Div does not take int32 on Ascend910B1"),
        (lambda a, b: asc.add(a, a, b.reinterpret_cast(asc.float32), 8), "dst is int32 and src1 is float32"),
        (lambda a, b: asc.add(a, b, 8), "no form of add takes"),
    ],
)
def test_illegal_operands_stop_the_launch(body, message):
    (finding,) = try_in_ub(body, RAMP, RAMP).findings
    assert finding.kind == "illegal-operand"
    assert message in finding.message
    assert "lambda a, b" in finding.locations[0].text
