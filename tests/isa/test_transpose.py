"""Transpose and TransDataTo5HD."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import in_ub, scratch, try_in_ub

TILE = np.arange(256, dtype=np.float16)
TO_NHWC, TO_NCHW = asc.TransposeType.TRANSPOSE_NCHW2NHWC, asc.TransposeType.TRANSPOSE_NHWC2NCHW


def blocks(tensor, step=1):
    return [tensor[index * step * 32 // tensor.dtype.itemsize :] for index in range(16)]


def test_a_tile_transposes_in_place():
    (tile,) = in_ub(lambda tile: asc.transpose(tile, tile), TILE)
    assert tile.tolist() == TILE.reshape(16, 16).T.ravel().tolist()


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_layouts_convert_both_ways(dtype):
    nchw = (np.arange(2 * 3 * 4 * 8) % 127).astype(dtype).reshape(2, 3, 4, 8)

    def body(src, there, back):
        work = scratch(asc.uint8, 7 * 1024)
        asc.transpose(there, src, work, asc.TransposeParamsExt(2, 3, 4, 8, TO_NHWC))
        asc.transpose(back, there, work, asc.TransposeParamsExt(2, 3, 4, 8, TO_NCHW))

    _, there, back = in_ub(body, nchw, 0 * nchw, 0 * nchw)
    assert there.tolist() == nchw.transpose(0, 2, 3, 1).ravel().tolist()
    assert back.tolist() == nchw.ravel().tolist()


@pytest.mark.parametrize("dtype", [np.float16, np.int32])
@pytest.mark.parametrize("form", ["tensors", "offsets", "pointers", "stored"])
def test_sixteen_blocks_transpose_in_every_form(dtype, form):
    data = np.arange(512 // np.dtype(dtype).itemsize).astype(dtype)

    def body(dst, src):
        base = src.memory.address if form == "pointers" else 0
        lists = [[base + block.start for block in blocks(tensor)] for tensor in (dst, src)]
        if form == "tensors":
            return asc.trans_data_to_5hd(blocks(dst), blocks(src), asc.TransDataTo5HDParams())
        if form == "stored":
            stored = [scratch(asc.uint64, 16) for _ in lists]
            for tensor, addresses in zip(stored, lists, strict=True):
                for index, address in enumerate(addresses):
                    tensor.set_value(index, address)
            lists = stored
        return asc.trans_data_to_5hd(src.dtype, *lists, asc.TransDataTo5HDParams())

    assert in_ub(body, 0 * data, data)[0].tolist() == data.reshape(16, -1).T.ravel().tolist()


def test_bytes_move_between_the_chosen_halves():
    data = (np.arange(512) % 128).astype(np.int8)
    dst, _ = in_ub(
        lambda d, s: asc.trans_data_to_5hd(blocks(d), blocks(s), asc.TransDataTo5HDParams(True, True)), 0 * data, data
    )
    assert dst.reshape(16, 32)[1].tolist() == [0] * 16 + [17, 49, 81, 113] * 4


def test_repeats_turn_planes_into_channels_and_a_lone_repeat_starts_one_stride_on():
    planes = np.arange(16 * 48, dtype=np.int16)

    def body(many, one, src):
        asc.trans_data_to_5hd(blocks(many), blocks(src, 3), asc.TransDataTo5HDParams(False, False, 3, 16, 1))
        asc.trans_data_to_5hd(blocks(one), blocks(src, 3), asc.TransDataTo5HDParams(False, False, 1, 16, 1))

    many, one, _ = in_ub(body, 0 * planes, 0 * planes, planes)
    expected = planes.reshape(16, 48).T.ravel().tolist()
    assert many.tolist() == expected
    assert one.tolist() == [0] * 256 + expected[256:512] + [0] * 256


@pytest.mark.parametrize(("kept", "kinds"), [(3, []), (4, ["undefined"])])
def test_undefined_rows_taint_only_their_columns(kept, kinds):
    def body(dst, src):
        spare, turned = scratch(asc.half, 16), scratch(asc.half, 256)
        asc.trans_data_to_5hd(blocks(turned), blocks(src)[:3] + [spare] * 13, asc.TransDataTo5HDParams())
        asc.adds(dst, turned, 0, kept, 16, asc.UnaryRepeatParams(1, 1, 1, 1))

    outcome = try_in_ub(body, TILE, TILE)
    assert outcome.kinds == kinds
    assert outcome.outputs[0][16:19].tolist() == [1, 17, 33]


def to_nhwc(dst, src, work_bytes, *shape):
    asc.transpose(dst, src, scratch(asc.uint8, work_bytes), asc.TransposeParamsExt(*shape, TO_NHWC))


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        (lambda d, s: asc.transpose(*[s.reinterpret_cast(asc.float32)] * 2), "illegal-operand", "not take float32"),
        (lambda d, s: to_nhwc(d, s, 2048, 1, 2, 3, 3), "illegal-operand", "a plane of 9"),
        (lambda d, s: to_nhwc(s, s, 2048, 1, 2, 4, 4), "overlap", "overlap"),
        (lambda d, s: to_nhwc(d, s, 2016, 1, 2, 4, 4), "out-of-bounds", "0:2048"),
        (
            lambda d, s: asc.trans_data_to_5hd([d] * 8, blocks(s), asc.TransDataTo5HDParams()),
            "illegal-operand",
            "8 entries",
        ),
        (
            lambda d, s: asc.trans_data_to_5hd(blocks(d), [s] * 15 + [s[1:]], asc.TransDataTo5HDParams()),
            "misaligned",
            "32",
        ),
        (
            lambda d, s: asc.trans_data_to_5hd(asc.half, [1 << 20] * 16, [0] * 16, asc.TransDataTo5HDParams()),
            "illegal-operand",
            "not an address in UB",
        ),
    ],
)
def test_broken_rules_are_named(body, kind, message):
    (finding,) = try_in_ub(body, TILE, TILE).findings
    assert finding.kind == kind
    assert message in finding.message
