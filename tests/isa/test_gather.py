"""Gather and Gatherb."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, try_in_ub

RAMP, ZEROS = np.arange(256, dtype=np.float16), np.zeros(256, np.float16)
BACKWARDS = np.arange(510, -2, -2, dtype=np.uint32)


def gather_eight(dst, src, table):
    asc.gather(dst, src, table, 0, 8)


def test_offsets_count_bytes_from_the_base():
    dst, *_ = in_ub(lambda dst, src, table: asc.gather(dst, src, table[56:], 6, 150), ZEROS, RAMP, BACKWARDS)
    assert dst.tolist() == [*range(202, 52, -1), *[0] * 106]


@pytest.mark.parametrize("mask", [2, [3, 0]])
def test_each_repeat_has_its_own_offsets(mask):
    dst, *_ = in_ub(lambda dst, src, table: asc.gather(dst, src, table, 0, mask, 2, 1), ZEROS, RAMP, BACKWARDS)
    assert dst[:32].tolist() == [255, 254, *[0] * 14, 127, 126, *[0] * 14]


def test_a_repeated_call_sees_new_data_and_new_offsets():
    def body(first, dst, src, table):
        gather_eight(dst, src, table)
        src.set_value(255, -1)
        gather_eight(dst, src, table)
        asc.adds(first, dst, 0, 8)
        table.set_value(0, 10)
        gather_eight(dst, src, table)

    first, dst, *_ = in_ub(body, ZEROS, ZEROS, RAMP, BACKWARDS)
    assert (first[:2].tolist(), dst[:2].tolist()) == ([-1, 254], [5, 254])


def test_offsets_may_reach_the_next_buffer():
    dst, *_ = in_ub(lambda dst, src, _, table: gather_eight(dst, src, table), ZEROS, ZEROS, RAMP, BACKWARDS + 512)
    assert dst[:8].tolist() == [*range(255, 247, -1)]


@pytest.mark.parametrize(("offset", "kind"), [(1, "misaligned"), (1 << 20, "out-of-bounds"), (4096, "undefined")])
def test_bad_offsets_are_reported(offset, kind):
    assert try_in_ub(gather_eight, ZEROS, RAMP, np.full(8, offset, np.uint32)).kinds == [kind]


def test_gather_cannot_work_in_place():
    assert try_in_ub(lambda x, table: asc.gather(x, x, table, 0, 256), RAMP, BACKWARDS).kinds == ["overlap"]


def test_gatherb_moves_whole_blocks():
    def body(dst, src, table):
        asc.gatherb(dst, src, table, 2, asc.GatherRepeatParams(0, 8))

    table = np.arange(480, -32, -32, dtype=np.uint32)
    dst, *_ = in_ub(body, ZEROS.astype(np.uint16), RAMP.astype(np.uint16), table)
    assert dst.tolist() == RAMP.reshape(16, 16)[::-1].ravel().tolist()
    assert try_in_ub(body, dst, dst, table // 2).kinds == ["misaligned"]
