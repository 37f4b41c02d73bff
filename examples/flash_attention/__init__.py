"""Flash attention: softmax(q k^T / sqrt(depth)) v over the last two axes, without ever holding all the scores."""

from pathlib import Path

import numpy as np

from ascendrun import BadInput, CppKernel
from ascendrun import lang as asc
from ascendrun.ops import Case, Input, Kernel, Launch, Operator, Sweep, Tensor, Tolerance, ceil_div, round_up
from ascendrun.ops import matmul_tiling as host

flash_attention = CppKernel(Path(__file__).with_name("kernel.cpp"), "flash_attention")
QUERIES, KEYS, MAX_DEPTH = 64, 128, 128  # a block of scores, as in the kernel, and the longest row that UB holds
SYSTEM_WORKSPACE = 16 << 20


class AttentionTiling(asc.Struct):
    scores = asc.StructField(asc.TCubeTiling)
    context = asc.StructField(asc.TCubeTiling)
    heads = asc.Field(asc.uint32)
    queries = asc.Field(asc.uint32)
    keys = asc.Field(asc.uint32)
    depth = asc.Field(asc.uint32)
    scale = asc.Field(asc.float32)


def output(case: Case) -> Tensor:
    q, k, v = case.inputs
    if len(q.shape) < 2 or min(q.size, k.size) == 0 or q.shape[-1] > MAX_DEPTH:
        raise BadInput(f"attention takes matrices with rows of 1 to {MAX_DEPTH} elements, not {q} and {k}")
    if k.shape != v.shape or len(k.shape) != len(q.shape) or k.shape[:-2] + k.shape[-1:] != q.shape[:-2] + q.shape[-1:]:
        raise BadInput(f"q is {q}, k {k} and v {v}, but only q's number of rows may differ")
    return Tensor(q.dtype, q.shape)


def tile_product(case: Case, cube: asc.TCubeTiling, n: int, k: int, a_lies: host.TPosition, turns_b: bool) -> None:
    tiler = host.MatmulApiTiling(case.soc)
    tiler.set_a_type(a_lies, host.CubeFormat.ND, asc.float16)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, asc.float16, turns_b)
    tiler.set_c_type(host.TPosition.VECCALC, host.CubeFormat.ND, asc.float32)
    tiler.set_shape(QUERIES, n, k)
    if tiler.get_tiling(cube) == -1:
        raise BadInput(f"no tiling for {QUERIES} x {n} x {k}")


def tiling(case: Case) -> Launch:
    q, k, _ = case.inputs
    queries, depth = q.shape[-2:]
    heads = q.size // (queries * depth)
    struct = AttentionTiling(heads=heads, queries=queries, keys=k.shape[-2], depth=depth, scale=depth**-0.5)
    tile_product(case, struct.scores, KEYS, depth, host.TPosition.GM, turns_b=True)
    tile_product(case, struct.context, depth, KEYS, host.TPosition.VECCALC, turns_b=False)
    vector_cores = min(heads * ceil_div(queries, QUERIES), case.cores)
    return Launch(round_up(vector_cores, 2) // 2, struct, workspace_bytes=SYSTEM_WORKSPACE)


def golden(case: Case, q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    scores = q.astype(np.float64) @ k.astype(np.float64).swapaxes(-1, -2) / np.sqrt(q.shape[-1])
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True) @ v.astype(np.float64)


def tolerance(case: Case, golden: np.ndarray) -> Tolerance:
    """The weights are rounded to halves, so an element may be off by that share of the values that it mixes."""
    return Tolerance(rtol=2**-10, atol=2**-10 * float(np.abs(golden).max()))


def problem(extents: tuple[int, ...], attrs: object) -> tuple[tuple[int, ...], dict[str, int]]:
    """A sweep's extents, wrapped into sizes that the kernel takes and whose square stays small."""
    return tuple((extent - 1) % most + 1 for extent, most in zip(extents, (12, 600, MAX_DEPTH), strict=True)), {}


OPERATOR = Operator(
    name="flash_attention",
    help="Attention of queries q to keys k and values v. The axes before the last two count the heads.",
    example="--shape 2,300,64 --random 0 --verify",
    inputs=[Input("q"), Input("k"), Input("v")],
    output=output,
    dtypes=[asc.float16],
    kernels=[Kernel(flash_attention, tiling)],
    golden=golden,
    tolerance=tolerance,
    sweep=Sweep(rank=3, problem=problem, socs=["910B1", "910B4"]),
)
