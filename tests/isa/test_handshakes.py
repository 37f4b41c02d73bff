"""Synchronisation through global memory, and the rarer ways to order work."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, launch, scratch, sync


def store_block(dst, value):
    row = scratch(asc.int32, 8)
    for index in range(8):
        row.set_value(index, value)
    asc.data_copy(dst, row, 8)


def load_word(src):
    row = scratch(asc.int32, 8)
    asc.data_copy(row, src, 8)
    return row.get_value(0)


def rotate(workspace, blocks=3, used=0, rounds=2, prepare=lambda gm: None):
    """In each round every core takes the value of the next one."""
    cores, seen = used or blocks, {}

    def kernel(gm, cells):
        asc.TPipe()
        own = value = asc.get_block_idx()
        if own >= cores:
            return
        prepare(gm)
        ub = scratch(asc.int32, 8 * blocks)
        for _ in range(rounds):
            store_block(cells[8 * own :], value)
            asc.sync_all(gm, ub, used)
            value = load_word(cells[8 * ((own + 1) % cores) :])
            asc.sync_all(gm, ub, used)
        seen[own] = value

    return launch(kernel, workspace, np.zeros(8 * blocks, np.int32), blocks=blocks), seen


@pytest.mark.parametrize(("blocks", "used"), [(3, 0), (5, 3)])
def test_software_sync_all_orders_the_cores(blocks, used):
    outcome, seen = rotate(np.zeros(24, np.int32), blocks, used)
    assert (outcome.findings, seen) == ([], {0: 2, 1: 0, 2: 1})


def test_every_core_may_zero_the_workspace_first():
    def zero(gm):
        asc.fill(gm, 24, 0)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    _, seen = rotate(np.full(24, 7, np.int32), prepare=zero)
    assert seen == {0: 2, 1: 0, 2: 1}


def test_a_dirty_workspace_lets_a_core_through_early():
    assert "race" in rotate(np.repeat(np.array([0, 9, 9], np.int32), 8), rounds=1)[0].kinds


def test_the_workspace_must_be_written_and_large_enough():
    assert any("a scalar read of gm[0" in finding.message for finding in rotate(Output(asc.int32, 24))[0].findings)
    assert "needs bytes 0:96 of gm, which has 64" in rotate(np.zeros(16, np.int32))[0].findings[0].message


def test_software_sync_all_needs_every_core_and_enough_ub():
    def kernel(gm, words, callers):
        asc.TPipe()
        if asc.get_block_idx() < callers:
            asc.sync_all(gm, scratch(asc.int32, words))

    assert launch(kernel, np.zeros(16, np.int32), 16, 1, blocks=2).kinds == ["deadlock"]
    assert launch(kernel, np.zeros(16, np.int32), 8, 2, blocks=2).kinds == ["out-of-bounds"]


@pytest.mark.parametrize(("awaited_event", "kinds", "values"), [(1, [], [10, 11]), (0, ["deadlock"], [])])
def test_ib_wait_follows_the_matching_ib_set(awaited_event, kinds, values):
    seen = []

    def kernel(gm, cells):
        asc.TPipe()
        ub = scratch(asc.int32, 8)
        for turn in range(2):
            if asc.get_block_idx() == 1:
                store_block(cells[8 * turn :], 10 + turn)
                asc.ib_set(gm, ub, 1, 1)
            else:
                asc.ib_wait(gm, ub, 1, awaited_event)
                seen.append(load_word(cells[8 * turn :]))

    assert (launch(kernel, np.zeros(32, np.int32), np.zeros(16, np.int32), blocks=2).kinds, seen) == (kinds, values)


def test_ordered_blocks_take_turns_round_by_round():
    turns = []

    def kernel(gm, cell):
        asc.TPipe()
        ub = scratch(asc.int32, 8 * 3 + 8)
        asc.init_determine_compute_workspace(gm, ub)
        for _ in range(2):
            asc.wait_pre_block(gm, ub)
            turns.append((asc.get_block_idx(), load_word(cell)))
            store_block(cell, turns[-1][1] + 1)
            asc.notify_next_block(gm, ub)

    assert launch(kernel, np.full(24, 5, np.int32), np.zeros(8, np.int32), blocks=3).findings == []
    assert turns == [(0, 0), (1, 1), (2, 2), (0, 3), (1, 4), (2, 5)]


def test_a_turn_that_is_never_passed_on_is_a_deadlock():
    def kernel(gm):
        asc.TPipe()
        ub = scratch(asc.int32, 24)
        asc.init_determine_compute_workspace(gm, ub)
        asc.wait_pre_block(gm, ub)

    [finding] = launch(kernel, np.zeros(16, np.int32), blocks=2).findings
    assert (finding.kind, "core 1 waits in WaitPreBlock" in finding.message) == ("deadlock", True)


def by_tque_sync():
    event = asc.TQueSync(asc.PipeID.PIPE_S, asc.PipeID.PIPE_MTE3)
    event.set_flag(0)
    event.wait_flag(0)


@pytest.mark.parametrize(
    ("order", "kinds"),
    [
        (lambda: (asc.wait_pre_task_end(), asc.set_next_task_start()), ["race"]),
        (by_tque_sync, []),
        (lambda: asc.data_sync_barrier(asc.MemDsbT.UB), []),
        (lambda: sync(asc.HardEvent.S_MTE3), []),
    ],
)
def test_what_orders_a_scalar_store_before_a_copy(order, kinds):
    def kernel(y):
        asc.TPipe()
        row = scratch(asc.int32, 8)
        row.set_value(0, 1)
        order()
        asc.data_copy_pad(y, row, asc.DataCopyExtParams(1, 4))

    assert launch(kernel, Output(asc.int32, 1), auto_sync=False).kinds == kinds


def test_the_oldest_flag_spellings():
    order = []

    def kernel():
        if asc.is_cube_core():
            order.append(asc.getffst_msg(2, 3))
            asc.ffts_cross_core_sync(asc.PipeID.PIPE_FIX, order[0])
            asc.wait_event(4)
            order.append("cube")
        else:
            asc.wait_flag_dev(3)
            order.append("vector")
            asc.notify_event(4, asc.PipeID.PIPE_MTE3)

    assert launch(kernel, kernel_type=asc.KernelType.MIX_AIC_1_2).findings == []
    assert order == [0x321, "vector", "vector", "cube"]
