"""Reductions per repeat, per block, per pair and over a whole tensor."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, in_ub, launch, scratch, sync, try_in_ub

SUM, MAX, MIN = asc.ReduceType.SUM, asc.ReduceType.MAX, asc.ReduceType.MIN
NOISE = np.random.default_rng(0).standard_normal(1024)


def blank(dtype=np.float32, count=64):
    return np.full(count, -7, dtype)


def tree(values):
    """Adds neighbours in the values' own type; None is a lane that is masked off."""
    if len(values) == 1:
        return values[0]
    left, right = tree(values[: len(values) // 2]), tree(values[len(values) // 2 :])
    return right if left is None else left if right is None else left + right


def lanes_of(data, mask, repeat, block_stride, repeat_stride):
    per_block = 32 // data.itemsize
    bits = (1 << mask) - 1 if isinstance(mask, int) else mask[0] | mask[1] << 64
    return [
        data[(repeat * repeat_stride + lane // per_block * block_stride) * per_block + lane % per_block]
        if bits >> lane & 1
        else None
        for lane in range(8 * per_block)
    ]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("mask", [64, 21, [0xF0F00000FF0100A6, 0]])
@pytest.mark.parametrize("strides", [(1, 1, 8), (2, 2, 5)])
@pytest.mark.parametrize("unit", ["repeat", "block", "pair"])
def test_sums_are_trees_over_the_active_lanes(dtype, mask, strides, unit):
    data, expected = NOISE.astype(dtype), blank(dtype, 384)
    width = {"repeat": 256 // data.itemsize, "block": 32 // data.itemsize, "pair": 2}[unit]
    for repeat in range(3):
        lanes = lanes_of(data, mask, repeat, *strides[1:])
        for group in range(len(lanes) // width):
            if (total := tree(lanes[group * width : (group + 1) * width])) is not None:
                expected[repeat * strides[0] * len(lanes) // width + group] = total
    current = {"repeat": asc.reduce_repeat, "block": asc.reduce_data_block, "pair": asc.reduce_pair_elem}[unit]

    def body(new, old, src):
        current(SUM, new, src, mask, 3, *strides)
        if unit == "repeat":
            asc.whole_reduce_sum(old, src, mask, 3, *strides)
        else:
            (asc.block_reduce_sum if unit == "block" else asc.pair_reduce_sum)(old, src, 3, mask, *strides)

    new, old, _ = in_ub(body, blank(dtype, 384), blank(dtype, 384), data)
    assert new.tolist() == old.tolist() == expected.tolist()


def test_repeat_reduce_sum_takes_its_strides_in_its_own_order():
    dst, _ = in_ub(lambda d, s: asc.repeat_reduce_sum(d, s, 2, 4, 0, 1, 3, 2), blank(), np.arange(64, dtype=np.float32))
    assert dst[:5].tolist() == [0 + 1 + 2 + 3, -7, -7, 16 + 17 + 18 + 19, -7]


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ("ORDER_VALUE_INDEX", [0x4980, 52, 0x4A00, 100]),
        ("ORDER_INDEX_VALUE", [52, 0x4980, 100, 0x4A00]),
        ("ORDER_ONLY_VALUE", [0x4980, 0x4A00, 0xC700, 0xC700]),
        ("ORDER_ONLY_INDEX", [52, 0, 100, 0]),
    ],
)
def test_each_order_lays_out_value_and_first_index(order, words):
    data = np.ones(256, np.float16)
    data[[52, 60, 228]] = 11, 11, 12
    dst, _ = in_ub(
        lambda d, s: asc.whole_reduce_max(d, s, 128, 2, 1, 1, 8, asc.ReduceOrder[order]), blank(np.float16), data
    )
    assert dst.view(np.uint16)[:5].tolist() == [*words, 0xC700]


def test_an_index_never_names_a_masked_lane():
    dst, _ = in_ub(
        lambda d, s: asc.whole_reduce_min(d, s, [0b11000, 0], 1, 1, 1, 8), blank(), np.full(64, np.inf, np.float32)
    )
    assert (dst[0], dst.view(np.uint32)[1]) == (np.inf, 3)


@pytest.mark.parametrize(("soc", "idle"), [("910B1", -7), ("950PR_9589", np.inf)])
def test_a_block_with_no_active_lane(soc, idle):
    data = NOISE[:64].astype(np.float32)
    dst, _ = in_ub(lambda d, s: asc.block_reduce_min(d, s, 1, 12, 1, 1, 8), blank(), data, soc=soc)
    assert dst[:9].tolist() == [data[:8].min(), data[8:12].min(), *[idle] * 6, -7]


@pytest.mark.parametrize(
    ("kind", "values", "plain", "saturated"),
    [
        (SUM, [60000, 60000, -30000, 100], np.inf, np.float16(65504 + float(np.float16(-29900)))),
        (SUM, [np.inf, -np.inf] * 8, np.nan, 0),
        (SUM, [-0.0] * 16, -0.0, -0.0),
        (MAX, [np.inf, np.nan] * 8, np.nan, 0),
        (MIN, [np.inf, -np.inf] * 8, -np.inf, -65504),
    ],
)
def test_half_boundary_values_in_both_modes(kind, values, plain, saturated):
    def body(dst, src):
        asc.reduce_data_block(kind, dst, src, len(values), 1, 1, 1, 8)
        asc.set_saturation_flag(True, asc.SaturationMode.FLOAT)
        asc.reduce_data_block(kind, dst[8:], src, len(values), 1, 1, 1, 8)
        asc.set_saturation_flag(False, asc.SaturationMode.FLOAT)

    dst, _ = in_ub(body, blank(np.float16), np.array(values, np.float16))
    assert [repr(float(x)) for x in dst[[0, 8]]] == [repr(float(plain)), repr(float(saturated))]


def test_a_saturated_running_sum_comes_back_from_the_limit():
    data = np.zeros(384, np.float16)
    data[::128] = 60000, 60000, -32768

    def body(dst, src):
        asc.set_saturation_flag(True, asc.SaturationMode.FLOAT)
        asc.reduce_sum(dst, src, src, 384)
        asc.set_saturation_flag(False, asc.SaturationMode.FLOAT)

    assert in_ub(body, blank(np.float16), data)[0][0] == 65504 - 32768


def test_counter_mode_ends_in_a_short_repeat_and_may_work_in_place():
    def body(data):
        asc.set_mask_count()
        asc.whole_reduce_sum(data, data, [150, 0], 1, 1, 1, 8)
        asc.set_mask_norm()
        asc.reset_mask()

    (data,) = in_ub(body, np.arange(152, dtype=np.float32))
    assert data[:4].tolist() == [sum(range(64)), sum(range(64, 128)), sum(range(128, 150)), 3]


def test_a_count_adds_repeats_in_sequence_and_a_mask_in_a_tree():
    data = np.zeros(512, np.float16)
    data[::128] = 2048, 0, 1, 1  # 2048 + 1 rounds back to 2048

    def body(dst, src, work):
        asc.reduce_sum(dst, src, work, 512)
        dst.set_value(2, asc.get_acc_val(asc.half))
        assert asc.get_acc_val() == 0x6800
        asc.reduce_sum(dst[1:], src, scratch(asc.half, 16), 128, 4, 8)

    dst, _, work = in_ub(body, blank(np.float16), data, blank(np.float16))
    assert dst[:4].tolist() == [2048, 2050, 2048, -7]
    assert (work == -7).all()


@pytest.mark.parametrize(("name", "find"), [("reduce_max", np.argmax), ("reduce_min", np.argmin)])
@pytest.mark.parametrize(("dtype", "word"), [(np.float16, np.uint16), (np.float32, np.uint32)])
@pytest.mark.parametrize(
    ("selection", "places"),
    [
        ((1001,), lambda per_block: np.arange(1001)),
        ((10, 5, 9), lambda per_block: (np.arange(5)[:, None] * 9 * per_block + np.arange(10)).ravel()),
        (([0b110, 0], 3, 8), lambda per_block: (np.arange(3)[:, None] * 8 * per_block + [1, 2]).ravel()),
    ],
)
def test_extremes_come_with_their_offset_in_the_source(name, find, dtype, word, selection, places):
    data = NOISE.astype(dtype)
    candidates = places(32 // data.itemsize)
    best = candidates[find(data[candidates])]

    def body(dst, src):
        getattr(asc, name)(dst, src, scratch(src.dtype, 64), *selection, True)
        getattr(asc, name)(dst[3:], src, scratch(src.dtype, 64), *selection)

    dst, _ = in_ub(body, blank(dtype), data)
    assert (dst[0], dst.view(word)[1], *dst[2:5]) == (data[best], best, -7, data[best], -7)


@pytest.mark.parametrize(("elements", "kinds"), [(288, []), (280, ["out-of-bounds"])])
def test_the_work_tensor_has_the_documented_size(elements, kinds):
    def body(dst, src):
        asc.reduce_max(dst, src, scratch(asc.float32, elements), 64, 130, 8, True)

    assert try_in_ub(body, blank(), np.ones(8320, np.float32)).kinds == kinds


def test_the_work_tensor_is_spoiled_but_may_hold_the_source_and_the_result():
    data = NOISE[:256].astype(np.float32)
    outcome = try_in_ub(lambda t: asc.reduce_max(t, t, t, 256), data)
    assert outcome.outputs[0][0] == data.max()
    assert outcome.kinds == ["undefined"]
    assert "[1:8]" in outcome.findings[0].message


@pytest.mark.parametrize(("count", "kinds"), [(104, []), (105, ["undefined"])])
@pytest.mark.parametrize("auto_sync", [True, False])
def test_only_active_lanes_taint_a_result_which_is_ready_to_copy_out(count, kinds, auto_sync):
    def kernel(x, y):
        asc.TPipe()
        src, dst = scratch(asc.float32, 128), scratch(asc.float32, 8)
        asc.data_copy(src, x, 104)
        sync(asc.HardEvent.MTE2_V)
        asc.reduce_sum(dst, src, src, count)
        asc.data_copy_pad(y, dst, asc.DataCopyExtParams(1, 4))

    assert launch(kernel, np.ones(104, np.float32), Output(asc.float32, 1), auto_sync=auto_sync).kinds == kinds


def test_an_undefined_lane_taints_only_its_own_repeat():
    def body(dst, ones):
        rows = scratch(asc.float32, 16)
        asc.adds(rows, ones, 0, 13)
        asc.whole_reduce_sum(dst, rows, 6, 2, 1, 1, 1)

    (finding,) = try_in_ub(body, blank(), np.ones(16, np.float32)).findings
    assert finding.kind == "undefined"
    assert "[1:2], which comes from" in finding.message


def test_the_extreme_register_covers_all_repeats():
    data = NOISE[:256].astype(np.float32)

    def body(dst, src):
        asc.reduce_repeat(MIN, dst, src, 64, 4, 1, 1, 8)
        for index, value in enumerate(asc.get_reduce_max_min_count(asc.float32)):
            dst.set_value(8 + index, value)

    dst, _ = in_ub(body, blank(), data)
    assert (dst[8], dst.view(np.uint32)[9]) == (data.min(), data.argmin())


@pytest.mark.parametrize(("auto_sync", "races"), [(True, False), (False, True)])
def test_auto_sync_makes_a_register_read_wait_for_the_vector_pipe(auto_sync, races):
    def kernel(x, y):
        asc.TPipe()
        src, dst = scratch(asc.float32, 64), scratch(asc.float32, 8)
        asc.data_copy(src, x, 64)
        sync(asc.HardEvent.MTE2_V)
        asc.whole_reduce_max(dst, src, 64, 1, 1, 1, 8)
        asc.get_reduce_repeat_max_min_spr(asc.float32)
        asc.data_copy_pad(y, dst, asc.DataCopyExtParams(1, 8))

    outcome = launch(kernel, np.ones(64, np.float32), Output(asc.float32, 2), auto_sync=auto_sync)
    assert bool(outcome.findings) == races


def test_nothing_to_reduce_writes_nothing():
    def body(dst, src):
        asc.reduce_sum(dst, src, src, 0)
        asc.reduce_sum(dst, src, src, 0, 1, 8)
        asc.reduce_max(dst, src, src, 0, True)
        asc.reduce_min(dst, src, src, 64, 0, 8)
        asc.whole_reduce_max(dst, src, 0, 1, 1, 1, 8)
        asc.block_reduce_sum(dst, src, 0, 64, 1, 1, 8)

    assert [out.tolist() for out in in_ub(body, blank(), blank())] == [[-7] * 64] * 2


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        (lambda d, s: asc.whole_reduce_sum(d, s, 64, 256, 1, 1, 0), "illegal-operand", "repeat_time is 256"),
        (lambda d, s: asc.whole_reduce_sum(d, s, -1, 1, 1, 1, 8), "illegal-operand", "the mask is -1"),
        (lambda d, s: asc.reduce_pair_elem(MAX, d, s, 64, 1, 1, 1, 8), "illegal-operand", "SUM only"),
        (lambda d, s: asc.reduce_sum(*[s.reinterpret_cast(asc.int32)] * 3, 8), "illegal-operand", "not take int32"),
        (lambda d, s: asc.whole_reduce_max(d[1:], s, 64, 1, 1, 1, 8), "misaligned", "multiple of 8"),
        (lambda d, s: asc.block_reduce_max(d[4:], s, 1, 64, 1, 1, 8), "misaligned", "multiple of 32"),
        (lambda d, s: asc.whole_reduce_sum(s[64:], s, 64, 2, 1, 1, 8), "overlap", "repeat 1 reads"),
        (lambda d, s: asc.get_acc_val(asc.float32), "undefined", "holds no result"),
        (lambda d, s: (asc.reduce_sum(d, s, s, 8), asc.get_acc_val(asc.half)), "undefined", "holds float32"),
    ],
)
def test_broken_rules_are_named(body, kind, message):
    (finding,) = try_in_ub(body, blank(), blank(count=128)).findings
    assert finding.kind == kind
    assert message in finding.message
