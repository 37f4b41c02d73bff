"""The short cuts for global memory, against models that look at every byte and every access."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import Allocation
from ascendrun.sanitizer.ranges.footprint import Footprints
from ascendrun.sanitizer.undefined import shadow
from tests.harness import launch, marked_lines, scratch, sync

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


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("stores_awaited", "racing"), [(0, ["first", "second"]), (1, ["second"]), (2, [])])
def test_a_run_of_loads_goes_unchecked_only_over_stores_that_it_waited_for(step, stores_awaited, racing):
    def kernel(y):
        asc.TPipe()
        tile, tiles = scratch(asc.float32, 8), scratch(asc.float32, 8 * 64)
        asc.duplicate(tile, 1.0, 8)
        sync(asc.HardEvent.V_MTE3)
        asc.data_copy(y[8 * 32 + 64 * step :], tile, 8)  # first
        if stores_awaited == 1:
            sync(asc.HardEvent.MTE3_MTE2)
        asc.data_copy(y[8 * 32 + 128 * step :], tile, 8)  # second
        if stores_awaited == 2:
            sync(asc.HardEvent.MTE3_MTE2)
        for index in range(64)[::step]:
            asc.data_copy(tiles[8 * index :], y[8 * index :], 8)  # load

    findings = launch(kernel, np.ones(8 * 64, np.float32)).findings
    assert [marked_lines(finding) for finding in findings] == [[store, "load"] for store in racing]
