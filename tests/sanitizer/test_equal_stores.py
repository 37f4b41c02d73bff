"""Cores that store the same values get one result in any order. Any other overlap of their stores is an error."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import launch, scratch, sync

I32 = asc.int32
HARMLESS, RACE, LINE = ("warning", "race"), ("error", "race"), ("error", "cache-line")
pytestmark = pytest.mark.parametrize("shortcuts", [True, False])


def verdicts(kernel, *arrays, blocks=3, **options):
    outcome = launch(kernel, np.full(256, -1, np.int32), *arrays, blocks=blocks, **options)
    return {(each.severity, each.kind) for each in outcome.findings}


def loaded(x, count):
    asc.TPipe()
    tile = scratch(I32, count)
    asc.data_copy(tile, x, count)
    sync(asc.HardEvent.MTE2_MTE3)
    return tile


def flush(y):
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, y)


@pytest.mark.parametrize(("odd_one", "expected"), [(None, {HARMLESS}), (16, {RACE}), (31, {RACE}), (32, {HARMLESS})])
def test_only_the_shared_bytes_of_two_copies_count(odd_one, expected, shortcuts):
    def kernel(y, x, other):
        core = asc.get_block_idx()
        asc.data_copy(y[16 * core :], loaded((x, other)[core][16 * core :], 32), 32)

    x = np.arange(48, dtype=np.int32)
    assert verdicts(kernel, x, np.where(x == odd_one, 99, x), blocks=2, shortcuts=shortcuts) == expected


@pytest.mark.parametrize(("odd_one", "expected"), [(None, {HARMLESS}), (8, {HARMLESS}), (55, {HARMLESS, RACE})])
def test_every_row_of_a_strided_store_counts_and_no_gap_does(odd_one, expected, shortcuts):
    def kernel(y, x):
        if asc.get_block_idx():
            asc.data_copy(y, loaded(x, 64), 64)
        else:
            tile = loaded(x[64:], 16)
            for row in range(2):
                asc.data_copy(y[32 * row :], tile, asc.DataCopyParams(2, 1, 0, 1))

    x = np.full(80, 7, np.int32)
    x[[] if odd_one is None else odd_one] = 8
    assert verdicts(kernel, x, blocks=2, shortcuts=shortcuts) == expected


def test_a_look_at_the_values_leaves_the_results_alone(shortcuts):
    def kernel(y, x):
        asc.data_copy(y, loaded(x[8 * asc.get_block_idx() :], 8), 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        seen.append(y.get_value(0))

    seen = []
    assert RACE in verdicts(kernel, np.arange(24, dtype=np.int32), shortcuts=shortcuts)
    assert seen == [0, 8, 16]


@pytest.mark.parametrize(("value", "expected"), [(3, {HARMLESS}), (4, {RACE})])
def test_a_scalar_store_meets_a_copy(value, expected, shortcuts):
    def kernel(y, x):
        if asc.get_block_idx():
            y.set_value(3, value)
        else:
            asc.data_copy(y, loaded(x, 8), 8)

    assert verdicts(kernel, np.arange(8, dtype=np.int32), blocks=2, shortcuts=shortcuts) == expected


def test_an_atomic_store_or_a_read_races_whatever_the_values(shortcuts):
    def adds_nothing(y, x):
        tile = loaded(x, 8)
        if asc.get_block_idx():
            asc.set_atomic_add(I32)
        asc.data_copy(y, tile, 8)
        asc.set_atomic_none()

    def reads(y):
        y.set_value(0, -1) if asc.get_block_idx() else y.get_value(0)

    assert verdicts(adds_nothing, np.zeros(8, np.int32), blocks=2, shortcuts=shortcuts) == {RACE}
    assert verdicts(reads, blocks=2, shortcuts=shortcuts) == {RACE}


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        # A pair stores a value in an element, F flushes the line, and B is a barrier.
        (["0=1", "0=1", "0=1"], {HARMLESS}),
        (["0=1 F 1=2 F", "1=2 0=1", "0=1 1=2"], {HARMLESS}),
        (["0=1", "0=1", "0=2"], {HARMLESS, RACE, LINE}),
        (["0=1 1=2", "0=1"], {HARMLESS, LINE}),
        (["0=1", "0=1 1=2"], {HARMLESS, LINE}),
        (["0=1", "1=-1"], {LINE}),
        (["0=1 F B", "0=1 F B 1=2"], {HARMLESS}),
        (["0=1 F B 1=2", "0=1 F B"], {HARMLESS}),
        (["0=1 B", "0=1 B 0=2"], {HARMLESS, LINE}),
        (["0=1 B 0=2", "0=1 B 0=2"], {HARMLESS}),
        (["0=1 B", "B 0=1"], set()),
        (["0=1 1=2 F B 2=3", "0=1 F B"], {HARMLESS, LINE}),
    ],
    ids=lambda value: str(sorted(value) if isinstance(value, set) else value),
)
def test_a_line_is_safe_only_if_every_core_stores_the_same_in_it(scripts, expected, shortcuts):
    def kernel(y):
        for word in scripts[asc.get_block_idx()].split():
            if word == "F":
                flush(y)
            elif word == "B":
                asc.sync_all()
            else:
                y.set_value(*map(int, word.split("=")))

    assert verdicts(kernel, blocks=len(scripts), shortcuts=shortcuts) == expected
