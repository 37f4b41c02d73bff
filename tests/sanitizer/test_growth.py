"""What the checker keeps does not grow with the number of tiles, and stays exact when it forgets."""

import gc
import tracemalloc

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, launch, marked_lines, scratch, sync
from tests.sanitizer.effort import calls_made

F32 = asc.float32


def stream(x, y, tiles, rows, in_place, samples):
    pipe, loads, stores = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    pipe.init_buffer(loads, 2, 32 * rows)
    pipe.init_buffer(stores, 2, 32 * rows)
    for tile in range(tiles):
        if tile in (100, tiles - 1):
            gc.collect()
            samples.append(tracemalloc.get_traced_memory()[0])
        local = loads.alloc_tensor(F32)
        asc.data_copy(local, x[8 * tile :], asc.DataCopyParams(rows, 1, tiles - 1, 0))
        loads.enque(local)
        local, result = loads.deque(F32), stores.alloc_tensor(F32)
        asc.adds(result, local, 1.0, 8 * rows)
        loads.free_tensor(local)
        stores.enque(result)
        result = stores.deque(F32)
        asc.data_copy((x if in_place else y)[8 * tile :], result, asc.DataCopyParams(rows, 1, 0, tiles - 1))
        stores.free_tensor(result)


@pytest.mark.parametrize(("rows", "in_place"), [(1, False), (1, True), (3, False)])
def test_a_regular_loop_keeps_nothing_per_tile(rows, in_place):
    tiles, samples = 1500, []
    x = np.zeros(8 * tiles * rows, np.float32)
    tracemalloc.start()
    try:
        outcome = launch(stream, x, x if in_place else Output(F32, x.size), tiles, rows, in_place, samples)
    finally:
        tracemalloc.stop()
    assert outcome.findings == []
    assert samples[1] - samples[0] < 4 * tiles


def test_a_race_with_the_first_of_many_tiles():
    def kernel(y):
        asc.TPipe()
        tmp = scratch(F32, 8)
        asc.duplicate(tmp, 1.0, 8)
        sync(asc.HardEvent.V_MTE3)
        for tile in range(501 if asc.get_block_idx() else 500):
            asc.data_copy(y[8 * (tile + 500 * (1 - asc.get_block_idx())) :], tmp, 8)  # store

    (finding,) = launch(kernel, Output(F32, 8000), blocks=2).findings
    assert (finding.count, "y[4000:4008]" in finding.message) == (1, True)


def test_a_race_behind_a_crowd_of_different_lengths():
    def kernel(y):
        asc.TPipe()
        tmp = scratch(F32, 512)
        for count in range(1, 400):
            asc.duplicate(tmp, 1.0, count)
        sync(asc.HardEvent.V_MTE3)
        asc.duplicate(tmp, 2.0, 3)  # fill
        asc.data_copy(y, tmp, 8)  # store

    assert [marked_lines(finding) for finding in launch(kernel, Output(F32, 8)).findings] == [["fill", "store"]]


def test_a_scattered_store_costs_no_more_after_many_others():
    order, efforts = np.random.default_rng(0).permutation(2000).reshape(10, -1).tolist(), []

    def scatter(y, indices):
        for index in indices:
            y.set_value(index, 1.0)

    def kernel(y):
        for indices in order:
            efforts.append(calls_made(scatter, y, indices))

    assert launch(kernel, Output(F32, 2000)).findings == []
    assert efforts[-1] < 1.2 * efforts[1]


