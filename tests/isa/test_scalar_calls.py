"""Scalar calculations, on the examples of the vendor's pages, and the system calls."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import launch

MODE = asc.RoundMode
ONES = (1 << 64) - 1


def on_a_core(function, *args):
    results = []
    assert launch(lambda *values: results.append(function(*values)), *args).findings == []
    return results[0]


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("get_bit_count", (0xFFFF, 1), 16),
        ("scalar_get_count_of_value", (0xFFFF, 0), 48),
        ("get_sff_value", (ONES, 0), -1),
        ("get_sff_value", (0, 1), -1),
        ("get_sff_value", (0xFF00, 1), 8),
        ("scalar_get_sff_value", (0x00FF, 0), 8),
        ("count_leading_zero", (0xFFFF,), 48),
        ("count_leading_zero", (0,), 64),
        ("scalar_count_leading_zero", (ONES,), 0),
        ("count_bits_cnt_same_as_sign_bit", (0,), -1),
        ("count_bits_cnt_same_as_sign_bit", (-1,), -1),
        ("count_bits_cnt_same_as_sign_bit", ((1 << 63) - 1,), 0),
        ("count_bits_cnt_same_as_sign_bit", (-(1 << 63),), 0),
        ("count_bits_cnt_same_as_sign_bit", (1,), 62),
        ("count_bits_cnt_same_as_sign_bit", (0x00F0 << 48,), 7),
        ("scalar_cast", (3.14159, asc.float16, MODE.CAST_ODD), 3.142578125),
        ("scalar_cast", (2.5, asc.int32, MODE.CAST_ROUND), 3),
        ("scalar_cast", (2.5, asc.int32, MODE.CAST_CEIL), 3),
        ("cast", (2.5, asc.int32, MODE.CAST_FLOOR), 2),
        ("cast", (2.5, asc.int32, MODE.CAST_RINT), 2),
        ("to_bfloat16", (1 + 2**-8,), 1),  # a tie goes to the even neighbour
        ("to_bfloat16", (1 + 3 * 2**-8,), 1 + 2**-6),
        ("to_float", (asc.bfloat16.scalar(-1.5),), -1.5),
        ("get_data_block_size_in_bytes", (), 32),
        ("cast", (1.5, asc.int32, MODE.CAST_RINT), 2),
    ],
)
def test_scalar_calculations(name, args, expected):
    assert on_a_core(lambda: getattr(asc, name)(*args)) == expected


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: asc.scalar_cast(1.0, asc.int32, MODE.CAST_TRUNC), "illegal-operand", "CAST_TRUNC"),
        (lambda: asc.get_bit_count(1, 2), "illegal-operand", "countValue is 2"),
        (lambda: asc.trap(), "crash", "Trap"),
    ],
)
def test_calls_that_stop_the_kernel(call, kind, words):
    [finding] = launch(call).findings
    assert (finding.kind, words in finding.message) == (kind, True)


def test_the_cycle_counter_rises_and_repeats():
    first, second = (on_a_core(lambda: [asc.get_system_cycle() for _ in range(3)]) for _ in range(2))
    assert first == second
    assert first[0] < first[1] < first[2]


def test_the_user_workspace_follows_16_mib_of_the_system():
    def places(first, second):
        unset = asc.get_sys_workspace(), asc.get_user_workspace(second.get_phy_addr())
        asc.set_sys_workspace(first.get_phy_addr())
        asc.set_sys_workspace(second.get_phy_addr())
        found = [*unset, asc.get_sys_workspace(), asc.get_user_workspace(second.get_phy_addr())]
        return [address and (address.allocation.name, address.offset) for address in found]

    results = []
    launch(lambda a, b: results.extend(places(a, b)), np.zeros(8, np.uint8), np.zeros(8, np.uint8))
    assert results == [None, ("b", 16 << 20), ("a", 0), ("a", 16 << 20)]
