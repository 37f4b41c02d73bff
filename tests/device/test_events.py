"""Events within a core, and the pools of their ids."""

import pytest

from ascendrun import lang as asc
from tests.harness import launch

LOADED, STORED = asc.HardEvent.MTE2_V, asc.HardEvent.V_MTE3


def test_the_lowest_free_id_goes_first_and_queues_draw_on_the_same_pool():
    ids = []

    def kernel():
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN)
        ids.extend([pipe.fetch_event_id(LOADED), pipe.alloc_event_id(LOADED), pipe.alloc_event_id(LOADED)])
        ids.append(pipe.alloc_event_id(STORED))
        pipe.release_event_id(0, LOADED)
        pipe.init_buffer(queue, 1, 32)
        queue.enque(queue.alloc_tensor(asc.int32))
        ids.append(pipe.fetch_event_id(LOADED))
        queue.free_tensor(queue.deque(asc.int32))
        ids.append(pipe.fetch_event_id(LOADED))

    assert launch(kernel).findings == []
    assert ids == [0, 0, 1, 0, 2, 0]


def set_twice():
    for call in (asc.set_flag, asc.set_flag, asc.wait_flag, asc.wait_flag):
        call(LOADED, 3)


def take_nine_ids():
    pipe = asc.TPipe()
    for _ in range(9):
        pipe.alloc_event_id(LOADED)


def use_the_id_of_a_queue():
    queue = asc.TQue(asc.TPosition.VECIN)
    asc.TPipe().init_buffer(queue, 1, 32)
    queue.enque(queue.alloc_tensor(asc.int32))
    asc.set_flag(LOADED, 0)
    asc.wait_flag(LOADED, 0)
    queue.free_tensor(queue.deque(asc.int32))


@pytest.mark.parametrize(
    ("misuse", "kind", "words"),
    [
        (lambda: asc.wait_flag(LOADED, 1), "flag", "no earlier call has set"),
        (lambda: asc.set_flag(LOADED, 1), "flag", "still set when the kernel ends"),
        (set_twice, "flag", "set again before any wait"),
        (take_nine_ids, "flag", "all 8 ids"),
        (use_the_id_of_a_queue, "flag", "a queue has the same event pending"),
        (lambda: asc.pipe_barrier(asc.PipeID.PIPE_S), "illegal-operand", "PIPE_S"),
        (lambda: asc.TQueSync(asc.PipeID.PIPE_V, asc.PipeID.PIPE_FIX), "illegal-operand", "no event from PIPE_V"),
    ],
)
def test_each_misuse_is_named(misuse, kind, words):
    [finding] = launch(misuse).findings
    assert finding.kind == kind
    assert words in finding.message


@pytest.mark.parametrize("event_id", [8, -1785176])
def test_an_id_that_the_chip_lacks_is_an_error_and_still_meets_its_wait(event_id):
    def kernel():
        asc.set_flag(LOADED, event_id)
        asc.wait_flag(LOADED, event_id)

    said = f"error[illegal-operand]: the event id is {event_id}; the chip takes 0 to 7"
    assert [str(each).partition(" (")[0] for each in launch(kernel).findings] == [said, said]


@pytest.mark.parametrize(("kernel_type", "kinds"), [("AIV_ONLY", []), ("AIC_ONLY", ["flag"])])
def test_an_event_of_pipes_that_the_core_lacks_is_dropped(kernel_type, kinds):
    outcome = launch(lambda: asc.wait_flag(asc.HardEvent.MTE1_M, 0), kernel_type=asc.KernelType[kernel_type])
    assert outcome.kinds == kinds
