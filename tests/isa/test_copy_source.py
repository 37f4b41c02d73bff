"""Copies, where dav_c220's kernel_operator_data_copy_impl.h and _mm_impl.h say more than the pages, or otherwise."""

import numpy as np
import pytest

from ascendrun import dtypes
from ascendrun import lang as asc
from ascendrun.errors import Unsupported
from tests.harness import Output, launch, scratch
from tests.isa.cube.pieces import P, held, on_cube, settle, tensor
from tests.isa.test_copy import BLANK, clean, load_padded, loaded


def severities(outcome):
    return [(finding.kind, finding.severity) for finding in outcome.findings]


WARNED = [("illegal-operand", "warning")]


@pytest.mark.parametrize(
    ("earlier", "value"),
    [
        ((asc.DataCopyExtParams(1, 16), asc.DataCopyPadExtParams(asc.float32, True, 0, 4, 9)), 9),
        ((asc.DataCopyExtParams(1, 32), asc.DataCopyPadExtParams(asc.float32, True, 0, 0, 9)), 9),
        ((asc.DataCopyExtParams(1, 0), asc.DataCopyPadExtParams(asc.float32, True, 0, 0, 9)), 9),
        ((asc.DataCopyParams(1, 16), asc.DataCopyPadParams(True, 0, 4, 0x40000000)), 2),
        ((asc.DataCopyExtParams(1, 16), asc.DataCopyPadExtParams(asc.float32, False, 0, 4, 9)), 1),
    ],
    ids=["padded", "nothing-to-pad", "empty", "bits", "not-set"],
)
def test_a_copy_with_is_pad_overwrites_the_padding_value(earlier, value):
    def copy_in(ub, gm):
        for _ in range(2):  # the second time, every call is a cached one
            asc.set_pad_value(1.0)
            asc.data_copy_pad(scratch(asc.float32, 8), gm, *earlier)
            asc.data_copy_pad(ub, gm, asc.DataCopyExtParams(1, 16), asc.DataCopyPadExtParams(ub.dtype, False, 0, 4))
            settle()

    assert clean(loaded(copy_in, np.zeros(8, np.float32), 8)) == [0] * 4 + [value] * 4


def test_a_64_bit_padding_repeats_its_low_half():
    outcome = load_padded(np.zeros(8, np.int64), 4, (1, 8), (True, 0, 1, 1))
    assert severities(outcome) == [("illegal-operand", "error")]
    assert outcome.outputs[0].tolist() == [0, *[(1 << 32) + 1] * 3]


def test_a_count_of_int4_means_bytes():
    def copy_in(ub, gm):
        asc.data_copy(ub.reinterpret_cast(asc.int4), gm.reinterpret_cast(asc.int4), 64)

    assert clean(loaded(copy_in, np.arange(96, dtype=np.uint8), 96)) == [*range(64), *[BLANK] * 32]


def to_nz(source, size, *fields):
    return loaded(lambda ub, gm: asc.data_copy(ub, gm, asc.Nd2NzParams(*fields)), source, size)


def test_into_ub_a_ragged_column_is_filled_with_its_first_element():
    outcome = to_nz(np.arange(40, dtype=np.int16), 64, 1, 2, 20, 0, 20, 2, 1, 0)
    assert clean(outcome) == [*range(16), *range(20, 36), *range(16, 20), *[16] * 12, *range(36, 40), *[36] * 12]


def test_into_ub_every_matrix_lands_one_stride_further_on():
    outcome = to_nz(np.arange(48, dtype=np.int16), 64, 2, 1, 16, 16, 16, 1, 1, 32)
    assert severities(outcome) == WARNED
    assert outcome.outputs[0].tolist() == [*[BLANK] * 32, *range(16, 32), *[BLANK] * 16]


def test_into_ub_a_small_row_stride_is_lost():
    outcome = to_nz(np.arange(32, dtype=np.int16), 48, 1, 2, 16, 0, 16, 1, 2, 0)
    assert severities(outcome) == WARNED
    assert outcome.outputs[0].tolist() == [*range(32), *[BLANK] * 16]


def test_into_ub_row_255_is_found_by_the_width_and_not_the_stride():
    outcome = to_nz(np.arange(256 * 32, dtype=np.int16), 256 * 16, 1, 256, 16, 0, 32, 1, 1, 0)
    assert severities(outcome) == WARNED
    assert outcome.outputs[0][254 * 16 :: 16].tolist() == [254 * 32, 255 * 16]


