"""Kernel pieces and plain models of the layouts, for the cube's tests."""

import numpy as np

from ascendrun import dtypes
from ascendrun import lang as asc
from tests.harness import Output, launch

P = asc.TPosition


def up(value, multiple):
    return -(-value // multiple) * multiple


def on_cube(kernel, *args, **options):
    return launch(kernel, *args, kernel_type=asc.KernelType.AIC_ONLY, **options)


def clean(outcome):
    assert outcome.findings == []
    return outcome.outputs[0]


def refusal(outcome):
    assert outcome.kinds == ["illegal-operand"]
    return outcome.findings[0].message


def tensor(dtype, position, kib=32, at_kib=0):
    return asc.LocalTensor(dtype, position, at_kib * 1024, kib * 8192 // dtype.bits)


def settle():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def whole_numbers(shape, dtype, seed=0):
    """Small enough for every product and sum to be exact."""
    return np.random.default_rng(seed).integers(-7, 8, shape).astype(dtype.numpy)


def as_nz(matrix, width=None):
    width = width or 32 // matrix.itemsize
    return np.concatenate([matrix[:, i : i + width].ravel() for i in range(0, matrix.shape[1], width)])


def load_nz(source, rows, columns, at_kib=0):
    """A row-major matrix into L1, with its rows padded to 16."""
    l1 = tensor(source.dtype, P.A1, 64, at_kib)
    asc.data_copy(l1, source, asc.Nd2NzParams(1, rows, columns, 0, columns, up(rows, 16), 1, 0))
    settle()
    return l1


def load_operands(a, b_transposed, m, n, k):
    dtype, c0 = a.dtype, 32 // a.dtype.itemsize
    a1, b1 = load_nz(a, m, k), load_nz(b_transposed, n, k, 64)
    a2, b2 = tensor(dtype, P.A2), tensor(dtype, P.B2)
    asc.load_data(a2, a1, asc.LoadData3DParamsV2((0, 0, 0, 0), 1, up(m, 16), up(k, c0), up(k, c0), up(m, 16)))
    asc.load_data(b2, b1, asc.LoadData2DParams(0, up(k, c0) // c0 * up(n, 16) // 16, 1))
    settle()
    return a2, b2


def store(out, c, m, n):
    settle()
    asc.fixpipe(out, c, asc.FixpipeParamsV220(n, m, up(m, 16), n))


def result_tensor(dtype):
    return tensor(dtypes.int32 if dtype.is_int() else dtypes.float32, P.CO1, 64)


def matmul(a, b, before=lambda: None, **options):
    (m, k), n = a.shape, b.shape[1]

    def kernel(left, right, out):
        a2, b2 = load_operands(left, right, m, n, k)
        c = result_tensor(left.dtype)
        before()
        asc.mmad(c, a2, b2, asc.MmadParams(m, n, k))
        store(out, c, m, n)

    return on_cube(kernel, a, b.T, Output(dtypes.int32 if a.dtype.kind == "i" else dtypes.float32, m * n), **options)


def pack_nibbles(values):
    return ((values[..., ::2] & 15) + 16 * (values[..., 1::2].astype(int) & 15)).astype(np.uint8)


def held(local, count):
    """What an on-chip tensor holds. Nothing can copy L0A or L0B out, so tests look."""
    return local.span(count).load().copy()
