"""Where buffers lie: TPipe, pools, the allocator for static tensors and the stack buffer."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, launch, scratch

AT, BYTE = asc.TPosition, asc.uint8
UB_BYTES = 192 * 1024


def results_of(kernel, **options):
    results = []
    assert launch(lambda: results.extend(kernel()), **options).findings == []
    return results


def place(owner, size, position=AT.VECCALC):
    buffer = asc.TBuf(position)
    owner.init_buffer(buffer, size)
    return buffer.get(BYTE).start, buffer.get(BYTE).get_size()


def pool_of(owner, size, shared=None, **options):
    pool = asc.TBufPool(AT.VECCALC, **options)
    owner.init_buf_pool(pool, size, shared)
    return pool


def test_buffers_follow_each_other_with_one_cursor_per_memory():
    def kernel():
        pipe = asc.TPipe()
        yield place(pipe, 33, AT.VECIN)
        pipe.init_buffer(asc.TQue(AT.VECOUT), 2, 1)
        yield place(pipe, 100, AT.A1)
        yield place(pipe, 32)
        yield place(pipe, 32, AT.B1)
        yield pipe.get_base_addr(AT.VECIN) == pipe.get_base_addr(AT.VECOUT) != pipe.get_base_addr(AT.A1)
        pipe.reset()
        yield place(pipe, 32)

    assert results_of(kernel) == [(0, 64), (0, 128), (128, 32), (128, 32), True, (0, 32)]


@pytest.mark.parametrize(
    ("sizes", "kinds"),
    [([UB_BYTES], []), ([UB_BYTES, 1], ["capacity"]), ([32] * 64, []), ([32] * 65, ["capacity"]), ([0], ["capacity"])],
)
def test_the_limits_of_a_pipe(sizes, kinds):
    def kernel():
        pipe = asc.TPipe()
        for size in sizes:
            place(pipe, size)

    assert launch(kernel).kinds == kinds


def test_only_one_pipe_may_be_alive():
    assert launch(lambda: (asc.TPipe(), asc.TPipe())).kinds == ["queue"]
    assert launch(lambda: (asc.TPipe().destroy(), asc.TPipe())).kinds == []


def test_pools_nest_and_share():
    def kernel():
        pipe = asc.TPipe()
        place(pipe, 32)
        first = pool_of(pipe, 250)
        second = pool_of(pipe, 128, first)
        yield from (place(first, 64), place(pool_of(first, 64), 32), place(first, 32))
        yield from (place(second, 96), place(pipe, 32))

    assert results_of(kernel) == [(32, 64), (96, 32), (160, 32), (32, 96), (288, 32)]


@pytest.mark.parametrize(("resets", "kinds"), [(True, set()), (False, {"race"})])
def test_a_reset_hands_the_memory_to_the_next_pool(resets, kinds):
    def kernel(x, y):
        pipe = asc.TPipe()
        pools = [pool_of(pipe, 32)]
        pools.append(pool_of(pipe, 32, pools[0]))
        queues = [asc.TQueBind(AT.VECIN, AT.VECOUT, 1) for _ in pools]
        for pool, queue in zip(pools, queues, strict=True):
            pool.init_buffer(queue, 1, 32)
        for stage in range(3):  # the first queue is used again after its pool's reset
            queue = queues[stage % 2]
            tile = queue.alloc_tensor(x.dtype)
            asc.data_copy(tile, x[8 * stage :], 8)
            queue.enque(tile)
            asc.data_copy(y[8 * stage :], queue.deque(x.dtype), 8)
            queue.free_tensor(tile)
            if resets:
                pools[stage % 2].reset()

    outcome = launch(kernel, np.arange(24, dtype=np.int32), Output(asc.int32, 24))
    assert (set(outcome.kinds), outcome.outputs[0].tolist()) == (kinds, list(range(24)))


def leak_from_a_pool(pipe):
    queue = asc.TQue(AT.VECIN)
    pool_of(pipe, 32).init_buffer(queue, 1, 32)
    queue.alloc_tensor(BYTE)


def lay_out_after_reset(pipe):
    place(pipe, 32)
    pool = pool_of(pipe, 32)
    pool.reset()
    place(pool, 32)


@pytest.mark.parametrize(
    ("misuse", "kind", "words"),
    [
        (lambda pipe: place(pool_of(pipe, 64), 65), "capacity", "96 bytes are asked of a TBufPool that has 64"),
        (lambda pipe: pool_of(pipe, 96, pool_of(pipe, 64)), "capacity", "laid over one of 64"),
        (lambda pipe: pool_of(pipe, 999).init_buffer(asc.TQue(), 5, 32), "capacity", "holds 4"),
        (lambda pipe: place(pool_of(pipe, 64), 32, AT.A1), "illegal-operand", "lies in UB"),
        (lambda pipe: place(asc.TBufPool(), 32), "queue", "has no memory"),
        (lambda pipe: asc.TBufPool(AT.A2), "portability", "UB or L1"),
        (leak_from_a_pool, "leak", "never freed"),
        (lay_out_after_reset, "capacity", "from byte 0"),
        (lambda pipe: asc.LocalMemAllocator().alloc(AT.A1, BYTE, 32), "illegal-operand", "lies in UB"),
        (lambda pipe: (place(pipe, UB_BYTES - 128), asc.pop_stack_buffer(BYTE)), "capacity", "leave 0"),
    ],
)
def test_each_misuse_is_named(misuse, kind, words):
    [finding] = launch(lambda: misuse(asc.TPipe())).findings
    assert finding.kind == kind
    assert words in finding.message


def test_the_allocator_packs_tensors_without_rounding():
    def kernel():
        ub, l1 = asc.LocalMemAllocator(), asc.LocalMemAllocator(asc.Hardware.L1)
        tensors = ub.alloc(AT.VECIN, asc.float32, 16), ub.alloc(None, asc.half, 3), l1.alloc(None, BYTE, 64)
        yield from ((tensor.get_position(), tensor.start, tensor.get_size()) for tensor in tensors)
        yield ub.get_cur_addr()

    assert results_of(kernel) == [(AT.VECIN, 0, 16), (AT.VECCALC, 64, 3), (AT.A1, 0, 64), 70]


@pytest.mark.parametrize(("soc", "top"), [("910B1", UB_BYTES - 128), ("950", 248 * 1024)])
def test_the_stack_buffer_is_what_the_pipe_has_left(soc, top):
    def kernel():
        asc.TPipe()
        for _ in range(2):
            scratch(BYTE, 1024)
            stack = asc.pop_stack_buffer(asc.float32)
            yield stack.start, stack.get_size()

    assert results_of(kernel, soc=soc) == [(1024, (top - 1024) // 4), (2048, (top - 2048) // 4)]
