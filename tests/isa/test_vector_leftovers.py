"""What vector calls leave behind on A2, and the order that they give. The facts are those of the vendor's source."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, in_ub, launch, marked_lines, scratch, sync, try_in_ub

F32, BINARY, UNARY = asc.float32, asc.BinaryRepeatParams(), asc.UnaryRepeatParams()
SAME_BITS, SCALAR, TENSORS = asc.SelMode
ALL, OWN = range(64), [1, 3]  # lanes: of the default mask, and of the one that the kernel set before the call


class Operands:
    def __init__(self):
        self.dst, self.src, self.other, self.work = (scratch(F32, 8448) for _ in range(4))
        self.table, self.bits = scratch(asc.uint32, 256), scratch(asc.uint8, 128)
        for tensor in (self.dst, self.src, self.other, self.work, self.table, self.bits.reinterpret_cast(asc.uint16)):
            asc.duplicate(tensor, 0, tensor.get_size())
        asc.set_deq_scale(1.0)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def add_deq_relu(t, *selection, **options):
    src0, src1 = (tensor.reinterpret_cast(asc.int32) for tensor in (t.src, t.other))
    asc.add_deq_relu(t.dst.reinterpret_cast(asc.half), src0, src1, *selection, **options)


def to_nhwc(t):
    params = asc.TransposeParamsExt(1, 2, 4, 4, asc.TransposeType.TRANSPOSE_NCHW2NHWC)
    asc.transpose(t.dst, t.src, t.work.reinterpret_cast(asc.uint8), params)


def interpolate(t):
    dst, src, weights = (tensor.reinterpret_cast(asc.half) for tensor in (t.dst, t.src, t.other[8440:]))
    asc.bilinear_interpolation(dst, src, t.table, weights, 20, 1, False, 1, 128, 1, t.work.reinterpret_cast(asc.uint8))


@pytest.mark.parametrize(
    ("call", "lanes"),
    [
        (lambda t: asc.adds(t.dst, t.src, 1, 10), ALL),
        (lambda t: asc.gather(t.dst, t.src, t.table, 0, 10), range(10)),
        (lambda t: asc.gather(t.dst, t.src, t.table, 0, 133), range(5)),
        (lambda t: asc.gather(t.dst, t.src, t.table, 0, 128), ALL),
        (lambda t: asc.gather(t.dst, t.src, t.table, 0, 0), OWN),
        (lambda t: asc.create_vec_index(t.dst, 0, 8), OWN),
        (lambda t: asc.create_vec_index(t.dst, 0, 19), range(3)),
        (lambda t: asc.create_vec_index(t.dst, 0, 64), range(8)),
        (lambda t: asc.create_vec_index(t.dst, 0, 84), range(20)),
        (lambda t: asc.create_vec_index(t.dst, 0, 20, 1, 1, 8), range(4)),
        (lambda t: asc.create_vec_index(t.dst, 0, 20, 2, 1, 8), range(20)),
        (lambda t: asc.create_vec_index(t.dst, 0, [7, 0], 1, 1, 8), OWN),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 0), OWN),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 10), range(10)),
        (lambda t: asc.reduce_min(t.dst, t.src, t.work, 70), [0, 1]),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 192), [0]),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 192, True), [0, 2, 4]),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 64, 40, 8, True), [0, 2]),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 64, 70, 8), [0, 2, 4]),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 10), ALL),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 0), OWN),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 0, 2, 8), OWN),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 10, 1, 8), range(10)),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 10, 5, 8), [0, 2]),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 10, 130, 8), range(3)),
        (lambda t: asc.gather_mask(t.dst, t.src, 1, False, 0, asc.GatherMaskParams(1, 1)), []),
        (lambda t: asc.gather_mask(t.dst, t.src, 1, True, 20, asc.GatherMaskParams(1, 1)), [2, 4]),
        (lambda t: asc.compare(t.bits, t.src, t.src, asc.CMPMODE.EQ, 20, 1, BINARY), OWN),
        (lambda t: asc.select(t.dst, t.bits, t.src, 0, SCALAR, 5, 1, BINARY, is_set_mask=False), range(5)),
        (lambda t: asc.sort32(t.dst, t.src, t.table, 1), OWN),
        (lambda t: asc.extract(t.dst, t.table, t.src, 1), []),
        (lambda t: add_deq_relu(t, 5, 1, BINARY), range(5)),
        (lambda t: add_deq_relu(t, 0, 1, BINARY, is_set_mask=False), ALL),
        (interpolate, range(20)),
    ],
)
def test_the_mask_that_a_call_leaves(call, lanes):
    def body(probe):
        operands = Operands()
        asc.set_vector_mask(0, 0b1010, F32)
        call(operands)
        asc.adds(probe, probe, 1, 0, 1, UNARY, is_set_mask=False)
        asc.reset_mask()

    assert np.flatnonzero(in_ub(body, np.zeros(64, np.float32))[0]).tolist() == list(lanes)


@pytest.mark.parametrize(
    ("call", "kinds"),
    [
        (lambda t: asc.gather(t.dst, t.src, t.table, 0, 10), ["illegal-operand"]),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 10), ["illegal-operand"]),
        (lambda t: asc.create_vec_index(t.dst, 0, 9), ["illegal-operand"]),
        (lambda t: asc.select(t.dst, t.bits, t.src, 0, SCALAR, [8, 0], 1, BINARY), ["illegal-operand"]),
        (lambda t: asc.create_vec_index(t.dst, 0, 8), []),
        (lambda t: asc.select(t.dst, t.bits, t.src, 0, SCALAR, 8), []),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 10), []),
        (interpolate, []),
    ],
)
def test_calls_that_are_built_from_masks_need_normal_mode(call, kinds):
    def body(unused):
        operands = Operands()
        asc.set_mask_count()
        call(operands)
        asc.init_soc_state()

    assert try_in_ub(body, np.zeros(8, np.float32)).kinds == kinds


@pytest.mark.parametrize(("soc", "written", "severities"), [("910B1", 31, ["warning"]), ("950", 5, [])])
def test_a2_turns_an_integer_mask_into_bits_even_in_counter_mode(soc, written, severities):
    def body(x):
        asc.set_mask_count()
        asc.duplicate(x, 7, 5, 1, 1, 8)
        asc.init_soc_state()

    outcome = try_in_ub(body, np.zeros(64, np.float32), soc=soc)
    assert np.count_nonzero(outcome.outputs[0]) == written
    assert [finding.severity for finding in outcome.findings] == severities


def test_select_sets_its_mask_whatever_the_flag_says():
    def body(x, bits):
        asc.select(x, bits, x, 9, SCALAR, 0, 1, BINARY, is_set_mask=False)

    outcome = try_in_ub(body, np.zeros(64, np.float32), np.zeros(32, np.uint8))
    assert not outcome.outputs[0].any()
    assert "isSetMask = false has no effect" in outcome.findings[0].message


@pytest.mark.parametrize("selection", [(64,), (64, 1, BINARY)])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [(SAME_BITS, np.arange(16, dtype=np.uint8)), (SCALAR, np.full(4, 2.5, "f4")), (TENSORS, np.full(4, 256, "u4"))],
)
def test_select_loads_the_compare_mask_register(mode, expected, selection):
    def body(x, bits, held):
        asc.compare(x, x, asc.CMPMODE.EQ, 64, BINARY)
        asc.select(x, bits, x, 2.5 if mode is SCALAR else x, mode, *selection)
        asc.get_cmp_mask(held)

    *_, held = in_ub(body, np.zeros(64, np.float32), np.arange(32, dtype=np.uint8), np.zeros(16, np.uint8))
    assert held.tobytes() == expected.tobytes()


@pytest.mark.parametrize(("count", "index"), [(64, 40), (100, 0), (128, 0)])
def test_the_register_gets_the_index_of_the_last_round_of_a_search(count, index):
    def body(dst, src):
        asc.reduce_max(dst, src, scratch(F32, 64), count)
        for at, value in enumerate(asc.get_reduce_max_min_count(F32)):
            dst.set_value(at, value)

    dst, _ = in_ub(body, np.zeros(2, np.float32), 3 * np.eye(128, dtype=np.float32)[40])
    assert (dst[0], dst.view(np.uint32)[1]) == (3, index)


@pytest.mark.parametrize(
    ("selection", "spoiled"),
    [((3000,), ["[0:3000]", "[0:1024] and 476 more"]), ((8, 1, BINARY), ["[0:8]", "[0:4]"])],
)
def test_add_deq_relu_keeps_its_floats_in_src0_and_its_halves_in_src1(selection, spoiled):
    def body(dst, src0, src1):
        asc.set_deq_scale(0.5)
        asc.set_deq_scale(9.0, 0, True)  # the half lives on in a variable
        asc.add_deq_relu(dst, src0, src1, *selection)

    outcome = try_in_ub(body, np.zeros(3000, np.float16), np.full(3000, 3, np.int32), np.full(3000, 5, np.int32))
    assert (outcome.outputs[0][: selection[0]] == 4).all()
    assert outcome.kinds == ["undefined"] * 2
    assert all(place in finding.message for place, finding in zip(spoiled, outcome.findings, strict=True))


def test_add_deq_relu_may_store_over_a_source():
    def body(dst, x):
        asc.set_deq_scale(1.0)
        asc.add_deq_relu(x.reinterpret_cast(asc.half), x, x, 16)
        asc.adds(dst, x.reinterpret_cast(asc.half), 0, 16)
        asc.duplicate(x, 0, 16)

    assert in_ub(body, np.zeros(16, np.float16), np.arange(16, dtype=np.int32))[0].tolist() == [*range(0, 32, 2)]


def test_a_search_of_one_repeat_with_an_index_leaves_the_work_tensor_alone():
    ones = np.ones(64, np.float32)
    assert in_ub(lambda dst, src, work: asc.reduce_max(dst, src, work, 64, True), ones, ones, ones)[2].all()


def test_lists_of_addresses_in_tensors_are_packed_in_place():
    def body(dst, src, to, source):
        for row in range(16):
            to.set_value(row, dst.start + 32 * row)
            source.set_value(row, src.start + 32 * row)
        asc.trans_data_to_5hd(asc.half, to, source, asc.TransDataTo5HDParams())

    tile, lists = np.arange(256, dtype=np.float16), np.zeros(16, np.uint64)
    dst, _, to, source = in_ub(body, tile, tile, lists, lists, auto_sync=False)
    assert dst.tolist() == tile.reshape(16, 16).T.ravel().tolist()
    assert [*to[:4].view(np.uint16), *source[:4].view(np.uint16)] == [*range(32)]
    assert to[4] == 128


@pytest.mark.parametrize(
    ("call", "kinds"),
    [
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 64, True), ["race"]),
        (lambda t: asc.reduce_min(t.dst, t.src, t.work, 10, 1, 8, True), ["race"]),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 64, 65, 8), ["race"]),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 64), []),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 65, True), []),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 64, 64, 8), []),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 8000), []),
    ],
)
def test_only_a_result_that_the_scalar_unit_stores_is_ready_to_copy_out(call, kinds):
    def kernel(y):
        asc.TPipe()
        call(operands := Operands())
        asc.data_copy_pad(y, operands.dst, asc.DataCopyExtParams(1, 4))

    assert launch(kernel, Output(F32, 1)).kinds == kinds


@pytest.mark.parametrize(
    ("call", "racing"),
    [
        (lambda t: asc.adds(t.dst, t.src, 1, 64), "src< dst< src> dst>"),
        (lambda t: asc.select(t.dst, t.bits, t.src, t.other, TENSORS, 64), ""),
        (lambda t: asc.select(t.dst, t.bits, t.src, t.other, SAME_BITS, 64), "bits<"),
        (lambda t: asc.select(t.dst, t.bits, t.src, t.other, SAME_BITS, 64, 1, BINARY), "bits< src> dst>"),
        (lambda t: asc.select(t.dst, t.bits, t.src, t.other, TENSORS, 64, 1, BINARY), "bits> src> dst>"),
        (lambda t: asc.select(t.dst, t.bits, t.src, 0, SCALAR, 64), "bits> src> dst>"),
        (lambda t: add_deq_relu(t, 64), "src<"),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 64), "src<"),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 128), "src< work<"),
        (lambda t: asc.reduce_max(t.dst, t.src, t.work, 64, True), "src< dst< src> dst>"),
        (lambda t: asc.reduce_sum(t.dst, t.src, t.work, 64, 65, 8), "src< work< work> dst>"),
        (lambda t: asc.create_vec_index(t.dst, 0, 128), "dst<"),
        (lambda t: asc.create_vec_index(t.dst, 0, 20, 2, 1, 8), "dst<"),
        (lambda t: asc.sort(t.dst, t.src, t.table, t.work, 2, True), "src< dst<"),
        (lambda t: asc.extract(t.dst, t.work.reinterpret_cast(asc.uint32), t.src, 1), "src< dst< src> work>"),
        (to_nhwc, "src< work<"),
        (interpolate, "src< work< work> dst>"),
    ],
)
def test_the_barriers_inside_a_call(call, racing):
    """`src<` is a write to src just before the call, and `src>` one just after it."""

    def races(name, is_before):
        def kernel(unused):
            asc.TPipe()
            operands = Operands()
            for is_write in (is_before, not is_before):
                if is_write:
                    asc.duplicate(getattr(operands, name).reinterpret_cast(F32), 0, 8)
                else:
                    call(operands)

        return "race" in launch(kernel, 0, auto_sync=False).kinds

    names = ("src", "dst", "work", "bits")
    assert {name + side for name in names for side in "<>" if races(name, side == "<")} == set(racing.split())


def test_the_register_that_select_loads_is_ready_for_the_next_call():
    def body(x, y, bits, held):
        asc.select(x, bits, x, 0, SCALAR, 64)
        asc.select(y, bits, y, 0, SCALAR, 64)
        asc.get_cmp_mask(held)

    zeros = np.zeros(64, np.float32)
    assert try_in_ub(body, zeros, zeros, np.zeros(32, np.uint8), zeros, auto_sync=False).kinds == []


@pytest.mark.parametrize(
    ("auto_sync", "event", "lines"),
    [(True, None, []), (False, asc.HardEvent.MTE3_S, []), (False, asc.HardEvent.MTE3_V, [["out", "index"]])],
)
def test_create_vec_index_starts_with_scalar_stores(auto_sync, event, lines):
    def kernel(y):
        asc.TPipe()
        dst = Operands().dst
        asc.data_copy(y, dst, 64)  # out
        if event is not None:
            sync(event)
        asc.create_vec_index(dst, 0, 64)  # index

    assert [*map(marked_lines, launch(kernel, Output(F32, 64), auto_sync=auto_sync).findings)] == lines
