"""A call is decoded once for all cores and launches, and what was decoded before never changes a verdict."""

import gc
import weakref

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.declare.table import Overload
from ascendrun.device.engine.core import running_core
from ascendrun.device.engine.decoding import STEPS
from tests.harness import in_ub, launch, scratch, try_in_ub

ONES = np.ones(64, np.float32)


@pytest.fixture
def decoded(monkeypatch):
    """The names of the calls that are decoded from now on."""
    names, decode = [], Overload.decode
    monkeypatch.setattr(Overload, "decode", lambda self, *args: names.append(self.name) or decode(self, *args))
    STEPS.clear()
    return names


def load_and_raise(x):
    asc.TPipe()
    tile = scratch(asc.float32, 64)
    for _ in range(3):
        asc.data_copy(tile, x, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.exp(tile, tile, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def test_cores_and_launches_share_steps(decoded):
    for _ in range(2):
        assert launch(load_and_raise, ONES, blocks=48).findings == []
    assert decoded == ["DataCopy", "Exp"]


def test_without_shortcuts_every_call_is_decoded(decoded):
    launch(load_and_raise, ONES, blocks=2, shortcuts=False)
    assert decoded == ["DataCopy", "Exp"] * 6


def test_another_chip_decodes_for_itself():
    def negate(tile):
        asc.neg(tile, tile, 64)

    assert in_ub(negate, ONES, soc="950")[0].tolist() == [-1] * 64
    assert "does not exist" in try_in_ub(negate, ONES).findings[0].message


def test_shared_steps_keep_no_device_alive():
    held = []

    def kernel(x):
        load_and_raise(x)
        held.extend(map(weakref.ref, (running_core(), running_core().memories["UB"], x.origin.memory)))

    launch(kernel, ONES)
    gc.collect()
    assert [each() for each in held] == [None] * 3


@pytest.mark.parametrize(
    "slip",
    [
        lambda tile, x: asc.exp(tile, tile, 128 / 2),
        lambda tile, x: asc.exp(tile, tile, count=64.0),
        lambda tile, x: asc.exp(tile, tile, np.float32(64)),
        lambda tile, x: asc.exp(tile, tile, 64, bogus=1),
        lambda tile, x: asc.exp(tile, tile, np.array([64])),
        lambda tile, x: asc.data_copy(tile, x, 64.0),
        lambda tile, x: asc.data_copy(tile, x, 64, "nonsense"),
        lambda tile, x: asc.data_copy(tile, x, 64, bogus=1),
        lambda tile, x: asc.cast(tile.reinterpret_cast(asc.int32), tile, 1, 64),
        lambda tile, x: asc.pipe_barrier(6),
    ],
)
def test_a_slip_is_refused_alike_after_the_call_that_it_resembles(slip):
    def kernel(x, is_primed):
        asc.TPipe()
        tile = scratch(asc.float32, 64)
        if is_primed:
            asc.data_copy(tile, x, 64)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.exp(tile, tile, 64)
            asc.exp(tile, tile, count=64)
            asc.cast(tile.reinterpret_cast(asc.int32), tile, asc.RoundMode.CAST_RINT, 64)
        slip(tile, x)

    [alone], [primed] = (launch(kernel, ONES, is_primed).findings for is_primed in (False, True))
    assert (primed.kind, primed.message) == ("illegal-operand", alone.message)


def test_the_two_zeros_are_different_scalars():
    def body(first, second):
        for zero in (0.0, -0.0):
            asc.adds(first, second, 0.0, 64)
            asc.duplicate(second, zero, 64)

    assert np.signbit(in_ub(body, ONES, ONES)[1]).all()


def test_a_struct_that_changes_after_a_call_is_read_again():
    def body(tile):
        params = asc.UnaryRepeatParams(1, 1, 1, 1)
        asc.set_vector_mask(8, asc.float32)
        asc.adds(tile, tile, 1, 0, 2, params, False)
        params.dst_rep_stride = params.src_rep_stride = 4
        asc.set_vector_mask(4, asc.float32)
        asc.adds(tile, tile, 10, 0, 2, params, False)
        asc.adds(tile, tile, 1, 0, 2, asc.UnaryRepeatParams(1, 1, 1, 1), False)
        asc.reset_mask()

    expected = ONES.copy()
    for start, length, amount in [(0, 16, 1), (0, 4, 10), (32, 4, 10), (0, 4, 1), (8, 4, 1)]:
        expected[start : start + length] += amount
    assert in_ub(body, ONES)[0].tolist() == expected.tolist()


@pytest.mark.parametrize("call", ["exp", "sigmoid"])
def test_a_call_with_a_count_leaves_counter_mode_each_time(call):
    def body(result, source):
        for _ in range(2):
            asc.set_mask_count()
            getattr(asc, call)(result, source, 64)

    assert try_in_ub(body, ONES, ONES).findings == []


def test_a_freed_slot_is_told_from_a_new_one_on_the_same_bytes():
    def kernel():
        pipe, tensors = asc.TPipe(), []
        for is_last in (False, True):
            queue = asc.TQue(asc.TPosition.VECIN, 1)
            pipe.init_buffer(queue, 1, 256)
            tensors.append(queue.alloc_tensor(asc.float32))
            asc.duplicate(tensors[-1], 1, 64)
            asc.add(tensors[-1], tensors[0], tensors[-1], 64)
            queue.free_tensor(tensors[-1])
            if not is_last:
                pipe.reset()

    [finding] = launch(kernel).findings
    assert "Add reads a tensor of queue after it was freed" in finding.message
