"""GroupBarrier: what it orders, and each misuse with its silent twin."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import launch, scratch
from tests.isa.test_handshakes import load_word, store_block

CLEAN = np.zeros(3 * 512, np.uint8)


def barrier_on(workspace, arriving, waiting):
    barrier = asc.GroupBarrier()
    barrier.init(workspace.get_phy_addr(), arriving, waiting)
    return barrier


def hand_over(workspace=CLEAN, arriving=2, arrives_first=False, rounds=3):
    """In each round the last two of five cores store a value each, and the first three add both up."""
    seen = {}

    def kernel(gm, cells):
        asc.TPipe()
        own, barrier = asc.get_block_idx(), barrier_on(gm, arriving, 3)
        for round in range(rounds):
            if own < 3:
                barrier.wait(own)
                seen[own, round] = load_word(cells[16 * round :]) + load_word(cells[16 * round + 8 :])
                continue
            if arrives_first:
                barrier.arrive(own - 3)
            store_block(cells[16 * round + 8 * (own - 3) :], own * 10**round)
            if not arrives_first:
                barrier.arrive(own - 3)

    return launch(kernel, workspace, np.zeros(16 * rounds, np.int32), blocks=5), seen


def test_the_waiters_see_what_was_stored_before_each_arrival():
    outcome, seen = hand_over()
    assert (outcome.findings, seen) == ([], {(own, round): 7 * 10**round for own in range(3) for round in range(3)})


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"arrives_first": True}, "race"),
        ({"arriving": 3}, "deadlock"),
        ({"arriving": 6}, "illegal-operand"),
        ({"workspace": CLEAN[:1024]}, "out-of-bounds"),
        ({"workspace": np.full(3 * 512, 1, np.uint8), "rounds": 1}, "race"),  # the waiters do not wait
    ],
)
def test_misuse(options, kind):
    assert set(hand_over(**options)[0].kinds) == {kind}


@pytest.mark.parametrize(("taken", "expected"), [(192 * 1024 - 1600, []), (192 * 1024 - 1568, ["illegal-operand"])])
def test_it_takes_the_end_of_ub(taken, expected):
    def kernel(gm):
        asc.TPipe()
        scratch(asc.uint8, taken)
        barrier = barrier_on(gm, 1, 1)
        barrier.arrive(0)
        assert barrier.get_workspace_len() == 512

    assert launch(kernel, CLEAN).kinds == expected
