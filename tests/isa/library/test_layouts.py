"""Pad, UnPad, the library's Transpose and TransData."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.library.layout import pad as padding
from ascendrun.device.library.layout import trans_data
from ascendrun.device.library.layout import transpose as permuting
from ascendrun.errors import BadInput, Unsupported
from tests.harness import in_ub, scratch, try_in_ub


def counting(*shape, dtype=np.int16):
    return np.arange(1, np.prod(shape) + 1).astype(dtype).reshape(shape)


def pad(dst, src, shape, valid, *params):
    tiling = padding.pad_tiling(shape, [shape[0], valid], 1024, src.dtype.itemsize)
    asc.pad(dst, src, asc.PadParams(*params), tiling)


@pytest.mark.parametrize(("dtype", "width", "left", "right"), [(np.float16, 15, 0, 1), (np.float32, 11, 2, 3)])
def test_pad_spreads_ragged_rows(dtype, width, left, right):
    src = counting(16, width, dtype=dtype)
    dst, _ = in_ub(lambda d, s: pad(d, s, src.shape, width, left, right, 321), np.zeros(256, dtype), src)
    assert dst.tolist() == np.pad(src, ((0, 0), (left, right)), constant_values=321).ravel().tolist()


def test_pad_overwrites_spare_columns_of_whole_rows():
    src = counting(3, 16)
    dst, _ = in_ub(lambda d, s: pad(d, s, src.shape, 13, 0, 2, -7), np.zeros(48, np.int16), src)
    src[:, 13:15] = -7
    assert dst.tolist() == src.ravel().tolist()


def test_pad_hides_spare_columns_that_were_never_written():
    def body(dst, src):
        partial = scratch(asc.int16, 16)
        asc.adds(partial, src, 0, 13)
        pad(dst, partial, [1, 16], 13, 0, right, 0)

    for right, kinds in ((3, []), (2, ["undefined"])):  # noqa: B007
        assert try_in_ub(body, *np.ones((2, 16), np.int16)).kinds == kinds


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([16, 15], 15, 1, 1), "ends at 16"),
        (([2, 16], 14, 1, 1), "1 and 1 columns to 14"),
        (([2, 16], 16, 0, 0), "16 valid"),
        (([3, 15], 15, 0, 1), "90 bytes"),
    ],
)
def test_pad_refusals(arguments, words):
    (finding,) = try_in_ub(lambda d, s: pad(d, s, *arguments), *np.zeros((2, 256), np.int16)).findings
    assert words in finding.message


def test_a_tiling_that_was_never_filled_is_named():
    outcome = try_in_ub(lambda d, s: asc.pad(d, s, asc.PadParams(), asc.PadTiling()), *np.zeros((2, 16), np.int16))
    assert "PadTilingFunc" in outcome.findings[0].help


@pytest.mark.parametrize(("left", "severities"), [(0, []), (1, ["warning"])])
def test_unpad_drops_columns_on_the_right_only(left, severities):
    src, tiling = counting(4, 16), padding.unpad_tiling([4, 16], 0, 2)
    outcome = try_in_ub(lambda d, s: asc.unpad(d, s, asc.UnPadParams(left, 3), tiling), np.zeros(64, np.int16), src)
    assert outcome.outputs[0].tolist() == src[:, :13].ravel().tolist() + [0] * 12
    assert [finding.severity for finding in outcome.findings] == severities


def nz(matrices):
    *outer, rows, columns = matrices.shape
    return np.moveaxis(matrices.reshape(*outer, rows, columns // 16, 16), -2, -3)


def transpose(dst, src, shape, number):
    asc.transpose(dst, src, asc.TransposeType(number), permuting.transpose_tiling(shape, 0, 2, number))


@pytest.mark.parametrize("number", range(1, 7))
def test_transpose_regroups_heads(number):
    heads = counting(2, 16, 16, 32) if number == 2 else counting(2, 3, 32, 32)
    swapped = heads.swapaxes(1, 2)
    merged = swapped.reshape(*swapped.shape[:2], -1)
    src = nz(merged if number in (3, 4) else heads)
    expected = [swapped, nz(swapped), nz(heads), heads, merged, nz(merged)][number - 1]
    dst, _ = in_ub(lambda d, s: transpose(d, s, heads.shape, number), np.zeros(heads.size, np.int16), src)
    assert np.array_equal(dst, expected.ravel())


def test_plain_transpose():
    src = counting(16, 48)
    dst, _ = in_ub(lambda d, s: transpose(d, s, src.shape, 7), np.zeros(src.size, np.int16), src)
    assert np.array_equal(dst, src.T.ravel())


def test_transpose_refusals():
    arrays = np.zeros((2, 1024), np.int16)
    assert "multiples of 16" in try_in_ub(lambda d, s: transpose(d, s, [16, 20], 7), *arrays).findings[0].message
    with pytest.raises(Unsupported, match="part tiles"):
        try_in_ub(lambda d, s: transpose(d, s, [1, 2, 16, 20], 4), *arrays)
    with pytest.raises(BadInput, match="4 positive lengths"):
        permuting.transpose_sizes([16, 16], 2, 1)


@pytest.mark.parametrize("name", ["NDC1HWC0", "FRACTAL_Z_3D"])
def test_trans_data_there_and_back(name):
    n, _, d, h, w = shape = (3, 18, 2, 2, 3)
    blocked_shape = (n, d, 2, h, w, 16) if name == "NDC1HWC0" else (d, 2, h, w, 1, 16, 16)
    plain, blocked = counting(*shape), np.zeros(blocked_shape, np.int16)
    for (batch, channel, z, y, x), value in np.ndenumerate(plain):
        group, lane = divmod(channel, 16)
        blocked[(batch, z, group, y, x, lane) if name == "NDC1HWC0" else (z, group, y, x, 0, batch, lane)] = value
    rows = np.pad(plain.reshape(-1, h * w), ((0, 0), (0, 10)), constant_values=-1)
    there = asc.TransDataConfig(asc.DataFormat.NCDHW, asc.DataFormat[name])
    dst, _ = in_ub(lambda d, s: asc.trans_data(d, s, (shape, blocked_shape), there), np.ones_like(blocked), rows)
    assert np.array_equal(dst, blocked.ravel())

    back = asc.TransDataConfig(there.dst_format, there.src_format)
    outcome = try_in_ub(lambda d, s: asc.trans_data(d, s, (blocked_shape, shape), back), np.zeros_like(rows), blocked)
    assert np.array_equal(outcome.outputs[0].reshape(-1, 16)[:, : h * w].ravel(), plain.ravel())
    assert outcome.kinds == ["undefined"]  # the harness stores the planes' padding too


def test_trans_data_checks_one_shape_against_the_other():
    config = asc.TransDataConfig(asc.DataFormat.NCDHW, asc.DataFormat.NDC1HWC0)
    with pytest.raises(BadInput, match=r"is \[1, 2, 2, 4, 4, 16\] in NDC1HWC0"):
        trans_data.trans_data_sizes(None, [1, 17, 2, 4, 4], [1, 2, 1, 4, 4, 16], 1, config)
