"""C = A x B in half through the Matmul object, on cube cores alone: a kernel, and an operator that tiles it."""

import numpy as np

from ascendrun import lang as asc
from ascendrun.ops import Case, Input, Kernel, Launch, Operator, Tensor, Tolerance, ceil_div
from ascendrun.ops import matmul_tiling as host

_MDL = asc.MatmulConfig(do_multi_data_load=True, en_unit_flag=False)


@asc.jit(kernel_type=asc.KernelType.AIC_ONLY)
def product(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    t: asc.TCubeTiling,
    config: asc.MatmulConfig = _MDL,
    passes: int = 1,
) -> None:
    """B is stored transposed. Each pass takes its share of A's rows."""
    plain = asc.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    matmul = asc.Matmul(plain, plain._replace(is_trans=True), plain, matmul_config=config)
    asc.register_matmul(asc.TPipe(), None, matmul, t)
    left, right, result = tensors = [asc.GlobalTensor() for _ in "abc"]
    for tensor, address in zip(tensors, (a, b, c), strict=True):
        tensor.set_global_buffer(address)
    across, down = divmod(asc.get_block_idx(), ceil_div(t.m // passes, t.single_core_m))
    column = across * t.single_core_n
    for row in range(down * t.single_core_m, t.m, t.m // passes):
        matmul.set_tail(min(t.single_core_m, t.m - row), min(t.single_core_n, t.n - column))
        matmul.set_tensor_a(left[row * t.k_a :])
        matmul.set_tensor_b(right[column * t.k_b :], True)
        matmul.iterate_all(result[row * t.n + column :])
    matmul.end()


def _output(case: Case) -> Tensor:
    return Tensor(asc.float16, (case.inputs[0].shape[0], case.inputs[1].shape[0]))


def _tile(case: Case) -> Launch:
    tiler, tiling = host.MultiCoreMatmulTiling(case.soc), asc.TCubeTiling()
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, asc.float16)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, asc.float16, True)
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, asc.float16)
    tiler.set_shape(*_output(case).shape, case.inputs[0].shape[1])
    tiler.set_dim(case.soc.cube_cores)
    tiler.get_tiling(tiling)
    return Launch(tiling.used_core_num, args=(tiling,))


OPERATOR = Operator(
    name="matmul",
    inputs=[Input("a"), Input("b")],
    output=_output,
    dtypes=[asc.float16],
    kernels=[Kernel(product, _tile)],
    golden=lambda case, a, b: a.astype(np.float32) @ b.astype(np.float32).T,
    tolerance=lambda case, golden: Tolerance(rtol=2**-10, atol=2**-8),  # sums in float differ with their order
)
