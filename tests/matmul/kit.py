"""Hand-made tilings, operands in their formats, and launches of kernels that use a Matmul object."""

from math import ceil

import numpy as np

from ascendrun import lang as asc
from tests.harness import Output, launch

GM, UB, L1 = asc.TPosition.GM, asc.TPosition.VECIN, asc.TPosition.TSCM
ND, NZ, ND_ALIGN = asc.CubeFormat.ND, asc.CubeFormat.NZ, asc.CubeFormat.ND_ALIGN
CUBE, ONE_VECTOR, TWO_VECTORS = asc.KernelType.AIC_ONLY, asc.KernelType.MIX_AIC_1_1, asc.KernelType.MIX_AIC_1_2
HALVES, FLOATS = asc.MatmulType(GM, ND, asc.float16), asc.MatmulType(GM, ND, asc.float32)
SIDE = 32


def tiling(m=SIDE, n=SIDE, k=SIDE, base=(16, 16, 16), **others):
    fields = {"used_core_num": 1, "m": m, "n": n, "k_a": k, "k_b": k}
    fields |= {"single_core_m": m, "single_core_n": n, "single_core_k": k}
    fields |= dict(zip(("base_m", "base_n", "base_k"), base, strict=True))
    fields |= dict.fromkeys(("step_m", "step_n", "step_k_a", "step_k_b", "db_l0c"), 1)
    fields |= dict.fromkeys(("depth_a1", "depth_b1", "db_l0a", "db_l0b"), 2)
    return asc.TCubeTiling(**fields | others)


def registered(a=HALVES, b=HALVES, c=FLOATS, bias=None, config=None, cut=None, **keywords):
    """Inside a kernel. A cube core that serves, or a vector core with nothing to do, does not come back."""
    matmul = asc.Matmul(a, b, c, bias, config, **keywords)
    asc.register_matmul(asc.TPipe(), None, matmul, cut or tiling())
    return matmul


def whole_numbers(shape, dtype=np.float16, seed=0):
    """Small enough for every product and sum to be exact."""
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(dtype)


A, B = whole_numbers((SIDE, SIDE), seed=1), whole_numbers((SIDE, SIDE), seed=2)
PRODUCT = A.astype(np.float32) @ B.astype(np.float32)


def on_a_and_b(kernel, kernel_type, *outputs, **options):
    outputs = outputs or [Output(asc.float32, SIDE * SIDE)]
    return launch(kernel, A.ravel(), B.ravel(), *outputs, kernel_type=kernel_type, **options)


def up(length, multiple):
    return ceil(length / multiple) * multiple


def to_nz(matrix, width):
    """Columns of `width` values, one after the other, each with its rows padded to 16."""
    rows, columns = matrix.shape
    padded = np.zeros((up(rows, 16), up(columns, width)), matrix.dtype)
    padded[:rows, :columns] = matrix
    return padded.reshape(len(padded), -1, width).transpose(1, 0, 2).ravel()


def from_nz(values, rows, width=16):
    return values.reshape(-1, rows, width).transpose(1, 0, 2).reshape(rows, -1)
