"""Compare, Select and the compare-mask register."""

import operator

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, scratch, try_in_ub

A, B = np.random.default_rng(0).integers(-3, 3, (2, 256)).astype(np.float32)
BITS = np.random.default_rng(1).integers(0, 256, 32).astype(np.uint8)
ZEROS, NO_BITS = np.zeros(256, np.float32), np.zeros(32, np.uint8)
SAME_BITS, SCALAR, TENSORS = asc.SelMode


def unpacked(packed):
    return [bool(byte >> bit & 1) for byte in packed.tolist() for bit in range(8)]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("mode", asc.CMPMODE)
def test_comparisons_give_one_bit_each_and_nan_is_never_true(mode, dtype):
    a, b = A.astype(dtype), B.astype(dtype)
    a[5] = np.nan
    test = getattr(operator, mode.name.lower())

    def body(with_tensor, with_scalar, a, b):
        asc.compare(with_tensor, a, b, mode, 256)
        asc.compare_scalar(with_scalar, a, 1, mode, 256)

    with_tensor, with_scalar, *_ = in_ub(body, NO_BITS, NO_BITS, a, b)
    assert unpacked(with_tensor) == [i != 5 and test(a[i], b[i]) for i in range(256)]
    assert unpacked(with_scalar) == [i != 5 and test(a[i], 1) for i in range(256)]


def test_a_ragged_count_leaves_its_tail_uncompared_and_warns():
    outcome = try_in_ub(lambda dst, a: asc.compare(dst, a, a, asc.CMPMODE.EQ, 100), NO_BITS, A)
    assert outcome.outputs[0].tolist() == [255] * 8 + [0] * 24
    assert [finding.severity for finding in outcome.findings] == ["warning"]


@pytest.mark.parametrize(("soc", "repeat"), [("910B1", [255] * 8), ("950", [255, 3, *[0] * 6])])
def test_only_the_950_heeds_the_mask_of_a_comparison(soc, repeat):
    params = asc.BinaryRepeatParams()
    dst, _ = in_ub(lambda dst, a: asc.compare(dst, a, a, asc.CMPMODE.EQ, 10, 2, params), NO_BITS, A, soc=soc)
    assert dst.tolist() == repeat * 2 + [0] * 16


@pytest.mark.parametrize(("mode", "kinds"), [("EQ", []), ("LT", ["illegal-operand"])])
def test_a2_compares_int32_for_equality_only(mode, kinds):
    outcome = try_in_ub(lambda dst, a: asc.compares(dst, a, 0, asc.CMPMODE[mode], 64), NO_BITS, A.astype(np.int32))
    assert outcome.kinds == kinds


@pytest.mark.parametrize("mode", asc.SelMode)
@pytest.mark.parametrize("form", [(203,), (50, 3, asc.BinaryRepeatParams())])
def test_select_in_each_mode(mode, form):
    def body(dst, bits, a, b):
        asc.select(dst, bits, a, 7.0 if mode is SCALAR else b, mode, *form)

    expected, bits = ZEROS.copy(), unpacked(BITS)
    for i in range(203) if len(form) == 1 else (i for i in range(192) if i % 64 < 50):
        expected[i] = A[i] if bits[i % 64 if mode is SAME_BITS else i] else 7 if mode is SCALAR else B[i]
    assert in_ub(body, ZEROS, BITS, A, B)[0].tolist() == expected.tolist()


def test_select_refuses_a_mode_that_does_not_fit_its_operands():
    assert try_in_ub(lambda x, bits: asc.select(x, bits, x, x, SCALAR, 8), A, BITS).kinds == ["illegal-operand"]
    assert try_in_ub(lambda x, bits: asc.select(x, bits, x, 0, TENSORS, 8), A, BITS).kinds == ["illegal-operand"]


def test_select_reports_a_shifted_source():
    assert try_in_ub(lambda x, bits: asc.select(x[8:], bits, x, 0, SCALAR, 128), A, BITS).kinds == ["overlap"]


def test_a_select_that_feeds_itself_runs_repeat_by_repeat():
    outcome = try_in_ub(lambda x, bits: asc.select(x[64:], bits, x, 9, SCALAR, 128), A, BITS)
    expected = A.copy()
    for i, bit in enumerate(unpacked(BITS)[:128]):
        expected[64 + i] = expected[i] if bit else 9
    assert (outcome.kinds, outcome.outputs[0].tolist()) == (["overlap"], expected.tolist())


def test_padding_that_is_compared_but_not_stored_is_silent():
    def body(dst, a):
        padded, bits = scratch(asc.float32, 64), scratch(asc.uint8, 32)
        asc.adds(padded, a, 0, 13)
        asc.compares(bits, padded, 0, asc.CMPMODE.GT, 64)
        asc.select(padded, bits, padded, 0, SCALAR, 64)
        asc.adds(dst, padded, 0, 13)

    assert in_ub(body, ZEROS, A)[0][:13].tolist() == [max(x, 0) for x in A[:13]]


@pytest.mark.parametrize(("byte", "kinds"), [(255, []), (254, ["undefined"])])
def test_only_the_selected_source_has_to_be_defined(byte, kinds):
    def body(x, bits):
        asc.select(x, bits, x, scratch(asc.float32, 8), TENSORS, 8)

    assert try_in_ub(body, A, np.full(32, byte, np.uint8)).kinds == kinds


@pytest.mark.parametrize(("mode", "kinds"), [(SAME_BITS, []), (TENSORS, ["undefined"])])
def test_select_spoils_a_buffer_in_the_reserved_part_of_ub(mode, kinds):
    def body(x, bits):
        top = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 184 * 1024, 8)
        asc.duplicate(top, 1, 8)
        asc.select(x, bits, x, x, mode, 8)
        asc.adds(x, top, 0, 8)

    assert try_in_ub(body, A, BITS).kinds == kinds


def test_the_register_carries_a_comparison_to_select_and_to_a_tensor():
    def body(dst, bits, a, b):
        asc.compare(a, b, asc.CMPMODE.LT, 64, asc.BinaryRepeatParams())
        asc.get_cmp_mask(bits)
        asc.select(dst, a, b, 1, asc.BinaryRepeatParams(), SAME_BITS)

    dst, bits, *_ = in_ub(body, ZEROS, NO_BITS, A, B)
    assert unpacked(bits)[:64] == (A < B)[:64].tolist()
    assert dst[:64].tolist() == np.minimum(A, B)[:64].tolist()


def test_the_register_carries_a_scalar_or_an_address_to_select():
    def body(first, second, bits, a, b):
        asc.set_cmp_mask(b)
        asc.select(first, bits, a, 4, asc.BinaryRepeatParams())
        address = scratch(asc.uint32, 8)
        asc.duplicate(address, bits.start, 8)
        asc.set_cmp_mask(address)
        asc.select(second, a, b, 4, asc.BinaryRepeatParams(), TENSORS)

    first, second, *_ = in_ub(body, ZEROS, ZEROS, BITS, A, B)
    assert first.tolist() == np.where(unpacked(BITS), A, B[0]).tolist()
    assert second.tolist() == np.where(unpacked(BITS), A, B).tolist()


def test_a_register_that_nothing_set_is_undefined():
    assert try_in_ub(asc.get_cmp_mask, NO_BITS).kinds == ["undefined"]
