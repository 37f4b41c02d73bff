"""The short cuts for global memory, against models that look at every byte and every access."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.enums import MTE2, MTE3
from ascendrun.device.memory import Allocation
from ascendrun.device.region import Region
from ascendrun.sanitizer import shadow
from ascendrun.sanitizer.clocks import Clocks
from ascendrun.sanitizer.footprint import Footprints
from ascendrun.sanitizer.global_races import READ, WRITE, AccessLog, Pattern

SIZE = 2048


@pytest.mark.parametrize("most_spans", [3, 2048])
@pytest.mark.parametrize("seed", range(20))
def test_dense_and_strided_stores_define_exactly_their_bytes(seed, most_spans, monkeypatch):
    monkeypatch.setattr(shadow, "_MAX_SPANS", most_spans)
    monkeypatch.setattr(shadow, "_MAX_ROWS", 20)
    random, allocation, footprints = np.random.default_rng(seed), Allocation("y", SIZE, SIZE), Footprints()
    state, is_written = shadow.GlobalShadow(allocation), np.zeros(SIZE, bool)
    for _ in range(40):
        base, rows, width, gap = (int(each) for each in random.integers((0, 1, 1, 0), (SIZE - 512, 8, 40, 24)))
        if rows == 1:
            state.define(base, base + width)
        else:
            region = Region(allocation, None, asc.uint8, 0, (rows, width), (width + gap, 1))
            state.define_region(region, footprints.of(region), base)
        for row in range(rows):
            is_written[base + row * (width + gap) :][:width] = True
        assert state.is_defined(base, base + width)
    for start in random.permutation(SIZE - 8).tolist():
        assert state.is_defined(start, start + 8) == is_written[start : start + 8].all()
    assert np.array_equal(state.marks == shadow.DEFINED, is_written)


def test_columns_that_fill_a_matrix_need_no_marks():
    allocation = Allocation("y", SIZE, SIZE)
    state, column = shadow.GlobalShadow(allocation), Region(allocation, None, asc.uint8, 0, (32, 16), (64, 1))
    for base in (16, 48, 0, 32):
        state.define_region(column, Footprints().of(column), base)
    assert state.is_defined(0, SIZE)
    assert state._marks is None


@pytest.mark.parametrize(("stores_awaited", "unchecked"), [(0, 1), (1, 2), (2, 3)])
def test_a_run_of_loads_goes_unchecked_only_over_stores_that_it_waited_for(stores_awaited, unchecked):
    tile = Footprints().of(Region(Allocation("y", SIZE, SIZE), None, asc.uint8, 0, (32,), (1,)))
    log, clocks = AccessLog(SIZE), Clocks(0)
    for stamp, low in ((1, 128), (2, 160)):
        log.record(Pattern("store", 0, MTE3, WRITE, tile, asc.uint8), ("kernel", stamp), low, stamp, clocks)
    clocks.of_pipe[MTE2][MTE3] = stores_awaited
    for index in range(3):
        log.record(Pattern("load", 0, MTE2, READ, tile, asc.uint8), ("kernel", 3), 32 * index, index + 1, clocks)
    assert log.open_run.free_count == unchecked
