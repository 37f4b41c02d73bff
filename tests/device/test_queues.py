"""Queues: the order of their slots, and each way to misuse one."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, launch

F32 = asc.float32


def with_queue(body, depth=1, slots=2):
    def kernel():
        queue = asc.TQue(asc.TPosition.VECIN, depth)
        asc.TPipe().init_buffer(queue, slots, 64)
        body(queue)

    return launch(kernel)


def test_tensors_leave_in_the_order_that_they_entered():
    seen = []

    def body(queue):
        tensors = [queue.alloc_tensor(F32) for _ in range(3)]
        for index in (2, 0, 1):
            queue.enque(tensors[index])
        seen.append((queue.get_tensor_count_in_que(), queue.vacant_in_que(), queue.has_idle_buffer()))
        while queue.has_tensor_in_que():
            tensor = queue.deque(F32)
            seen.append(tensor.start)
            queue.free_tensor(tensor)
        seen.append((queue.get_tensor_count_in_que(), queue.vacant_in_que(), queue.has_idle_buffer()))

    assert with_queue(body, depth=3, slots=3).findings == []
    assert seen == [(3, False, False), 128, 0, 64, (0, True, True)]


def test_slots_are_taken_in_turn_and_busy_ones_are_skipped():
    starts = []

    def body(queue):
        held = queue.alloc_tensor(F32)
        for _ in range(4):
            tensor = queue.alloc_tensor(F32)
            starts.append(tensor.start)
            queue.free_tensor(tensor)
        queue.free_tensor(held)

    assert with_queue(body, slots=3).findings == []
    assert starts == [64, 128, 64, 128]


@pytest.mark.parametrize("in_place", [False, True])
def test_a_bound_queue_orders_loads_and_stores(in_place):
    def kernel(x, y):
        queue = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 0 if in_place else 1)
        asc.TPipe().init_buffer(queue, 2, 32)
        handle = asc.LocalTensor(F32)

        def take(call):
            if not in_place:
                return call(F32)
            call(handle)
            return handle

        for start in range(0, 40, 8):
            tile = take(queue.alloc_tensor)
            asc.data_copy(tile, x[start:], 8)
            queue.enque(tile)
            tile = take(queue.deque)
            asc.data_copy(y[start:], tile, 8)
            queue.free_tensor(tile)

    outcome = launch(kernel, np.arange(40, dtype=np.float32), Output(F32, 40))
    assert (outcome.findings, outcome.outputs[0].tolist()) == ([], list(range(40)))


def dequeue_from_empty(queue):
    queue.deque(F32)


def allocate_too_many(queue):
    for _ in range(3):
        queue.alloc_tensor(F32)


def exceed_the_depth(queue):
    for _ in range(2):
        queue.enque(queue.alloc_tensor(F32))
    for _ in range(2):
        queue.free_tensor(queue.deque(F32))


def free_twice(queue):
    tensor = queue.alloc_tensor(F32)
    queue.free_tensor(tensor)
    queue.free_tensor(tensor)


def enqueue_twice(queue):
    tensor = queue.alloc_tensor(F32)
    queue.enque(tensor)
    queue.enque(tensor)
    queue.free_tensor(queue.deque(F32))


def free_while_enqueued(queue):
    tensor = queue.alloc_tensor(F32)
    queue.enque(tensor)
    queue.free_tensor(tensor)


def use_after_free(queue):
    tensor = queue.alloc_tensor(F32)
    queue.free_tensor(tensor)
    tensor.set_value(0, 1)


def free_through_another_queue(queue):
    other = asc.TQue(asc.TPosition.VECIN)
    asc.get_tpipe_ptr().init_buffer(other, 1, 32)
    other.free_tensor(queue.alloc_tensor(F32))


def use_without_memory(queue):
    asc.TQue(asc.TPosition.VECIN).alloc_tensor(F32)


def use_after_reset(queue):
    asc.get_tpipe_ptr().reset()
    queue.alloc_tensor(F32)


def never_free(queue):
    queue.alloc_tensor(F32)


def never_dequeue(queue):
    queue.enque(queue.alloc_tensor(F32))


@pytest.mark.parametrize(
    ("misuse", "kind", "severity", "words"),
    [
        (dequeue_from_empty, "queue", "error", "is empty"),
        (allocate_too_many, "queue", "error", "no free buffer"),
        (exceed_the_depth, "queue", "error", "has depth 1"),
        (free_twice, "queue", "error", "already free"),
        (enqueue_twice, "queue", "error", "already in the queue"),
        (free_while_enqueued, "queue", "warning", "still enqueued"),
        (use_after_free, "queue", "error", "after it was freed"),
        (free_through_another_queue, "queue", "error", "freed through other"),
        (use_without_memory, "queue", "error", "has no memory"),
        (use_after_reset, "queue", "error", "has no memory"),
        (never_free, "leak", "warning", "never freed"),
        (never_dequeue, "leak", "warning", "never dequeued"),
    ],
)
def test_each_misuse_is_named(misuse, kind, severity, words):
    [finding] = with_queue(misuse).findings
    assert (finding.kind, finding.severity) == (kind, severity)
    assert words in finding.message
