"""Loops that walk through global memory in either direction, and off either end."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.runtime import Options, Runtime
from tests.harness import Output, global_tensor, launch, marked_lines, scratch, sync

F32, TILE = asc.float32, 8


def copy_tiles(x, y, loads, stores):
    pipe, queue = asc.TPipe(), asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 1, 4 * TILE)
    for load, store in zip(loads, stores, strict=True):
        tile = queue.alloc_tensor(F32)
        asc.data_copy(tile, x[TILE * load :], TILE)  # load
        queue.enque(tile)
        tile = queue.deque(F32)
        asc.data_copy(y[TILE * store :], tile, TILE)  # store
        queue.free_tensor(tile)


def copy_elements(x, y, loads, stores):
    for load, store in zip(loads, stores, strict=True):
        value = x.get_value(TILE * load)  # load
        y.set_value(TILE * store, value)  # store


def strays(findings):
    return {marked_lines(each)[-1]: each.count for each in findings if each.kind == "out-of-bounds"}


@pytest.mark.parametrize("kernel", [copy_tiles, copy_elements])
@pytest.mark.parametrize("tiles", [8, 400])
@pytest.mark.parametrize("step", [1, -1, 2, -2, 7, -7])
@pytest.mark.parametrize(("before", "after"), [(0, 0), (1, 0), (30, 0), (0, 2), (0, 30), (30, 30)])
def test_every_access_outside_is_counted(kernel, tiles, step, before, after):
    walk = [tile for tile in range(-before, tiles + after)[::step] if tile != tiles]  # that one is in the padding
    outside = sum(not 0 <= tile < tiles for tile in walk)
    x = np.ones(TILE * tiles, np.float32)
    outcome = launch(kernel, x, x, walk, walk)
    assert strays(outcome.findings) == ({"load": outside, "store": outside} if outside else {})
    assert set(outcome.kinds) <= {"out-of-bounds"}


@pytest.mark.parametrize("kernel", [copy_tiles, copy_elements])
@pytest.mark.parametrize("place", [-1, 101])
def test_a_load_that_stays_outside_is_counted_every_time(kernel, place):
    x = np.ones(TILE * 100, np.float32)
    assert strays(launch(kernel, x, x, [place] * 100, range(100)).findings) == {"load": 100}


@pytest.mark.parametrize("kernel", [copy_tiles, copy_elements])
@pytest.mark.parametrize("walk", [range(-50, 50), range(49, -51, -1), [0] * 100])
def test_a_walk_through_freed_memory_is_counted_every_time(kernel, walk):
    def entry(x, y):
        kernel(global_tensor(x), global_tensor(y), walk, range(100))

    with Runtime(DEFAULT_SOC, Options()) as runtime:
        x, y = (runtime.malloc(4 * TILE * 100, name).view(F32) for name in "xy")
        runtime.free(x)
        asc.jit(entry)[1, runtime.create_stream()](x, y)
        assert strays(runtime.report.findings) == {"load": 100}


@pytest.mark.parametrize("step", [1, -1])
def test_a_long_walk_defines_exactly_what_it_stores(step):
    walk = range(3, 397)[::step]
    (finding,) = launch(copy_tiles, np.ones(TILE * 400, np.float32), Output(F32, TILE * 400), walk, walk).findings
    assert "the host reads y[0:24] and 24 more elements, which nothing wrote" in finding.message


@pytest.mark.parametrize("step", [1, -1])
def test_a_long_walk_meets_another_core_in_its_path(step):
    def kernel(x, y):
        if asc.get_block_idx():
            return copy_tiles(x, y, range(400)[::step], range(400)[::step])
        asc.TPipe()
        tile = scratch(F32, TILE)
        asc.duplicate(tile, 1.0, TILE)
        sync(asc.HardEvent.V_MTE3)
        asc.data_copy(y[TILE * 200 :], tile, TILE)  # other

    (finding,) = launch(kernel, np.ones(TILE * 400, np.float32), Output(F32, TILE * 400), blocks=2).findings
    assert (marked_lines(finding), finding.count) == (["other", "store"], 1)
    assert "y[1600:1608]" in finding.message


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize(("walk", "place"), [(range(-2, 8), -1), (range(11, -1, -1), 7), ([-1], -1)])
def test_bytes_shared_outside_an_allocation_hide_no_race_inside(rows, walk, place):
    def kernel(y):
        asc.TPipe()
        tile, other = scratch(F32, 4 * TILE), scratch(F32, 4 * TILE)
        asc.duplicate(tile, 1.0, 4 * TILE)
        sync(asc.HardEvent.V_MTE3)
        for index in walk:
            asc.pipe_barrier(asc.PipeID.PIPE_MTE3)
            asc.data_copy(y[TILE * index :], tile, asc.DataCopyParams(2, 1, 0, 1))  # store
        asc.data_copy(other, y[TILE * place :], asc.DataCopyParams(rows, 3 if rows == 1 else 1, 1, 0))  # load

    findings = launch(kernel, np.ones(TILE * 8, np.float32)).findings
    assert [marked_lines(finding) for finding in findings if finding.kind == "race"] == [["store", "load"]]


@pytest.mark.parametrize("walk", [range(-50, 50), range(49, -51, -1), [0] * 100])
def test_stores_to_freed_memory_are_counted_every_time(walk):
    def entry(x, y):
        copy_tiles(global_tensor(x), global_tensor(y), range(100), walk)

    with Runtime(DEFAULT_SOC, Options()) as runtime:
        x, y = (runtime.malloc(4 * TILE * 100, name).view(F32) for name in "xy")
        runtime.memcpy_to_device(x, np.ones(TILE * 100, np.float32))
        runtime.free(y)
        asc.jit(entry)[1, runtime.create_stream()](x, y)
        assert strays(runtime.report.findings) == {"store": 100}
