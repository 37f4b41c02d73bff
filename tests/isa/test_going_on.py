"""Operands that the manual rules out or that a call never touches, with which the vendor's code for A2 goes on."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, in_ub, launch, scratch, sync, try_in_ub

F32, U8, AR = asc.float32, asc.uint8, asc.ReducePattern.AR
RAMP = np.arange(64, dtype=np.float32)
NOWHERE = [asc.LocalTensor, lambda dtype: asc.TBuf(asc.TPosition.VECCALC).get(dtype)]


def warned(body, *arrays):
    outcome = try_in_ub(body, *arrays)
    assert [(finding.kind, finding.severity) for finding in outcome.findings] == [("illegal-operand", "warning")]
    return outcome.outputs


@pytest.mark.parametrize("nowhere", NOWHERE)
@pytest.mark.parametrize(
    ("call", "start"),
    [
        (lambda y, x, nowhere: asc.reduce_sum(y, x, nowhere(F32), 64), [2016]),
        (lambda y, x, nowhere: asc.reduce_max(y, x, nowhere(F32), 64, True), [63]),
        (lambda y, x, nowhere: asc.reduce_sum(AR, y, x, nowhere(U8), [4, 16], True), [120, 376]),
        (lambda y, x, nowhere: asc.floor(y, x, nowhere(U8), 64), [0, 1, 2]),
        (lambda y, x, nowhere: asc.sum(y, x, nowhere(U8), asc.SumParams(1, 64, 4)), [6]),
        (lambda y, x, nowhere: asc.cum_sum(y, nowhere(F32), x, asc.CumSumInfo(1, 64), asc.CumSumConfig()), [0, 1, 3]),
    ],
)
def test_a_tensor_that_the_call_does_not_touch_may_point_nowhere(call, start, nowhere):
    y, _ = in_ub(lambda y, x: call(y, x, nowhere), 0 * RAMP, RAMP)
    assert y[: len(start)].tolist() == start


@pytest.mark.parametrize("nowhere", NOWHERE)
def test_sorting_runs_needs_no_scratch(nowhere):
    def body(records, scores, indices):
        asc.concat(joined := asc.LocalTensor(F32), scores, nowhere(F32), 2)
        asc.sort(records, joined, indices, nowhere(F32), 1)

    assert in_ub(body, 0 * RAMP, RAMP, np.arange(32, dtype=np.uint32))[0][:6:2].tolist() == [31, 30, 29]


@pytest.mark.parametrize(("nowhere", "complaint"), [(NOWHERE[0], "points nowhere"), (NOWHERE[1], "no memory")])
@pytest.mark.parametrize(
    "call",
    [
        lambda y, x, nowhere: asc.reduce_max(y, x, nowhere(F32), 64),
        lambda y, x, nowhere: asc.tanh(y, x, nowhere(U8), 64),
        lambda y, x, nowhere: asc.broadcast(y, x, [8, 8], [8, 1], nowhere(U8), 2, 1),
        lambda y, x, nowhere: asc.cum_sum(y, nowhere(F32), x, asc.CumSumInfo(1, 64)),
    ],
)
def test_one_that_it_does_touch_may_not(call, nowhere, complaint):
    outcome = try_in_ub(lambda y, x: call(y, x, nowhere), 0 * RAMP, RAMP)
    assert outcome.outputs == []
    assert complaint in outcome.findings[0].message


@pytest.mark.parametrize(("call", "params", "result"), [(asc.sum, asc.SumParams, 10), (asc.mean, asc.MeanParams, 2)])
@pytest.mark.parametrize("inner", [5, 0])
def test_one_row_needs_no_spacing(call, params, result, inner):
    assert warned(lambda y, x: call(y, x, params(1, inner, 5)), 0 * RAMP, RAMP)[0][0] == result


def test_rows_are_padded_whatever_the_flag_says():
    y, _ = warned(lambda y, x: asc.reduce_max(AR, y, x, [3, 5], False), 0 * RAMP, RAMP)
    assert y[:4].tolist() == [4, 12, 20, 0]


def test_no_rows_reduce_to_nothing():
    assert in_ub(lambda y, x: asc.reduce_sum(AR, y, x, [0, 16], True), RAMP, RAMP)[0].tolist() == RAMP.tolist()


@pytest.mark.parametrize(
    ("shapes", "axis", "expected"),
    [(([2, 8], [1, 5]), 0, [*range(8)] * 2), (([2, 8], [4, 1]), 1, [0] * 8 + [1] * 8)],
)
def test_broadcast_takes_its_lengths_from_the_destination(shapes, axis, expected):
    y, _ = warned(lambda y, x: asc.broadcast(y, x, *shapes, 2, axis), 0 * RAMP - 1, RAMP)
    assert y[:17].tolist() == [*expected, -1]


def test_cum_sum_has_one_algorithm():
    config = asc.CumSumConfig(algorithm=asc.CumSumAlgorithm.CUMSUM_ALGORITHM_SKLANSKY)
    y, _ = warned(lambda y, x: asc.cum_sum(y, y, x, asc.CumSumInfo(1, 64), config), 0 * RAMP, RAMP)
    assert y.tolist() == RAMP.cumsum().tolist()


def test_drop_out_divides_by_any_probability():
    def body(y, x, mask):
        asc.drop_out(y, x, mask, 2.0, asc.DropOutShapeInfo(1, 64, 64))

    assert warned(body, 0 * RAMP, RAMP, np.ones(64, np.uint8))[0].tolist() == (RAMP / 2).tolist()


def test_brcb_takes_a_block_stride_of_0_for_1():
    y, _ = in_ub(lambda y, x: asc.brcb(y, x, 1, asc.BrcbRepeatParams(0, 8)), 0 * RAMP, RAMP)
    assert y.tolist() == RAMP[:8].repeat(8).tolist()


@pytest.mark.parametrize("shape", [(0, 16), (4, 0)])
def test_an_empty_nz_matrix_moves_nothing(shape):
    def kernel(x):
        asc.TPipe()
        asc.data_copy(x, scratch(F32, 64), asc.Nz2NdParamsFull(1, *shape, 1, 4, 16, 1))

    assert [(finding.kind, finding.severity) for finding in launch(kernel, RAMP).findings] == [
        ("illegal-operand", "warning")
    ]


def test_xor_of_compare_bits_keeps_the_padding_out_of_the_bytes_beside_it():
    def kernel(x, y):
        asc.TPipe()
        values, above, far_above, between = scratch(F32, 64), *(scratch(U8, 32) for _ in range(3))
        asc.data_copy(values, x, 24)
        sync(asc.HardEvent.MTE2_V)
        asc.compares(above, values, 3, asc.CMPMODE.GT, 64)
        asc.compares(far_above, values, 20, asc.CMPMODE.GT, 64)
        asc.xor(*(bits.reinterpret_cast(asc.uint16) for bits in (between, above, far_above)), 4)
        asc.select(values, between, values, 0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 24)
        sync(asc.HardEvent.V_MTE3)
        asc.data_copy(y, values, 24)

    outcome = launch(kernel, RAMP, Output(F32, 24))
    assert outcome.findings == []
    assert outcome.outputs[0].tolist() == [0] * 4 + [*range(4, 21)] + [0] * 3


@pytest.mark.parametrize(
    ("dtype", "index", "kinds"), [(asc.uint64, 0, []), (asc.uint16, 1, []), (asc.uint32, 1, ["undefined"])]
)
@pytest.mark.parametrize("length", [24, 64])
def test_the_scalar_unit_may_read_a_word_of_compare_bits_that_ends_in_padding(dtype, index, kinds, length):
    words = []

    def kernel(x):
        asc.TPipe()
        values, bits = scratch(F32, length), scratch(U8, 32)
        asc.data_copy(values, x, 24)
        sync(asc.HardEvent.MTE2_V)
        asc.compares(bits, values, 17, asc.CMPMODE.GT, 64)
        asc.bitwise_not(bits.reinterpret_cast(asc.uint16), bits.reinterpret_cast(asc.uint16), 4)
        words.append(int(bits.reinterpret_cast(dtype).get_value(index)) << index * dtype.bits)

    assert launch(kernel, RAMP).kinds == kinds
    assert kinds or words[0] >> 16 & 0xFF == 0b11


def test_a_word_that_is_half_written_is_still_undefined():
    def kernel():
        asc.TPipe()
        words = scratch(asc.int32, 8)
        asc.adds(words, words, 1, 8)
        asc.duplicate(words, 0, 1)
        words.reinterpret_cast(asc.int64).get_value(0)

    assert launch(kernel).kinds == ["undefined"]
