"""Duplicate, CreateVecIndex and Brcb."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, try_in_ub


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int16, np.uint32])
def test_duplicate_fills_exactly_the_count(dtype):
    (dst,) = in_ub(lambda dst: asc.duplicate(dst, 18, 70), np.zeros(128, dtype))
    assert dst.tolist() == [18] * 70 + [0] * 58


def test_duplicate_follows_its_mask_and_strides():
    (dst,) = in_ub(lambda dst: asc.duplicate(dst, 1, [0x101, 0], 2, 2, 4), np.zeros(64, np.int32))
    assert np.flatnonzero(dst).tolist() == [0, 16, 32, 48]


def test_duplicate_of_bytes_or_of_a_tensor_needs_the_950():
    assert try_in_ub(lambda dst: asc.duplicate(dst, 1, 32), np.zeros(32, np.int8)).kinds == ["illegal-operand"]
    arrays = np.zeros(8, np.float32), np.arange(18, 26, dtype=np.float32)
    assert try_in_ub(lambda dst, src: asc.duplicate(dst, src, 8), *arrays).kinds == ["illegal-operand"]
    assert in_ub(lambda dst, src: asc.duplicate(dst, src, 8), *arrays, soc="950")[0].tolist() == [18] * 8


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int16, np.int32])
@pytest.mark.parametrize("count", [0, 5, 300])
def test_create_vec_index_counts_up(dtype, count):
    (dst,) = in_ub(lambda dst: asc.create_vec_index(dst, -3, count), np.zeros(320, dtype))
    assert dst.tolist() == [*range(-3, count - 3), *[0] * (320 - count)]


@pytest.mark.parametrize("mask", [9, [511, 0]])
def test_create_vec_index_counts_masked_lanes_too(mask):
    (dst,) = in_ub(lambda dst: asc.create_vec_index(dst, 1, mask, 2, 1, 2), np.zeros(32, np.float32))
    assert dst.tolist() == [*range(1, 10), *[0] * 7, *range(65, 74), *[0] * 7]


def test_create_vec_index_rounds_at_each_addition():
    expected = [np.float16(np.float32(np.float16(0.3)) + i) for i in range(16)]
    for i in range(16, 1024):
        step = 16 if i < 128 else 128
        expected.append(expected[i - step] + np.float16(step))
    (dst,) = in_ub(lambda dst: asc.create_vec_index(dst, 0.3, 1024), np.zeros(1024, np.float16))
    assert dst.tolist() == expected


def test_brcb_gives_each_element_a_block():
    params = asc.BrcbRepeatParams(2, 16)
    dst, _ = in_ub(lambda dst, src: asc.brcb(dst, src, 2, params), np.zeros(512, "f2"), np.arange(1, 17, dtype="f2"))
    assert dst.tolist() == [x for value in range(1, 17) for x in [value] * 16 + [0] * 16]


def test_brcb_refuses_to_work_in_place():
    assert try_in_ub(lambda x: asc.brcb(x, x, 1, asc.BrcbRepeatParams()), np.zeros(64, "f4")).kinds == ["overlap"]
