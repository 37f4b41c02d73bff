import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.dtypes import bfloat16, float16, float32, int8, int32, uint8, uint64
from tests.harness import Output, sync
from tests.isa.cube.pieces import (
    P,
    as_nz,
    clean,
    load_operands,
    on_cube,
    refusal,
    result_tensor,
    settle,
    tensor,
    whole_numbers,
)

Mode = asc.QuantMode_t
NZ = asc.FixpipeConfig.cfg_nz
M, N = 32, 48


def drain(body, out, operand=float16, extra=()):
    """Run `body(out, c, *extra)` with a product in L0C. Gives the outcome and the product."""
    a, b = whole_numbers((M, 32), operand), whole_numbers((N, 32), operand, 1)

    def kernel(left, right, target, *more):
        c = result_tensor(operand)
        asc.mmad(c, *load_operands(left, right, M, N, 32), asc.MmadParams(M, N, 32))
        settle()
        body(target, c, *more)

    return on_cube(kernel, a, b, out, *extra), a.astype(float) @ b.T.astype(float)


def word(scale, offset=0, signed=True):
    return int(np.float32(scale).view(np.uint32)) | (offset % 512) << 37 | signed << 46


def in_l1(source):
    l1 = tensor(uint64, P.C1, 1, 128)
    asc.data_copy(l1, source, N)
    sync(asc.HardEvent.MTE2_FIX)
    return l1


@pytest.mark.parametrize(
    ("dtype", "mode"), [(float32, "NoQuant"), (float16, "F322F16"), (bfloat16, "F322BF16")], ids=str
)
@pytest.mark.parametrize("relu", [False, True])
def test_casts_and_relu(dtype, mode, relu):
    params = asc.FixpipeParamsV220(N, M, M, N, relu, Mode[mode])
    outcome, product = drain(lambda out, c: asc.fixpipe(out, c, params), Output(dtype, M * N))
    expected = (product.clip(0) if relu else product).astype(dtype.numpy)
    np.testing.assert_array_equal(clean(outcome).astype(float), expected.ravel().astype(float))


