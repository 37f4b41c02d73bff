"""Vector calls that the manual rules out, or that touch padding, and with which the chip goes on."""

import ml_dtypes
import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.engine.core import running_core
from tests.harness import Output, in_ub, launch, scratch, try_in_ub

F32, GT, SCALAR = asc.float32, asc.CMPMODE.GT, asc.SelMode.VSEL_TENSOR_SCALAR_MODE
RAMP = np.arange(64, dtype=np.float32)


def warned(body, *arrays):
    outcome = try_in_ub(body, *arrays)
    assert {(finding.kind, finding.severity) for finding in outcome.findings} == {("illegal-operand", "warning")}
    return outcome.outputs


@pytest.mark.parametrize(("dtype", "mask", "lanes"), [("f2", 256, 128), ("f2", 129, 128), ("f4", 65, 64)])
def test_a_mask_above_the_lane_count_runs_one_whole_repeat(dtype, mask, lanes):
    def by_register(x):
        asc.set_vector_mask(mask, x.dtype)
        asc.duplicate(x, 1, 0, 1, 1, 8, is_set_mask=False)
        asc.reset_mask()

    for body in (by_register, lambda x: asc.duplicate(x, 1, mask, 1, 1, 8)):
        assert warned(body, np.zeros(256, dtype))[0].tolist() == [1] * lanes + [0] * (256 - lanes)


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32])
def test_bits_may_lie_in_a_tensor_of_any_type(dtype):
    def body(x, bits):
        asc.compares(bits, x, 9, GT, 64)
        asc.select(x, bits, x, -1, SCALAR, 64)

    assert warned(body, RAMP, np.zeros(32, dtype))[0].tolist() == [-1] * 10 + [*range(10, 64)]


def test_and_of_bytes_counts_16_bit_units():
    dst, _ = warned(lambda dst, x: asc.bitwise_and(dst, x, x, 4), np.zeros(32, np.uint8), np.full(32, 5, np.uint8))
    assert dst.tolist() == [5] * 8 + [0] * 24


def test_a_tile_of_bfloat16_is_transposed():
    tile = np.arange(256).astype(ml_dtypes.bfloat16)
    assert warned(asc.transpose, tile, tile)[0].tobytes() == tile.reshape(16, 16).T.tobytes()


def test_gather_mask_takes_its_width_from_the_pattern_or_else_32_bits():
    params, halves = asc.GatherMaskParams(1, 1), np.arange(128, dtype=np.int16)
    pattern = np.array([0b110, 0], np.uint32)
    dst, *_ = warned(lambda d, s, p: asc.gather_mask(d, s, p, False, 0, params), 0 * halves, halves, pattern)
    assert dst[:5].tolist() == [2, 3, 4, 5, 0]
    longs = np.arange(32, dtype=np.int64)
    dst, _ = warned(lambda d, s: asc.gather_mask(d, s, 1, False, 0, params), 0 * longs, longs)
    assert dst.view(np.int32)[:32].tolist() == longs.tolist()


def test_gather_mask_of_no_elements_keeps_none():
    kept = []
    in_ub(lambda x: kept.append(asc.gather_mask(x, x, 1, True, 0, asc.GatherMaskParams(1, 1))), RAMP)
    assert kept == [0]


def test_a_merge_takes_lists_beyond_the_documented_length():
    records = np.zeros((4100, 2), np.float32)
    records[:, 0] = [*range(4098, 0, -1), 5000, -1]

    def body(dst, src):
        lists = asc.MrgSortSrcList(F32, src, src[2 * 4098 :])
        asc.mrg_sort(dst, lists, asc.MrgSort4Info([4098, 2, 0, 0], False, 3, 1))

    assert warned(body, 0 * records, records)[0][::2].tolist() == sorted(records[:, 0], reverse=True)


def test_create_vec_index_warns_of_a_mask_below_one_block():
    outcome = try_in_ub(lambda x: asc.create_vec_index(x, 0, 7, 1, 1, 8), RAMP)
    assert "the block before dst" in outcome.findings[0].message


def test_int32_is_compared_for_equality_whatever_the_mode():
    outcome = try_in_ub(lambda bits, x: asc.compares(bits, x, 2, GT, 64), np.zeros(8, np.uint8), RAMP.astype(np.int32))
    assert (outcome.kinds, outcome.outputs[0].tolist()) == (["illegal-operand"], [4] + [0] * 7)


def test_a_cast_in_a_mode_that_its_types_lack_writes_nothing():
    outcome = try_in_ub(lambda dst, x: asc.cast(dst, x, asc.RoundMode.CAST_NONE, 64), 0 * RAMP, RAMP)
    assert (outcome.kinds, outcome.outputs[0].any()) == (["illegal-operand"], False)


@pytest.mark.parametrize(("used", "kinds"), [(32, []), (33, ["undefined"])])
def test_gather_mask_keeps_defined_elements_up_to_the_padding_of_its_pattern(used, kinds):
    def body(dst, src):
        pattern, kept = scratch(asc.uint32, 8), scratch(F32, 64)
        asc.duplicate(pattern, 0xFFFFFFFF, 1)
        asc.gather_mask(kept, src, pattern, False, 0, asc.GatherMaskParams(1, 1))
        asc.adds(dst, kept, 0, used)

    assert try_in_ub(body, RAMP, RAMP).kinds == kinds


