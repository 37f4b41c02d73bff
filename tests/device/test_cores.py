"""Several cores: their indices, their order, and the flags between them."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import launch, sync

TYPES, PIPE = asc.KernelType, asc.PipeID.PIPE_MTE3


def name():
    return f"{'cube' if asc.is_cube_core() else 'vector'}{asc.get_block_idx()}"


def passings(meet, kernel_type, blocks=2):
    """For each core, the cores that had arrived at `meet` by the time that it came out."""
    arrived, seen = set(), {}

    def kernel():
        arrived.add(name())
        meet()
        seen[name()] = set(arrived)

    assert launch(kernel, blocks=blocks, kernel_type=kernel_type).findings == []
    return seen


@pytest.mark.parametrize(
    ("kernel_type", "expected"),
    [
        (TYPES.AIV_ONLY, {"vector0": (0, 1), "vector1": (0, 1)}),
        (TYPES.MIX_AIC_1_1, dict.fromkeys(["vector0", "vector1", "cube0", "cube1"], (0, 1))),
        (TYPES.MIX_AIC_1_2, {**{f"vector{n}": (n % 2, 2) for n in range(4)}, "cube0": (0, 1), "cube1": (0, 1)}),
    ],
)
def test_block_indices(kernel_type, expected):
    seen, counts = {}, set()

    def kernel():
        seen[name()] = asc.get_sub_block_idx(), asc.get_task_ratio()
        counts.add(asc.get_block_num())

    launch(kernel, blocks=2, kernel_type=kernel_type)
    assert (seen, counts) == (expected, {2})


def meet_in_mode(mode):
    if not asc.is_cube_core() or mode == 0:
        asc.cross_core_set_flag(1, mode, PIPE)
        asc.cross_core_wait_flag(1)


def test_mode_0_joins_the_cores_of_one_kind():
    seen = passings(lambda: meet_in_mode(0), TYPES.MIX_AIC_1_2)
    assert all(seen[f"vector{n}"] >= {"vector0", "vector1", "vector2", "vector3"} for n in range(4))
    assert seen["cube0"] >= {"cube0", "cube1"}


@pytest.mark.parametrize(("setters", "kinds"), [({0, 1}, []), ({0, 2}, ["deadlock"])])
def test_mode_1_joins_the_two_vector_cores_of_a_block(setters, kinds):
    def kernel():
        if asc.get_block_idx() in setters:
            meet_in_mode(1)

    assert launch(kernel, blocks=2, kernel_type=TYPES.MIX_AIC_1_2).kinds == kinds


@pytest.mark.parametrize(("answering", "kinds"), [({0, 1}, []), ({0}, ["deadlock"])])
def test_in_mode_2_the_cube_core_releases_both_vector_cores_and_needs_both(answering, kinds):
    order = []

    def kernel():
        if asc.is_cube_core():
            order.append("cube sets")
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
            asc.cross_core_wait_flag(1)
        else:
            asc.cross_core_wait_flag(16)  # ids are cut to four bits
            order.append(name())
            if asc.get_sub_block_idx() in answering:
                asc.cross_core_set_flag(1, 2, PIPE)

    assert launch(kernel, kernel_type=TYPES.MIX_AIC_1_2).kinds == kinds
    assert order == ["cube sets", "vector0", "vector1"]


@pytest.mark.parametrize(("sets", "waits", "words"), [(15, 15, None), (16, 16, "limit is 15"), (2, 1, "still set")])
def test_a_flag_is_a_counter(sets, waits, words):
    def kernel():
        for _ in range(sets if asc.is_cube_core() else 0):
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        for _ in range(0 if asc.is_cube_core() else waits):
            asc.cross_core_wait_flag(0)

    findings = launch(kernel, kernel_type=TYPES.MIX_AIC_1_1).findings
    assert [words in finding.message for finding in findings] == ([True] if words else [])


@pytest.mark.parametrize(("mode", "pipe"), [(3, PIPE), (4, PIPE), (0, asc.PipeID.PIPE_S)])
def test_modes_and_pipes_that_a2_lacks(mode, pipe):
    assert launch(lambda: asc.cross_core_set_flag(0, mode, pipe)).kinds == ["illegal-operand"]


@pytest.mark.parametrize(
    ("kernel_type", "cores"), [(TYPES.AIV_ONLY, 3), (TYPES.MIX_AIC_1_1, 6), (TYPES.MIX_AIC_1_2, 9)]
)
def test_nobody_leaves_sync_all_before_everybody_arrives(kernel_type, cores):
    seen = passings(lambda: asc.sync_all(kernel_type is TYPES.AIV_ONLY), kernel_type, blocks=3)
    assert [len(arrived) for arrived in seen.values()] == [cores] * cores


def test_the_mixed_sync_all_hangs_a_vector_kernel():
    assert launch(lambda: asc.sync_all(False), blocks=2).kinds == ["deadlock"]


def test_a_deadlock_names_who_waits_and_who_returned():
    [finding] = launch(lambda: [asc.sync_all() for _ in range(2 - asc.get_block_idx())], blocks=2).findings
    assert "core 0 waits in SyncAll (call 2); core 1 has returned" in finding.message


def test_more_blocks_than_cores_all_run_but_cannot_meet():
    indices = []
    launch(lambda: indices.append(asc.get_block_idx()), blocks=100)
    assert indices == list(range(100))
    assert launch(lambda: asc.sync_all(), blocks=40, soc="910B4").findings == []
    [finding] = launch(lambda: asc.sync_all(), blocks=41, soc="910B4").findings
    assert (finding.kind, "1 of 41 blocks cannot start" in finding.message) == ("deadlock", True)


def test_cores_run_in_the_same_order_every_time():
    def trace():
        steps = []

        def kernel():
            for turn in range(3):
                steps.append((name(), turn))
                asc.sync_all(False)

        launch(kernel, blocks=3, kernel_type=TYPES.MIX_AIC_1_2)
        return steps

    first = trace()
    assert (len(first), trace()) == (27, first)


def poll_two_words(cells):
    return cells.get_value(0) + cells.get_value(1)


def poll_and_store(cells):
    cells.set_value(16, 1)
    return cells.get_value(0)


def poll_by_copy(cells):
    row = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 8)
    asc.data_copy(row, cells, 8)
    sync(asc.HardEvent.MTE2_S)
    return row.get_value(0)


@pytest.mark.parametrize("poll", [lambda cells: cells.get_value(0), poll_two_words, poll_and_store, poll_by_copy])
def test_a_spinning_core_lets_the_others_run(poll):
    released = []

    def kernel(cells):
        if asc.get_block_idx() == 1:
            cells.set_value(0, 1)
        else:
            released.append(any(poll(cells) for _ in range(5000)))

    launch(kernel, np.zeros(32, np.int32), blocks=2, check=False)
    assert released == [True]
