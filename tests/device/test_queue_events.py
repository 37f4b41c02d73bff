"""The events of queues and pipes, and their ids. Expected values are read from the vendor's source for A2."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.errors import Unsupported
from tests.harness import Output, launch, scratch

AT, EVENT, F32 = asc.TPosition, asc.HardEvent, asc.float32
CUBE = {"kernel_type": asc.KernelType.AIC_ONLY}
both_ways = pytest.mark.parametrize("shortcuts", [True, False])


def results_of(kernel, **options):
    results = []
    assert launch(lambda: results.extend(kernel(asc.TPipe())), **options).findings == []
    return results


def verdicts(kernel, **options):
    findings = launch(lambda: kernel(asc.TPipe()), **options).findings
    return [(each.severity, each.kind) for each in findings], " ".join(each.message for each in findings)


def queue_of(owner, position=AT.VECIN, depth=1, count=1):
    queue = asc.TQueBind(*position, depth) if isinstance(position, tuple) else asc.TQue(position, depth)
    owner.init_buffer(queue, count, 512)
    return queue


def cycle(queue):
    queue.free_tensor(queue.alloc_tensor(F32))


def in_place(queue):
    tensor = asc.LocalTensor(F32)
    queue.alloc_tensor(tensor)
    return tensor


@pytest.mark.parametrize(
    ("route", "position", "event"),
    [
        (AT.VECIN, AT.VECIN, "MTE2_V"),
        (AT.VECOUT, AT.VECOUT, "V_MTE3"),
        (AT.SPM, AT.VECOUT, "V_MTE3"),
        (AT.VECCALC, AT.VECCALC, "MTE2_MTE3"),
        *((at, at, "MTE2_MTE1") for at in (AT.A1, AT.B1, AT.C1)),
        *((at, at, "MTE1_M") for at in (AT.A2, AT.B2, AT.C2)),
        (AT.CO1, AT.CO1, "M_FIX"),
        (AT.C2PIPE2GM, AT.C2PIPE2GM, "MTE1_FIX"),
        ((AT.VECIN, AT.VECOUT), AT.VECOUT, "MTE2_MTE3"),
        ((AT.GM, AT.VECCALC), AT.VECCALC, "MTE2_V"),
        ((AT.VECIN, AT.GM), AT.VECIN, "V_MTE3"),
        ((AT.GM, AT.B2), AT.B2, "MTE2_M"),
        ((AT.GM, AT.TSCM), AT.TSCM, "MTE2_MTE1"),
        ((AT.VECOUT, AT.A1), AT.A1, "MTE3_MTE1"),
        ((AT.A1, AT.VECIN), AT.VECIN, "MTE1_V"),
        ((AT.A2, AT.CO1), AT.CO1, "M_V"),
        ((AT.CO1, AT.CO2), AT.CO1, "M_FIX"),
        ((AT.CO1, AT.VECIN), AT.VECIN, "M_FIX"),
        ((AT.A1, AT.GM), AT.A1, None),
    ],
    ids=str,
)
def test_each_route_draws_the_ids_of_its_own_events(route, position, event):
    def in_use(pipe):
        return [each.name for each in EVENT if pipe.fetch_event_id(each)]

    def kernel(pipe):
        queue = queue_of(pipe, route)
        tensor = queue.alloc_tensor(F32)
        yield tensor.get_position(), in_use(pipe)
        queue.enque(tensor)
        yield in_use(pipe)
        queue.free_tensor(queue.deque(F32))
        yield in_use(pipe)
        queue.free_all_event()
        yield in_use(pipe)

    events = [[event], ["_".join(event.split("_")[::-1])]] if event else [[], []]
    assert results_of(kernel) == [(position, []), *events, []]


@both_ways
def test_a_queue_takes_the_lowest_id_and_gives_that_one_back(shortcuts):
    def kernel(pipe):
        first, second, third = (queue_of(pipe) for _ in range(3))
        for queue in (first, second, third):
            cycle(queue)
        tensor = second.alloc_tensor(F32)
        yield pipe.alloc_event_id(EVENT.V_MTE2)
        second.free_tensor(tensor)
        yield pipe.fetch_event_id(EVENT.V_MTE2)
        first.free_all_event()
        yield pipe.fetch_event_id(EVENT.V_MTE2)
        asc.set_flag(EVENT.V_MTE2, 0)
        asc.wait_flag(EVENT.V_MTE2, 0)

    assert results_of(kernel, shortcuts=shortcuts) == [1, 4, 0]


def test_a_queue_that_is_set_up_again_leaves_its_old_events_pending():
    def kernel(pipe):
        queue = queue_of(pipe)
        cycle(queue)
        pipe.init_buffer(queue, 1, 32)
        cycle(queue)
        yield pipe.fetch_event_id(EVENT.V_MTE2)
        pipe.reset()
        yield pipe.fetch_event_id(EVENT.V_MTE2)

    assert results_of(kernel) == [2, 0]


def test_a_call_that_names_its_route_draws_that_routes_ids():
    def kernel(pipe):
        queue = queue_of(pipe, (AT.VECIN, AT.VECOUT))
        tensor = queue.alloc_tensor(F32)
        for route in (AT.GM, AT.VECIN), (AT.VECOUT, AT.GM):
            queue.enque(tensor, *route)
            yield [pipe.fetch_event_id(each) for each in (EVENT.MTE2_V, EVENT.V_MTE3, EVENT.MTE2_MTE3)]
            queue.deque(F32, *route)
        queue.free_tensor(tensor)

    assert results_of(kernel) == [[1, 0, 0], [0, 1, 0]]


def test_depth_0_has_its_ids_for_good_and_starts_with_the_free_events_set():
    def kernel(pipe):
        queue = queue_of(pipe, depth=0, count=3)
        asc.wait_flag(EVENT.V_MTE2, 1)
        asc.set_flag(EVENT.V_MTE2, 1)
        tensor = in_place(queue)
        yield pipe.fetch_event_id(EVENT.MTE2_V), pipe.fetch_event_id(EVENT.V_MTE2)
        queue.free_tensor(tensor)

    assert results_of(kernel) == [(3, 3)]


@pytest.mark.parametrize(("awaited", "kinds"), [(0, ["race"]), (1, [])])
def test_depth_0_waits_for_the_tensor_that_it_is_given(awaited, kinds):
    def kernel(x, y):
        queue = queue_of(asc.TPipe(), (AT.VECIN, AT.VECOUT), 0, 2)
        tensors = [in_place(queue), in_place(queue)]
        for number, tensor in enumerate(tensors):
            asc.data_copy(tensor, x[8 * number :], 8)
            queue.enque(tensor)
        queue.deque(tensors[awaited])
        asc.data_copy(y, tensors[1], 8)
        queue.deque(tensors[1 - awaited])
        for tensor in tensors:
            queue.free_tensor(tensor)

    outcome = launch(kernel, np.arange(16, dtype=np.float32), Output(F32, 8))
    assert (outcome.kinds, outcome.outputs[0].tolist()) == (kinds, list(range(8, 16)))


def fetched_id_meets(call):
    def kernel(pipe):
        event, queue = {"enque": EVENT.MTE2_V, "free": EVENT.V_MTE2}[call], queue_of(pipe)
        tensor, event_id = queue.alloc_tensor(F32), pipe.fetch_event_id(event)
        asc.set_flag(event, event_id)
        queue.enque(tensor)
        queue.free_tensor(queue.deque(F32))
        asc.wait_flag(event, event_id)

    return kernel


def routes_differ(pipe):
    queue = queue_of(pipe, (AT.VECIN, AT.VECOUT))
    queue.enque(queue.alloc_tensor(F32), AT.GM, AT.VECIN)
    queue.free_tensor(queue.deque(F32))


def nine_buffers(pipe):
    queue = queue_of(pipe, count=9)
    for _ in range(20):
        cycle(queue)


def dequeue_what_is_not_enqueued(pipe):
    queue = queue_of(pipe, depth=0)
    queue.deque(tensor := in_place(queue))
    queue.free_tensor(tensor)


def dequeue_into_a_new_handle(pipe):
    queue = queue_of(pipe, depth=0)
    queue.enque(in_place(queue))
    queue.deque(handle := asc.LocalTensor(F32))
    queue.free_tensor(handle)


def set_what_depth_0_has_set(pipe):
    queue_of(pipe, depth=0)
    asc.set_flag(EVENT.V_MTE2, 0)
    asc.wait_flag(EVENT.V_MTE2, 0)


def pool_of(pipe, position=AT.VECCALC):
    pool = asc.TBufPool(position)
    pipe.init_buf_pool(pool, 512)
    return pool


def reset_nine_pools(pipe):
    for _ in range(9):
        pool = pool_of(pipe)
        cycle(queue_of(pool))
        pool.reset()


def init_without_destroy(pipe):
    cycle(queue_of(pipe))
    pipe.init()


@both_ways
@pytest.mark.parametrize(
    ("kernel", "severity", "kind", "words"),
    [
        (fetched_id_meets("enque"), "error", "flag", "MTE2_V id 0 is set again"),
        (fetched_id_meets("free"), "error", "flag", "V_MTE2 id 0 is set again"),
        (routes_differ, "error", "flag", "waits for MTE2_MTE3, and the tensor was enqueued with MTE2_V"),
        (nine_buffers, "error", "flag", "all 8 ids of event V_MTE2"),
        (dequeue_what_is_not_enqueued, "error", "queue", "is not in the queue"),
        (dequeue_into_a_new_handle, "error", "queue", "points nowhere"),
        (set_what_depth_0_has_set, "warning", "flag", "a queue has the same event pending"),
        (reset_nine_pools, "warning", "flag", "all 8 ids of event V_MTE2"),
        (lambda pipe: queue_of(pool_of(pipe), depth=0), "warning", "flag", "no event ids"),
        (init_without_destroy, "warning", "flag", "Init forgets events"),
        (lambda pipe: pipe.init_buffer(asc.TQue(), 0, 32), "warning", "capacity", "0 buffers"),
        (lambda _: asc.TQueSync(asc.PipeID.PIPE_V, asc.PipeID.PIPE_V).set_flag(0), "warning", "portability", "itself"),
    ],
)
def test_each_misuse_is_named(kernel, severity, kind, words, shortcuts):
    found, messages = verdicts(kernel, shortcuts=shortcuts)
    assert found == [(severity, kind)]
    assert words in messages


def test_a_pools_reset_keeps_its_ids_and_a_pipes_reset_leaves_the_pool_alone():
    def kernel(pipe):
        pool = pool_of(pipe)
        queue = queue_of(pool)
        cycle(queue)
        pool.reset()
        yield pipe.fetch_event_id(EVENT.V_MTE2)
        pipe.reset()
        yield pipe.fetch_event_id(EVENT.V_MTE2)
        cycle(queue)

    assert results_of(kernel) == [1, 0]


def test_a_cube_cores_pipe_keeps_three_ids_set():
    def kernel(pipe):
        for _ in range(2):
            for event_id in range(3):
                asc.wait_flag(EVENT.M_MTE1, event_id)
                asc.set_flag(EVENT.M_MTE1, event_id)
            yield pipe.fetch_event_id(EVENT.M_MTE1)
            pipe.destroy()
            yield pipe.fetch_event_id(EVENT.M_MTE1)
            pipe.init()
        pipe.reset()
        yield pipe.fetch_event_id(EVENT.M_MTE1)

    assert results_of(kernel, **CUBE) == [3, 0, 3, 0, 0]


def set_and_wait(event_id):
    return lambda pipe: (asc.set_flag(EVENT.M_MTE1, event_id), asc.wait_flag(EVENT.M_MTE1, event_id))


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (set_and_wait(2), "id 2 is set again"),
        (set_and_wait(3), None),
        (lambda pipe: asc.wait_flag(EVENT.M_MTE1, 1), "end waits for M_MTE1 id 1"),
        (lambda pipe: pipe.init(), "id 0 is set again"),
        (lambda pipe: (pipe.destroy(), pipe.destroy()), "end waits for M_MTE1 id 0"),
        (lambda pipe: (pipe.reset(), cycle(queue_of(pipe, AT.A2))), "id 0 is set again"),
    ],
)
def test_what_meets_those_ids_is_an_error_on_cube_cores_only(kernel, words):
    found, messages = verdicts(kernel, **CUBE)
    assert (("error", "flag") in found and words in messages) if words else found == []
    assert verdicts(kernel)[0] == []


@pytest.mark.parametrize(("call", "clears"), [("make", True), ("reset", True), ("init", False), ("destroy", False)])
def test_which_calls_clear_the_modes(call, clears):
    def kernel(y):
        pipe = None if call == "make" else asc.TPipe()
        asc.set_atomic_add(F32)
        asc.set_mask_count()
        asc.set_vector_mask(3, F32, asc.MaskMode.COUNTER)
        getattr(pipe, call)() if pipe else asc.TPipe()
        tile = scratch(F32, 64)
        asc.data_copy(tile, y, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.adds(tile, tile, 10.0, 0, 1, asc.UnaryRepeatParams(), is_set_mask=False)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y[64:], tile, 64)
        asc.init_soc_state()
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        seen.extend(y.get_value(index) for index in (64, 127))

    seen = []
    assert launch(kernel, np.ones(128, np.float32)).findings == []
    assert seen == ([11, 11] if clears else [12, 2])


@pytest.mark.parametrize(("calls", "kinds"), [([asc.set_flag] * 2, []), ([asc.wait_flag], ["race"])])
def test_setting_v_v_is_a_barrier_and_waiting_is_nothing(calls, kinds):
    def kernel():
        asc.TPipe()
        tile = scratch(F32, 64)
        asc.duplicate(tile, 1.0, 64)
        for call in calls:
            call(EVENT.V_V, 0)
        asc.adds(tile, tile, 1.0, 64)

    assert set(launch(kernel, auto_sync=False).kinds) == set(kinds)


@pytest.mark.parametrize(("calls", "kinds"), [([asc.set_flag] * 2, []), ([asc.wait_flag], []), ([], ["race"])])
def test_both_halves_of_fix_fix_are_barriers(calls, kinds):
    def kernel():
        source, table = (asc.LocalTensor(asc.uint64, at, 0, 16) for at in (AT.C1, AT.C2PIPE2GM))
        for _ in range(2):
            asc.data_copy(table, source, asc.DataCopyParams(1, 1, 0, 0))
            for call in calls:
                call(EVENT.FIX_FIX, 0)

    assert launch(kernel, **CUBE).kinds == kinds


def test_pipes_that_hard_event_does_not_pair_have_events_too():
    def kernel(pipe):
        sync = asc.TQueSync(asc.PipeID.PIPE_MTE1, asc.PipeID.PIPE_S)
        sync.set_flag(1)
        sync.wait_flag(1)
        sync.wait_flag(1)

    found, messages = verdicts(kernel, **CUBE)
    assert found == [("error", "flag")] and messages.startswith("waits for MTE1_S id 1")


@pytest.mark.parametrize("kernel_type", ["MIX_AIC_1_0", "MIX_AIC_1_2"])
@pytest.mark.parametrize(("soc", "order"), [("910B1", "aabb"), ("950", "abab")])
def test_cube_cores_meet_in_sync_all_on_a2(kernel_type, soc, order):
    marks = []

    def kernel():
        marks.extend("a" * asc.is_cube_core())
        asc.sync_all()
        marks.extend("b" * asc.is_cube_core())

    assert launch(kernel, blocks=2, soc=soc, kernel_type=asc.KernelType[kernel_type]).findings == []
    assert "".join(marks) == order


def test_buffers_at_given_addresses_reserve_nothing():
    def kernel(pipe):
        queue = asc.TQue(AT.VECIN)
        pipe.init_buffer(queue, [(4096, 100), (1024, 64)])
        for _ in range(2):
            tensor = queue.alloc_tensor(asc.uint8)
            yield tensor.start, tensor.get_size()
            queue.free_tensor(tensor)
        yield scratch(F32, 8).start

    assert results_of(kernel) == [(4096, 100), (1024, 64), 0]


def test_tscm_queues_lie_at_the_top_of_l1():
    def kernel(pipe):
        for _ in range(2):
            queue = queue_of(pipe, (AT.GM, AT.TSCM), count=2)
            yield (tensor := queue.alloc_tensor(F32)).start
            queue.free_tensor(tensor)
        yield scratch(F32, 8, AT.A1).start

    assert results_of(kernel, **CUBE) == [511 * 1024, 510 * 1024, 0]


def test_a_shared_pool_is_as_large_as_the_one_beneath_and_destroy_keeps_the_layout():
    def kernel(pipe):
        pool = asc.TBufPool()
        pipe.init_buf_pool(pool, 32, pool_of(pipe))
        queue_of(pool)
        pipe.destroy()
        yield asc.pop_stack_buffer(F32).start

    assert results_of(kernel) == [512]


def without_memory(pipe):
    """Tensors and queues that have none."""
    empty_pool, of_pool, for_other_chips = asc.TBufPool(), asc.TBuf(), queue_of(pipe, AT.CO2)
    empty_pool.init_buffer(of_pool, 64)
    empty_pool.reset()
    never_set_up = asc.TBuf()
    never_set_up.free_tensor(never_set_up.alloc_tensor(F32))
    return {
        "tensors": [never_set_up.get(F32)[8:].reinterpret_cast(asc.int32), of_pool.get_with_offset(8, 32, asc.int32)],
        "queues": [queue_of(empty_pool), for_other_chips],
    }


def test_what_has_no_memory_is_harmless_until_it_is_used():
    assert verdicts(without_memory)[0] == []
    for index in range(2):
        for use in (lambda tensor: asc.duplicate(tensor, 1, 8), lambda tensor: tensor.get_value(0)):
            found, messages = verdicts(lambda pipe: use(without_memory(pipe)["tensors"][index]))  # noqa: B023
            assert (found, messages) == ([("error", "queue")], "the TBuf of this tensor has no memory (core 0)")
    assert "TBufPool of this TQue has no" in verdicts(lambda pipe: cycle(without_memory(pipe)["queues"][0]))[1]
    with pytest.raises(Unsupported, match="position CO2"):
        verdicts(lambda pipe: cycle(without_memory(pipe)["queues"][1]))


@pytest.mark.parametrize("is_used", [False, True])
def test_a_null_pointer_is_harmless_until_it_is_used(is_used):
    def kernel(pipe):
        asc.set_sys_workspace(None)
        tensor, workspace = asc.GlobalTensor(), asc.GlobalTensor()
        workspace.set_global_buffer(asc.get_user_workspace(None) + 64)
        tensor.set_global_buffer(None)
        tensor.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        part = tensor[8:].reinterpret_cast(F32)
        pipe.init_spm_buffer(part, 32)
        asc.data_cache_preload(part, 0)
        asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, asc.GlobalTensor())
        if is_used:
            asc.data_copy(scratch(F32, 8), part, 8)

    found, messages = verdicts(kernel)
    assert (found, "points nowhere" in messages) == ([("error", "illegal-operand")] * is_used, is_used)


def test_a_null_pipe_is_harmless_until_it_is_used():
    seen = []
    [finding] = launch(lambda: (seen.append(bool(asc.get_tpipe_ptr())), asc.get_tpipe_ptr().reset())).findings
    assert (seen, finding.message) == ([False], "the kernel asks for its TPipe, but has made none (core 0)")


def dequeue_twice(pipe, queue, tensor):
    queue.enque(tensor)
    queue.deque(F32)
    return queue.deque(F32)


def pass_through_another_queue(pipe, queue, tensor):
    other = queue_of(pipe)
    other.enque(tensor)
    return other.deque(F32)


def set_up_65_buffers(pipe, queue, tensor):
    for _ in range(70):
        scratch(F32, 8)
    return tensor


@pytest.mark.parametrize(
    ("slip", "kind"),
    [(dequeue_twice, "queue"), (pass_through_another_queue, "queue"), (set_up_65_buffers, "capacity")],
)
def test_a_core_goes_on_where_a_chip_would(slip, kind):
    def kernel(x, y):
        pipe = asc.TPipe()
        queue = queue_of(pipe)
        tensor = queue.alloc_tensor(F32)
        asc.data_copy(tensor, x, 8)
        tensor = slip(pipe, queue, tensor)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y, tensor, 8)
        queue.free_tensor(tensor)

    outcome = launch(kernel, np.arange(8, dtype=np.float32), Output(F32, 8))
    assert [(each.severity, each.kind) for each in outcome.findings] == [("error", kind)]
    assert outcome.outputs[0].tolist() == list(range(8))
