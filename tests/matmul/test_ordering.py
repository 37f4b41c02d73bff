"""What each call orders and what it does not. Each kernel runs without its wait, and then with it."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, marked_lines, scratch, sync
from tests.matmul import kit
from tests.matmul.kit import CUBE, ND, ONE_VECTOR, PRODUCT, SIDE, TWO_VECTORS, UB

Event, Pipe = asc.HardEvent, asc.PipeID
COUNT = SIDE * SIDE
A_IN_UB, C_IN_UB = asc.MatmulType(UB, ND, asc.float16), asc.MatmulType(UB, ND, asc.float32)
ONE_TILE = kit.tiling(base=(SIDE, SIDE, 16))
CASES = {}


def case(kernel_type, kind="race"):
    """The kernel gets A, B, a spare tensor of halves and one of floats, the output, and whether to wait."""

    def register(kernel):
        CASES[kernel.__name__] = (kernel, kernel_type, kind)
        return kernel

    return register


def multiply(matmul, a, b, c, **keywords):
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    matmul.iterate_all(c, **keywords)  # product
    matmul.end()


def loaded(source, event=Event.MTE2_MTE3):
    tensor = scratch(source.dtype, COUNT)
    asc.data_copy(tensor, source, COUNT)  # load
    if event:
        sync(event)
    return tensor


def copy(target, source):
    asc.data_copy(target, loaded(source), COUNT)  # store


def hand_over(pipe, is_sender, mode=2):
    asc.cross_core_set_flag(5, mode, pipe) if is_sender else asc.cross_core_wait_flag(5)


def on_the_cube():
    asc.TPipe()
    matmul = asc.Matmul(kit.HALVES, kit.HALVES, kit.FLOATS, is_served=False)
    matmul.init(kit.tiling())
    return matmul


@case(ONE_VECTOR)
def a_vector_core_reads_what_the_cube_s_own_object_wrote(a, b, halves, floats, out, waits):
    matmul = on_the_cube()
    if asc.is_cube_core():
        multiply(matmul, a, b, floats, sync=True)
    hand_over(Pipe.PIPE_FIX if waits else Pipe.PIPE_MTE2, asc.is_cube_core())
    if not asc.is_cube_core():
        copy(out, floats)


@case(ONE_VECTOR)
def the_cube_s_own_object_reads_what_a_vector_core_wrote(a, b, halves, floats, out, waits):
    matmul = on_the_cube()
    if not asc.is_cube_core():
        copy(halves, a)
    if waits:
        hand_over(Pipe.PIPE_MTE3, not asc.is_cube_core())
    if asc.is_cube_core():
        multiply(matmul, halves, b, out)


@case(CUBE)
def the_scalar_unit_reads_c_after_end(a, b, halves, floats, out, waits):
    multiply(kit.registered(), a, b, out)
    if waits:
        sync(Event.FIX_S)
    out.get_value(0)


@case(CUBE)
def a_second_product_takes_the_first_one_s_result(a, b, halves, floats, out, waits):
    first, second = (asc.Matmul(kit.HALVES, kit.HALVES, c) for c in (kit.HALVES, kit.FLOATS))
    asc.register_matmul(asc.TPipe(), None, first, kit.tiling(), second, kit.tiling())
    multiply(first, a, b, halves)
    if waits:
        sync(Event.FIX_MTE2)
    multiply(second, halves, b, floats)
    multiply(second, a, b, out)


@case(ONE_VECTOR)
def a_request_follows_stores_but_not_loads(a, b, halves, floats, out, waits):
    matmul = kit.registered()
    copy(halves, a)
    loaded(out if not waits else a, event=None)
    multiply(matmul, halves, b, out)


@case(TWO_VECTORS)
def a_request_does_not_follow_another_core_s_stores(a, b, halves, floats, out, waits):
    matmul = kit.registered()
    both_use(asc.get_sub_block_idx() == 0, lambda: copy(halves, a), lambda: multiply(matmul, halves, b, out), waits)


@case(ONE_VECTOR)
def an_operand_in_ub_follows_the_vector_pipe_but_not_a_load(a, b, halves, floats, out, waits):
    matmul = kit.registered(a=A_IN_UB)
    multiply(matmul, loaded(a, waits and Event.MTE2_MTE3), b, out)


@case(ONE_VECTOR)
def an_operand_in_ub_is_overwritten_after_its_setter(a, b, halves, floats, out, waits):
    matmul, left = kit.registered(a=A_IN_UB), loaded(a, Event.MTE2_V)
    asc.muls(left, left, 1, COUNT)
    matmul.set_tensor_a(left)
    if waits:
        sync(Event.MTE3_V)
    asc.duplicate(left, 0, COUNT)
    matmul.set_tensor_b(b)
    matmul.iterate_all(out)


@case(ONE_VECTOR)
def a_synchronous_iterate_only_sends_a_request(a, b, halves, floats, out, waits):
    matmul = kit.registered(cut=ONE_TILE)
    left = loaded(a)
    asc.data_copy(halves, left, COUNT)
    matmul.set_tensor_a(halves)
    matmul.set_tensor_b(b)
    matmul.iterate()
    if not waits:
        asc.data_copy(halves, loaded(b), COUNT)
    matmul.get_tensor_c(out)
    if waits:
        asc.data_copy(halves, loaded(b), COUNT)
    matmul.end()


@case(TWO_VECTORS)
def a_reply_does_not_reach_the_other_vector_core(a, b, halves, floats, out, waits):
    matmul = kit.registered()
    both_use(asc.get_sub_block_idx() == 0, lambda: multiply(matmul, a, b, floats), lambda: copy(out, floats), waits)


def both_use(is_first, first, second, waits):
    """One vector core does `first`, and the other `second`."""
    if is_first:
        first()
    if waits:
        hand_over(Pipe.PIPE_MTE3, True, mode=1)
        hand_over(Pipe.PIPE_MTE3, False)
    if not is_first:
        second()


@case(TWO_VECTORS)
def both_vector_cores_have_a_product_written_to_one_place(a, b, halves, floats, out, waits):
    matmul = kit.registered()
    both_use(asc.get_sub_block_idx(), lambda: multiply(matmul, b, a, out), lambda: multiply(matmul, a, b, out), waits)


@case(TWO_VECTORS)
def one_vector_core_s_product_is_the_other_s_operand(a, b, halves, floats, out, waits):
    first, second = (asc.Matmul(kit.HALVES, kit.HALVES, c) for c in (kit.HALVES, kit.FLOATS))
    asc.register_matmul(asc.TPipe(), None, first, kit.tiling(), second, kit.tiling())

    def use():
        multiply(second, halves, b, floats)
        multiply(second, a, b, out)

    both_use(asc.get_sub_block_idx(), lambda: multiply(first, a, b, halves), use, waits)


@case(ONE_VECTOR)
def an_asynchronous_iterate_all(a, b, halves, floats, out, waits):
    matmul = kit.registered()
    multiply(matmul, a, b, floats, sync=False, wait_iterate_all=waits)
    if waits:
        matmul.wait_iterate_all()
    copy(out, floats)


@case(ONE_VECTOR, "deadlock")
def a_wait_for_a_reply_that_was_not_asked_for(a, b, halves, floats, out, waits):
    matmul = kit.registered()
    multiply(matmul, a, b, out, sync=False, wait_iterate_all=waits)
    matmul.wait_iterate_all()


@case(ONE_VECTOR)
def an_asynchronous_get_tensor_c(a, b, halves, floats, out, waits):
    matmul = kit.registered(cut=ONE_TILE)
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    matmul.iterate()
    matmul.get_tensor_c(floats, sync=waits)
    matmul.end()
    copy(out, floats)


@case(ONE_VECTOR)
def an_asynchronous_batch(a, b, halves, floats, out, waits):
    types = (each._replace(layout=asc.LayoutMode.NORMAL) for each in (kit.HALVES, kit.HALVES, kit.FLOATS))
    matmul = kit.registered(*types, cut=kit.tiling(batch_num=1))
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    matmul.iterate_batch(floats, 1, 1, sync=False, wait_iterate_batch=waits)
    if waits:
        matmul.wait_iterate_batch()
    copy(out, floats)


@case(ONE_VECTOR)
def a_result_in_ub_does_not_follow_earlier_vector_work(a, b, halves, floats, out, waits):
    matmul, c = kit.registered(c=C_IN_UB), scratch(asc.float32, COUNT)
    asc.duplicate(c, 0, COUNT)
    if waits:
        sync(Event.V_MTE2)
    multiply(matmul, a, b, c)
    asc.muls(c, c, 1, COUNT)
    sync(Event.V_MTE3)
    asc.data_copy(out, c, COUNT)


@case(ONE_VECTOR)
def a_result_in_ub_is_stored(a, b, halves, floats, out, waits):
    matmul, c = kit.registered(c=C_IN_UB), scratch(asc.float32, COUNT)
    multiply(matmul, a, b, c)
    if waits:
        sync(Event.MTE2_MTE3)
    asc.data_copy(out, c, COUNT)


@case(ONE_VECTOR)
def a_result_in_ub_is_read_by_the_scalar_unit(a, b, halves, floats, out, waits):
    matmul, c = kit.registered(c=C_IN_UB), scratch(asc.float32, COUNT)
    multiply(matmul, a, b, c)
    if waits:
        sync(Event.MTE2_S)
    c.get_value(0)
    sync(Event.MTE2_MTE3)
    asc.data_copy(out, c, COUNT)


@case(ONE_VECTOR)
def tiles_of_an_asynchronous_iterate_that_are_not_fetched_yet(a, b, halves, floats, out, waits):
    matmul = kit.registered(c=C_IN_UB, cut=kit.tiling(base=(16, SIDE, 16)))
    matmul.set_workspace(floats)
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    matmul.iterate(sync=False)
    for _ in range(2 if waits else 1):
        matmul.next_tensor_c()
    copy(out, floats)


@case(ONE_VECTOR)
def end_never_waits(a, b, halves, floats, out, waits):
    matmul = kit.registered()
    multiply(matmul, a, b, floats, sync=waits)
    copy(out, floats)


@case(TWO_VECTORS, "deadlock")
def a_missing_end_starves_the_other_vector_core(a, b, halves, floats, out, waits):
    matmul, is_first = kit.registered(cut=ONE_TILE), asc.get_sub_block_idx() == 0
    if is_first:
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(b)
        while matmul.iterate():
            matmul.get_tensor_c(floats)
        if waits:
            matmul.end()
    for turn in range(2):
        hand_over(Pipe.PIPE_MTE3, True, mode=1)
        hand_over(Pipe.PIPE_MTE3, False)
        if not (turn or is_first):
            multiply(matmul, a, b, out)


@case(TWO_VECTORS, "deadlock")
def with_one_operand_shared_the_vector_cores_must_take_turns(a, b, halves, floats, out, waits):
    matmul = kit.registered(a=kit.HALVES._replace(ib_share=True))
    is_first = asc.get_sub_block_idx() == 0
    for _ in range(2 if is_first or waits else 0):
        multiply(matmul, a, b, out if is_first else floats)


def run(name, waits, **options):
    kernel, kernel_type = CASES[name][:2]
    spare = Output(asc.float16, COUNT), Output(asc.float32, COUNT)

    def entry(a, b, halves, floats, out):
        kernel(a, b, halves, floats, out, waits)

    zeros = [np.zeros(count, dtype.numpy) for dtype, count in spare]
    return kit.on_a_and_b(entry, kernel_type, *zeros, Output(asc.float32, COUNT), **options)


@pytest.mark.parametrize("name", CASES)
def test_without_its_wait_a_kernel_is_reported_at_its_own_lines(name):
    errors = [each for each in run(name, False, auto_sync=False).findings if each.severity == "error"]
    assert errors and errors[0].kind == CASES[name][2]
    assert all(at.file == __file__ or at.file.endswith(("kit.py", "harness.py")) for at in errors[0].locations)


@pytest.mark.parametrize("name", CASES)
def test_with_it_the_kernel_is_silent_and_right(name):
    outcome = run(name, True, auto_sync=False)
    assert outcome.findings == []
    np.testing.assert_array_equal(outcome.outputs[0], PRODUCT.ravel())


def test_a_result_read_too_early_names_both_calls_and_the_wait():
    finding = run("an_asynchronous_iterate_all", False).findings[0]
    assert set(marked_lines(finding)) == {"product", "load"}
    assert "WaitIterateAll" in finding.help
