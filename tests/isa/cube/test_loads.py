import numpy as np
import pytest

from ascendrun import dtypes
from ascendrun import lang as asc
from ascendrun.dtypes import float16, float32, int4, int8, int16
from ascendrun.errors import Unsupported
from tests.harness import Output, launch, scratch
from tests.isa.cube.pieces import P, as_nz, clean, held, on_cube, pack_nibbles, refusal, settle, tensor


def attempt(data, body, position=P.A2):
    """Put `data` in L1 and run `body(l0, l1)` on a zeroed L0. Gives the outcome and what L0 then holds."""
    dtype, seen = dtypes.from_numpy(data.dtype), []

    def kernel(source):
        l1, l0 = tensor(dtype, P.A1), tensor(dtype, position)
        asc.data_copy(l1, source, data.size)
        asc.fill(l0.reinterpret_cast(int16), asc.InitConstValueParams(1, 64, 0, 0))
        settle()
        body(l0, l1)
        seen.append(held(l0, l0.get_size()))

    return on_cube(kernel, data), seen


def loaded(data, body, position=P.A2):
    outcome, seen = attempt(data, body, position)
    assert outcome.findings == []
    return seen[0]


def numbered(dtype, *shape):
    return (np.arange(np.prod(shape)) % 2039 + 1).astype(dtype.numpy).reshape(shape)


def assert_starts_with(actual, expected):
    expected = np.ravel(expected)
    np.testing.assert_array_equal(actual, np.pad(expected, (0, actual.size - expected.size)))


def as_zz(matrix):
    c0 = 32 // matrix.itemsize
    padded = np.pad(matrix, [(0, -matrix.shape[0] % 16), (0, -matrix.shape[1] % c0)])
    return np.concatenate([as_nz(padded[i : i + 16]) for i in range(0, len(padded), 16)])


def test_nd2nz_follows_the_strided_example_of_its_page():
    source, seen = numbered(float16, 2, 12, 32), []

    def kernel(gm):
        l1 = tensor(float16, P.A1)
        asc.fill(l1, asc.InitConstValueParams(1, 128, 0, -1))
        settle()
        asc.data_copy(l1, gm, asc.Nd2NzParams(2, 8, 23, 384, 32, 37, 2, 320))
        seen.append(held(l1, 2048))

    assert on_cube(kernel, source).findings == []
    expected = np.full(2048, -1.0)
    for matrix, row, column in np.ndindex(2, 8, 32):
        at = matrix * 320 + (column // 16 * 37 + row * 2) * 16 + column % 16
        expected[at] = source[matrix, row, column] if column < 23 else 0
    np.testing.assert_array_equal(seen[0], expected)


def test_nz_in_ub_gives_the_pages_examples():
    def kernel(gm, nz, back):
        asc.TPipe()
        ub = scratch(float16, 1024)
        asc.data_copy(ub, gm, asc.Nd2NzParams(1, 32, 32, 0, 32, 32, 1, 0))
        settle()
        asc.data_copy(nz, ub, 1024)
        asc.data_copy(back, ub, asc.Nz2NdParamsFull(1, 32, 32, 1, 32, 32, 1))

    source = numbered(float16, 1024)
    outcome = launch(kernel, source, Output(float16, 1024), Output(float16, 1024))
    assert clean(outcome)[14:18].tolist() == [15, 16, 33, 34]
    np.testing.assert_array_equal(outcome.outputs[1], source)


def test_ub_to_l1_is_refused_by_name():
    def kernel():
        asc.data_copy(tensor(float16, P.A1), tensor(float16, P.VECOUT), asc.Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0))

    with pytest.raises(Unsupported, match="UB to L1"):
        launch(kernel)


@pytest.mark.parametrize("transposes", [False, True])
def test_2d_strides_gaps_and_transposition(transposes):
    data, expected = numbered(float16, 8, 16, 16), np.zeros((10, 16, 16))
    expected[::3] = data[1::2].swapaxes(1, 2) if transposes else data[1::2]
    params = asc.LoadData2DParams(1, 4, 2, 0, 2, transposes)
    assert_starts_with(loaded(data, lambda l0, l1: asc.load_data(l0, l1, params)), expected)


def test_2d_from_global_memory_can_walk_backwards():
    def kernel(source, out):
        l1 = tensor(float32, P.A1)
        asc.load_data(l1, source, asc.LoadData2DParams(6, 4, 2, addr_mode=1))
        settle()
        asc.data_copy(out, l1, 512)

    data = numbered(float32, 7, 128)
    np.testing.assert_array_equal(clean(on_cube(kernel, data, Output(float32, 512))), data[::-2].ravel())


