"""Each racy kernel is reported at its two lines, and its repaired twin is silent."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, launch, marked_lines, scratch, sync

F32, Event, Position = asc.float32, asc.HardEvent, asc.TPosition
X = np.arange(64, dtype=np.float32)
MIXED = asc.KernelType.MIX_AIC_1_2


def assert_one_race(outcome, lines, *phrases):
    (finding,) = outcome.findings
    assert (finding.kind, finding.severity, marked_lines(finding)) == ("race", "error", lines)
    for phrase in phrases:
        assert phrase in finding.message + finding.help


def store_from_input_queue(x, y, slots, tiles, bound):
    queue = asc.TQueBind(Position.VECIN, Position.VECOUT, 1) if bound else asc.TQue(Position.VECIN, 1)
    asc.TPipe().init_buffer(queue, slots, 32)
    for tile in range(tiles):
        local = queue.alloc_tensor(F32)
        asc.data_copy(local, x[8 * tile :], 8)  # load
        queue.enque(local)
        local = queue.deque(F32)
        if not bound:
            sync(Event.MTE2_MTE3)
        asc.data_copy(y[8 * tile :], local, 8)  # store
        queue.free_tensor(local)


@pytest.mark.parametrize(("slots", "tiles"), [(1, 2), (2, 3)])
def test_an_input_queue_does_not_protect_a_store(slots, tiles):
    racy = launch(store_from_input_queue, X, Output(F32, 8 * tiles), slots, tiles, False)
    assert_one_race(racy, ["store", "load"], "queue[0:8]", "VECIN queue orders only MTE2 and V", "MTE3_MTE2")
    assert racy.outputs[0].tolist() == X[: 8 * tiles].tolist()
    assert launch(store_from_input_queue, X, Output(F32, 8 * tiles), slots, tiles, True).findings == []
    assert launch(store_from_input_queue, X, Output(F32, 8 * slots), slots, slots, False).findings == []


def refill_scratch(y, back_event):
    asc.TPipe()
    tmp = scratch(F32, 8)
    for turn in range(2):
        asc.duplicate(tmp, float(turn), 8)  # fill
        sync(Event.V_MTE3)
        asc.data_copy(y[8 * turn :], tmp, 8)  # store
        if back_event:
            sync(back_event)


@pytest.mark.parametrize("wrong_event", [None, Event.MTE3_MTE2, Event.MTE2_V, Event.V_MTE3])
def test_computing_into_a_buffer_that_is_being_stored(wrong_event):
    assert_one_race(launch(refill_scratch, Output(F32, 16), wrong_event), ["store", "fill"], "MTE3_V")


@pytest.mark.parametrize("event", [Event.MTE3_V, Event.MTE3_S])
def test_an_event_or_a_waiting_scalar_unit_orders_the_refill(event):
    assert launch(refill_scratch, Output(F32, 16), event).findings == []


def test_a_chain_of_events_orders_its_ends():
    def kernel(x, y):
        asc.TPipe()
        tmp = scratch(F32, 8)
        asc.data_copy(tmp, x, 8)
        sync(Event.MTE2_V)
        sync(Event.V_MTE3)
        asc.data_copy(y, tmp, 8)

    assert launch(kernel, X, Output(F32, 8)).findings == []


def test_an_event_covers_only_work_before_its_set():
    def kernel(x):
        asc.TPipe()
        tmp = scratch(F32, 8)
        asc.set_flag(Event.MTE2_V, 0)
        asc.data_copy(tmp, x, 8)  # load
        asc.wait_flag(Event.MTE2_V, 0)
        asc.adds(tmp, tmp, 1.0, 8)  # compute

    assert_one_race(launch(kernel, X), ["load", "compute"])


def test_an_event_on_a_path_that_the_tail_does_not_take():
    def kernel(x, y, count):
        asc.TPipe()
        tmp = scratch(F32, 64)
        asc.data_copy(tmp, x, count)  # load
        if count == 64:
            sync(Event.MTE2_MTE3)
        asc.data_copy(y, tmp, count)  # store

    assert_one_race(launch(kernel, X, Output(F32, 8), 8), ["load", "store"])
    assert launch(kernel, X, Output(F32, 64), 64).findings == []


def dependent_vector_calls(barrier):
    asc.TPipe()
    wide, narrow = scratch(F32, 128), scratch(asc.float16, 128)
    asc.duplicate(wide, 0.0, 128)  # first
    if barrier:
        asc.pipe_barrier(asc.PipeID.PIPE_V)
    asc.cast(wide, narrow, asc.RoundMode.CAST_NONE, 128)  # second


def test_vector_hazards_count_only_without_auto_sync_and_only_on_a2():
    assert_one_race(launch(dependent_vector_calls, False, auto_sync=False), ["first", "second"], "auto-sync")
    assert launch(dependent_vector_calls, True, auto_sync=False).findings == []
    assert launch(dependent_vector_calls, False).findings == []
    assert launch(dependent_vector_calls, False, auto_sync=False, soc="950PR").findings == []


def scalar_round_trip(x, y, events):
    asc.TPipe()
    source, target = scratch(F32, 8), scratch(F32, 8)
    asc.data_copy(source, x, 8)  # load
    if events:
        sync(Event.MTE2_S)
    for index in range(8):
        value = source.get_value(index)  # get
        target.set_value(index, value)  # set
    if events:
        sync(Event.S_MTE3)
    asc.data_copy(y, target, 8)  # store


def test_scalar_hazards_count_only_without_auto_sync():
    racy = launch(scalar_round_trip, X, Output(F32, 8), False, auto_sync=False)
    assert [marked_lines(finding) for finding in racy.findings] == [["load", "get"], ["set", "store"]]
    assert launch(scalar_round_trip, X, Output(F32, 8), True, auto_sync=False).findings == []
    assert launch(scalar_round_trip, X, Output(F32, 8), False).findings == []


def test_the_wait_that_auto_sync_inserts_orders_later_instructions():
    def kernel(x, peeks):
        asc.TPipe()
        tmp = scratch(F32, 8)
        asc.data_copy(tmp, x, 8)  # load
        asc.muls(tmp, tmp, tmp.get_value(3) if peeks else 3.0, 8)  # compute

    assert launch(kernel, X, True).findings == []
    assert_one_race(launch(kernel, X, False), ["load", "compute"])


def test_storing_a_fill_at_once():
    def kernel(y, waits):
        asc.TPipe()
        tmp = scratch(F32, 8)
        asc.duplicate(tmp, 1.0, 8)  # fill
        if waits:
            sync(Event.V_MTE3)
        asc.data_copy(y, tmp, 8)  # store

    assert_one_race(launch(kernel, Output(F32, 8), False), ["fill", "store"], "V_MTE3")
    assert launch(kernel, Output(F32, 8), True).findings == []


def test_pipes_race_in_global_memory_too():
    def kernel(workspace, waits):
        asc.TPipe()
        loaded, filled = scratch(F32, 8), scratch(F32, 8)
        asc.duplicate(filled, 1.0, 8)
        sync(Event.V_MTE3)
        asc.data_copy(loaded, workspace, 8)  # load
        if waits:
            sync(Event.MTE2_MTE3)
        asc.data_copy(workspace, filled, 8)  # store

    assert_one_race(launch(kernel, X, False), ["load", "store"], "workspace[0:8]", "MTE2_MTE3")
    assert launch(kernel, X, True).findings == []


def test_two_loads_into_one_place_need_a_barrier():
    def kernel(x, barrier):
        asc.TPipe()
        tmp = scratch(F32, 16)
        asc.data_copy(tmp, x, 16)  # first
        if barrier:
            asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
        asc.data_copy(tmp[8:], x, 8)  # second

    assert_one_race(launch(kernel, X, False), ["first", "second"], "[8:16]", "PIPE_MTE2")
    assert launch(kernel, X, True).findings == []


@pytest.mark.parametrize(("lanes", "races"), [(0xFF00FF00, False), (0xFF01FF00, True)])
def test_strides_and_masks_are_exact(lanes, races):
    def kernel(x):
        asc.TPipe()
        tmp = scratch(F32, 64)
        asc.data_copy(tmp, x, asc.DataCopyParams(2, 1, 0, 1))  # load
        asc.adds(tmp, tmp, 1.0, [lanes, 0], 1, asc.UnaryRepeatParams())  # compute

    if races:
        assert_one_race(launch(kernel, X), ["load", "compute"], "[16:17]")
    else:
        assert launch(kernel, X).findings == []


def store_share(y, stride, length):
    asc.TPipe()
    tmp = scratch(F32, 8)
    asc.duplicate(tmp, float(asc.get_block_idx()), 8)
    sync(Event.V_MTE3)
    asc.data_copy_pad(y[asc.get_block_idx() * stride :], tmp, asc.DataCopyExtParams(1, 4 * length))  # store


def test_cores_may_share_a_32_byte_unit_but_not_a_byte():
    assert launch(store_share, Output(F32, 8), 1, 1, blocks=8).findings == []
    racy = launch(store_share, Output(F32, 9), 1, 2, blocks=8)
    assert_one_race(racy, ["store", "store"], "y[1:2]", "on core 0", "(core 1 and 6 more)")
    assert racy.findings[0].count == 7


def test_a_mistaken_row_pitch_makes_cores_collide():
    def kernel(y, gap):
        asc.TPipe()
        tmp = scratch(F32, 32)
        asc.duplicate(tmp, 1.0, 32)
        sync(Event.V_MTE3)
        asc.data_copy_pad(y[8 * asc.get_block_idx() :], tmp, asc.DataCopyExtParams(4, 32, 0, gap))  # store

    assert_one_race(launch(kernel, X, 1, blocks=2), ["store", "store"])
    assert launch(kernel, X, 32, blocks=2).findings == []


def accumulate(total, plain_core):
    asc.TPipe()
    tmp = scratch(F32, 8)
    asc.duplicate(tmp, 1.0, 8)
    sync(Event.V_MTE3)
    if asc.get_block_idx() == plain_core:
        asc.data_copy(total, tmp, 8)  # plain
        return
    asc.set_atomic_add(F32)
    asc.data_copy(total, tmp, 8)  # atomic
    asc.disable_dma_atomic()


def test_atomics_race_with_a_plain_store_but_not_with_each_other():
    assert launch(accumulate, X, None, blocks=4).findings == []
    assert_one_race(launch(accumulate, X, 0, blocks=4), ["plain", "atomic"])
    assert_one_race(launch(accumulate, X, 3, blocks=4), ["atomic", "plain"])


@pytest.mark.parametrize("neighbour", [1, -1])
def test_sync_all_orders_cores_whichever_ran_first(neighbour):
    def kernel(workspace, barrier):
        asc.TPipe()
        mine, theirs = scratch(F32, 8), scratch(F32, 8)
        block = asc.get_block_idx()
        asc.duplicate(mine, 1.0, 8)
        sync(Event.V_MTE3)
        asc.data_copy(workspace[8 * block :], mine, 8)  # store
        if barrier:
            asc.sync_all()
        if 0 <= block + neighbour < 4:
            asc.data_copy(theirs, workspace[8 * (block + neighbour) :], 8)  # load

    assert_one_race(launch(kernel, X, False, blocks=4), ["load", "store"][::neighbour], "SyncAll")
    assert launch(kernel, X, True, blocks=4).findings == []


def hand_over(workspace, flag_pipe, answers):
    asc.TPipe()
    if asc.is_cube_core():
        tile = scratch(F32, 16, Position.A1)
        for _ in range(2):
            asc.cross_core_wait_flag(0)
            asc.data_copy(tile, workspace, 16)  # consume
            asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
            if answers:
                asc.cross_core_set_flag(1, 2, asc.PipeID.PIPE_MTE2)
        return
    tmp = scratch(F32, 8)
    asc.duplicate(tmp, 1.0, 8)
    sync(Event.V_MTE3)
    for _ in range(2):
        asc.data_copy(workspace[8 * asc.get_sub_block_idx() :], tmp, 8)  # produce
        asc.cross_core_set_flag(0, 2, flag_pipe)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE3)
        if answers:
            asc.cross_core_wait_flag(1)


def test_a_producer_must_wait_before_it_reuses_a_slot():
    racy = launch(hand_over, X, asc.PipeID.PIPE_MTE3, False, kernel_type=MIXED)
    assert_one_race(racy, ["produce", "consume"], "vector core 0", "cube core 0")
    assert launch(hand_over, X, asc.PipeID.PIPE_MTE3, True, kernel_type=MIXED).findings == []


def test_a_flag_on_the_wrong_pipe_orders_nothing():
    assert_one_race(launch(hand_over, X, asc.PipeID.PIPE_V, True, kernel_type=MIXED), ["produce", "consume"])


def test_a_library_call_races_on_its_hidden_scratch():
    def kernel(a, b, waits):
        asc.TPipe()
        for tensor in (a, b):
            tensor.set_global_buffer(tensor.get_phy_addr(), 64)
        asc.init_global_memory(a, 64, 0.0)  # first
        if waits:
            sync(Event.MTE3_V)
        asc.init_global_memory(b, 64, -1.0)  # second

    assert_one_race(launch(kernel, Output(F32, 64), Output(F32, 64), False), ["first", "second"])
    assert launch(kernel, Output(F32, 64), Output(F32, 64), True).findings == []
