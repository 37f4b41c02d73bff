import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.library.sort.top_k import topk_tiling
from tests.harness import in_ub, scratch, try_in_ub

NORMAL, SMALL = asc.TopKMode


def top(values, indices, src, k, rows, inner, *, given=None, finish=None, n=None, mode=NORMAL, largest=True):
    tiling = topk_tiling(None, 32, 1, k, src.dtype.itemsize, False, mode, largest)
    asc.topk(
        *(values, indices, src),
        asc.LocalTensor(asc.int32) if given is None else given,
        asc.LocalTensor(asc.bool_) if finish is None else finish,
        *(k, tiling, asc.TopKInfo(rows, inner, n or inner), largest),
        is_init_index=given is not None,
        is_has_finish=finish is not None,
        topk_mode=mode,
    )


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize(
    ("dtype", "mode", "inner", "pitches"),
    [(np.float32, NORMAL, 96, (8, 8)), (np.float16, NORMAL, 64, (16, 8)), (np.float16, SMALL, 32, (5, 5))],
)
def test_rows_keep_ties_in_order_and_leave_their_padding_alone(dtype, mode, inner, pitches, largest):
    src = np.random.default_rng(1).integers(-9, 9, (3, inner)).astype(dtype)
    outputs = np.full(3 * pitches[0], 99, dtype), np.full(3 * pitches[1], 99, np.int32)
    values, indices, _ = in_ub(lambda *t: top(*t, 5, 3, inner, mode=mode, largest=largest), *outputs, src)
    for row, got_values, got_indices in zip(src, values.reshape(3, -1), indices.reshape(3, -1), strict=True):
        order = sorted(range(inner), key=row.__getitem__, reverse=largest)[:5]
        assert got_values.tolist() == row[order].tolist() + [99] * (pitches[0] - 5)
        assert got_indices.tolist() == order + [99] * (pitches[1] - 5)


@pytest.mark.parametrize(("largest", "expected"), [(True, [20, 3]), (False, [20, 9])])
def test_nan_comes_first_either_way(largest, expected):
    src = np.zeros(32, np.float32)
    src[[3, 9, 20]] = np.inf, -np.inf, np.nan
    outputs = np.zeros(2, np.float32), np.zeros(2, np.int32)
    assert in_ub(lambda *t: top(*t, 2, 1, 32, largest=largest), *outputs, src)[1].tolist() == expected


def test_rows_share_the_given_indices_and_a_finished_row_gets_n():
    src, given = np.arange(64, dtype=np.float32), np.arange(100, 132, dtype=np.int32)
    arrays = np.zeros(16, np.float32), np.zeros(16, np.int32), src, given, np.array([True, False])
    indices = in_ub(lambda v, i, s, g, f: top(v, i, s, 2, 2, 32, given=g, finish=f, n=32), *arrays)[1]
    assert indices.reshape(2, 8)[:, :2].tolist() == [[32, 32], [131, 130]]


def test_a_row_that_was_not_padded_gives_undefined_results():
    def body(values, indices, src):
        row = scratch(asc.float32, 32)
        asc.adds(row, src, 0, 31)
        top(values, indices, row, 1, 1, 32, n=31)

    arrays = np.zeros(8, np.float32), np.zeros(8, np.int32), np.zeros(32, np.float32)
    assert set(try_in_ub(body, *arrays).kinds) == {"undefined"}


@pytest.mark.parametrize(
    ("k", "inner", "mode", "words"),
    [(33, 32, NORMAL, "k is 33"), (1, 40, NORMAL, "inner 40"), (1, 64, SMALL, "up to 32")],
)
def test_refusals(k, inner, mode, words):
    arrays = np.zeros(64, np.float32), np.zeros(64, np.int32), np.zeros(64, np.float32)
    (finding,) = try_in_ub(lambda *t: top(*t, k, 1, inner, mode=mode), *arrays).findings
    assert words in finding.message


def test_a_tensor_that_is_read_must_point_somewhere():
    arrays = np.zeros(8, np.float32), np.zeros(8, np.int32), np.zeros(32, np.float32)
    (finding,) = try_in_ub(lambda *t: top(*t, 1, 1, 32, given=asc.LocalTensor(asc.int32)), *arrays).findings
    assert "src_index, which points nowhere" in finding.message
