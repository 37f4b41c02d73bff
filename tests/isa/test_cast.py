"""The Cast instruction: its operand forms, switches and refusals."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, scratch, try_in_ub

NONE, RINT = asc.RoundMode.CAST_NONE, asc.RoundMode.CAST_RINT


def test_a_repeat_is_sized_by_the_wider_type():
    def body(dst, src):
        asc.cast(dst, src, NONE, [1 | 1 << 63, 0], 2, asc.UnaryRepeatParams(1, 2, 4, 16))

    dst, _ = in_ub(body, np.zeros(128, "f2"), np.arange(1, 257, dtype="f4"))
    assert {i: dst[i] for i in np.flatnonzero(dst)} == {0: 1, 63: 120, 64: 129, 127: 248}


@pytest.mark.parametrize("form", [(4,), (4, 1, asc.UnaryRepeatParams())])
def test_int4_packs_the_low_half_first(form):
    def body(packed, back, src):
        asc.cast(packed.reinterpret_cast(asc.int4), src, RINT, *form)
        asc.cast(back, packed.reinterpret_cast(asc.int4), NONE, *form)

    packed, back, _ = in_ub(body, np.zeros(3, "u1"), np.zeros(4, "f2"), np.array([1, -2, 9, -9], "f2"))
    assert (packed.tolist(), back.tolist()) == ([0xE1, 0x87, 0], [1, -2, 7, -8])


def test_a_padding_lane_beside_a_real_int4_is_silent():
    def body(packed, src):
        padded = scratch(asc.half, 16)
        asc.adds(padded, src, 0, 3)
        asc.cast(packed.reinterpret_cast(asc.int4), padded, RINT, 4)

    packed, _ = in_ub(body, np.zeros(2, "u1"), np.array([1, 2, 3], "f2"))
    assert (packed[0], packed[1] & 0xF) == (0x21, 3)


@pytest.mark.parametrize(
    ("dst", "src", "mode", "count", "words"),
    [
        (asc.int8, asc.float32, RINT, 8, "no cast from float32 to int8"),
        (asc.bfloat16, asc.float32, NONE, 8, "with CAST_NONE"),
        (asc.float16, asc.int32, NONE, 8, "no scale is set"),
        (asc.int4, asc.float16, RINT, 3, "even number"),
    ],
)
def test_refusals(dst, src, mode, count, words):
    def body(a, b):
        asc.cast(a.reinterpret_cast(dst), b.reinterpret_cast(src), mode, count)

    (finding,) = try_in_ub(body, np.zeros(8, "f4"), np.zeros(8, "f4")).findings
    assert finding.kind == "illegal-operand"
    assert words in finding.message


@pytest.mark.parametrize(
    ("switch", "src", "dst", "mode", "values", "off", "on"),
    [
        ("FLOAT", "f4", "f2", NONE, [1e5, -np.inf, 1], [np.inf, -np.inf, 1], [65504, -65504, 1]),
        ("CAST", "f2", "i1", RINT, [200, -130, 2.5], [-56, 126, 2], [127, -128, 2]),
        ("CAST", "i4", "i2", NONE, [65537, -32769, 5], [1, 32767, 5], [32767, -32768, 5]),
    ],
)
def test_saturation_switches(switch, src, dst, mode, values, off, on):
    def body(first, second, source):
        for is_on, target in ((False, first), (True, second)):
            asc.set_saturation_flag(is_on, asc.SaturationMode[switch])
            asc.cast(target, source, mode, 3)

    first, second, _ = in_ub(body, np.zeros(3, dst), np.zeros(3, dst), np.array(values, src))
    assert (first.tolist(), second.tolist()) == (off, on)
