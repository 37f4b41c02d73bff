import importlib

import numpy as np
import pytest

from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.pyasc.modules.importer import pyasc_session
from ascendrun.runtime import Options, Runtime

# Two cores double 128 elements each, whatever the length of the array.
ADD = """\
import numpy as np
import asc
import asc.lib.runtime as rt
import asc.runtime.config as config

@asc.jit
def add(x: asc.GlobalAddress, z: asc.GlobalAddress, share: int):
    x_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + asc.get_block_idx() * share)
    z_gm.set_global_buffer(z + asc.get_block_idx() * share)
    for i in range(share.ceildiv(64)):
        tile = asc.LocalTensorAuto(x.dtype, 64)
        asc.data_copy(tile, x_gm[i * 64:], count=64)
        asc.add(tile, tile, tile, count=64)
        asc.data_copy(z_gm[i * 64:], tile, count=64)

def doubled(length):
    x = np.arange(length, dtype=np.float32)
    z = np.zeros_like(x)
    add[2, rt.current_stream()](x, z, 128)
    return z.tolist()
"""


@pytest.fixture
def session():
    with pyasc_session(Runtime(DEFAULT_SOC, Options(host_program=True))) as started:
        yield started


@pytest.fixture
def asc(session):
    return importlib.import_module("asc")


@pytest.fixture
def findings(session):
    """The findings so far: their kind, and the text of the last line that each points at."""
    return lambda: [(each.kind, each.locations[-1].text) for each in session.runtime.report.findings]


@pytest.fixture
def results(asc):
    """Launch a kernel whose first argument is a tensor to store its results in."""

    def run(kernel, count, *args, dtype=np.int64, **kwargs):
        @asc.jit
        def outer(address, function: asc.ConstExpr, arguments: asc.ConstExpr):
            out = asc.GlobalTensor()
            out.set_global_buffer(address)
            function(out, arguments)

        out = np.zeros(count, dtype)
        outer[1](out, lambda tensor, arguments: kernel(tensor, *arguments), args, **kwargs)
        return out.tolist()

    return run


@pytest.fixture
def write_program(workdir):
    def write(name, rest):
        (workdir / name).write_text(ADD + rest)
        return name

    return write
