"""The softmax family against numpy in double, and each misuse with its silent twin."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, launch, scratch, try_in_ub
from tests.isa.library.rows import (
    BOTH,
    CAPACITY,
    DUBIOUS,
    ERROR,
    ILLEGAL,
    UNDEFINED,
    WARNING,
    assert_close,
    blocks,
    noise,
    room,
    verdicts,
)

EMPTY = asc.SoftMaxTiling()
NARROW = asc.SoftmaxConfig(mode=asc.SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC)
PAIRS = [(np.float16, np.float16), (np.float16, np.float32), (np.float32, np.float32)]
SHAPES = [(1, 16, 1), (3, 48, 37), (9, 80, 64), (5, 208, 200), (2, 1040, 1031)]  # rows, columns, original columns


def shape(m, k, valid=None):
    return asc.SoftMaxShapeInfo(m, k, m, k if valid is None else valid)


def reference(x, valid=None):
    x = x.astype(np.float64)
    largest = x[:, :valid].max(axis=1, keepdims=True)
    powers = np.exp(x - largest)
    return powers, powers[:, :valid].sum(axis=1, keepdims=True), largest


def as_nz(x):
    return x.reshape(len(x), -1, 16).swapaxes(0, 1)


@pytest.mark.parametrize(("dtype", "statistic"), PAIRS)
@pytest.mark.parametrize(("m", "k", "valid"), SHAPES)
def test_softmax(dtype, statistic, m, k, valid):
    x, spare = noise((m, k), dtype), blocks(np.zeros(m), statistic)
    got = in_ub(lambda d, s, t, x: asc.softmax(d, s, t, x, EMPTY, shape(m, k, valid)), 0 * x, spare, spare, x)
    powers, total, largest = reference(x, valid)
    for result, expected in zip(
        got, (powers / total, blocks(total, statistic), blocks(largest, statistic), x), strict=True
    ):
        assert_close(result, expected)


@pytest.mark.parametrize("dtype", BOTH)
def test_in_place_with_the_least_scratch(dtype):
    x = noise((11, 96), dtype)
    least = asc.softmax_scratch(x.shape, x.itemsize).least
    tiling = asc.softmax_tiling(x.shape, x.itemsize, least)
    assert (tiling.split_m, tiling.range_m) == (1, 11)
    (got,) = in_ub(lambda x: asc.softmax(x, x, room(least), tiling, shape(11, 96)), x)
    assert_close(got, np.divide(*reference(x)[:2]))


def test_halves_round_ties_away_from_zero():
    x = np.zeros((1, 2064), np.float16)  # the sum is 2049, half way between two halves
    spare = np.zeros(16, np.float16)
    _, total, _ = in_ub(lambda x, s, t: asc.softmax(x, s, t, x, EMPTY, shape(1, 2064, 2049)), x, spare, spare)
    assert total.tolist() == [2050] * 16


def test_the_shape_may_be_the_one_noted_on_the_source():
    x = noise((6, 16))
    (got,) = in_ub(lambda x: asc.softmax(x, x, EMPTY, src_shape=[2, 3, 16], src_original_shape=[2, 3, 13]), x)
    assert_close(got, np.divide(*reference(x, 13)[:2]))
    assert "SoftMaxShapeInfo" in try_in_ub(lambda x: asc.softmax(x, x, EMPTY), x).findings[0].help


def test_only_a_tiling_of_its_own_stops_at_the_original_rows():
    x, info = noise((8, 8)), asc.SoftMaxShapeInfo(8, 8, 5, 8)
    (own,) = in_ub(lambda x: asc.softmax(x, x, EMPTY, info), x)
    (given,) = in_ub(lambda x: asc.softmax(x, x, asc.softmax_tiling([8, 8], 4, 4096), info), x)
    assert own[40:].tolist() == x[5:].ravel().tolist()
    assert_close(given, np.divide(*reference(x)[:2]))


@pytest.mark.parametrize(("valid", "kept", "expected"), [(8, 8, []), (8, 16, UNDEFINED), (9, 8, UNDEFINED)])
def test_unwritten_padding_reaches_only_the_padding(valid, kept, expected):
    def body(out, x):
        padded = scratch(asc.float32, 16)
        asc.adds(padded, x, 0, 8)
        asc.softmax(padded, padded, EMPTY, shape(1, 16, valid))
        asc.adds(out, padded, 0, kept)

    assert verdicts(body, noise(16), noise(8)) == expected


@pytest.mark.parametrize(("dtype", "expected"), [(np.float32, UNDEFINED), (np.float16, [])])
def test_reusing_a_source_of_floats_spoils_it(dtype, expected):
    x = noise((2, 16), dtype)
    assert verdicts(lambda d, s: asc.softmax(d, s, EMPTY, shape(2, 16), True), x, x) == expected
    assert verdicts(lambda s: asc.softmax(s, s, EMPTY, shape(2, 16), True), x) == []


@pytest.mark.parametrize(
    ("tiling", "size", "expected"),
    [
        (EMPTY, 288, []),
        (EMPTY, 256, CAPACITY),
        (asc.softmax_tiling([4, 64], 4, 4096), 4 * 288, []),
        (asc.softmax_tiling([4, 64], 4, 4096), 4 * 288 - 32, CAPACITY),
        (asc.softmax_tiling([4, 64], 4, 256), 4096, ILLEGAL),
    ],
)
def test_too_little_scratch(tiling, size, expected):
    assert set(verdicts(lambda x: asc.softmax(x, x, room(size), tiling, shape(4, 64)), noise((4, 64)))) == {*expected}


@pytest.mark.parametrize(
    ("info", "size", "expected"),
    [
        (shape(16, 64), 1 << 14, []),
        (shape(16, 72), 1 << 14, ILLEGAL),
        (shape(16, 64, 60), 1 << 14, ILLEGAL),
        (shape(12, 64), 8 * 544, ILLEGAL),  # a tail of four rows
        (shape(16, 64), 544, DUBIOUS),  # one row at a time
    ],
)
def test_basic_blocks(info, size, expected):
    tiling, spare = asc.softmax_tiling([info.src_m, info.src_k], 4, size), noise((16, 8))

    def call(x, s, t):
        return asc.softmax(x, s, t, x, tiling, info, is_basic_block=True)

    assert verdicts(call, noise((16, 72)), spare, spare) == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda x, s, t: asc.softmax(x, s, t, x, EMPTY, shape(2, 16)), []),
        (lambda x, s, t: asc.softmax(x[8:], s, t, x, EMPTY, shape(2, 16)), ERROR),
        (lambda x, s, t: asc.softmax(x, s, s, x, EMPTY, shape(2, 16)), WARNING),
        (lambda x, s, t: asc.softmax(t, s, x, x, EMPTY, shape(2, 16)), ERROR),
        (lambda x, s, t: asc.softmax(t, t, s, x, EMPTY, shape(2, 16)), ERROR),
        (lambda x, s, t: asc.softmax(x, s, t, x, t.reinterpret_cast(asc.uint8), EMPTY, shape(2, 16)), ERROR),
        (lambda x, s, t: asc.softmax(x, s, t, x, EMPTY, shape(2, 12)), ILLEGAL),
        (lambda x, s, t: asc.softmax(x, s, t, x, EMPTY, shape(2, 16, 17)), ILLEGAL),
        (lambda x, s, t: asc.softmax(x, s, t, x, asc.softmax_tiling([2, 16], 2, 4096), shape(2, 16)), DUBIOUS),
        (lambda x, s, t: asc.log_softmax(x, s, t, x, room(512), asc.LogSoftMaxTiling(), shape(2, 16)), WARNING),
        (lambda x, s, t: asc.softmax_grad(x, s, x, EMPTY, False, shape(2, 16)), []),
        (lambda x, s, t: asc.softmax_grad(s, s, x, EMPTY, False, shape(2, 16)), WARNING),
    ],
)
def test_misuse(call, expected):
    assert set(verdicts(call, noise(256), noise(256), noise(256))) - {*UNDEFINED} == {*expected}


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        (lambda y, total, x, temp: asc.adds(x, y, 1, 16), ["race"]),
        (lambda y, total, x, temp: (asc.pipe_barrier(asc.PipeID.PIPE_V), asc.adds(x, y, 1, 16)), []),
        (lambda y, total, x, temp: asc.adds(x, total, 1, 8), []),
        (lambda y, total, x, temp: asc.duplicate(temp, 0, 8), []),
    ],
)
def test_without_auto_sync_only_its_last_store_needs_a_barrier(then, expected):
    def body(y, total, largest, x):
        temp = scratch(asc.float32, 128)
        asc.adds(x, y, 1, 16)
        asc.softmax(y, total, largest, x, temp.reinterpret_cast(asc.uint8), EMPTY, shape(1, 16))
        then(y, total, x, temp)

    assert try_in_ub(body, *noise((4, 16)), auto_sync=False).kinds == expected


@pytest.mark.parametrize("auto_sync", [False, True])
@pytest.mark.parametrize("operand", range(4))
@pytest.mark.parametrize(("is_ordered", "expected"), [(True, set()), (False, {"race"})])
def test_every_operand_of_flash_races_with_a_copy(auto_sync, operand, is_ordered, expected):
    def kernel(gm):
        asc.TPipe()
        y, total, largest, x = tensors = [scratch(asc.float32, 8) for _ in range(4)]
        asc.duplicate(x, 1, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(tensors[operand], gm, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL if is_ordered else asc.PipeID.PIPE_V)
        asc.softmax_flash_v2(y, total, largest, x, y, total, largest, EMPTY, shape(1, 8))

    assert set(launch(kernel, noise(8), auto_sync=auto_sync).kinds) == expected


@pytest.mark.parametrize("dtype", BOTH)
def test_nz(dtype):
    x, spare = noise((16, 48), dtype), blocks(np.zeros(16), dtype)

    def call(x, s, t):
        return asc.softmax(x, s, t, x, EMPTY, shape(16, 48), is_data_format_nz=True)

    got, total, _ = in_ub(call, as_nz(x), spare, spare)
    assert_close(got, as_nz(np.divide(*reference(x)[:2])))
    assert_close(total, blocks(reference(x)[1], dtype))


@pytest.mark.parametrize("dtype", BOTH)
def test_log_softmax_is_to_base_ten(dtype):
    x, spare = noise((3, 80), dtype), blocks(np.zeros(3), dtype)

    def call(d, s, t, x):
        return asc.log_softmax(d, s, t, x, room(1024), asc.LogSoftMaxTiling(), shape(3, 80, 70))

    assert_close(in_ub(call, x, spare, spare, x)[0], np.log10(np.divide(*reference(x, 70)[:2])))


@pytest.mark.parametrize(("dtype", "statistic"), PAIRS)
def test_simple_softmax(dtype, statistic):
    x = noise((3, 48), dtype)

    def call(x, s, t):
        return asc.simple_softmax(x, s, t, x, EMPTY, shape(3, 48))

    got = in_ub(call, x, blocks([2, 4, 8], statistic), blocks([4, 5, 6], statistic))[0]
    assert_close(got, np.exp(x.astype(np.float64) - [[4], [5], [6]]) / [[2], [4], [8]])


@pytest.mark.parametrize(("dtype", "bits"), [(np.float32, 0xFF7FFFFF), (np.float16, 0xFBFF)])
@pytest.mark.parametrize("masked", [[], [0, 2]])
def test_adjusting_the_rows_that_were_masked_throughout(dtype, bits, masked):
    x, largest, answers = noise((3, 16), dtype), np.ones(3, dtype), []
    largest[masked] = np.finfo(dtype).min

    def call(x, t):
        return answers.append(asc.adjust_softmax_res(x, t, bits, 7, shape(3, 16)))

    got = in_ub(call, x, blocks(largest, dtype))[0]
    x[masked] = 7
    assert (got.tolist(), answers) == (x.ravel().tolist(), [bool(masked)])


@pytest.mark.parametrize("dtype", BOTH)
@pytest.mark.parametrize(("m", "k", "valid"), SHAPES)
def test_gradients(dtype, m, k, valid):
    grad, y, info = noise((m, k), dtype, low=0), noise((m, k), dtype, 1, 0, 1), shape(m, k, valid)
    total = (grad.astype(np.float64) * y)[:, :valid].sum(axis=1, keepdims=True)
    assert_close(in_ub(lambda g, y: asc.softmax_grad(y, g, y, EMPTY, False, info), grad, y)[1], (grad - total) * y)
    for front in (
        lambda *t: asc.softmax_grad_front(*t, EMPTY, info),
        lambda *t: asc.softmax_grad(*t, EMPTY, True, info),
    ):
        assert_close(in_ub(front, blocks(np.zeros(m), dtype), grad, y)[0], blocks(total, dtype))


@pytest.mark.parametrize(("dtype", "statistic"), PAIRS)
@pytest.mark.parametrize(("m", "k", "valid", "is_basic_block"), [(5, 48, 41, False), (16, 128, 128, True)])
def test_two_blocks_of_flash_make_one_softmax(dtype, statistic, m, k, valid, is_basic_block):
    first, second, spare = noise((m, k), dtype), noise((m, k), dtype, 1, -3, 4.1), blocks(np.zeros(m), statistic)

    def body(first, second, total, largest, scale):
        for x, is_update in ((first, False), (second, True)):
            tensors = (x, total, largest, x, scale, total, largest)
            asc.softmax_flash_v2(*tensors, EMPTY, shape(m, k, valid), is_update, is_basic_block=is_basic_block)

    got = in_ub(body, first, second, spare, spare, blocks(np.zeros(m), dtype))
    _, total, largest = reference(np.hstack((first[:, :valid], second[:, :valid])))
    powers, _, first_largest = reference(first, valid)
    scale = blocks(np.exp(first_largest - largest), dtype)
    expected = (powers, np.exp(second - largest), blocks(total, statistic), blocks(largest, statistic), scale)
    for result, wanted in zip(got, expected, strict=True):
        assert_close(result, wanted)


def test_flash_without_broadcast_and_with_the_blocks_own_maximum():
    x, before, tiling = noise((8, 24)), noise(8, low=3, high=5), asc.softmax_flash_v2_tiling([8, 24], 4, 4, 4096, True)

    def body(x, own, total, largest, scale):
        tensors = (x, own, total, largest, x, scale, total, largest)
        asc.softmax_flash_v2_with_block_max(*tensors, tiling, shape(8, 24), True, config=NARROW)

    _, own, total, largest, scale = in_ub(body, x, before, np.ones(8, np.float32), before, before)
    expected = np.maximum(before, x.max(axis=1)).astype(np.float64)
    assert (own.tolist(), largest.tolist()) == (x.max(axis=1).tolist(), expected.tolist())
    assert_close(scale, np.exp(before - expected))
    assert_close(total, np.exp(before - expected) + np.exp(x - expected[:, None]).sum(axis=1))


@pytest.mark.parametrize("is_update", [False, True])
@pytest.mark.parametrize(("is_basic_block", "expected"), [(False, []), (True, UNDEFINED)])
def test_basic_blocks_of_floats_spoil_the_source_or_the_incoming_sum(is_update, is_basic_block, expected):
    x, spare = noise((8, 64)), blocks(np.ones(8))

    def call(*t):
        return asc.softmax_flash_v2(*t, EMPTY, shape(8, 64), is_update, is_basic_block=is_basic_block)

    assert verdicts(call, x, spare, spare, x, spare, spare, spare) == expected


@pytest.mark.parametrize(("is_update", "expected"), [(False, []), (True, UNDEFINED)])
def test_flash_reads_the_incoming_statistics_only_to_update(is_update, expected):
    def body(x):
        total, largest, scale = (scratch(asc.float32, 8) for _ in range(3))
        asc.softmax_flash_v2(x, total, largest, x, scale, total, largest, EMPTY, shape(1, 8), is_update)

    assert verdicts(body, noise(8)) == expected


@pytest.mark.parametrize(("config", "expected"), [(asc.SoftmaxConfig(False), ILLEGAL), (asc.SoftmaxConfig(), [])])
def test_an_unchecked_tiling_is_not_replaced(config, expected):
    def call(x, s, t):
        return asc.softmax_flash_v2(x, s, t, x, s, s, t, EMPTY, shape(1, 8), config=config)

    assert verdicts(call, noise(8), noise(8), noise(8)) == expected


@pytest.mark.parametrize(("rows_of_scratch", "expected"), [(3, ILLEGAL), (8, [])])
def test_statistics_without_broadcast_need_passes_of_whole_blocks(rows_of_scratch, expected):
    def body(x, s, t):
        asc.softmax_flash_v2(x, s, t, x, s, s, t, room(288 * rows_of_scratch), EMPTY, shape(16, 8), config=NARROW)

    assert verdicts(body, noise((16, 8)), noise(16), noise(16)) == expected


def flash_v3(tensors, loop_cnt, k=512):
    tiling = asc.softmax_flash_v3_tiling([8, k], 2, 4, 1 << 16, loop_cnt > 1)
    asc.softmax_flash_v3(*tensors, tiling, asc.SoftMaxParams(8, k, 8, k, loop_cnt), loop_cnt > 1)


def test_flash_v3_restores_what_was_shifted_out_of_its_input():
    """Its input is scores less alpha times the mean of each eighth, and its softmax is that of the scores."""
    shifted = noise((2, 8, 8, 64), np.float16, low=-1, high=1)
    means = shifted.astype(np.float64).mean(axis=3, keepdims=True)
    powers, total, _ = reference(np.hstack((shifted + 15 * means).reshape(2, 8, 512)))

    def body(first, second, scale, total):
        mean, first_total, largest, later_mean, later_largest = (scratch(asc.float32, 64) for _ in range(5))
        flash_v3((first, mean, first_total, largest, first, scale, mean, first_total, largest), 1)
        flash_v3((second, later_mean, total, later_largest, second, scale, mean, first_total, largest), 2)

    first, second, scale, sums = in_ub(body, *shifted, blocks(np.zeros(8), np.float16), blocks(np.zeros(8)))
    got = np.hstack((first.reshape(8, -1) * scale[::16, None].astype(float), second.reshape(8, -1))) / sums[::8, None]
    np.testing.assert_allclose(got, powers / total, rtol=2e-3)


@pytest.mark.parametrize(("loop_cnt", "k", "expected"), [(1, 512, []), (1, 448, ILLEGAL), (2, 512, 2 * WARNING)])
def test_flash_v3_misuse(loop_cnt, k, expected):
    def call(x, scale, *statistics):
        return flash_v3((x, *statistics, x, scale, *statistics), loop_cnt, k)

    found = verdicts(call, noise((8, k), np.float16), noise(128, np.float16), *noise((3, 64)))
    assert set(found) == set(expected)
