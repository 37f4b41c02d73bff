import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.dtypes import bfloat16, float16, float32, int4, int8, int32, uint8
from ascendrun.errors import Unsupported
from tests.harness import Output, sync
from tests.isa.cube.pieces import (
    P,
    as_nz,
    clean,
    load_nz,
    load_operands,
    matmul,
    on_cube,
    pack_nibbles,
    refusal,
    result_tensor,
    settle,
    store,
    tensor,
    up,
    whole_numbers,
)


@pytest.mark.parametrize("dtype", [float16, bfloat16, float32, int8], ids=str)
@pytest.mark.parametrize(("m", "k", "n"), [(96, 80, 96), (30, 70, 40), (2, 1, 1)])
def test_a_product_is_exact_and_its_padding_is_silent(dtype, m, k, n):
    a, b = whole_numbers((m, k), dtype), whole_numbers((k, n), dtype, 1)
    np.testing.assert_array_equal(clean(matmul(a, b)).reshape(m, n), a.astype(float) @ b.astype(float))


def test_int8_sums_are_exact_past_the_precision_of_float32():
    a, b = np.full((16, 2047), 127, np.int8), np.full((2047, 16), 127, np.int8)
    assert set(clean(matmul(a, b))) == {127 * 127 * 2047}


def test_int4():
    m, k, n = 20, 70, 18
    a, b = whole_numbers((m, k), int8), whole_numbers((n, k), int8, 1)

    def kernel(left, right, out):
        a2, b2 = load_operands(left, right, m, n, k // 2)
        c = result_tensor(int4)
        asc.mmad(c, a2.reinterpret_cast(int4), b2.reinterpret_cast(int4), asc.MmadParams(m, n, k))
        store(out, c, m, n)

    result = clean(on_cube(kernel, pack_nibbles(a), pack_nibbles(b), Output(int32, m * n)))
    np.testing.assert_array_equal(result.reshape(m, n), a.astype(int) @ b.T)


def multiply_with(body, m=32, n=32, k=32, extra=(), stored=None):
    """Run `body(c, a, b, *extra)` on loaded half operands. Gives the outcome and A x B."""
    a, b = whole_numbers((m, k), float16), whole_numbers((n, k), float16, 1)
    rows, columns = stored or (m, n)

    def kernel(left, right, out, *more):
        c = result_tensor(float16)
        body(c, *load_operands(left, right, m, n, k), *more)
        store(out, c, rows, columns)

    return on_cube(kernel, a, b, Output(float32, rows * columns), *extra), a.astype(float) @ b.T


def test_values_past_k_are_ignored():
    outcome, _ = multiply_with(lambda c, a, b: asc.mmad(c, a, b, asc.MmadParams(32, 32, 19)))
    a, b = whole_numbers((32, 32), float32), whole_numbers((32, 32), float32, 1)
    np.testing.assert_array_equal(clean(outcome).reshape(32, 32), a[:, :19] @ b[:, :19].T)


@pytest.mark.parametrize(("stored", "first"), [((21, 20), "[400:420]"), ((20, 21), "[20")])
def test_a_stored_padding_row_or_column_is_undefined(stored, first):
    outcome, _ = multiply_with(lambda c, a, b: asc.mmad(c, a, b, asc.MmadParams(20, 20, 32)), 20, 20, stored=stored)
    assert outcome.kinds == ["undefined"]
    assert first in outcome.findings[0].message


@pytest.mark.parametrize(("m", "n", "kinds"), [(48, 48, ["race"]), (32, 80, [])])
def test_only_small_tiles_need_a_barrier_between_accumulating_calls(m, n, kinds):
    def body(c, a, b):
        asc.mmad(c, a, b, asc.MmadParams(m, n, 32))
        asc.mmad(c, a, b, asc.MmadParams(m, n, 32, cmatrix_init_val=False))

    outcome, product = multiply_with(body, m, n)
    assert ["race" if "race" in kind else kind for kind in outcome.kinds] == kinds
    np.testing.assert_array_equal(outcome.outputs[0].reshape(m, n), 2 * product)


@pytest.mark.parametrize(("flag", "has_event", "races"), [(3, False, False), (0, True, False), (0, False, True)])
def test_a_unit_flag_stands_in_for_the_event(flag, has_event, races):
    def kernel(left, right, out):
        c = result_tensor(float16)
        asc.mmad(c, *load_operands(left, right, 16, 16, 16), asc.MmadParams(16, 16, 16, flag))
        if has_event:
            sync(asc.HardEvent.M_FIX)
        asc.fixpipe(out, c, asc.FixpipeParamsV220(16, 16, 16, 16, unit_flag=flag))

    ones = np.ones(256, np.float16)
    assert bool(on_cube(kernel, ones, ones, Output(float32, 256)).findings) == races


@pytest.mark.parametrize(("dtype", "blocks"), [(float32, 2), (float16, 1)], ids=str)
@pytest.mark.parametrize("is_passed", [True, False])
def test_bias(dtype, blocks, is_passed):
    bias = whole_numbers(32, dtype, 2)

    def body(c, a, b, source):
        l1, table = tensor(dtype, P.C1, 1, 128), tensor(float32, P.C2, 1)
        asc.data_copy(l1, source, 32)
        sync(asc.HardEvent.MTE2_MTE1)
        asc.data_copy(table, l1, asc.DataCopyParams(1, blocks))
        sync(asc.HardEvent.MTE1_M)
        params = asc.MmadParams(32, 32, 32, cmatrix_source=not is_passed, cmatrix_init_val=False)
        asc.mmad(c, a, b, *[table] * is_passed, params)

    outcome, product = multiply_with(body, extra=[bias])
    np.testing.assert_array_equal(clean(outcome).reshape(32, 32), product + bias)


def test_a_single_row_is_read_as_a_plain_vector():
    k, n = 256, 50
    a, b = whole_numbers(k, float16), whole_numbers((n, k), float16, 1)

    def kernel(left, right, out):
        a2, b2, c = tensor(float16, P.A2), tensor(float16, P.B2), result_tensor(float16)
        asc.load_data(a2, left, asc.LoadData2DParams(0, 1, 1))
        asc.load_data(b2, load_nz(right, n, k), asc.LoadData2DParams(0, 64, 1))
        settle()
        asc.mmad(c, a2, b2, asc.MmadParams(1, n, k))
        store(out, c, 1, n)

    np.testing.assert_array_equal(clean(on_cube(kernel, a, b, Output(float32, n))), b.astype(float) @ a)


@pytest.mark.parametrize("dtype", [float16, float32], ids=str)
def test_both_operands_may_be_transposed_on_their_way_into_l0(dtype):
    m, k, n, c0 = 40, 70, 50, 32 // dtype.itemsize
    a, b = whole_numbers((k, m), dtype), whole_numbers((k, n), dtype, 1)

    def kernel(left, right, out):
        a2, b2, c = tensor(dtype, P.A2), tensor(dtype, P.B2), result_tensor(dtype)
        for l0, l1, width in ((a2, load_nz(left, k, m), up(m, c0)), (b2, load_nz(right, k, n, 64), up(n, c0))):
            asc.load_data(l0, l1, asc.LoadData3DParamsV2((0,) * 4, 1, 80, width, width, 80, en_transpose=True))
        settle()
        asc.mmad(c, a2, b2, asc.MmadParams(m, n, k, k_direction_align=True))
        store(out, c, m, n)

    result = clean(on_cube(kernel, a, b, Output(float32, m * n)))
    np.testing.assert_array_equal(result.reshape(m, n), a.T.astype(float) @ b)


@pytest.mark.parametrize(("mode", "steps"), [("NEAREST_EVEN", [0, 2, 1, 0]), ("NEAREST_ZERO", [0, 1, 1, 0])])
def test_hf32_rounds_the_operands(mode, steps):
    def enable():
        asc.set_hf32_mode(asc.HF32Mode.ENABLE)
        asc.set_hf32_trans_mode(asc.HF32TransMode[mode])

    a = (1 + np.array([[0.5], [1.5], [0.75], [0.25]]) / 2048).astype(np.float32)
    one = np.ones((1, 1), np.float32)
    np.testing.assert_array_equal(clean(matmul(a, one, enable)), 1 + np.array(steps) / 2048)
    np.testing.assert_array_equal(clean(matmul(a, one)), a.ravel())


def test_sparse_weights_pick_two_of_every_four_values():
    m, n, k = 32, 32, 128
    rng = np.random.default_rng(0)
    a, kept = whole_numbers((m, k), int8), whole_numbers((n, k // 2), int8, 1)
    places = np.sort(rng.random((n, k // 4, 4)).argsort()[..., :2])
    b = np.zeros((n, k // 4, 4), int)
    np.put_along_axis(b, places, kept.reshape(n, -1, 2), 2)
    indices = ((places - [0, 1]).reshape(n, -1, 4) @ [1, 4, 16, 64]).astype(np.uint8)

    def kernel(left, right, index, out):
        a2, b2, c = tensor(int8, P.A2), tensor(int8, P.B2), result_tensor(int8)
        index1 = tensor(uint8, P.B1, 1, 128)
        asc.data_copy(index1, index, indices.size)
        asc.load_data(a2, load_nz(left, m, k), asc.LoadData3DParamsV2((0,) * 4, 1, m, k, k, m))
        asc.load_data_with_sparse(b2, load_nz(right, n, k // 2, 64), index1, asc.LoadData2DParams(0, 4))
        settle()
        asc.mmad_with_sparse(c, a2, b2, asc.MmadParams(m, n, k))
        store(out, c, m, n)

    result = clean(on_cube(kernel, a, kept, as_nz(indices, 8), Output(int32, m * n)))
    np.testing.assert_array_equal(result.reshape(m, n), a @ b.reshape(n, k).T)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda c, a, b: asc.mmad(c, b, a, asc.MmadParams(16, 16, 16)), "fm lies in L0B"),
        (lambda c, a, b: asc.mmad(c, a, b, asc.MmadParams(4096, 16, 16)), "m is 4096"),
        (lambda c, a, b: asc.mmad(c, a, b, asc.MmadParams(16, 16, 16, 1)), "unitFlag is 1"),
        (lambda c, a, b: asc.mmad(c.reinterpret_cast(float16), a, b, asc.MmadParams(16, 16, 16)), "into float16"),
    ],
)
def test_refusals(body, words):
    assert words in refusal(multiply_with(body)[0])


def test_the_950_cube_is_refused_by_name():
    ones = np.ones((16, 16), np.float16)
    with pytest.raises(Unsupported, match="A2 only"):
        matmul(ones, ones, soc="950PR_9589")