@pytest.mark.parametrize(("dtype", "side"), [(float16, 16), (float32, 16), (int8, 32), (int4, 64)], ids=str)
def test_squares_are_transposed_and_cut_into_fractals(dtype, side):
    squares = np.random.default_rng(0).integers(-8, 8, (4, side, side))

    def fractals(square):
        stored = pack_nibbles(square) if dtype is int4 else square.astype(dtype.numpy)
        return as_zz(stored).reshape(-1, 512 // stored.itemsize)

    def body(l0, l1):
        params = asc.LoadData2dTransposeParams(1, 2, 2, 0, 1)
        asc.load_data_with_transpose(l0.reinterpret_cast(dtype), l1.reinterpret_cast(dtype), params)

    result = loaded(np.array([fractals(square) for square in squares]), body, P.B2)
    assert_starts_with(result, np.stack([fractals(squares[1].T), fractals(squares[3].T)], axis=1))


def im2col(image, pads, value, taps, strides, dilations):
    """Of an [H, W, C] image. K runs over blocks of channels, then the filter, then the block."""
    c0, (left, right, top, bottom) = 32 // image.itemsize, pads
    padded = np.pad(image, [(top, bottom), (left, right), (0, 0)], constant_values=value)
    reach = [(tap - 1) * dilation + 1 for tap, dilation in zip(taps, dilations, strict=True)]
    windows = [
        padded[y : y + reach[0] : dilations[0], x : x + reach[1] : dilations[1]]
        for y in range(0, padded.shape[0] - reach[0] + 1, strides[0])
        for x in range(0, padded.shape[1] - reach[1] + 1, strides[1])
    ]
    return np.array([as_nz(window.reshape(-1, image.shape[2]), c0) for window in windows])


@pytest.mark.parametrize(("dtype", "channels"), [(float16, 32), (float16, 20), (float32, 16), (int8, 32)], ids=str)
@pytest.mark.parametrize("form", ["inline", "registers", "packed"])
def test_3d_takes_a_window_of_the_im2col_matrix(dtype, channels, form):
    image, pads, c0 = numbered(dtype, 8, 9, channels), (1, 2, 2, 0), 32 // dtype.itemsize
    matrix = im2col(image, pads, 5, taps=(2, 3), strides=(1, 2), dilations=(2, 1))
    m, k = len(matrix) - 3, matrix.shape[1] - c0

    def body(l0, l1):
        params = asc.LoadData3DParamsV2(pads, 8, 9, channels, k, m, c0, 3, 2, 1, 3, 2, 1, 2, pad_value=5)
        if form == "inline":
            return asc.load_data(l0, l1, params)
        asc.set_fmatrix(8, 9, pads, asc.FmatrixMode.FMATRIX_LEFT)
        asc.set_load_data_padding_value(5, dtype)
        if form == "registers":
            params.l1_w, params.pad_value = 1, 0
            return asc.load_data(l0, l1, params, asc.IsResetLoad3dConfig(False, False))
        window = 3 << 48 | c0 << 32 | m << 16 | k
        asc.load_data(l0, l1, asc.LoadData3DParamsV2Pro(channels, ext_config=window, filter_config=0x020102030102))

    assert_starts_with(loaded(as_nz(image.reshape(72, -1)), body), as_zz(matrix[3:, c0:]))


def test_a_load_leaves_its_feature_map_for_the_next_one():
    def body(l0, l1):
        packed = asc.LoadData3DParamsV2Pro(32, ext_config=16 << 16 | 32)
        for height in (16, 32, 16, 32):
            asc.load_data(l0, l1, asc.LoadData3DParamsV2((0,) * 4, 1, height, 32, 16, 16))
            settle()
            asc.load_data(l0, l1, packed)
            settle()

    matrix = numbered(float16, 32, 32)
    assert_starts_with(loaded(as_nz(matrix), body), as_zz(matrix[:16]))


@pytest.mark.parametrize(("mode", "picked"), [(0, np.s_[np.r_[0:16, 32:48], :16]), (1, np.s_[:16, np.r_[0:16, 32:48]])])
def test_3d_repeats(mode, picked):
    def body(l0, l1):
        asc.set_load_data_repeat(asc.LoadDataRepeatParam(2, 2, mode))
        asc.load_data(l0, l1, asc.LoadData3DParamsV2((0,) * 4, 1, 48, 48, 16, 16))

    matrix = numbered(float16, 48, 48)
    assert_starts_with(loaded(as_nz(matrix), body), as_zz(matrix[picked]))


def test_3d_wraps_at_the_boundary():
    def body(l0, l1):
        asc.set_load_data_boundary(1024)
        asc.load_data(l0, l1[256:], asc.LoadData3DParamsV2((0,) * 4, 1, 32, 16, 16, 32))

    data = numbered(float16, 3, 256)
    assert_starts_with(loaded(data, body), data[[1, 0]])


def test_fill_counts_fractals_in_l0():
    result = loaded(
        numbered(float32, 8), lambda l0, l1: asc.init_const_value(l0, asc.InitConstValueParams(2, 2, 3, 1.5))
    )
    assert_starts_with(result, np.repeat([1.5, 1.5, 0, 0, 0, 1.5, 1.5], 128))


@pytest.mark.parametrize(
    ("params", "words"),
    [
        (asc.LoadData2DParams(0, 1, if_transpose=True), "16-bit"),
        (asc.LoadData3DParamsV2((0,) * 4, 1, 16, 10, 8, 16), "channelSize is 10"),
        (asc.LoadData3DParamsV2((0,) * 4, 1, 16, 16, 8, 16, 4), "kStartPt is 4"),
        (asc.LoadData3DParamsV2((0,) * 4, 1, 16, 8, 8, 16, filter_h=2), "does not fit"),
        (asc.LoadData3DParamsV2Pro(8), "SetFmatrix"),
    ],
)
def test_refusals(params, words):
    assert words in refusal(attempt(numbered(float32, 256), lambda l0, l1: asc.load_data(l0, l1, params))[0])
