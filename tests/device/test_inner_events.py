"""Calls that pass through the scalar unit take their event ids from FetchEventID, as A2's source shows."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import scratch, try_in_ub

EVENT = asc.HardEvent
CALLS = {
    "ReduceSum": lambda y, x: asc.reduce_sum(y, x, y, 64),
    "ReduceMax with an index": lambda y, x: asc.reduce_max(y, x, scratch(x.dtype, 64), 64, True),
    "CreateVecIndex": lambda y, x: asc.create_vec_index(y, 0, 64),
    "Arange": lambda y, x: asc.arange(y, 0, 1, 64),
    "short Arange": lambda y, x: asc.arange(y, 0, 1, 8),
    "Broadcast": lambda y, x: asc.broadcast(y, x, [64], [1], 1, 0),
}


def kinds_around(call, event, take_id):
    def body(y, x):
        event_id = take_id(asc.get_tpipe_ptr(), event)
        asc.set_flag(event, event_id)
        CALLS[call](y, x)
        asc.wait_flag(event, event_id)

    return try_in_ub(body, np.zeros(64, "f4"), np.ones(64, "f4")).kinds


@pytest.mark.parametrize(
    ("call", "clashing"),
    [
        ("ReduceSum", {EVENT.V_S, EVENT.S_V, EVENT.S_MTE3}),
        ("ReduceMax with an index", set()),
        ("CreateVecIndex", {EVENT.S_V}),
        ("Arange", {EVENT.S_V}),
        ("short Arange", {EVENT.V_S, EVENT.S_V}),
        ("Broadcast", {EVENT.V_S, EVENT.S_V}),
    ],
)
@pytest.mark.parametrize("event", [EVENT.V_S, EVENT.S_V, EVENT.S_MTE3])
def test_a_fetched_id_that_is_pending_meets_the_calls_own(call, clashing, event):
    assert kinds_around(call, event, asc.TPipe.fetch_event_id) == ["flag"] * (event in clashing)
    assert kinds_around(call, event, asc.TPipe.alloc_event_id) == []