@pytest.mark.parametrize("is_racy", [False, True])
def test_a_permute_costs_the_same_per_row_at_any_size_and_its_races_are_exact(is_racy):
    def kernel(y, tokens):
        asc.TPipe()
        row, core = scratch(F32, 8), asc.get_block_idx()
        asc.duplicate(row, core, 8)
        sync(asc.HardEvent.V_MTE3)
        for token in range(core * tokens // 2, (core + 1) * tokens // 2):
            for head in range(8):
                asc.data_copy(y[8 * (head * tokens + token) :], row, 8)
        if is_racy and core:
            asc.data_copy(y[8 * (3 * tokens + 5) :], row, 8)

    def run(tokens):
        messages.append([each.message for each in launch(kernel, Output(F32, 64 * tokens), tokens, blocks=2).findings])

    messages = []
    small, large = (calls_made(run, tokens) for tokens in (200, 2000))
    assert large < 11 * small
    assert [f"y[{8 * 6005}:{8 * 6006}]" in message for message in messages[1]] == [True] * is_racy


def test_columns_that_fill_a_matrix_take_no_memory_per_byte():
    rows, samples = 256, []

    def kernel(y):
        asc.TPipe()
        tile = scratch(F32, 128 * rows)
        asc.duplicate(tile, 1.0, 128 * rows)
        sync(asc.HardEvent.V_MTE3)
        tracemalloc.start()
        for column in (1, 3, 0, 2):
            asc.data_copy(y[128 * column :], tile, asc.DataCopyParams(rows, 16, 0, 48))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(tile, y, 128 * rows)
        samples.append(tracemalloc.get_traced_memory()[0])

    try:
        assert launch(kernel, Output(F32, 512 * rows)).findings == []
    finally:
        tracemalloc.stop()
    assert samples[0] < 4 * 512 * rows // 2


def test_many_blocks_on_one_place_count_once_each():
    def kernel(y):
        y.set_value(0, 1.0)

    (finding,) = launch(kernel, Output(F32, 1), blocks=400, ignore=["cache-line"]).findings
    assert (finding.kind, finding.count) == ("race", 399)


@pytest.mark.parametrize("repeated", [20, 400])
def test_an_index_that_a_scatter_repeats_is_a_race_however_late(repeated):
    order = np.random.default_rng(0).permutation(500).tolist()
    order[repeated] = order[repeated - 1]

    def kernel(x, y):
        asc.TPipe()
        rows = scratch(F32, 16)
        asc.data_copy(rows, x, 16)
        sync(asc.HardEvent.MTE2_MTE3)
        for turn, at in enumerate(order):
            asc.data_copy(y[8 * at :], rows[turn % 2 * 8 :], 8)

    (finding,) = launch(kernel, np.arange(16, dtype=np.float32), Output(F32, 4000), ignore=["undefined"]).findings
    assert finding.kind == "race" and f"y[{8 * order[repeated]}:" in finding.message


@pytest.mark.parametrize("is_racy", [False, True])
def test_rows_that_all_cores_read_are_updated_after_a_barrier_at_an_even_cost(is_racy):
    def kernel(y, rows):
        asc.TPipe()
        tile, core = scratch(F32, 400), asc.get_block_idx()
        for row in range(0, rows, 50):
            asc.data_copy(tile, y[8 * row :], 400)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.sync_all()
        if is_racy and core < 2:
            asc.data_copy(tile, y[8 * ((rows - 1) * 7919 % rows) :], 8)  # the last row of the last core
        for turn in range(core * rows // 4, (core + 1) * rows // 4):
            place = y[8 * (turn * 7919 % rows) :]
            for dst, src in ((tile, place), (place, tile)):
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
                asc.data_copy(dst, src, 8)

    def run(rows):
        findings = launch(kernel, Output(F32, 8 * rows), rows, blocks=4, ignore=["undefined"]).findings
        assert [each.kind for each in findings] == ["race"] * is_racy

    small, large = (calls_made(run, rows) for rows in (800, 8000))
    assert large < 12 * small


def test_columns_that_fill_a_tile_cost_the_same_each():
    def kernel(x, columns):
        asc.TPipe()
        tile = scratch(F32, 32 * columns)
        for _ in range(3):
            for column in range(columns):
                asc.data_copy(tile[8 * column :], x[32 * column :], asc.DataCopyParams(4, 1, 0, columns - 1))
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    def run(columns):
        assert launch(kernel, np.zeros(32 * columns, np.float32), columns).findings == []

    small, large = (calls_made(run, columns) for columns in (32, 320))
    assert large < 12 * small
