"""What Fixpipe does around its instruction, by dav_c220's kernel_operator_fixpipe_v2_impl.h and _impl.h."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.dtypes import float16, float32, int8, int32, uint64
from tests.harness import Output, sync
from tests.isa.cube.pieces import P, as_nz, clean, on_cube, settle, tensor
from tests.isa.cube.test_fixpipe import NZ, M, Mode, N, drain, in_l1, word

ROW_MAJOR = asc.FixpipeParamsV220(N, M, M, N)
SCALES = np.arange(N) % 3 + 1
TABLE = np.array([word(scale) for scale in SCALES], np.uint64)


def copy_out(out, c, mode=Mode.NoQuant, **more):
    asc.data_copy(out, c, asc.DataCopyCO12DstParams(N, M, N, M, mode, nz2nd_en=True, **more))


def fix_barrier():
    asc.pipe_barrier(asc.PipeID.PIPE_FIX)


@pytest.mark.parametrize(
    ("order", "kinds"), [("copy fixpipe", []), ("fixpipe fixpipe", []), ("fixpipe copy", ["race"])]
)
def test_the_barrier_comes_before_the_move(order, kinds):
    def body(out, c):
        asc.set_fixpipe_nz2nd_flag(1, 0, 0)
        for name in order.split():
            copy_out(out, c) if name == "copy" else asc.fixpipe(out, c, ROW_MAJOR)

    assert drain(body, Output(float32, M * N))[0].kinds == kinds


@pytest.mark.parametrize(("mode", "kinds"), [(Mode.DEQF16, ["race"]), (Mode.VDEQF16, [])])
def test_into_l1_only_a_table_brings_a_barrier(mode, kinds):
    def body(out, c, words):
        l1, table = tensor(float16, P.C1, 8, 200), [in_l1(words)] * (mode is Mode.VDEQF16)
        for _ in range(2):
            asc.fixpipe(l1, c, *table, asc.FixpipeParamsV220(N, M, M, M, False, mode, word(1)), NZ)

    assert drain(body, np.zeros(8, np.float16), int8, [TABLE])[0].kinds == kinds


def test_fixpipe_overwrites_the_count_of_matrices_and_the_scale():
    def body(out, c):
        asc.set_fixpipe_nz2nd_flag(0, 0, 0)
        asc.set_fix_pipe_pre_quant_flag(word(5))
        asc.fixpipe(out[M * N :], c, asc.FixpipeParamsV220(N, M, M, N, False, Mode.DEQF16, word(2)))
        copy_out(out, c, Mode.DEQF16)

    outcome, product = drain(body, Output(float16, 2 * M * N), int8)
    np.testing.assert_array_equal(clean(outcome)[: M * N], 2 * product.ravel())


def test_an_nz_cast_leaves_both_alone():
    def body(out, c):
        asc.set_fixpipe_nz2nd_flag(1, 0, 0)
        asc.set_fix_pipe_pre_quant_flag(word(0.25))
        params = asc.FixpipeParamsV220(N, M, M, M, False, Mode.F322F16, word(2), nd_num=0)
        asc.fixpipe(tensor(float16, P.C1, 8, 200), c, params, NZ)
        copy_out(out, c, Mode.QF322B8_PRE)

    outcome, product = drain(body, Output(int8, M * N))
    np.testing.assert_array_equal(clean(outcome), np.rint(product / 4).ravel())


def test_fixpipe_leaves_its_table_in_fb_and_the_register_on_it():
    def body(out, c, words):
        asc.set_fix_pipe_config(tensor(uint64, P.C2PIPE2GM, 1, 1))
        asc.fixpipe(out[M * N :], c, in_l1(words), asc.FixpipeParamsV220(N, M, M, N, False, Mode.VDEQF16))
        fix_barrier()
        copy_out(out, c, Mode.VDEQF16)

    outcome, product = drain(body, Output(float16, 2 * M * N), int8, [TABLE])
    np.testing.assert_array_equal(clean(outcome)[: M * N], (product * SCALES).ravel())


def test_without_a_workspace_fixpipe_takes_the_table_that_was_set():
    def body(out, c, words):
        fb = tensor(uint64, P.C2PIPE2GM, 1, 1)
        asc.data_copy(fb, in_l1(words), N)
        asc.set_fix_pipe_config(asc.LocalTensor(uint64), fb)
        asc.fixpipe(out, c, asc.FixpipeParamsV220(N, M, M, N, False, Mode.VDEQF16))

    outcome, product = drain(body, Output(float16, M * N), int8, [TABLE])
    np.testing.assert_array_equal(clean(outcome), (product * SCALES).ravel())


def test_a_dequantised_half_saturates():
    params = asc.FixpipeParamsV220(N, M, M, N, False, Mode.DEQF16, word(1024))
    outcome, product = drain(lambda out, c: asc.fixpipe(out, c, params), Output(float16, M * N), int8)
    assert abs(product).max() * 1024 > 65504
    np.testing.assert_array_equal(clean(outcome), (product * 1024).clip(-65504, 65504).ravel())


@pytest.mark.parametrize(("dtype", "mode", "width"), [(float16, Mode.VDEQF16, 16), (int8, Mode.VREQ8, 32)])
def test_a_long_table_goes_in_pieces_that_start_eight_strides_apart(dtype, mode, width):
    n, scales = 288, np.arange(288) % 3 + 1

    def kernel(words, out):
        a, b, c, table = tensor(int8, P.A2), tensor(int8, P.B2), tensor(int32, P.CO1), tensor(uint64, P.C1)
        for operand in (a, b):
            asc.fill(operand.reinterpret_cast(asc.int16), asc.InitConstValueParams(1, 32, 0, 0x0101))
        asc.data_copy(table, words, n)
        settle()
        asc.mmad(c, a, b, asc.MmadParams(16, n, 32))
        settle()
        asc.fixpipe(out, c, table, asc.FixpipeParamsV220(n, 16, 16, 16, False, mode), NZ)
        settle()
        seen.append(
            out.get_phy_addr().allocation.data[: 24 * 512].view(dtype.numpy).reshape(24, 16, width)[:, 0].copy()
        )

    seen = []
    assert (
        on_cube(kernel, np.array([*map(word, scales)], np.uint64), np.zeros(24 * 16 * width, dtype.numpy)).kinds == []
    )
    for piece in range(3):
        expected = 32 * scales[128 * piece :][:128]
        np.testing.assert_array_equal(seen[0][8 * piece :].ravel()[: len(expected)], expected)


def test_into_l1_the_default_config_gives_nz_and_a_warning():
    def body(out, c):
        l1 = tensor(float16, P.C1, 8, 200)
        asc.fixpipe(l1, c, asc.FixpipeParamsV220(N, M, M, M, False, Mode.F322F16))
        sync(asc.HardEvent.FIX_MTE3)
        asc.data_copy(out, l1, M * N)

    outcome, product = drain(body, Output(float16, M * N))
    assert [(each.kind, each.severity) for each in outcome.findings] == [("illegal-operand", "warning")]
    np.testing.assert_array_equal(outcome.outputs[0], as_nz(product, 16))


@pytest.mark.parametrize("is_row_major", [False, True])
def test_the_older_struct_counts_bursts_and_gaps(is_row_major):
    params = asc.FixpipeParams(N // 16, M * 64 // 32, 0, N * is_row_major, asc.QuantParams(Mode.F322F16))
    params.nz2nd_params = asc.Nz2NdParams(is_row_major, 1, 0, 0, N)
    outcome, product = drain(lambda out, c: asc.fixpipe(out, c, params), Output(float16, M * N))
    np.testing.assert_array_equal(clean(outcome), product.ravel() if is_row_major else as_nz(product, 16))


@pytest.mark.parametrize(("rows", "severity"), [(1, "warning"), (2, "error")])
def test_a_stride_of_0_matters_only_with_a_second_row(rows, severity):
    outcome, product = drain(
        lambda out, c: asc.fixpipe(out, c, asc.FixpipeParamsV220(N, rows, M, 0)), Output(float32, N)
    )
    assert [(each.kind, each.severity) for each in outcome.findings] == [("illegal-operand", severity)]
    np.testing.assert_array_equal(outcome.outputs[0], product[rows - 1])
