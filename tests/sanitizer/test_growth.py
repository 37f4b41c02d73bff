"""What the checker keeps does not grow with the number of tiles, and stays exact when it forgets."""

import gc
import tracemalloc

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.memory import Allocation
from ascendrun.device.region import Region
from ascendrun.sanitizer.clocks import Clocks
from ascendrun.sanitizer.footprint import Footprints
from ascendrun.sanitizer.global_races import WRITE, AccessLog, Pattern
from tests.harness import Output, launch, marked_lines, scratch, sync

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


def test_scattered_accesses_do_not_join_into_runs_that_span_everything():
    footprint = Footprints().of(Region(Allocation("y", 4, 32), None, F32, 0, (1,), (4,)))
    pattern, log = Pattern("store", 0, 0, WRITE, footprint, F32), AccessLog(1 << 20)
    for stamp, index in enumerate(np.random.default_rng(0).permutation(2000).tolist(), 1):
        log.record(pattern, ("kernel", 1), 4 * index, stamp, Clocks(0))
    assert len(list(log._rivals(WRITE, 4000, 4004))) <= 3


def test_many_blocks_on_one_place_count_once_each():
    def kernel(y):
        y.set_value(0, 1.0)

    (finding,) = launch(kernel, Output(F32, 1), blocks=400, ignore=["cache-line"]).findings
    assert (finding.kind, finding.count) == ("race", 399)
