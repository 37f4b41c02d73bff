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