@pytest.mark.parametrize(
    ("dtype", "n", "width", "options"),
    [
        (float32, 48, 16, {}),
        (float32, 40, 8, {"is_channel_split": True}),
        (float16, 48, 16, {"quant_pre": Mode.F322F16}),
        (int8, 48, 32, {"quant_pre": Mode.QF322B8_PRE, "deq_scalar": word(1)}),
    ],
    ids=["plain", "split", "half", "merged"],
)
def test_nz_output(dtype, n, width, options):
    params = asc.FixpipeParamsV220(n, M, M, M * width * dtype.itemsize // 32, **options)
    outcome, product = drain(lambda out, c: asc.fixpipe(out, c, params, NZ), Output(dtype, M * n))
    expected = product.clip(-128, 127) if dtype is int8 else product
    np.testing.assert_array_equal(clean(outcome), as_nz(expected[:, :n], width))


def test_nz_output_into_l1():
    def body(out, c):
        l1 = tensor(float16, P.C1, 4, 128)
        asc.fixpipe(l1, c, asc.FixpipeParamsV220(N, M, M, M, quant_pre=Mode.F322F16), NZ)
        sync(asc.HardEvent.FIX_MTE3)
        asc.data_copy(out, l1, M * N)

    outcome, product = drain(body, Output(float16, M * N))
    np.testing.assert_array_equal(clean(outcome), as_nz(product, 16))


def test_several_matrices_in_one_call():
    params = asc.FixpipeParamsV220(10, M, M, 10, nd_num=3, src_nd_stride=2, dst_nd_stride=M * 10)
    outcome, product = drain(lambda out, c: asc.fixpipe(out, c, params), Output(float32, 3 * M * 10))
    np.testing.assert_array_equal(clean(outcome).reshape(3, M, 10), [product[:, i : i + 10] for i in (0, 16, 32)])


def test_stores_follow_the_atomic_mode():
    def body(out, c):
        asc.fixpipe(out, c, asc.FixpipeParamsV220(N, M, M, N))
        asc.set_atomic_add(float32)
        asc.fixpipe(out, c, asc.FixpipeParamsV220(N, M, M, N, relu_en=True))
        asc.set_atomic_none()

    outcome, product = drain(body, Output(float32, M * N))
    np.testing.assert_array_equal(clean(outcome).reshape(M, N), product + product.clip(0))


def quantized(product, scale, offset, dtype):
    if dtype is float16:
        return (product * scale).astype(np.float16)
    limits = np.iinfo(dtype.numpy)
    return (np.rint(product * scale).clip(-256, 255) + offset).clip(limits.min, limits.max)


@pytest.mark.parametrize(
    ("operand", "dtype", "mode"),
    [(int8, float16, "DEQF16"), (int8, int8, "REQ8"), (int8, uint8, "REQ8"), (float16, int8, "QF322B8_PRE")],
    ids=str,
)
@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize("call", ["fixpipe", "data_copy"])
def test_quantisation(operand, dtype, mode, by_column, call):
    scales, offsets = (np.arange(N) / 8 - 2, np.arange(N) * 9 - 200) if by_column else ([0.5] * N, [-3] * N)
    # The chip drops the scale's low 13 bits.
    words = np.array([word(s, int(o), dtype is int8) | 0x1FFF for s, o in zip(scales, offsets, strict=True)], np.uint64)
    mode = Mode["V" * by_column + mode]

    def with_fixpipe(out, c, table):
        params = asc.FixpipeParamsV220(N - 3, M, M, N - 3, False, mode, int(words[0]))
        asc.fixpipe(out, c, *[in_l1(table)] * by_column, params)

    def with_data_copy(out, c, table):
        if by_column:
            buffer = tensor(uint64, P.C2PIPE2GM, 1)
            asc.data_copy(buffer, in_l1(table), asc.DataCopyParams(1, N * 8 // 128))
            asc.set_fix_pipe_config(buffer)
            asc.pipe_barrier(asc.PipeID.PIPE_FIX)
        else:
            asc.set_fix_pipe_pre_quant_flag(int(words[0]))
        asc.set_fixpipe_nz2nd_flag(1, 0, 0)
        asc.data_copy(out, c, asc.DataCopyCO12DstParams(N - 3, M, N - 3, M, mode, nz2nd_en=True))

    body = with_fixpipe if call == "fixpipe" else with_data_copy
    outcome, product = drain(body, Output(dtype, M * (N - 3)), operand, [words])
    np.testing.assert_array_equal(clean(outcome).reshape(M, -1), quantized(product, scales, offsets, dtype)[:, :-3])


def test_the_shift_field_counts_from_one():
    params = asc.FixpipeParamsV220(N, M, M, N, False, Mode.REQ8, word(1) | 1 << 36 | 2 << 32)
    outcome, product = drain(lambda out, c: asc.fixpipe(out, c, params), Output(int8, M * N), int8)
    np.testing.assert_array_equal(clean(outcome).reshape(M, N), product // 8)


@pytest.mark.parametrize(
    ("dtype", "body", "words"),
    [
        (float16, lambda out, c: asc.fixpipe(out, c, asc.FixpipeParamsV220(N, M, M, N)), "needs F322F16"),
        (int32, lambda out, c: asc.fixpipe(out, c, asc.FixpipeParamsV220(N, M, M, N)), "does not make int32"),
        (float32, lambda out, c: asc.fixpipe(out, c, asc.FixpipeParamsV220(40, M, M, N), NZ), "multiple of 16"),
        (float32, lambda out, c: asc.fixpipe(tensor(float32, P.C1), c, asc.FixpipeParamsV220(N, M, M, N)), "L1"),
        (
            int8,
            lambda out, c: asc.fixpipe(out, c, asc.FixpipeParamsV220(N, M, M, N, quant_pre=Mode.VQF322B8_PRE)),
            "needs SetFixPipeConfig",
        ),
        (
            float32,
            lambda out, c: asc.data_copy(out, c, asc.DataCopyCO12DstParams(N, M, N, M, nz2nd_en=True)),
            "SetFixpipeNz2ndFlag",
        ),
    ],
)
def test_refusals(dtype, body, words):
    assert words in refusal(drain(body, Output(dtype, M * N))[0])
