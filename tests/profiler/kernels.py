"""Kernels that the profiler's tests share."""

import numpy as np

from ascendrun import dtypes
from ascendrun import lang as asc
from tests.harness import Output, launch

CYCLES_PER_US = 1850  # of Ascend910B1


def profile_of(kernel, *args, **options):
    outcome = launch(kernel, *args, profile=True, **options)
    assert outcome.findings == []
    return outcome.report.profile


def core_cycles(profile, kind="aiv"):
    return profile.kinds[kind].time_us.most * CYCLES_PER_US


def stream_exp(x, z, shares, tile, buffers):
    block = asc.get_block_idx()
    pipe, inbox, outbox = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inbox, buffers, 4 * tile)
    pipe.init_buffer(outbox, buffers, 4 * tile)
    for offset in range(sum(shares[:block]), sum(shares[: block + 1]), tile):
        values = inbox.alloc_tensor(asc.float32)
        asc.data_copy(values, x[offset:], tile)  # load
        inbox.enque(values)
        values, results = inbox.deque(asc.float32), outbox.alloc_tensor(asc.float32)
        asc.exp(results, values, tile)  # compute
        asc.exp(results, results, tile)
        outbox.enque(results)
        inbox.free_tensor(values)
        results = outbox.deque(asc.float32)
        asc.data_copy(z[offset:], results, tile)  # store
        outbox.free_tensor(results)


def streamed(shares=(65536,), tile=4096, buffers=2, **options):
    x, z = np.zeros(sum(shares), np.float32), Output(dtypes.float32, sum(shares))
    return profile_of(stream_exp, x, z, shares, tile, buffers, blocks=len(shares), **options)


def ub(address, count, dtype=asc.float32):
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, address, count)