def test_the_extreme_register_is_filled_in_counter_mode_too():
    def body(dst, src):
        asc.set_mask_count()
        asc.whole_reduce_max(dst, src, [150, 0], 1, 1, 1, 8)
        asc.init_soc_state()
        dst.set_value(0, asc.get_reduce_max_min_count(F32)[0])

    outcome = try_in_ub(body, RAMP, np.arange(192, dtype=np.float32))
    assert (outcome.outputs[0][0], [finding.severity for finding in outcome.findings]) == (149, ["warning"])


def test_a_cube_core_reads_zeros_from_the_result_registers():
    seen = []

    def kernel(unused):
        if running_core().is_cube:
            seen.extend([asc.get_acc_val(F32), asc.get_gather_mask_remain_count(), *asc.get_mrg_sort_result()])

    assert launch(kernel, 0, kernel_type=asc.KernelType.MIX_AIC_1_2).kinds == []
    assert seen == [0] * 6


def test_a_count_that_no_gather_mask_left_is_undefined_and_the_kernel_goes_on():
    outcome = try_in_ub(lambda x: asc.get_gather_mask_remain_count(), RAMP)
    assert (outcome.kinds, outcome.outputs[0].tolist()) == (["undefined"], RAMP.tolist())


@pytest.mark.parametrize("selection", [(64,), (8, 1, asc.BinaryRepeatParams())])
@pytest.mark.parametrize(("used", "kinds"), [(8, []), (9, ["undefined"])])
def test_a_comparison_may_overhang_its_buffer_if_those_bits_stay_unused(selection, used, kinds):
    def body(x):
        short, neighbour, bits = scratch(F32, 8), scratch(F32, 64), scratch(asc.uint8, 32)
        asc.duplicate(short, 3, 8)
        asc.duplicate(neighbour, 0, 64)
        asc.compare(bits, x, short, GT, *selection)
        asc.select(x, bits, x, -1, SCALAR, used)

    outcome = try_in_ub(body, RAMP)
    assert (outcome.kinds, outcome.outputs[0][:8].tolist()) == (kinds, [-1] * 4 + [4, 5, 6, 7])


def test_a_whole_repeat_outside_the_buffer_is_out_of_bounds():
    assert (
        "out-of-bounds" in try_in_ub(lambda x, bits: asc.compares(bits, x, 0, GT, 128), RAMP, np.zeros(32, "u1")).kinds
    )


@pytest.mark.parametrize(("used", "kinds"), [(20, []), (25, ["undefined"])])
def test_bits_of_whole_repeats_may_be_combined_in_words_that_end_in_padding(used, kinds):
    def body(dst, x):
        padded, low, high = scratch(F32, 64), scratch(asc.uint8, 32), scratch(asc.uint8, 32)
        asc.adds(padded, x, 0, 20)
        asc.compares(low, padded, 2, GT, 64)
        asc.compares(high, padded, 17, GT, 64)
        first, second = low.reinterpret_cast(asc.uint16), high.reinterpret_cast(asc.uint16)
        asc.bitwise_not(second, second, 4)
        asc.bitwise_and(first, first, second, 4)
        asc.select(dst, low, x, 0, SCALAR, used)

    outcome = try_in_ub(body, RAMP, RAMP)
    assert (outcome.kinds, outcome.outputs[0][:20].tolist()) == (kinds, [0] * 3 + [*range(3, 18), 0, 0])


def filled(value):
    tensor = scratch(asc.uint16, 256)
    asc.duplicate(tensor, value, 256)
    return tensor


def signed(tensor):
    return tensor.reinterpret_cast(asc.int16)


@pytest.mark.parametrize(
    ("call", "defined"),
    [
        (lambda d, s: asc.bitwise_and(d, s, filled(0x0101), 1), [0]),
        (lambda d, s: asc.bitwise_and(d, s, filled(0x00FF), 1), [0, 1]),
        (lambda d, s: asc.bitwise_or(d, s, filled(0x00FF), 1), [0]),
        (lambda d, s: asc.bitwise_or(d, filled(0xFF00), s, 1), [0, 1]),
        (lambda d, s: asc.bitwise_not(d, s, 1), [0]),
        (lambda d, s: asc.shift_left(d, s, 8, 1), [0, 1]),
        (lambda d, s: asc.shift_left(d, s, 7, 1), [0]),
        (lambda d, s: asc.shift_left(signed(d), signed(s), 8, 1), [0]),
        (lambda d, s: asc.shift_right(d, s, 8, 1), [1]),
        (lambda d, s: asc.shift_right(d, s, 1, 1), []),
        (lambda d, s: asc.shift_right(signed(d), signed(s), 8, 1), []),
        (lambda d, s: asc.transpose(d, s), [0]),
        (lambda d, s: asc.brcb(d, s, 1, asc.BrcbRepeatParams()), [0]),
        (lambda d, s: asc.gather(d, s, filled(0).reinterpret_cast(asc.uint32), 0, 1), [0]),
        (lambda d, s: asc.gather_mask(d, s, 1, False, 0, asc.GatherMaskParams(1, 1)), [0]),
        (lambda d, s: asc.adds(signed(d), signed(s), 0, 1), []),
    ],
)
def test_which_bytes_come_out_defined_if_only_the_low_byte_was(call, defined):
    def kernel(y, byte):
        asc.TPipe()
        dst, src = scratch(asc.uint16, 256), scratch(asc.uint16, 256)
        src.reinterpret_cast(asc.uint8).set_value(0, 0x55)
        call(dst, src)
        y.set_value(0, dst.reinterpret_cast(asc.uint8).get_value(byte))
        asc.data_cache_clean_and_invalid(y, asc.CacheLine.ENTIRE_DATA_CACHE)

    assert [byte for byte in (0, 1) if "undefined" not in launch(kernel, Output(asc.uint8, 1), byte).kinds] == defined
