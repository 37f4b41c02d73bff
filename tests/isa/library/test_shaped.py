"""Broadcast, Arange, Select with a mask of whole elements, and DropOut."""

import ml_dtypes
import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.errors import Unsupported
from tests.harness import in_ub, scratch, try_in_ub


@pytest.mark.parametrize("dtype", [np.int8, np.float16, ml_dtypes.bfloat16, np.float32])
@pytest.mark.parametrize(
    ("src_shape", "dst_shape", "axis"),
    [([5, 1], [5, 7], 1), ([1, 32], [3, 32], 0), ([1], [9], 0), ([1, 1], [2, 3], 1), ([2, 3], [2, 3], 0)],
)
def test_broadcast(src_shape, dst_shape, axis, dtype):
    src = np.arange(1, np.prod(src_shape) + 1).astype(dtype)
    dst, _ = in_ub(
        lambda d, s: asc.broadcast(d, s, dst_shape, src_shape, len(dst_shape), axis), np.zeros(128, dtype), src
    )
    expected = np.broadcast_to(src.reshape(src_shape), dst_shape).ravel().tolist()
    assert dst.tolist() == expected + [0] * (128 - len(expected))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([4, 7], [1, 7], 2, 0), "28 bytes"),
        (([4, 8], [4, 1], 2, 0), "does not broadcast"),
        (([4, 8], [2, 1], 2, 1), "does not broadcast"),
        (([2, 2, 2], [2, 2, 1], 3, 1), "dim is 3"),
        (([8], [1], 2, 1), "dim is 2"),
    ],
)
def test_broadcast_refusals(arguments, words):
    (finding,) = try_in_ub(lambda d, s: asc.broad_cast(d, s, *arguments), *np.zeros((2, 64), np.float32)).findings
    assert words in finding.message


def test_broadcast_spreads_only_the_undefined_rows():
    def body(dst, src):
        column, wide = scratch(asc.float32, 8), scratch(asc.float32, 64)
        asc.adds(column, src, 0, 3)
        asc.broadcast(wide, column, [8, 8], [8, 1], 2, 1)
        asc.adds(dst, wide, 0, count)

    for count, kinds in ((24, []), (25, ["undefined"])):  # noqa: B007
        assert try_in_ub(body, *np.ones((2, 64), np.float32)).kinds == kinds


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.float16, np.float32])
@pytest.mark.parametrize(("count", "written"), [(5, 5), (45, 48), (300, 304)])
def test_arange_writes_whole_blocks_past_the_first(dtype, count, written):
    (dst,) = in_ub(lambda dst: asc.arith_progression(dst, -4, 3, count), np.zeros(320, dtype))
    assert dst.tolist() == [*range(-4, 3 * written - 4, 3), *[0] * (320 - written)]


def test_arange_adds_up_its_rounding_errors():
    (dst,) = in_ub(lambda dst: asc.arange(dst, 0, 0.1, 1024), np.zeros(1024, np.float16))
    step, expected = np.float16(float(np.float16(0.1)) * 128), [np.float16(0)]
    for _ in range(7):
        expected.append(expected[-1] + step)
    assert dst[::128].tolist() == expected


def test_arange_warns_of_a_falling_sequence():
    outcome = try_in_ub(lambda dst: asc.arange(dst, 3, -1, 4), np.zeros(4, np.int32))
    assert [finding.severity for finding in outcome.findings] == ["warning"]
    assert outcome.outputs[0].tolist() == [3, 2, 1, 0]


SRC = np.arange(1, 65, dtype=np.float32)
FLAGS = np.random.default_rng(2).integers(0, 3, (2, 64))


def select(dst, first, second, mask, *shape, **options):
    info = asc.SelectWithBytesMaskShapeInfo(*shape)
    asc.select_with_bytes_mask(dst, first, second, mask, scratch(asc.uint8, 2048), info, **options)


@pytest.mark.parametrize("mask_type", [np.bool_, np.uint8, np.int32])
@pytest.mark.parametrize("pitch", [32, 64])
def test_select_takes_the_first_source_where_the_mask_is_zero(mask_type, pitch):
    def body(first, second, src, mask):
        select(first, src, -1, mask, 2, 32, pitch, is_reuse_mask=False)
        select(second, -1, src, mask, 2, 32, pitch, is_reuse_mask=False)

    first, second, *_ = in_ub(body, SRC * 0, SRC * 0, SRC, FLAGS[:, :pitch].astype(mask_type))
    pairs = list(zip(SRC, FLAGS[:, :32].ravel(), strict=True))
    assert first.tolist() == [-1 if flag else value for value, flag in pairs]
    assert second.tolist() == [value if flag else -1 for value, flag in pairs]


@pytest.mark.parametrize(("pitch", "kinds"), [(32, []), (64, ["undefined"]), (48, ["illegal-operand"])])
def test_select_spoils_only_a_padded_mask(pitch, kinds):
    assert try_in_ub(lambda x, mask: select(x, x, 0, mask, 2, 32, pitch), SRC, FLAGS.astype(np.uint8)).kinds == kinds


@pytest.mark.parametrize(("masked_from", "kinds"), [(20, []), (21, ["undefined"])])
def test_select_hides_the_undefined_elements_that_it_replaces(masked_from, kinds):
    def body(dst, mask):
        ragged = scratch(asc.float32, 32)
        asc.adds(ragged, dst, 0, 20)
        select(dst, ragged, 0, mask, 1, 32, 32)

    assert try_in_ub(body, SRC[:32], (np.arange(32) >= masked_from).astype(np.uint8)).kinds == kinds


@pytest.mark.parametrize(("columns", "pitch", "per_byte"), [(32, 32, 1), (16, 32, 1), (64, 8, 8), (64, 32, 8)])
def test_drop_out_infers_its_mode(columns, pitch, per_byte):
    src = np.arange(1, 2 * columns + 1, dtype=np.float16)
    flags = np.random.default_rng(3).integers(0, 1 << per_byte, (2, pitch)).astype(np.uint8)
    outcome = try_in_ub(lambda x, m: asc.drop_out(x, x, m, 0.25, asc.DropOutShapeInfo(2, columns, pitch)), src, flags)
    kept = [row[i // per_byte] >> i % per_byte & 1 for row in flags.tolist() for i in range(columns)]
    assert outcome.outputs[0].tolist() == (src * 4 * kept).tolist()
    assert outcome.kinds == ([] if columns == pitch * per_byte else ["undefined"])  # a padded mask is spoiled


def test_drop_out_refusals():
    def attempt(keep_prob, *shape, **options):
        info = asc.DropOutShapeInfo(*shape)
        return try_in_ub(lambda x, m: asc.drop_out(x, x, m, keep_prob, info, **options), SRC, np.ones(64, np.uint8))

    assert "keepProb" in attempt(0, 1, 64, 64).findings[0].message
    assert "even number" in attempt(0.5, 1, 7, 32).findings[0].message
    with pytest.raises(Unsupported, match="isInitBitMode"):
        attempt(0.5, 1, 64, 8, is_init_bit_mode=True)
