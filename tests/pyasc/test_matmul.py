"""pyasc's face of the Matmul object."""

import numpy as np
import pytest

SIDE = 32


@pytest.fixture
def multiply(asc):
    """Launch `body(matmul, c, tiling)` after the set-up that pyasc's tutorials have. Gives C, and what numpy makes."""

    def run(body, rows, **options):
        @asc.jit(**options)
        def kernel(
            a: asc.GlobalAddress,
            b: asc.GlobalAddress,
            c: asc.GlobalAddress,
            tiling: asc.adv.TCubeTiling,
            workspace: asc.GlobalAddress,
        ):
            left, right, result = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
            left.set_global_buffer(a + asc.get_block_idx() * rows * SIDE)
            right.set_global_buffer(b)
            result.set_global_buffer(c + asc.get_block_idx() * rows * SIDE)
            halves = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype)
            floats = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype)
            matmul = asc.adv.Matmul(a=halves, b=halves, c=floats)
            asc.adv.register_matmul(asc.TPipe(), workspace, matmul, tiling)
            matmul.set_tensor_a(left)
            matmul.set_tensor_b(right)
            body(matmul, result)
            matmul.end()

        a, b = np.random.default_rng(0).integers(-3, 4, (2, SIDE, SIDE)).astype(np.float16)
        c, ones = np.zeros((SIDE, SIDE), np.float32), dict.fromkeys(("depth_a1", "depth_b1", "step_m", "step_n"), 1)
        sides = dict.fromkeys(("m", "n", "k_a", "k_b", "single_core_n", "single_core_k"), SIDE)
        tiling = asc.adv.TCubeTiling(single_core_m=rows, base_m=16, base_n=16, base_k=16, **sides, **ones)
        kernel[1](a, b, c, tiling, np.zeros(16 << 20, np.uint8))
        return c, a.astype(np.float32) @ b.astype(np.float32)

    return run


@pytest.mark.parametrize(("rows", "options"), [(16, {}), (SIDE, {"matmul_cube_only": True})])
def test_the_kind_of_kernel_follows_from_the_object(asc, multiply, findings, rows, options):
    @asc.jit
    def body(matmul, c):
        matmul.iterate_all(c)

    np.testing.assert_array_equal(*multiply(body, rows, **options))
    assert findings() == []


def test_with_iterate_is_a_loop_that_counts_the_tiles(asc, multiply, findings, capsys):
    @asc.jit
    def body(matmul, c):
        with matmul.iterate() as count:
            asc.printf("%d ", count)
            matmul.get_tensor_c(c)

    np.testing.assert_array_equal(*multiply(body, SIDE, matmul_cube_only=True))
    assert (capsys.readouterr().out.split(), findings()) == (["0", "1", "2", "3"], [])
