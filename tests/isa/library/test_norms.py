"""The norms against numpy in double, and each misuse with its silent twin."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, scratch, try_in_ub
from tests.isa.library.rows import (
    BOTH,
    CAPACITY,
    DUBIOUS,
    ERROR,
    ILLEGAL,
    UNDEFINED,
    WARNING,
    assert_close,
    noise,
    room,
    verdicts,
)

EPSILON = 2.0**-7
SHAPES = [(1, 16, 16), (7, 48, 41), (3, 208, 208), (2, 1040, 1031)]  # rows, columns, original columns


def padded(rows, length, original, dtype, seed=0, padding=0):
    values = noise((rows, length), dtype, seed, -2, 4)
    values[:, original:] = padding
    return values


def normalized(x):
    x = x.astype(np.float64)
    mean, variance = x.mean(axis=1, keepdims=True), x.var(axis=1, keepdims=True)
    return (x - mean) / np.sqrt(variance + EPSILON), mean, variance


def kinds_of(body, *arrays):
    """Without the undefined bytes that follow from another fault."""
    return sorted(set(verdicts(body, *arrays)) - set(UNDEFINED))


@pytest.mark.parametrize("dtype", BOTH)
@pytest.mark.parametrize(("rows", "length", "original"), SHAPES)
@pytest.mark.parametrize("size", ["least", "most"])
def test_layer_norm_in_place(dtype, rows, length, original, size):
    x, (gamma, beta) = padded(rows, length, original, dtype), noise((2, length), dtype, 1)
    shape, spare = [1, rows, length, original], np.zeros(rows, dtype)
    given = getattr(asc.layer_norm_scratch(shape, x.itemsize, False), size)
    tiling = asc.layer_norm_tiling(shape, given, x.itemsize, False)

    def body(x, mean, variance, gamma, beta):
        asc.layer_norm(x, mean, variance, x, gamma, beta, room(given), EPSILON, tiling)

    got = in_ub(body, x, spare, spare, gamma, beta)
    _, mean, variance = normalized(x[:, :original])
    variance += mean**2 * (length - original) / original  # each zero of the padding deviates by the mean
    assert_close(got[0], (x - mean) / np.sqrt(variance + EPSILON) * gamma + beta)
    assert_close(got[1], mean)
    assert_close(got[2], variance)


def layer_norm(size=1024, planned=1024, reuses=False, planned_size=4):
    tiling = asc.layer_norm_tiling([1, 4, 16, 16], planned, planned_size, reuses)
    return lambda dst, mean, variance, src, factor: asc.layer_norm(
        dst, mean, variance, src, factor, factor, room(size), EPSILON, tiling or asc.LayerNormTiling(), reuses
    )


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (layer_norm(768), []),
        (layer_norm(736), CAPACITY),
        (layer_norm(planned=64), ILLEGAL),
        (lambda d, m, v, s, f: layer_norm(reuses=True)(s, m, v, s, f), []),
        (lambda d, m, v, s, f: layer_norm(planned=256, reuses=True)(s, m, v, s, f), ERROR),
        (lambda d, m, v, s, f: layer_norm()(f, m, v, s, f), ERROR),
        (lambda d, m, v, s, f: layer_norm()(d, s, v, s, f), ERROR),
        (lambda d, m, v, s, f: layer_norm()(d, m, m, s, f), WARNING),
    ],
)
def test_layer_norm_misuse(call, expected):
    assert kinds_of(call, *noise((5, 64))) == expected


@pytest.mark.parametrize(("planned_size", "expected"), [(2, []), (4, ILLEGAL)])
def test_a_tiling_for_floats_has_no_room_for_the_statistics_of_halves(planned_size, expected):
    assert verdicts(layer_norm(planned_size=planned_size), *noise((5, 64), np.float16)) == expected


@pytest.mark.parametrize(("dtype", "expected"), [(np.float32, UNDEFINED), (np.float16, [])])
def test_reusing_a_source_of_floats_spoils_it(dtype, expected):
    call = layer_norm(reuses=True, planned_size=np.dtype(dtype).itemsize)
    assert verdicts(call, *noise((5, 64), dtype)) == expected


@pytest.mark.parametrize("dtype", BOTH)
@pytest.mark.parametrize(
    ("rows", "length", "original", "is_basic"), [*((*s, False) for s in SHAPES), (8, 128, 128, True)]
)
def test_deep_norm_and_rms_norm_leave_the_padding_out(dtype, rows, length, original, is_basic):
    x, gx = (padded(rows, length, original, dtype, seed, padding=9) for seed in (0, 1))
    (gamma, beta), spare = noise((2, length), dtype, 2), np.zeros(rows, dtype)
    shapes = ([1, rows, length], [1, rows, original])
    deep = asc.deep_norm_tiling(*shapes, 16384, x.itemsize, False, is_basic)
    got = in_ub(lambda *t: asc.deep_norm(*t, 0.5, EPSILON, deep, False, is_basic), x, spare, spare, x, gx, beta, gamma)
    expected, mean, variance = normalized((0.5 * x.astype(np.float64) + gx)[:, :original])
    assert_close(got[0].reshape(rows, -1)[:, :original], expected * gamma[:original] + beta[:original])
    assert_close(got[1], mean)
    assert_close(got[2], variance)

    least = asc.rms_norm_scratch(shapes[0], x.itemsize, is_basic).least
    rms = asc.rms_norm_tiling(*shapes, least, x.itemsize, is_basic)
    got = in_ub(lambda x, gamma: asc.rms_norm(x, x, gamma, room(least), EPSILON, rms, is_basic), x, gamma)
    squares = np.square(x[:, :original], dtype=np.float64).mean(axis=1, keepdims=True)
    assert_close(got[0], x / np.sqrt(squares + EPSILON) * gamma)


RMS = asc.rms_norm_tiling([1, 2, 16], [1, 2, 16], 4096, 4)
DEEP = asc.deep_norm_tiling([1, 2, 16], [1, 2, 16], 4096, 4, False, False)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda x, y, m, v: asc.rms_norm(x, x, y, room(160), EPSILON, RMS), []),
        (lambda x, y, m, v: asc.rms_norm(x, x, y, room(128), EPSILON, RMS), CAPACITY),
        (lambda x, y, m, v: asc.rms_norm(y, x, y, EPSILON, RMS), ERROR),
        (lambda x, y, m, v: asc.rms_norm(x, x, y, EPSILON, RMS, True), ILLEGAL),
        (lambda x, y, m, v: asc.rms_norm(x, x, y, EPSILON, asc.RmsNormTiling()), ILLEGAL),
        (lambda x, y, m, v: asc.deep_norm(x, m, v, x, y, y, y, 1, EPSILON, DEEP), WARNING),
        (lambda x, y, m, v: asc.deep_norm(x, m, v, x, y, y, y, 1, EPSILON, DEEP, True), []),
    ],
)
def test_rms_norm_and_deep_norm_misuse(call, expected):
    assert kinds_of(call, *noise((4, 32))) == expected


def original_columns(out, tensor, rows, length, original):
    for row in range(rows):
        asc.adds(out[row * length :], tensor[row * length :], 0, original)


@pytest.mark.parametrize(("dtype", "factor"), [(np.float16, np.float16), (np.float16, np.float32), (np.float32,) * 2])
@pytest.mark.parametrize(("rows", "length", "original"), SHAPES)
def test_layer_norm_with_rstd_and_normalize(dtype, factor, rows, length, original):
    length = -(-original * np.dtype(dtype).itemsize // 32) * 32 // np.dtype(dtype).itemsize
    x, (gamma, beta) = padded(rows, length, original, dtype, padding=9), noise((2, original), factor, 1)
    least = asc.layer_norm_separate_scratch([rows, original], x.itemsize, False, True, False).least
    tiling = asc.layer_norm_separate_tiling([rows, original], least, x.itemsize, False, True)
    expected, mean, variance = normalized(x[:, :original])

    def body(whole, plain, means, rstds, variances, x, gamma, beta):
        y, shape = scratch(x.dtype, rows * length), (rows, original, length)
        asc.layer_norm(y, means, rstds, x, gamma, beta, EPSILON, room(least), asc.LayerNormPara(*shape), tiling)
        original_columns(whole, y, rows, length, original)
        config, rstds = asc.NormalizeConfig(is_no_beta=True, is_no_gamma=True), scratch(asc.float32, rows)
        asc.normalize(y, rstds, means, variances, x, gamma, beta, EPSILON, asc.NormalizePara(*shape), config=config)
        original_columns(plain, y, rows, length, original)

    got = in_ub(body, x, x, *np.zeros((2, rows), np.float32), variance.astype(np.float32), x, gamma, beta)
    assert_close(got[0].reshape(rows, -1)[:, :original], expected * gamma + beta)
    assert_close(got[1].reshape(rows, -1)[:, :original], expected)
    assert_close(got[2], mean)
    assert_close(got[3], 1 / np.sqrt(variance + EPSILON))
    assert got[5].tolist() == padded(rows, length, original, dtype).ravel().tolist()  # its padding is now zeros


@pytest.mark.parametrize(
    ("size", "para", "in_place", "expected"),
    [
        (128, (2, 16, 16), False, []),
        (96, (2, 16, 16), False, CAPACITY),
        (128, (2, 13, 16), False, UNDEFINED),  # the padding of the result
        (128, (2, 13, 13), False, ILLEGAL),
        (128, (2, 16, 16), True, WARNING),
    ],
)
def test_normalize_misuse(size, para, in_place, expected):
    def body(y, rstd, x, other):
        asc.normalize(
            x if in_place else y, rstd, other, other, x, other, other, room(size), 1, asc.NormalizePara(*para)
        )

    assert verdicts(body, *noise((4, 32), low=0)) == expected


@pytest.mark.parametrize(("rows", "length", "expected"), [(2, 16, []), (3, 16, ILLEGAL), (2, 8, ILLEGAL)])
def test_the_para_of_layer_norm_has_to_fit_its_tiling(rows, length, expected):
    tiling, para = (
        asc.layer_norm_separate_tiling([2, 16], 4096, 4, False, True),
        asc.LayerNormPara(rows, length, length),
    )
    assert verdicts(lambda *t: asc.layer_norm(*t, EPSILON, para, tiling), *noise((6, 48))) == expected


@pytest.mark.parametrize("dtype", BOTH)
@pytest.mark.parametrize(("rows", "length"), [(1, 16), (19, 80)])
def test_gradients_against_the_closed_form(dtype, rows, length):
    x, dy, gamma = noise((rows, length), dtype), noise((rows, length), dtype, 1), noise(length, dtype, 2)
    shape, (unit, mean, variance) = [1, rows, length, length], normalized(x)
    tiling = asc.layer_norm_grad_tiling(shape, 9 * 4 * length, x.itemsize, False)
    statistics = (variance.astype(dtype), mean.astype(dtype))
    pd_x, res, *_ = in_ub(
        lambda dy, x, *t: asc.layer_norm_grad(dy, x, dy, x, *t, EPSILON, tiling), dy, x, *statistics, gamma
    )
    scaled = dy.astype(np.float64) * gamma
    centred = scaled - scaled.mean(axis=1, keepdims=True) - unit * (scaled * unit).mean(axis=1, keepdims=True)
    assert_close(pd_x, centred / np.sqrt(variance + EPSILON))
    assert_close(res, unit)

    least = asc.layer_norm_grad_beta_scratch(shape, x.itemsize, False).least
    columns = asc.layer_norm_grad_beta_tiling(shape, least, x.itemsize, False)
    pd_gamma, pd_beta, *_ = in_ub(lambda *t: asc.layer_norm_grad_beta(*t, room(least), columns), gamma, gamma, x, dy)
    assert_close(pd_gamma, (dy.astype(np.float64) * x).sum(axis=0))
    assert_close(pd_beta, dy.astype(np.float64).sum(axis=0))


@pytest.mark.parametrize(
    ("planned", "size", "plans_reuse", "reuses", "expected"),
    [
        (3072, 3072, False, False, []),
        (384, 384, False, False, CAPACITY),  # its tiling rounds the one row that fits up to eight
        (2048, 2048, True, False, ILLEGAL),
        (2048, 2048, True, True, ERROR),  # pd_x lies on dy, which it is still working in
    ],
)
def test_layer_norm_grad_misuse(planned, size, plans_reuse, reuses, expected):
    tiling = asc.layer_norm_grad_tiling([1, 8, 16, 16], planned, 4, plans_reuse)

    def body(res, dy, x, other):
        asc.layer_norm_grad(dy, res, dy, x, other, other, other, room(size), EPSILON, tiling, is_reuse_source=reuses)

    assert kinds_of(body, *noise((4, 128), low=0)) == expected


@pytest.mark.parametrize(("dtype", "expected"), [(np.float32, ERROR), (np.float16, [])])
def test_the_gradient_of_gamma_may_lie_on_dy_only_if_that_is_widened_first(dtype, expected):
    tiling = asc.layer_norm_grad_beta_tiling([1, 2, 16, 16], 4096, np.dtype(dtype).itemsize, False)
    assert (
        verdicts(lambda b, res, dy: asc.layer_norm_grad_beta(dy, b, res, dy, tiling), *noise((3, 32), dtype))
        == expected
    )


@pytest.mark.parametrize("dtype", BOTH)
@pytest.mark.parametrize(("length", "last"), [(16, 16), (208, 37)])
@pytest.mark.parametrize("has_counts", [False, True])
def test_welford_gives_the_mean_and_variance_of_all(dtype, length, last, has_counts):
    x, count = noise((3, length), dtype, low=-1), 2 * length + last
    tail = (2, length - last) if last < length else (0, 0)
    para = asc.WelfordFinalizePara(3, length, 3, last, *tail, 1 / length, 1 / count)

    def body(mean, variance, x, counts):
        old, new = ([scratch(asc.float32, length) for _ in range(2)] for _ in range(2))
        for each in old:
            asc.duplicate(each, 0, length)
        for row, taken in enumerate((length, length, last)):
            step, config = asc.WelfordUpdateParam(1, length, taken, 1 / (row + 1)), asc.WelfordUpdateConfig(True)
            asc.welford_update(*new, *old, x[row * length :], room(768), step, config=config)
            old, new = new, old
        asc.welford_finalize(mean, variance, *old, *[counts] * has_counts, temp_buffer=room(1024), para=para)

    mean, variance, *_ = in_ub(body, *np.ones((2, 8), np.float32), x, 2 + (np.arange(length) < last).astype(np.int32))
    taken = x.ravel()[:count].astype(np.float64)
    assert_close(mean, [taken.mean(), *[0] * 7])
    assert_close(variance, [taken.var(), *[0] * 7])


STEP = asc.WelfordUpdateParam(1, 16, 16, 1)


def finalize(size, head):
    para = asc.WelfordFinalizePara(1, 16, 1, head, 0, 0, 1 / 16, 1 / 16)
    return lambda *t: asc.welford_finalize(*t[:4], temp_buffer=room(size), para=para)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda *t: asc.welford_update(*t, room(512), STEP), []),
        (lambda *t: asc.welford_update(*t, room(480), STEP), CAPACITY),
        (lambda *t: asc.welford_update(*t, asc.WelfordUpdateParam(1, 16, 17, 1)), ILLEGAL),
        (lambda *t: asc.welford_update(*t, asc.WelfordUpdateParam(2, 16, 16, 1)), DUBIOUS),
        (lambda m, v, _, __, x: asc.welford_update(m, v, m, v, x, STEP), WARNING),
        (lambda m, v, _, w, x: asc.welford_update(m, v, m, w, x, STEP, True), ERROR),
        (finalize(1024, 16), []),
        (finalize(992, 16), CAPACITY),
        (finalize(1024, 8), DUBIOUS),
    ],
)
def test_welford_misuse(call, expected):
    assert kinds_of(call, *noise((5, 16))) == expected


def test_an_unwritten_row_reaches_its_own_results_only():
    def body(out, x, gamma):
        rows = scratch(asc.float32, 32)
        asc.adds(rows, x, 0, 24)
        asc.rms_norm(rows, rows, gamma, EPSILON, RMS)
        asc.adds(out, rows, 0, out.get_size())

    assert [try_in_ub(body, noise(kept), noise(24), noise(16)).kinds for kept in (16, 17)] == [[], ["undefined"]]
