"""Sort32, MrgSort and the library's sorting calls."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, scratch, try_in_ub

SCORES = np.random.default_rng(1).integers(-20, 20, 256)  # with many ties
INDICES = np.arange(256, dtype=np.uint32)


def records(scores, first_index=0):
    packed = np.zeros((len(scores), 2), np.float32)
    packed[:, 0] = scores
    packed.view(np.uint32)[:, 1] = np.arange(len(scores)) + first_index
    return packed.ravel()


def indices_of(packed):
    return packed.view(np.uint32)[1::2].tolist()


def descending(start, end):
    return sorted(range(start, end), key=lambda index: -SCORES[index])


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_sort32_sorts_each_run_and_two_merges_join_them(dtype):
    empty = np.zeros(2048, np.uint8).view(dtype)

    def body(runs, merged, scores, indices):
        asc.sort32(runs, scores, indices, 8)
        lists = [runs[asc.get_sort_offset(32 * index, runs.dtype) :] for index in range(4)]
        asc.mrg_sort(merged, asc.MrgSortSrcList(runs.dtype, *lists), asc.MrgSort4Info([32] * 4, False, 15, 2))

    runs, merged, _, _ = in_ub(body, empty, empty, SCORES.astype(dtype), INDICES)
    assert indices_of(runs) == [index for start in range(0, 256, 32) for index in descending(start, start + 32)]
    assert indices_of(merged) == descending(0, 128) + descending(128, 256)
    assert merged[:: 8 // merged.itemsize].tolist() == SCORES[indices_of(merged)].tolist()


def test_a_merge_stops_at_the_first_exhausted_list():
    def body(dst, a, b, c):
        taken = [9] * 4
        asc.mrg_sort(dst, asc.MrgSortSrcList(asc.float32, a, b, c), [3, 2, 2, 0], taken, 0b111, 1, True)
        assert taken == [2, 2, 1, 0]
        assert asc.get_mrg_sort_result() == (2, 2, 1, 0)

    dst, *_ = in_ub(body, records([0] * 8, 90), records([9, 5, 1]), records([8, 5], 10), records([7, 5], 20))
    assert indices_of(dst) == [0, 10, 20, 1, 11, 95, 96, 97]


def test_a_merge_does_not_repair_an_unsorted_list():
    def body(dst, a, b):
        asc.mrg_sort(dst, asc.MrgSortSrcList(asc.float32, a, b), asc.MrgSort4Info([2, 2, 0, 0], False, 3))

    assert in_ub(body, records([0] * 4), records([1, 9]), records([5, 0]))[0][::2].tolist() == [5, 1, 9, 0]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(("is_full", "run"), [(True, 160), (False, 32)])
def test_concat_sort_and_extract(dtype, is_full, run):
    def body(values, indices):
        length = asc.get_sort_len(160, values.dtype)
        packed, work, handle = (
            scratch(values.dtype, length),
            scratch(values.dtype, length),
            asc.LocalTensor(values.dtype),
        )
        asc.concat(handle, values, work, 10)
        asc.sort(packed, handle, indices, work, 5, is_full)
        asc.extract(values, indices, packed, 5)

    values, indices = in_ub(body, SCORES[:160].astype(dtype), INDICES[:160])
    assert indices.tolist() == [index for start in range(0, 160, run) for index in descending(start, start + run)]
    assert values.tolist() == SCORES[indices].tolist()


@pytest.mark.parametrize(("scores", "kept", "kinds"), [(32, 20, []), (32, 21, ["undefined"]), (20, 1, ["undefined"])])
def test_padding_needs_a_score_but_no_index(scores, kept, kinds):
    def body(dst, values, indices):
        some_values, some_indices, packed = scratch(asc.float32, 32), scratch(asc.int32, 32), scratch(asc.float32, 64)
        asc.adds(some_values, values, 0, scores)
        asc.adds(some_indices, indices, 0, 20)
        asc.sort32(packed, some_values, some_indices.reinterpret_cast(asc.uint32), 1)
        asc.adds(dst, packed.reinterpret_cast(asc.int32), 0, 2 * kept)

    values = np.array([*range(20), *[-np.inf] * 12], np.float32)
    assert try_in_ub(body, np.zeros(64, np.int32), values, np.arange(32, dtype=np.int32)).kinds == kinds


def merge(dst, src, *info):
    asc.mrg_sort(dst, asc.MrgSortSrcList(asc.float32, src, src[8:]), asc.MrgSort4Info(*info))


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        (lambda d, s: merge(d, s, [4, 4, 0, 0], False, 5), "illegal-operand", "valid_bit is 5"),
        (lambda d, s: merge(d, s, [4, 4, 4, 0], False, 7), "illegal-operand", "names src3"),
        (lambda d, s: merge(d, s, [4, 4, 0, 0], False, 3, 2), "illegal-operand", "has no effect"),
        (lambda d, s: merge(s, s, [4, 4, 0, 0], False, 3), "overlap", "overlaps a source"),
        (lambda d, s: asc.get_mrg_sort_result(), "undefined", "holds no result"),
        (lambda d, s: asc.concat(d, s, s, 1), "illegal-operand", "tied to a buffer"),
        (
            lambda d, s: asc.sort(d, s, s.reinterpret_cast(asc.uint32), scratch(asc.float32, 64), 2, True),
            "capacity",
            "512 bytes",
        ),
    ],
)
def test_broken_rules_are_named(body, kind, message):
    (finding,) = try_in_ub(body, records([0] * 64), records([0] * 64)).findings
    assert finding.kind == kind
    assert message in finding.message
