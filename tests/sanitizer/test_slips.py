"""A slip in a kernel gets one finding, which names it."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.errors import BadInput, Unsupported
from ascendrun.host.execute import execute
from ascendrun.host.plan import plan_for_arrays
from ascendrun.host.settings import Settings
from ascendrun.ops.add import OPERATOR
from ascendrun.runtime import Runtime
from tests.harness import Output, launch, marked_lines, scratch, sync
from tests.sanitizer.effort import calls_made

F32, Event, Position = asc.float32, asc.HardEvent, asc.TPosition
X = np.arange(64, dtype=np.float32)


def with_queue(x, slip):
    pipe, queue = asc.TPipe(), asc.TQue(Position.VECIN, 1)
    pipe.init_buffer(queue, 1, 256)
    slip(x, scratch(F32, 64), queue)


SLIPS = [
    (lambda x, t, q: asc.add(asc.LocalTensor(F32), t, t, 64), "illegal-operand", "LocalTensor points nowhere"),
    (lambda x, t, q: asc.LocalTensor(F32).get_value(0), "illegal-operand", "LocalTensor points nowhere"),
    (lambda x, t, q: q.enque(asc.LocalTensor(F32)), "illegal-operand", "LocalTensor points nowhere"),
    (lambda x, t, q: asc.GlobalTensor().get_size(), "illegal-operand", "GlobalTensor points nowhere"),
    (lambda x, t, q: q.enque(x), "illegal-operand", "a GlobalTensor is given"),
    (lambda x, t, q: q.alloc_tensor(np.float32), "illegal-operand", "numpy.float32'> is no element type"),
    (lambda x, t, q: x[17 / 2 :], "illegal-operand", "the offset is 8.5"),
    (lambda x, t, q: t[17 / 2 :], "illegal-operand", "the offset is 8.5"),
    (lambda x, t, q: x.get_value(0.5), "illegal-operand", "the offset is 0.5"),
    (lambda x, t, q: t.set_value(0.5, 1), "illegal-operand", "the index is 0.5"),
    (lambda x, t, q: asc.get_tpipe_ptr().init_buffer(asc.TBuf(), 65 / 2), "illegal-operand", "the length is 32.5"),
    (lambda x, t, q: asc.data_copy(t, x[2**32 - 8 :], 8), "out-of-bounds", "negative offset, -8,"),
    (lambda x, t, q: asc.data_copy(t, x[2**64 - 8 :], 8), "out-of-bounds", "negative offset, -8,"),
    (lambda x, t, q: asc.data_copy(t[2**32 - 8 :], x, 8), "out-of-bounds", "negative offset, -8,"),
    (lambda x, t, q: asc.data_copy(t[2**63 :], x, 8), "out-of-bounds", "starts at byte"),
    (lambda x, t, q: asc.LocalTensor(F32, Position.VECCALC, -32, 64), "illegal-operand", "at address -32"),
    (lambda x, t, q: sum(x), "crash", "not iterable"),
    (lambda x, t, q: asc.DataCopy(t, x, 8), "crash", "did you mean data_copy?"),
    (lambda x, t, q: t.no_such_method(), "crash", "no_such_method"),
]


@pytest.mark.parametrize(("slip", "kind", "phrase"), SLIPS)
def test_a_slip_is_named_at_its_line(slip, kind, phrase):
    (finding,) = launch(with_queue, X, slip).findings
    assert (finding.kind, finding.locations[-1].line) == (kind, slip.__code__.co_firstlineno)
    assert phrase in finding.message


def test_a_narrow_numpy_index_does_not_wrap():
    def kernel(y):
        asc.TPipe()
        tile = scratch(F32, 128)
        tile.set_value(np.int8(100), 7.0)
        y.set_value(np.uint8(0), tile.get_value(np.uint8(100)))

    outcome = launch(kernel, Output(F32, 1))
    assert (outcome.findings, outcome.outputs[0].tolist()) == ([], [7.0])


def store_one_by_one(y, tile, count):
    for index in range(count):
        y.set_value(index, tile.get_value(index))


@pytest.mark.parametrize("use", [asc.data_copy, store_one_by_one])
def test_a_use_after_free_is_not_also_undefined(use):
    def kernel(x, y):
        pipe, queue = asc.TPipe(), asc.TQueBind(Position.VECIN, Position.VECOUT, 1)
        pipe.init_buffer(queue, 1, 256)
        tile = queue.alloc_tensor(F32)
        asc.data_copy(tile, x, 64)
        queue.enque(tile)
        queue.free_tensor(queue.deque(F32))
        use(y, tile, 64)

    assert launch(kernel, X, Output(F32, 64)).kinds == ["queue"]


def test_a_race_after_a_reset_names_the_new_buffer():
    def kernel(x, y):
        pipe, old, new = asc.TPipe(), asc.TBuf(), asc.TBuf()
        pipe.init_buffer(old, 256)
        asc.data_copy(old.get(F32), x, 64)
        sync(Event.MTE2_MTE3)
        asc.data_copy(y, old.get(F32), 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        pipe.reset()
        pipe.init_buffer(new, 256)
        asc.data_copy(new.get(F32), x, 64)  # load
        asc.data_copy(y, new.get(F32), 64)  # store

    (finding,) = launch(kernel, X, X.copy()).findings
    assert marked_lines(finding) == ["load", "store"]
    assert "reads new[0:64]" in finding.message


def test_queues_end_with_their_layout():
    efforts = []

    def one_round(pipe, x, y, is_last):
        queue = asc.TQueBind(Position.VECIN, Position.VECOUT, 1)
        pipe.init_buffer(queue, 1, 256)
        for loads in (True, not is_last):
            tile = queue.alloc_tensor(F32)
            if loads:
                asc.data_copy(tile, x, 64)
            queue.enque(tile)
            asc.data_copy(y, queue.deque(F32), 64)  # stale
            queue.free_tensor(tile)
        pipe.reset()

    def kernel(x, y):
        pipe = asc.TPipe()
        for turn in range(20):
            efforts.append(calls_made(one_round, pipe, x, y, turn == 19))

    (finding,) = launch(kernel, X, Output(F32, 64)).findings
    assert (finding.kind, marked_lines(finding)) == ("undefined", ["stale"])
    assert efforts[18] <= efforts[3]


def test_a_slot_does_not_inherit_the_data_of_an_earlier_layout():
    def kernel(y, is_written):
        pipe, queue = asc.TPipe(), asc.TQue(Position.VECOUT, 1)
        asc.duplicate(scratch(F32, 64), 1.0, 64)
        pipe.reset()
        pipe.init_buffer(queue, 1, 256)
        tile = queue.alloc_tensor(F32)
        if is_written:
            asc.duplicate(tile, 2.0, 64)
        queue.enque(tile)
        asc.data_copy(y, queue.deque(F32), 64)  # stale
        queue.free_tensor(tile)

    (finding,) = launch(kernel, Output(F32, 64), False, host_program=True).findings
    assert (finding.kind, finding.severity, marked_lines(finding)) == ("undefined", "error", ["stale"])
    assert launch(kernel, Output(F32, 64), True).findings == []


def test_a_host_copy_into_the_padding_is_a_warning():
    with Runtime(DEFAULT_SOC) as runtime:
        address = runtime.malloc(4, "x")
        runtime.memcpy_to_device(address, bytes(4))
        assert runtime.report.findings == []
        runtime.memcpy_to_device(address, bytes(8))
        (finding,) = runtime.report.findings
        assert (finding.severity, finding.message) == ("warning", "the host copies bytes 0:8 of x, which has 4 bytes")
        with pytest.raises(BadInput, match="-4 bytes"):
            runtime.memcpy_to_host(address, -4)


def test_an_operators_fault_shows_the_tiling_once():
    plan = plan_for_arrays(OPERATOR, Settings(blocks=1), [X, X])
    tiling = plan.launches[0].tiling
    tiling.total_length = tiling.block_length = tiling.last_tile_length = 4096
    *others, last = [str(each) for each in execute(plan, [X, X]).report.findings if each.kind != "undefined"]
    assert "\n  tiling: totalLength=4096, " in last
    assert "blockLength=4096" in last
    assert others
    assert not any("tiling:" in text for text in others)


def test_an_over_read_in_the_output_is_called_one():
    def kernel(x, y):
        asc.TPipe()
        tile = scratch(F32, 16)
        asc.data_copy(tile, x, 16)
        sync(Event.MTE2_MTE3)
        asc.data_copy(y, tile, 16)

    _, finding = launch(kernel, X[:8], Output(F32, 16)).findings
    assert finding.message == "the host reads y[8:16], which comes from x[8:16], which DataCopy reads past the end of x"


def test_scalar_accesses_through_many_views_are_not_hoarded():
    def kernel():
        asc.TPipe()
        tile = scratch(F32, 1000)
        for index in range(999):
            tile[index:].set_value(0, 1.0)
        assert calls_made(tile.get_value, 0) < 20_000  # checking a view takes about 100 calls
        tile.get_value(999)  # unwritten

    (finding,) = launch(kernel).findings
    assert (finding.kind, marked_lines(finding)) == ("undefined", ["unwritten"])


def test_a_valid_name_that_is_not_simulated_is_refused_by_name():
    with pytest.raises(Unsupported, match=r"asc\.softmax_flash \(softmax\) is not simulated"):
        launch(lambda: asc.softmax_flash())
    assert not hasattr(asc, "softmax_flash")
