"""Copies, on the worked examples and the limits of the vendor's pages."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.errors import Unsupported
from tests.harness import Output, global_tensor, in_ub, launch, scratch, sync, try_in_ub

ALL = asc.PipeID.PIPE_ALL
BLANK = 99


def loaded(copy_in, source, size, **options):
    """Run `copy_in(ub, gm)` on a UB tensor full of BLANK. The one output is that tensor."""

    def kernel(gm, blank, out):
        asc.TPipe()
        ub = scratch(gm.dtype, size)
        asc.data_copy(ub, blank, size)
        asc.pipe_barrier(ALL)
        copy_in(ub, gm)
        asc.pipe_barrier(ALL)
        asc.data_copy(out, ub, size)

    dtype = getattr(asc, source.dtype.name)
    return launch(kernel, source, np.full(size, BLANK, source.dtype), Output(dtype, size), **options)


def stored(copy_out, source, size):
    """Run `copy_out(gm, ub)` on global memory full of BLANK. The one output is that memory."""

    def kernel(gm, out):
        asc.TPipe()
        ub = scratch(gm.dtype, source.size)
        asc.data_copy(ub, gm, source.size)
        for index in range(size):
            out.set_value(index, BLANK)
        asc.pipe_barrier(ALL)
        copy_out(out, ub)

    return launch(kernel, source, Output(getattr(asc, source.dtype.name), size))


def clean(outcome):
    assert outcome.findings == []
    return outcome.outputs[0].tolist()


def refusal(outcome):
    assert (outcome.kinds, outcome.outputs) == (["illegal-operand"], [])
    return outcome.findings[0].message


def test_gaps_run_from_the_end_of_one_block_to_the_start_of_the_next():
    source, params = np.arange(112, dtype=np.float16), asc.DataCopyParams(2, 3, 1, 2)
    expected = [*range(48), *[BLANK] * 32, *range(64, 112)]
    assert clean(loaded(lambda ub, gm: asc.data_copy(ub, gm, params), source, 128)) == expected
    assert clean(stored(lambda gm, ub: asc.data_copy(gm, ub, params), source, 128)) == expected
    within, _ = in_ub(lambda dst, src: asc.data_copy(dst, src, params), np.full(128, BLANK, np.float16), source)
    assert within.tolist() == expected


@pytest.mark.parametrize(("count", "moved"), [(4, 0), (12, 8)])
def test_a_count_is_rounded_down_to_32_bytes(count, moved):
    outcome = loaded(lambda ub, gm: asc.data_copy(ub, gm, count), np.arange(16, dtype=np.float32), 16)
    assert outcome.kinds == ["truncated-copy"]
    assert outcome.outputs[0].tolist() == [*range(moved), *[BLANK] * (16 - moved)]


@pytest.mark.parametrize("shape", [(0, 32), (1, 0)])
def test_no_rows_or_empty_rows_do_nothing(shape):
    def copy_in(ub, gm):
        asc.data_copy(ub, gm, asc.DataCopyParams(*shape))
        asc.data_copy_pad(ub, gm, asc.DataCopyExtParams(*shape), asc.DataCopyPadExtParams(asc.int32, True, 1, 1, 5))

    assert clean(loaded(copy_in, np.arange(8, dtype=np.int32), 8)) == [BLANK] * 8


@pytest.mark.parametrize(("padded", "skew", "kinds"), [(False, 4, []), (False, 2, ["misaligned"]), (True, 2, [])])
def test_only_data_copy_needs_global_elements_aligned(padded, skew, kinds):
    source = np.arange(16, dtype=np.int32)

    def copy_in(ub, gm):
        asc.data_copy(ub, gm, 8)  # an aligned copy must not lend its decoded step to the skewed one
        asc.pipe_barrier(ALL)
        shifted = global_tensor((gm.get_phy_addr().view(asc.uint8) + skew).view(asc.int32))
        if padded:
            asc.data_copy_pad(ub, shifted, asc.DataCopyExtParams(1, 32), asc.DataCopyPadExtParams(asc.int32))
        else:
            asc.data_copy(ub, shifted, 8)

    outcome = loaded(copy_in, source, 8)
    assert outcome.kinds == kinds
    assert outcome.outputs[0].tobytes() == source.tobytes()[skew : skew + 32]


def load_padded(source, size, rows, pad, before=lambda: None, **options):
    def copy_in(ub, gm):
        before()
        asc.data_copy_pad(ub, gm, asc.DataCopyExtParams(*rows), asc.DataCopyPadExtParams(ub.dtype, *pad))

    return loaded(copy_in, source, size, **options)


def test_the_global_gap_counts_bytes_and_the_local_gap_blocks():
    outcome = load_padded(np.arange(129, dtype=np.uint8), 160, (2, 64, 1, 1), ())
    assert clean(outcome) == [*range(64), *[BLANK] * 32, *range(65, 129)]


def test_without_pads_the_filler_repeats_the_first_element():
    outcome = load_padded(np.arange(1, 96, dtype=np.uint8), 160, (2, 47, 1, 1), (True, 0, 0, 7))
    assert clean(outcome) == [*range(1, 48), *[1] * 17, *[BLANK] * 32, *range(49, 96), *[49] * 17]


def test_pads_and_filler_take_the_padding_value():
    outcome = load_padded(np.arange(6, dtype=np.float32), 16, (2, 12), (True, 2, 1, -1.5))
    assert clean(outcome) == [-1.5, -1.5, 0, 1, 2, -1.5, -1.5, -1.5, -1.5, -1.5, 3, 4, 5, -1.5, -1.5, -1.5]


def test_the_older_pad_struct_gives_the_value_as_bits():
    def copy_in(ub, gm):
        asc.data_copy_pad(ub, gm, asc.DataCopyParams(1, 24), asc.DataCopyPadParams(True, 0, 2, 0x3F800000))

    assert clean(loaded(copy_in, np.zeros(6, np.float32), 8)) == [0] * 6 + [1, 1]


@pytest.mark.parametrize("value", [1, np.float16(1), np.uint16(0x3C00)])
def test_set_pad_value_fills_the_pads(value):
    outcome = load_padded(np.zeros(20, np.float16), 32, (1, 40), (False, 0, 12), lambda: asc.set_pad_value(value))
    assert clean(outcome) == [0] * 20 + [1] * 12


def test_pads_without_a_value_are_undefined():
    assert load_padded(np.zeros(20, np.float16), 32, (1, 40), (False, 0, 12)).kinds == ["undefined"]


@pytest.mark.parametrize(
    ("dtype", "rows", "pad", "words"),
    [
        (np.float32, (4096, 4), (), "0 to 4095"),
        (np.float32, (1, 2097152), (), "0 to 2097151"),
        (np.float32, (1, 6), (), "whole number"),
        (np.float32, (1, 4), (True, 9, 0), "at most 32"),
    ],
)
def test_the_limits_of_a_padded_load(dtype, rows, pad, words):
    assert words in refusal(load_padded(np.zeros(8, dtype), 32, rows, pad))


def test_a_negative_gap_of_the_950_is_named():
    with pytest.raises(Unsupported, match="negative srcStride"):
        load_padded(np.zeros(48, np.uint8), 128, (2, 48, -48), (), soc="950")


def test_a_padded_store_writes_only_its_bytes():
    params = asc.DataCopyExtParams(2, 47, 1, 1)
    outcome = stored(lambda gm, ub: asc.data_copy_pad(gm, ub, params), np.arange(160, dtype=np.uint8), 97)
    assert clean(outcome) == [*range(47), BLANK, *range(96, 143), BLANK, BLANK]


def test_enhanced_parameters_do_not_change_a_load():
    def copy_in(ub, gm):
        asc.data_copy(ub, gm, asc.DataCopyParams(1, 1), asc.DataCopyEnhancedParams(is_relu=True))

    assert clean(loaded(copy_in, -np.arange(8, dtype=np.int32), 8)) == [-n for n in range(8)]


def slices(*rows):
    return [asc.SliceInfo(*row) for row in rows]


WIDE = ((16, 70, 7, 3, 87), (0, 2, 1, 1, 3))
PACKED = ((0, 47, 0, 3, 48), (0, 1, 0, 1, 2))
COLUMNS = np.r_[16:40, 47:71]


def test_slices_in_and_out():
    source = np.arange(3 * 87, dtype=np.float32)
    picked = source.reshape(3, 87)[::2, COLUMNS]
    outcome = loaded(lambda ub, gm: asc.data_copy(ub, gm, slices(*PACKED), slices(*WIDE), 2), source, 96)
    assert clean(outcome) == picked.ravel().tolist()
    expected = np.full((3, 87), BLANK)
    expected[::2, COLUMNS] = picked
    outcome = stored(lambda gm, ub: asc.data_copy(gm, ub, slices(*WIDE), slices(*PACKED), 2), picked.ravel(), 3 * 87)
    assert clean(outcome) == expected.ravel().tolist()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (((16, 69, 7, 3, 87), WIDE[1]), "last whole burst"),
        (((16, 31, 0, 2, 87), WIDE[1]), "dst's burstLen of 3 has no effect"),
        ((WIDE[0], (0, 2, 1, 2, 3)), "burstLen beyond the first dimension"),
        ((WIDE[0], (0, 2, 0, 1, 3)), "3 rows from src and 2"),
        ((WIDE[0],), "dimValue is 2"),
    ],
)
def test_slices_that_do_not_add_up(source, words):
    def copy_in(ub, gm):
        asc.data_copy(ub, gm, slices(*PACKED), slices(*source), 2)

    findings = loaded(copy_in, np.zeros(3 * 87, np.float32), 96).findings
    assert {finding.kind for finding in findings} == {"illegal-operand"}
    assert any(words in finding.message for finding in findings)


def test_a_burst_in_ub_starts_on_a_block():
    def copy_in(ub, gm):
        asc.data_copy(ub, gm, slices((2, 9, 0, 1, 16)), slices((0, 7, 0, 1, 8)))

    assert loaded(copy_in, np.zeros(8, np.float32), 16).kinds == ["misaligned"]


TABLE = np.arange(18 * 64, dtype=np.int32).reshape(18, 64)


def test_copy_picks_columns():
    params = asc.CopyRepeatParams(1, 1, 1, 8)
    out, _ = in_ub(lambda dst, src: asc.copy(dst, src, 8, 18, params), np.zeros(144, np.int32), TABLE)
    assert out.tolist() == TABLE[:, :8].ravel().tolist()


def test_copy_with_a_bit_mask():
    params = asc.CopyRepeatParams()
    out, _ = in_ub(lambda dst, src: asc.copy(dst, src, [0b101, 0], 2, params), np.zeros(128, np.int32), TABLE + 1)
    assert {int(i): int(out[i]) for i in np.flatnonzero(out)} == {0: 1, 2: 3, 64: 65, 66: 67}


@pytest.mark.parametrize(
    ("count", "repeats", "strides", "expected"),
    [(144, 1, (1, 8, 8, 8), TABLE[:, :8]), (72, 2, (1, 1, 9, 16), TABLE.reshape(9, 128)[:2, :72])],
)
def test_copy_in_counter_mode_counts_each_repeat(count, repeats, strides, expected):
    def body(dst, src):
        asc.set_mask_count()
        asc.copy(dst, src, [count, 0], repeats, asc.CopyRepeatParams(*strides))
        asc.init_soc_state()

    assert in_ub(body, np.zeros(144, np.int32), TABLE)[0].tolist() == expected.ravel().tolist()


def test_the_limits_of_copy():
    arrays = np.zeros(16, np.int32), np.arange(16, dtype=np.int32)
    far = asc.CopyRepeatParams(1, 1, 4096, 8)
    assert "0 to 4095" in refusal(try_in_ub(lambda dst, src: asc.copy(dst, src, 8, 1, far), *arrays))
    assert "does not exist" in refusal(try_in_ub(lambda dst, src: asc.copy(dst, src, 3), *arrays))
    assert in_ub(lambda dst, src: asc.copy(dst, src, 3), *arrays, soc="950")[0].tolist() == [0, 1, 2] + [0] * 13


@pytest.mark.parametrize(("size", "kinds"), [(64, []), (32, ["out-of-bounds"])])
def test_a_spilled_tensor_comes_back_with_no_events_of_the_kernel(size, kinds):
    def kernel(x, workspace, y):
        pipe = asc.TPipe()
        ub = scratch(asc.int32, 8)
        pipe.init_spm_buffer(workspace, size)
        asc.data_copy(ub, x, 8)
        pipe.write_spm_buffer(ub, 8, 8)
        asc.adds(ub, ub, 100, 8)
        pipe.read_spm_buffer(ub, asc.DataCopyParams(1, 1), 8)
        asc.adds(ub, ub, 1, 8)
        sync(asc.HardEvent.V_MTE3)
        asc.data_copy(y, ub, 8)

    outcome = launch(kernel, np.arange(8, dtype=np.int32), np.zeros(16, np.int32), Output(asc.int32, 8))
    assert sorted(set(outcome.kinds)) == kinds
    assert outcome.outputs[0].tolist() == list(range(1, 9))
