"""Each mistake is named at the kernel's line. The same kernel without it is silent."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.errors import Unsupported
from tests.harness import Output, launch, scratch, sync
from tests.matmul import kit
from tests.matmul.kit import CUBE, FLOATS, GM, HALVES, ND, NZ, ONE_VECTOR, SIDE, TWO_VECTORS

CASES = {}


def case(kernel_type, severity, kind, words):
    def register(kernel):
        CASES[kernel.__name__] = (kernel, kernel_type, (severity, kind), words)
        return kernel

    return register


def multiply(matmul, a, b, c, **keywords):
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    matmul.iterate_all(c, **keywords)


@case(TWO_VECTORS, "warning", "leak", "not followed by End")
def no_end_after_iterate(a, b, c, is_wrong):
    matmul = kit.registered()
    if asc.get_sub_block_idx() == 0:
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(b)
        while matmul.iterate():
            matmul.get_tensor_c(c)
        if not is_wrong:
            matmul.end()


@case(CUBE, "error", "queue", "another Matmul object still holds")
def no_end_between_two_objects(a, b, c, is_wrong):
    first, second = asc.Matmul(HALVES, HALVES, FLOATS), asc.Matmul(HALVES, HALVES, FLOATS)
    half = kit.tiling(m=16)
    asc.register_matmul(asc.TPipe(), None, first, half, second, half)
    multiply(first, a, b, c)
    if not is_wrong:
        first.end()
    multiply(second, a[16 * SIDE :], b, c[16 * SIDE :])


@case(ONE_VECTOR, "error", "flag", "Matmul")
def a_flag_that_the_object_uses(a, b, c, is_wrong):
    multiply(kit.registered(), a, b, c)
    flag = 1 if is_wrong else 2
    asc.cross_core_set_flag(flag, 0, asc.PipeID.PIPE_MTE3)
    asc.cross_core_wait_flag(flag)


@case(CUBE, "error", "capacity", "L0A")
def a_base_that_does_not_fit(a, b, c, is_wrong):
    multiply(kit.registered(cut=kit.tiling(base=(256, 16, 128 if is_wrong else 64))), a, b, c)


@case(CUBE, "error", "capacity", "L1")
def depths_that_do_not_fit(a, b, c, is_wrong):
    multiply(kit.registered(cut=kit.tiling(base=(128, 16, 64), depth_a1=64 if is_wrong else 16)), a, b, c)


@case(CUBE, "error", "illegal-operand", "baseM 0")
def a_tiling_that_was_never_filled_in(a, b, c, is_wrong):
    multiply(kit.registered(cut=kit.tiling(base=(0 if is_wrong else 16, 16, 16))), a, b, c)


@case(CUBE, "error", "illegal-operand", "format VECTOR")
def a_vector_of_several_rows(a, b, c, is_wrong):
    vector = asc.MatmulType(GM, asc.CubeFormat.VECTOR, asc.float16)
    matmul = kit.registered(a=vector, cut=kit.tiling(m=2 if is_wrong else 1))
    for row in range(SIDE):
        multiply(matmul, a[row * SIDE :], b, c[row * SIDE :])


@case(CUBE, "error", "illegal-operand", "is NZ with columns of 16 rows")
def more_rows_than_the_nz_matrix_has(a, b, c, is_wrong):
    matmul = kit.registered(a=HALVES._replace(format=NZ))
    matmul.set_org_shape(16 if is_wrong else SIDE, SIDE, SIDE)
    multiply(matmul, a, b, c)


@case(CUBE, "warning", "illegal-operand", "whose rows have 16")
def rows_longer_than_the_matrix_s(a, b, c, is_wrong):
    matmul = kit.registered()
    matmul.set_org_shape(SIDE, SIDE, 16 if is_wrong else SIDE, SIDE)
    multiply(matmul, a, b, c)


@case(CUBE, "error", "out-of-bounds", "IterateAll reads")
def a_tail_that_was_not_set(a, b, c, is_wrong):
    matmul = kit.registered(cut=kit.tiling(single_core_m=24))
    multiply(matmul, a, b, c)
    if not is_wrong:
        matmul.set_tail(8)
    multiply(matmul, a[24 * SIDE :], b, c[24 * SIDE :])


@case(CUBE, "error", "illegal-operand", "isBias is 0")
def a_bias_that_the_tiling_lacks(a, b, c, is_wrong):
    matmul = kit.registered(bias=HALVES, cut=kit.tiling(is_bias=not is_wrong))
    matmul.set_bias(a)
    multiply(matmul, a, b, c)


@case(CUBE, "error", "queue", "tiles that nothing has taken")
def tiles_that_are_left_in_l0c(a, b, c, is_wrong):
    matmul = kit.registered()
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    while matmul.iterate():
        if not is_wrong:
            matmul.get_tensor_c(c)


@case(ONE_VECTOR, "error", "illegal-operand", "call SetOrgShape first")
def an_operand_that_a_later_request_drops(a, b, c, is_wrong):
    matmul = kit.registered()
    matmul.set_tensor_a(a)
    matmul.set_org_shape(SIDE, SIDE, SIDE)
    if not is_wrong:
        matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    matmul.iterate_all(c)


@case(ONE_VECTOR, "error", "illegal-operand", "call SetWorkspace first")
def an_asynchronous_iterate_without_a_workspace(a, b, c, is_wrong):
    matmul = kit.registered()
    if not is_wrong:
        matmul.set_workspace(c)
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    while matmul.iterate(sync=False):
        matmul.next_tensor_c()


@case(ONE_VECTOR, "error", "illegal-operand", "not registered")
def an_object_that_is_not_registered(a, b, c, is_wrong):
    multiply(asc.Matmul(HALVES, HALVES, FLOATS) if is_wrong else kit.registered(), a, b, c)


@case(ONE_VECTOR, "warning", "illegal-operand", "IterateAll")
def the_cube_s_own_object_on_vector_cores_only(a, b, c, is_wrong):
    asc.TPipe()
    matmul = asc.Matmul(HALVES, HALVES, FLOATS, is_served=False)
    matmul.init(kit.tiling())
    if not (is_wrong and asc.is_cube_core()):
        multiply(matmul, a, b, c)


@case(ONE_VECTOR, "warning", "illegal-operand", "Fill does nothing on a cube core")
def c_is_cleared_by_the_cube_core(a, b, c, is_wrong):
    asc.TPipe()
    if asc.is_cube_core() or not is_wrong:
        asc.fill(c, SIDE * SIDE, 0.0)


@case(CUBE, "error", "capacity", "bytes of L1")
def a_bias_in_an_l1_that_the_operands_fill(a, b, c, is_wrong):
    matmul = kit.registered(bias=HALVES, cut=kit.tiling(base=(128, 128, 64), depth_a1=16, depth_b1=16, is_bias=1))
    if is_wrong:
        matmul.set_bias(a)
    multiply(matmul, a, b, c)


def norm(**fields):
    return asc.MatmulConfig(do_norm=True, **fields)


@case(ONE_VECTOR, "error", "illegal-operand", "since C is declared at GM")
def a_tile_into_ub_though_c_lies_in_global_memory(a, b, c, is_wrong):
    matmul = kit.registered(c=FLOATS if is_wrong else FLOATS._replace(position=kit.UB))
    tile = scratch(asc.float32, SIDE * SIDE)
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    while matmul.iterate():
        matmul.get_tensor_c(tile, en_sequential_write=True)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    matmul.end()
    multiply(matmul, a, b, c)


@case(ONE_VECTOR, "warning", "illegal-operand", "enableSetTail is false")
def a_setter_that_the_configuration_leaves_out(a, b, c, is_wrong):
    matmul = kit.registered(config=norm(enable_set_tail=not is_wrong), cut=kit.tiling(single_core_m=16))
    matmul.set_tail(SIDE)
    multiply(matmul, a, b, c)


@case(ONE_VECTOR, "error", "illegal-operand", "iterateMode leaves IterateAll out")
def a_call_that_the_configuration_leaves_out(a, b, c, is_wrong):
    multiply(kit.registered(config=norm(iterate_mode=4 if is_wrong else 2)), a, b, c)


@case(ONE_VECTOR, "error", "illegal-operand", "before SetTensorA")
def iterate_without_operands(a, b, c, is_wrong):
    matmul = kit.registered(cut=kit.tiling(base=(SIDE, SIDE, SIDE)))
    if not is_wrong:
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(b)
    while matmul.iterate():
        matmul.get_tensor_c(c)
    matmul.end()


@case(ONE_VECTOR, "warning", "illegal-operand", "the product has started")
def a_bias_in_the_middle_of_a_product(a, b, c, is_wrong):
    matmul = kit.registered(bias=HALVES, cut=kit.tiling(is_bias=1))
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    while matmul.iterate():
        if is_wrong:
            matmul.set_bias(a)
        matmul.get_tensor_c(c)
    matmul.end()


@case(CUBE, "warning", "illegal-operand", "depthA1 is 3")
def a_depth_that_does_not_match_its_steps(a, b, c, is_wrong):
    config = asc.MatmulConfig(do_multi_data_load=True)
    multiply(kit.registered(config=config, cut=kit.tiling(depth_a1=3 if is_wrong else 1)), a, b, c)


@case(CUBE, "error", "illegal-operand", "baseK is 8")
def a_base_k_of_half_a_block(a, b, c, is_wrong):
    multiply(kit.registered(cut=kit.tiling(base=(16, 16, 8 if is_wrong else 16))), a, b, c)


@case(CUBE, "error", "illegal-operand", "fixes it to one tile")
def more_tiles_than_a_constant_shape_has(a, b, c, is_wrong):
    side = 16 if is_wrong else SIDE
    multiply(kit.registered(config=norm(single_core_m=side, single_core_n=side, basic_m=16, basic_n=16)), a, b, c)


@case(CUBE, "warning", "illegal-operand", "ISTRANS false")
def a_transpose_that_the_type_lacks(a, b, c, is_wrong):
    matmul = kit.registered(a=HALVES._replace(is_trans=not is_wrong))
    matmul.set_tensor_a(a, True)
    matmul.set_tensor_b(b)
    matmul.iterate_all(c)


def run(name, is_wrong):
    kernel, kernel_type = CASES[name][:2]
    return kit.on_a_and_b(lambda a, b, c: kernel(a, b, c, is_wrong), kernel_type)


@pytest.mark.parametrize("name", CASES)
def test_a_mistake_is_named(name):
    expected, words = CASES[name][2:]
    found = [each for each in run(name, True).findings if words in f"{each.message} {each.help}"]
    assert found and (found[0].severity, found[0].kind) == expected
    assert found[0].locations and all("/tests/" in at.file for at in found[0].locations)


@pytest.mark.parametrize("name", CASES)
def test_its_twin_is_silent(name):
    assert run(name, False).findings == []


def test_a_served_object_in_a_kernel_without_a_cube_core_is_an_error():
    outcome = kit.on_a_and_b(lambda a, b, c: kit.registered(is_served=True), asc.KernelType.AIV_ONLY)
    assert "vector cores only" in outcome.findings[0].message


def test_unwritten_values_of_a_reach_only_their_own_row_of_c():
    def kernel(a, b, c):
        matmul = kit.registered(a=asc.MatmulType(kit.UB, ND, asc.float16))
        left = scratch(asc.float16, SIDE * SIDE)
        asc.data_copy(left, a, SIDE * (SIDE - 1))
        sync(asc.HardEvent.MTE2_MTE3)
        multiply(matmul, left, b, c)

    [finding] = kit.on_a_and_b(kernel, ONE_VECTOR).findings
    assert finding.kind == "undefined" and "c[992:1024]" in finding.message


def test_an_atomic_product_leaves_atomics_off():
    def kernel(a, b, c):
        matmul = kit.registered()
        multiply(matmul, a, b, c)
        for atomic in (1, 0):
            asc.pipe_barrier(asc.PipeID.PIPE_FIX)
            multiply(matmul, a, b, c, en_atomic=atomic)

    np.testing.assert_array_equal(kit.on_a_and_b(kernel, CUBE).outputs[0], kit.PRODUCT.ravel())


def test_what_is_not_simulated_is_refused_by_name():
    def kernel(c):
        kit.registered(config=asc.MatmulConfig(do_norm=True, is_co1_shared=True))

    with pytest.raises(Unsupported, match="isCO1Shared"):
        launch(kernel, Output(asc.float32, 1), kernel_type=CUBE)
