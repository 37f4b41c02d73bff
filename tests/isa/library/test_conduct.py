"""What the vendor's sequences for A2 do besides computing: overlaps, barriers, scratch, the mask and registers."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, scratch, try_in_ub

AR, RA = asc.ReducePattern.AR, asc.ReducePattern.RA
WARNING, ERROR = [("overlap", "warning")], [("overlap", "error")]


def ones(dtype=np.float32, count=256):
    return np.ones(count, dtype)


def as_bytes(tensor):
    return tensor.reinterpret_cast(asc.uint8)


def verdicts(body, *arrays, **options):
    return [(finding.kind, finding.severity) for finding in try_in_ub(body, *arrays, **options).findings]


@pytest.mark.parametrize(
    ("call", "for_halves", "for_floats"),
    [
        (lambda x, y: asc.silu(x, x, 64), ERROR, ERROR),
        (lambda x, y: asc.swish(x, x, 64, 1.5), ERROR, ERROR),
        (lambda x, y: asc.sign(x, x, 64), ERROR, ERROR),
        (lambda x, y: asc.asin(x, x, 64), ERROR, ERROR),
        (lambda x, y: asc.acos(x, x, 64), ERROR, ERROR),
        (lambda x, y: asc.frac(x, x, 64), WARNING, ERROR),
        (lambda x, y: asc.digamma(x, x, 64), WARNING, ERROR),
        (lambda x, y: asc.swiglu(x, x, y, 1.0, 64), WARNING, ERROR),
        (lambda x, y: asc.geglu(x, y, x, 64), WARNING, ERROR),
        (lambda x, y: asc.reglu(x, x, y, 64), WARNING, ERROR),
        (lambda x, y: asc.reglu(x, y, x, 64), WARNING, WARNING),
        (lambda x, y: asc.fmod(x, x, y, 64), WARNING, ERROR),
        (lambda x, y: asc.power(x, y, x, 64), WARNING, ERROR),
        (lambda x, y: asc.sigmoid(x, x, 64), WARNING, WARNING),
        (lambda x, y: asc.reduce_max(RA, x, x, [4, 64], True), WARNING, WARNING),
        (lambda x, y: asc.sum(x, x, asc.SumParams(4, 64, 64)), WARNING, WARNING),
        (lambda x, y: asc.broadcast(x, x, [4, 64], [1, 64], 2, 0), WARNING, WARNING),
    ],
)
def test_in_place(call, for_halves, for_floats):
    assert [verdicts(call, ones(dtype), ones(dtype)) for dtype in (np.float16, np.float32)] == [for_halves, for_floats]


def test_the_950_keeps_intermediate_values_in_registers():
    assert verdicts(lambda x: asc.silu(x, x, 64), ones(), soc="950") == WARNING


@pytest.mark.parametrize(("base", "exponent", "expected"), [(-2, 3, ERROR), (-2, 2, WARNING), (2, 3, WARNING)])
def test_power_in_place_loses_the_signs_of_its_bases(base, exponent, expected):
    assert verdicts(lambda x: asc.power(x, x, exponent, 64), base * ones()) == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda d, s: asc.sigmoid(d, s, as_bytes(s), 64), WARNING),  # it is done with the source by then
        (lambda d, s: asc.sigmoid(d, s, as_bytes(d), 64), ERROR),
        (lambda d, s: asc.sinh(d, s, as_bytes(s), 64), ERROR),
        (lambda d, s: asc.faster_gelu(d, s, as_bytes(d), 64), WARNING),
        (lambda d, s: asc.gelu(d, s, as_bytes(d), 256), ERROR),  # a second pass spoils the first one's result
        (lambda d, s: asc.clamp_max(d, s, as_bytes(s), 1, 64), []),  # it uses none
    ],
)
def test_scratch_on_an_operand(call, expected):
    def body(dst, src):
        call(dst, src)
        asc.duplicate(src, 0, 256)

    assert verdicts(body, ones(), ones())[:1] == expected


def test_a_result_survives_the_scratch_that_it_lies_in():
    outcome = try_in_ub(lambda d, s: asc.faster_gelu(d, s, as_bytes(d), 256), ones(), 100 * ones())
    assert (outcome.kinds, outcome.outputs[0].tolist()) == (["overlap"], [100] * 256)


def test_slots_are_spread_over_the_whole_scratch():
    outcome = try_in_ub(lambda d, s, given: asc.sin(d, s, given, 8), ones(), ones(), np.zeros(3072, np.uint8))
    assert np.flatnonzero(outcome.outputs[2]).tolist() == [slot + at for slot in (0, 1024, 2048) for at in range(32)]


def test_mean_outgrows_the_scratch_that_its_query_asks_for():
    def body(size):
        return lambda d, s: asc.mean(d, s, scratch(asc.uint8, size), asc.MeanParams(1, 1024, 1024))

    assert [verdicts(body(size), ones(), ones(count=1024)) for size in (32, 64)] == [[("capacity", "warning")], []]


@pytest.mark.parametrize(
    ("call", "kinds"),
    [
        (lambda d, s: asc.reduce_sum(AR, d, s, [4, 64], True, True), []),  # one instruction does it
        (lambda d, s: asc.reduce_sum(AR, d, s, [2, 128], True, True), ["undefined"]),
        (lambda d, s: asc.reduce_max(RA, d, s, [1, 256], True, True), []),
        (lambda d, s: asc.tanh(d, s, 64, is_reuse_source=True), []),
        (lambda d, s: asc.adv_exp(d, s, 64, 3, True), ["undefined"]),
    ],
)
def test_leave_to_reuse_the_source_is_not_always_taken(call, kinds):
    assert try_in_ub(call, ones(), ones()).kinds == kinds


NEIGHBOURS = {
    "source written before": (lambda d, s, other: asc.duplicate(s, 1, 256), None),
    "destination read before": (lambda d, s, other: asc.adds(other, d, 1, 256), None),
    "destination read after": (None, lambda d, s, other: asc.adds(other, d, 1, 256)),
}


@pytest.mark.parametrize(
    ("call", "races"),
    [
        (lambda d, s: asc.sigmoid(d, s, 64), [False, False, False]),
        (lambda d, s: asc.fmod(d, s, s, 64), [False, False, False]),
        (lambda d, s: asc.tanh(d, s, 64), [True, False, False]),
        (lambda d, s: asc.gelu(d, s, 64), [True, False, False]),
        (lambda d, s: asc.silu(d, s, 64), [True, True, False]),
        (lambda d, s: asc.acos(d, s, 64), [True, False, True]),
        (lambda d, s: asc.log(d, s, 64), [True, True, True]),
        (lambda d, s: asc.clamp_min(d, s, 0, 64), [True, True, True]),
        (lambda d, s: asc.power(d, s, 2, 64), [False, False, False]),
        (lambda d, s: asc.reduce_sum(RA, d, s, [4, 64], True), [True, False, False]),
        (lambda d, s: asc.reduce_max(AR, d, s, [4, 64], True), [True, False, True]),
        (lambda d, s: asc.broadcast(d, s, [64], [1], 1, 0), [False, False, False]),
        (lambda d, s: asc.arange(d, 0, 1, 8), [False, False, False]),
        (lambda d, s: asc.arange(d, 0, 1, 64), [False, True, False]),  # its scalar stores wait for nothing
    ],
)
def test_barriers_inside_stand_in_for_the_kernels_own(call, races):
    def kinds(before, after):
        def body(dst, src, other):
            if before:
                before(dst, src, other)
            call(dst, src)
            if after:
                after(dst, src, other)

        assert try_in_ub(body, ones(), ones(), ones()).kinds == []
        return set(try_in_ub(body, ones(), ones(), ones(), auto_sync=False).kinds)

    assert [kinds(*pair) for pair in NEIGHBOURS.values()] == [{"race"} if each else set() for each in races]


@pytest.mark.parametrize("auto_sync", [True, False])
def test_a_long_loop_of_calls_gets_the_same_verdict_without_short_cuts(auto_sync):
    def body(dst, src, other):
        for lap in range(40):
            asc.arange(src, 1, 1, 8)
            asc.broadcast(dst, src, [256], [1], 1, 0)
            asc.tanh(other, dst, 256)
            if lap == 30:
                asc.log(dst, other, 256)
                asc.sinh(other, dst, 256)

    quick, plain = (try_in_ub(body, ones(), ones(), ones(), auto_sync=auto_sync, shortcuts=on) for on in (True, False))
    assert quick.kinds == plain.kinds == ([] if auto_sync else ["race"])


def test_broadcast_reads_one_element_on_the_scalar_unit():
    def body(dst, src):
        src.set_value(0, 5)
        asc.broadcast(dst, src, [256], [1], 1, 0)

    assert in_ub(body, ones(), ones(), auto_sync=False)[0].tolist() == [5] * 256


@pytest.mark.parametrize(
    ("call", "lanes"),
    [
        (lambda d, s: asc.arange(d, 0, 1, 8), [0, 1, 2]),
        (lambda d, s: asc.arange(d, 0, 1, 40), range(8)),
        (lambda d, s: asc.arange(d, 0, 1, 128), range(64)),
        (lambda d, s: asc.arange(d, 0, 1, 83), range(24)),
        (lambda d, s: asc.sum(d, s, asc.SumParams(1, 64, 64)), range(64)),
        (lambda d, s: asc.sum(d, s, asc.SumParams(1, 256, 256)), [2]),  # the count 4, read as bits
        (lambda d, s: asc.mean(d, s, asc.MeanParams(3, 72, 72)), [0, 1]),  # its three rows
        (lambda d, s: asc.pad(d, s, asc.PadParams(0, 2, 0), asc.PadTiling(4, 32, 29)), [5, 6]),
        (
            lambda d, s: asc.transpose(
                d, s, asc.TransposeType.TRANSPOSE_ND2ND_ONLY, asc.ConfusionTransposeTiling((16, 16, 0, 0))
            ),
            [0, 1, 2],
        ),
    ],
)
def test_the_mask_that_a_call_leaves(call, lanes):
    def body(dst, src, probe):
        asc.set_vector_mask(0, 0b111, asc.float32)
        call(dst, src)
        asc.adds(probe, probe, 1, 0, 1, asc.UnaryRepeatParams(), is_set_mask=False)
        asc.reset_mask()

    assert np.flatnonzero(in_ub(body, ones(), ones(), 0 * ones())[2]).tolist() == [*lanes]


def test_cum_sum_down_columns_of_halves_stays_in_counter_mode():
    def body(dst, src, probe):
        asc.cum_sum(dst, dst, src, asc.CumSumInfo(10, 16), asc.CumSumConfig(is_last_axis=False))
        asc.adds(probe, probe, 1, 0, 1, asc.UnaryRepeatParams(), is_set_mask=False)
        asc.set_mask_norm()
        asc.reset_mask()

    assert in_ub(body, ones("f2"), ones("f2"), 0 * ones("f2"))[2].sum() == 160


@pytest.mark.parametrize(
    ("call", "kinds"),
    [
        (lambda d, s: asc.arange(d, 0, 1, 64), ["illegal-operand"]),
        (lambda d, s: asc.reduce_max(AR, d, s, [4, 5], True), ["illegal-operand"]),
        (lambda d, s: asc.reduce_max(AR, d, s, [4, 64], True), []),
    ],
)
def test_calls_that_set_masks_of_bits_need_normal_mode(call, kinds):
    def body(dst, src):
        asc.set_mask_count()
        call(dst, src)
        asc.set_mask_norm()
        asc.reset_mask()

    assert try_in_ub(body, ones(), ones()).kinds == kinds


@pytest.mark.parametrize(("call", "kinds"), [(asc.sign, ["undefined"]), (asc.tanh, [])])
def test_calls_that_select_take_the_compare_mask_register(call, kinds):
    def body(dst, src, bits):
        asc.set_cmp_mask(bits)
        call(dst, src, 64)
        asc.get_cmp_mask(bits)

    assert try_in_ub(body, ones(), ones(), ones(np.uint8, 32)).kinds == kinds


def test_a_call_that_gathers_takes_the_count_register():
    def body(dst, src):
        asc.gather_mask(dst, src, 1, False, 0, asc.GatherMaskParams(1, 1, 8, 0))
        asc.unpad(dst, src, asc.UnPadParams(0, 3), asc.UnPadTiling(4, 32))
        asc.get_gather_mask_remain_count()

    assert try_in_ub(body, ones(), ones()).kinds == ["undefined"]


def test_digamma_rounds_its_count_up():
    assert np.count_nonzero(in_ub(lambda d, s: asc.digamma(d, s, 9), 0 * ones(), ones())[0]) == 16


def test_columns_are_folded_in_halves():
    # Rows 0 and 2 meet first. In a tree of neighbours, each 1 would be lost in its 2**24.
    columns = np.repeat(np.array([2**24, 1, -(2**24), 1], np.float32), 8)
    assert in_ub(lambda d, s: asc.reduce_sum(RA, d, s, [4, 8], True), ones(count=8), columns)[0].tolist() == [2] * 8


def test_mean_multiplies_by_a_rounded_reciprocal():
    dst, _ = in_ub(lambda d, s: asc.mean(d, s, asc.MeanParams(1, 16, 3)), ones("f2"), np.array([1, 2, 2] * 16, "f2"))
    assert dst[0] == np.float16(5) * np.float16(1 / 3) != np.float16(5 / 3)


def test_drop_out_multiplies_by_a_mask_of_bytes():
    src, mask = np.array([np.inf, 1, 1, 1] * 8, np.float32), np.array([0, 0, 1, 3] * 8, np.uint8)
    dst, *_ = in_ub(lambda d, s, m: asc.drop_out(d, s, m, 0.5, asc.DropOutShapeInfo(1, 32, 32)), 0 * ones(), src, mask)
    np.testing.assert_array_equal(dst[:4], [np.nan, 0, 2, 6])


def test_select_reads_a_wide_mask_as_floats():
    def body(dst, src, mask):
        info = asc.SelectWithBytesMaskShapeInfo(1, 16, 16)
        asc.select_with_bytes_mask(dst, 9, src, mask, scratch(asc.uint8, 1024), info)

    mask = np.array([0, 1, -1, -(2**31)] * 4, np.int32)
    assert in_ub(body, ones(count=16), ones(count=16), mask)[0][:4].tolist() == [9, 1, 9, 9]
    assert verdicts(body, ones(count=32), ones(count=32), mask) == [("illegal-operand", "warning")]


def test_pad_must_fill_ragged_rows_to_the_block():
    def body(right):
        return lambda d, s: asc.pad(d, s, asc.PadParams(0, right, 0), asc.PadTiling(8, 5, 5))

    assert [try_in_ub(body(right), ones(), ones()).kinds for right in (3, 2)] == [[], ["illegal-operand"]]
