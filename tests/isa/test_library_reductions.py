"""The library's reductions and CumSum, with their scratch."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.library.forms.host_queries import QUERIES
from tests.harness import in_ub, launch, scratch, try_in_ub

AR, RA = asc.ReducePattern.AR, asc.ReducePattern.RA
SKLANSKY = asc.CumSumConfig(algorithm=asc.CumSumAlgorithm.CUMSUM_ALGORITHM_SKLANSKY)
MATRIX = np.random.default_rng(2).integers(-2, 3, (5, 80)).astype(np.float32)


def blank(dtype=np.float32):
    return np.full(80, -7, dtype)


@pytest.mark.parametrize(
    ("call", "params", "expected"), [("sum", "SumParams", [6, 15]), ("mean", "MeanParams", [2, 5])]
)
@pytest.mark.parametrize("has_scratch", [True, False])
def test_rows_are_reduced_without_their_padding(call, params, expected, has_scratch):
    def body(dst, src):
        padded = scratch(asc.half, 32)
        asc.adds(padded, src, 0, 3, 2, asc.UnaryRepeatParams(1, 1, 1, 1))
        getattr(asc, call)(dst, padded, *[scratch(asc.uint8, 32)] * has_scratch, getattr(asc, params)(2, 16, 3))

    data = np.array([[1, 2, 3, *[0] * 13], [4, 5, 6, *[0] * 13]], np.float16)
    assert in_ub(body, blank(np.float16), data)[0][:3].tolist() == [*expected, -7]


def test_a_wider_accumulator_keeps_a_mean_finite():
    def body(dst, src):
        asc.mean(dst, src, asc.MeanParams(1, 16, 16))
        asc.mean(dst[16:], src, asc.MeanParams(1, 16, 16), asc.float32)

    assert in_ub(body, blank(np.float16), np.full(16, 60000, np.float16))[0][[0, 16]].tolist() == [np.inf, 60000]


def test_hidden_scratch_must_fit_what_the_pipe_left():
    def kernel():
        asc.TPipe()
        everything = scratch(asc.float32, 196_352 // 4)
        asc.sum(everything[8192:], everything, asc.SumParams(1, 8192, 8192))

    (finding,) = launch(kernel).findings
    assert finding.kind == "capacity"
    assert "needs 512 bytes" in finding.message
    assert "take 196,352 bytes of UB and leave" in finding.message


@pytest.mark.parametrize(("other", "expected"), [(1, 96), (2002, 32767), (-2002, -32768)])
def test_a_sum_of_xors_clamps(other, expected):
    inputs = blank(np.int16), np.full(32, 2, np.int16), np.full(32, other, np.int16)
    assert in_ub(lambda *tensors: asc.reduce_xor_sum(*tensors, 32), *inputs)[0][:2].tolist() == [expected, -7]


@pytest.mark.parametrize("name", ["sum", "mean", "max", "min", "prod", "any", "all"])
@pytest.mark.parametrize(("pattern", "axis"), [(AR, 1), (RA, 0)])
def test_patterns_reduce_their_axis_in_the_queried_scratch(name, pattern, axis):
    data = MATRIX.copy()
    if name in ("any", "all"):
        data = (data > 0).astype(np.float32)
        data[1 if name == "any" else 2, :75] = name == "all"
    elif name == "prod":
        data[data == 0] = 0.5
    call = getattr(asc, f"reduce_{name}")
    _, least = QUERIES[f"GetReduce{name.title()}MaxMinTmpSize"][0].function([5, 75], 0, pattern, True, False)
    dst, _ = in_ub(lambda d, s: call(pattern, d, s, scratch(asc.uint8, least), [5, 75], True), blank(), data)
    expected = getattr(np, name)(data[:, :75], axis).astype(np.float32).tolist()
    assert dst[: len(expected) + 1].tolist() == [*expected, -7]


@pytest.mark.parametrize(
    ("query", "inputs", "size"),
    [
        ("GetSortMaxMinTmpSize", ([100], 0, 8, False, asc.SortConfig()), 128 * 11 + 512),
        ("GetSortMaxMinTmpSize", ([96], 1, 8, False, asc.SortConfig(asc.SortType.MERGE_SORT)), 96 * 8),
        ("GetSumMaxMinTmpSize", (8192, 4, False), 512),
        ("GetMeanMaxMinTmpSize", (100, 2, 4, False), 32 + 112 * 4),
        ("GetReduceXorSumMaxMinTmpSize", ([1024], 2, True), 4096),
        ("GetCumSumMaxMinTmpSize", ([16, 160], 4, True, False), 2 * 16 * 160 * 4),
        ("GetReduceSumMaxMinTmpSize", ([4, 200], 0, AR, True, False), 4 * 128 * 4),
        ("GetReduceMaxMaxMinTmpSize", ([8, 20], 1, RA, True, False), 4 * 64),
        ("GetReduceMaxMaxMinTmpSize", ([8, 20], 1, RA, True, True), 0),
    ],
)
def test_scratch_sizes(query, inputs, size):
    assert QUERIES[query][0].function(*inputs) == (size, size)


@pytest.mark.parametrize("axis", [0, 1])
def test_cum_sum_and_its_last_row(axis):
    def body(dst, last, src):
        asc.cum_sum(dst, last, src, asc.CumSumInfo(5, 80), asc.CumSumConfig(bool(axis), False, True))

    dst, last, _ = in_ub(body, 0 * MATRIX, blank(), MATRIX)
    assert dst.tolist() == MATRIX.cumsum(axis).ravel().tolist()
    assert last.tolist() == MATRIX.cumsum(axis)[-1].tolist()


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        (lambda d, s: asc.cum_sum(d, d, s, asc.CumSumInfo(1, 8), SKLANSKY), "illegal-operand", "SKLANSKY"),
        (lambda d, s: asc.sum(d, s, asc.SumParams(2, 10, 10)), "illegal-operand", "inner is 10"),
        (lambda d, s: asc.sum(d, s, asc.SumParams(1, 8, 0)), "illegal-operand", "n is 0"),
        (lambda d, s: asc.mean(d, s, asc.MeanParams(1, 8, 8), asc.half), "illegal-operand", "as float16"),
        (lambda d, s: asc.reduce_max(AR, d, s, [5, 0], True), "illegal-operand", "elements to reduce"),
        (lambda d, s: asc.reduce_sum(RA, d, s, scratch(asc.uint8, 32), [5, 80], True), "capacity", "1,280 bytes"),
        (lambda d, s: asc.reduce_sum(RA, d, s, [5, 80], True, True), "undefined", "ReduceSum leaves undefined"),
        (
            lambda d, s: asc.sum(d, s, s[128:].reinterpret_cast(asc.uint8), asc.SumParams(1, 80, 80)),
            "undefined",
            "Sum leaves",
        ),
    ],
)
def test_broken_rules_are_named(body, kind, message):
    (finding,) = try_in_ub(body, blank(), MATRIX).findings
    assert finding.kind == kind
    assert message in finding.message
