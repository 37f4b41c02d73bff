"""Atomic modes, fills of global memory and the data cache."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, launch, marked_lines, scratch, sync

ROWS = np.array([[3, -7, 0, 9, 1, 1, 2, -2], [5, -9, 4, 2, 1, 0, 8, -1], [-4, -8, 6, 7, 1, 3, 0, -3]])


def combine_rows(before, after, dtype=np.float32):
    """Three cores store a row each over one output, which starts as zeros."""

    def kernel(x, y):
        asc.TPipe()
        if asc.get_block_idx() == 0:
            asc.fill(y, 8, 0)
        asc.sync_all()
        row = scratch(x.dtype, 8)
        asc.data_copy(row, x[8 * asc.get_block_idx() :], 8)
        sync(asc.HardEvent.MTE2_MTE3)
        before(x.dtype)  # mode
        asc.data_copy(y, row, 8)
        after()

    return launch(kernel, ROWS.astype(dtype), Output(getattr(asc, np.dtype(dtype).name), 8), blocks=3)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize(("mode", "model"), [("add", np.sum), ("max", np.max), ("min", np.min)])
def test_atomic_stores_combine_and_do_not_race(mode, model, dtype):
    outcome = combine_rows(getattr(asc, f"set_atomic_{mode}"), asc.set_atomic_none, dtype)
    assert outcome.findings == []
    assert outcome.outputs[0].tolist() == model(ROWS, axis=0, initial=0).tolist()


def test_set_atomic_type_keeps_the_operation():
    def before(dtype):
        asc.set_atomic_add(asc.float16)
        asc.set_atomic_type(dtype)

    outcome = combine_rows(before, asc.init_soc_state)
    assert (outcome.findings, outcome.outputs[0].tolist()) == ([], ROWS.sum(axis=0).tolist())


def test_an_atomic_mode_left_on_is_a_warning():
    [finding] = combine_rows(asc.set_atomic_add, lambda: None).findings
    assert (finding.kind, finding.severity, marked_lines(finding)) == ("flag", "warning", ["mode"])


def test_atomic_modes_refuse_other_types():
    assert (
        "does not take uint32" in combine_rows(asc.set_atomic_add, asc.set_atomic_none, np.uint32).findings[0].message
    )


@pytest.mark.parametrize("size", [1, 13, 40000])
@pytest.mark.parametrize("call", ["fill", "init_global_memory", "init_output"])
def test_a_fill_writes_exactly_its_elements(call, size):
    def kernel(y):
        asc.TPipe()
        y.set_value(0, 1)
        y.set_value(size + 1, 2)
        getattr(asc, call)(y[1:], size, -2.5)

    outcome = launch(kernel, Output(asc.float32, size + 2))
    assert (outcome.findings, outcome.outputs[0].tolist()) == ([], [1, *[-2.5] * size, 2])


@pytest.mark.parametrize(("second", "waits", "races"), [(-1, False, True), (-1, True, False), (0, False, False)])
def test_two_fills_share_their_scratch(second, waits, races):
    def kernel(a, b):
        asc.TPipe()
        asc.fill(a, 8, 0)  # first
        if waits:
            sync(asc.HardEvent.MTE3_V)
        asc.fill(b, 20, second)  # second

    outcome = launch(kernel, Output(asc.int32, 8), Output(asc.int32, 20))
    assert [(f.kind, sorted(marked_lines(f))) for f in outcome.findings] == [("race", ["first", "second"])] * races
    assert [out.tolist() for out in outcome.outputs] == [[0] * 8, [second] * 20]


@pytest.mark.parametrize(("waits", "kinds"), [(False, {"race"}), (True, set())])
def test_a_buffer_set_up_after_a_fill_lies_over_its_scratch(waits, kinds):
    def kernel(x, y):
        asc.TPipe()
        asc.fill(y, 8, 0)
        if waits:
            sync(asc.HardEvent.MTE3_MTE2)
        asc.data_copy(scratch(asc.int32, 8), x, 8)

    assert set(launch(kernel, np.ones(8, np.int32), Output(asc.int32, 8)).kinds) == kinds


def test_a_fill_of_negative_size_is_reported_and_ends():
    def kernel(y):
        asc.TPipe()
        asc.fill(y, -5, 0)

    assert launch(kernel, Output(asc.int32, 8)).kinds == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("flush", "kinds"),
    [
        (lambda y: None, ["cache-line"]),
        (lambda y: asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, y), []),
        (lambda y: asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, y[16:]), ["cache-line"]),
        (lambda y: asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, y[16:]), []),
        (lambda y: asc.data_cache_clean_and_invalid(asc.CacheLine(0), asc.DcciDst.CACHELINE_OUT, y), []),
        (lambda y: asc.data_cache_clean_and_invalid(asc.CacheLine(0), asc.DcciDst.CACHELINE_UB, y), ["cache-line"]),
    ],
)
def test_cores_may_take_turns_with_a_line_if_they_flush_it(flush, kinds):
    def kernel(y):
        for turn in range(2):
            if turn == asc.get_block_idx():
                y.set_value(turn, 1)
                flush(y)
            asc.sync_all()

    assert launch(kernel, np.zeros(32, np.int32), blocks=2).kinds == kinds


def test_stores_past_the_cache_may_share_a_line():
    def kernel(x, y):
        index = asc.get_block_idx()
        asc.data_cache_preload(x.reinterpret_cast(asc.uint64), 0)
        asc.write_gm_bypass_dcache(y.get_phy_addr(index), asc.read_gm_bypass_dcache(x.get_phy_addr(index)) * 2)

    outcome = launch(kernel, np.array([3, -4, 5], np.int32), Output(asc.int32, 3), blocks=3)
    assert (outcome.findings, outcome.outputs[0].tolist()) == ([], [6, -8, 10])


@pytest.mark.parametrize(("length", "kinds"), [(7, []), (8, ["illegal-operand"])])
def test_a_code_preload_must_fit_the_cache(length, kinds):
    assert launch(lambda: asc.icache_preload(length)).kinds == kinds