def test_into_ub_float_has_columns_of_16():
    outcome = to_nz(np.arange(48, dtype=np.float32), 64, 1, 2, 24, 0, 24, 4, 2, 0)
    assert clean(outcome) == [*range(16), *range(24, 40), *range(16, 24), *[BLANK] * 8, *range(40, 48), *[BLANK] * 8]
    with pytest.raises(Unsupported, match="negative gap"):
        to_nz(np.arange(48, dtype=np.float32), 64, 1, 2, 24, 0, 24, 4, 1, 0)


def stored(store, values, before):
    def kernel(source, start, out):
        asc.TPipe()
        ub = scratch(source.dtype, len(values))
        asc.data_copy(ub, start, len(values))
        settle()
        asc.data_copy(out, ub, len(values))
        settle()
        asc.data_copy(ub, source, len(values))
        settle()
        store(out, ub)
        asc.disable_dma_atomic()

    return launch(kernel, values, before, Output(dtypes.from_numpy(values.dtype), len(values)))


def test_out_of_ub_the_last_column_may_be_ragged():
    params = asc.Nz2NdParamsFull(1, 2, 20, 1, 2, 20, 1)
    outcome = stored(lambda out, ub: asc.data_copy(out, ub, params), np.arange(64, dtype=np.int16), np.zeros(64, "i2"))
    assert severities(outcome) == WARNED
    assert outcome.outputs[0][:41].tolist() == [*range(16), *range(32, 36), *range(16, 32), *range(48, 52), 0]


@pytest.mark.parametrize(("storage", "kinds"), [(np.uint8, []), (np.uint32, []), (np.float16, ["illegal-operand"])])
def test_the_atomic_type_says_what_the_bytes_mean(storage, kinds):
    def store(out, ub):
        asc.set_atomic_add(asc.float32)
        asc.data_copy(out, ub, ub.get_size())

    outcome = stored(store, np.full(8, 1.5, np.float32).view(storage), np.full(8, 2, np.float32).view(storage))
    assert outcome.kinds == kinds
    assert outcome.outputs[0].view(np.float32).tolist() == [3.5] * 8


@pytest.mark.parametrize(("earlier", "value"), [(lambda dtype: None, 5), (asc.set_atomic_min, 2)])
def test_an_atomic_type_turns_the_last_operation_on(earlier, value):
    def store(out, ub):
        earlier(asc.float16)
        asc.disable_dma_atomic()
        asc.set_atomic_type(asc.float32)
        asc.data_copy(out, ub, 8)

    assert clean(stored(store, np.full(8, 3, np.float32), np.full(8, 2, np.float32))) == [value] * 8


@pytest.mark.parametrize("path", ["GM L0A addr_mode", "L1 L0A addr_mode", "GM L0A if_transpose", "transposing"])
def test_a_field_that_a_load_does_not_pass_on_is_only_a_warning(path):
    data, seen = np.arange(768, dtype=np.float16), []

    def kernel(gm):
        l1, l0 = tensor(asc.float16, P.A1), tensor(asc.float16, P.A2)
        asc.data_copy(l1, gm, 768)
        settle()
        if path == "transposing":
            asc.load_data_with_transpose(l0, l1, asc.LoadData2dTransposeParams(1, 2, 1, addr_mode=1))
        else:
            asc.load_data(l0, gm if "GM" in path else l1, asc.LoadData2DParams(1, 2, 1, **{path.split()[2]: 1}))
        seen.append(held(l0, 512))

    assert severities(on_cube(kernel, data)) == WARNED
    expected = data[256:].reshape(2, 16, 16)
    np.testing.assert_array_equal(seen[0], (expected.swapaxes(1, 2) if path == "transposing" else expected).ravel())


def test_the_slices_of_the_source_alone_count_the_bursts():
    def copy_in(ub, gm):
        asc.data_copy(ub, gm, [asc.SliceInfo(8, 15, 0, 2, 32)], [asc.SliceInfo(0, 27, 8, 1, 32)], 1)

    outcome = loaded(copy_in, np.arange(32, dtype=np.float32), 32)
    assert set(severities(outcome)) == set(WARNED)
    assert outcome.outputs[0].tolist() == [*[BLANK] * 8, *range(8), *range(16, 24), *[BLANK] * 8]


@pytest.mark.parametrize("call", [asc.fill, asc.init_output])
def test_a_global_fill_resets_the_mask(call):
    def kernel(out, spare):
        asc.TPipe()
        ub = scratch(asc.float32, 64)
        asc.duplicate(ub, 1, 64)
        asc.set_vector_mask(1, asc.float32, asc.MaskMode.NORMAL)
        call(spare, 8, 0)
        asc.adds(ub, ub, 1, 0, 1, asc.UnaryRepeatParams(), is_set_mask=False)
        settle()
        asc.data_copy(out, ub, 64)

    assert clean(launch(kernel, Output(asc.float32, 64), Output(asc.float32, 8))) == [2] * 64
