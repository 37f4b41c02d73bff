"""Launches test kernels on numpy arrays."""

from typing import NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun import lang as asc
from ascendrun.device.soc import find_soc
from ascendrun.runtime import LaunchFailed, Options, Report, Runtime
from ascendrun.runtime import launch as launcher


class Output(NamedTuple):
    """An argument that starts out unwritten."""

    dtype: dtypes.DType
    count: int


class Outcome(NamedTuple):
    outputs: list  # one array per Output argument; empty if the launch was stopped
    report: Report

    @property
    def findings(self):
        return self.report.findings

    @property
    def kinds(self):
        return [finding.kind for finding in self.findings]


def launch(kernel, *args, blocks=1, soc="910B1", kernel_type=asc.KernelType.AIV_ONLY, **options):
    """Run a plain function as a kernel. It gets a GlobalTensor for each array and each Output."""

    def entry(*values):
        kernel(*[global_tensor(v) if isinstance(v, asc.GlobalAddress) else v for v in values])

    names = kernel.__code__.co_varnames
    jitted = asc.jit(kernel_type=kernel_type)(entry)
    jitted.parameter_names = [names[min(at, len(names) - 1)] for at in range(len(args))]
    runtime = Runtime(find_soc(soc), Options(**options))
    try:
        return Outcome(launcher.launch(runtime, jitted, blocks, [*map(_argument, args)]), runtime.report)
    except LaunchFailed:
        return Outcome([], runtime.report)


def _argument(arg):
    if isinstance(arg, Output):
        return launcher.Out(arg.dtype, (arg.count,))
    return launcher.In(arg) if isinstance(arg, np.ndarray) else arg


def global_tensor(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def scratch(dtype, count, position=asc.TPosition.VECCALC):
    """A new TBuf's tensor. The kernel must have made a TPipe."""
    buffer = asc.TBuf(position)
    asc.get_tpipe_ptr().init_buffer(buffer, count * dtype.itemsize)
    return buffer.get(dtype)


def sync(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


def try_in_ub(body, *arrays, **options):
    """Load each array into UB, call `body` on the tensors, and store them all back."""
    arrays = [np.ascontiguousarray(array).ravel() for array in arrays]
    types = [dtypes.from_numpy(array.dtype) for array in arrays]

    def kernel(*tensors):
        asc.TPipe()
        local = [scratch(dtype, array.size) for dtype, array in zip(types, arrays, strict=True)]
        sizes = [asc.DataCopyExtParams(1, array.nbytes) for array in arrays]
        for tensor, source, size in zip(local, tensors, sizes, strict=False):
            asc.data_copy_pad(tensor, source, size, asc.DataCopyPadExtParams(tensor.dtype))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        body(*local)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        for tensor, target, size in zip(local, tensors[len(arrays) :], sizes, strict=True):
            asc.data_copy_pad(target, tensor, size)

    outputs = [Output(dtype, array.size) for dtype, array in zip(types, arrays, strict=True)]
    return launch(kernel, *arrays, *outputs, **options)


def in_ub(body, *arrays, **options):
    """What the arrays hold after `body`, which must raise no finding."""
    outcome = try_in_ub(body, *arrays, **options)
    assert outcome.findings == []
    return outcome.outputs


def marked_lines(finding):
    """The `# <word>` comments on a finding's source lines, in order."""
    return [at.text.rpartition("# ")[2] for at in finding.locations if "# " in at.text]
