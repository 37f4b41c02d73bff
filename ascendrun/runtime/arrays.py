"""Launching a kernel on the host's own arrays: copy in, launch, copy back in place."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ascendrun import dtypes
from ascendrun.device.launch import Kernel
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.device.tensors import GlobalAddress
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.report.findings import Report
from ascendrun.report.python_stack import calling_site
from ascendrun.report.site import UNKNOWN_SITE, Site
from ascendrun.runtime.acl import LaunchFailed, Runtime

# A kernel of the device, or a function that launches one given the runtime, the blocks and the arguments.
Launchable = Kernel | Callable[[Runtime, int, Sequence[Any]], None]


class Unwritten(NamedTuple):
    array: Any


class Workspace(NamedTuple):
    nbytes: int


def unwritten(array: Any) -> Unwritten:
    """Mark an output: its contents are not copied in, and any element that the kernel leaves out is an error."""
    if as_array(array) is None:
        raise BadInput(f"unwritten() takes a numpy array or a torch tensor, not {type(array).__name__}")
    return Unwritten(array)


def workspace(nbytes: int) -> Workspace:
    """Scratch in global memory. It starts out unwritten and is not copied back."""
    if nbytes < 0:
        raise BadInput(f"a workspace cannot have {nbytes} bytes")
    return Workspace(int(nbytes))


def is_torch_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")  # whoever has a tensor has imported it
    return torch is not None and isinstance(value, torch.Tensor)


def as_array(value: Any) -> Array | None:
    """A numpy array over the memory of an array or a torch tensor; None for anything else."""
    if isinstance(value, np.ndarray):
        return value
    if not is_torch_tensor(value):
        return None
    torch = sys.modules["torch"]
    try:
        is_bf16 = value.dtype is torch.bfloat16
        array: Array = (value.detach().view(torch.int16) if is_bf16 else value.detach()).numpy()
    except (TypeError, RuntimeError) as error:
        raise BadInput(f"only plain torch tensors on the CPU can be passed: {error}") from None
    return array.view(dtypes.bfloat16.numpy) if is_bf16 else array


def as_torch(array: Array) -> Any:
    torch = sys.modules["torch"]
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


class _Operand(NamedTuple):
    position: int
    name: str
    array: Array
    is_unwritten: bool


def launch_on_arrays(
    runtime: Runtime,
    kernel: Launchable,
    blocks: int,
    args: Sequence[Any],
    names: Sequence[str] = (),
    site: Site = UNKNOWN_SITE,
) -> None:
    """Arrays reach the kernel as typed addresses, and other arguments as they are. `names` are for findings.

    Findings go to the runtime's report. If the device cannot go on, no array is changed.
    """
    labels = [*names, *(f"argument {number + 1}" for number in range(len(names), len(args)))]
    values, operands = list(args), []
    for position, arg in enumerate(args):
        array = as_array(arg.array if isinstance(arg, Unwritten) else arg)
        if array is not None:
            operands.append(_Operand(position, labels[position], array, isinstance(arg, Unwritten)))
    owned: list[GlobalAddress] = []

    def allocate(nbytes: int, name: str) -> GlobalAddress:
        owned.append(runtime.malloc(max(nbytes, 1), name))  # an empty array needs an address too
        return owned[-1]

    try:
        for group in _sharing_memory(operands):
            start = byte_bounds(group[0].array)[0]
            offsets = [byte_bounds(each.array)[0] - start for each in group]
            size = max(offset + each.array.nbytes for offset, each in zip(offsets, group, strict=True))
            base = allocate(size, group[0].name)
            for offset, operand in zip(offsets, group, strict=True):
                values[operand.position] = _copy_in(runtime, base + offset, operand)
        for position, arg in enumerate(args):
            if isinstance(arg, Workspace):
                values[position] = allocate(arg.nbytes, labels[position])
        if isinstance(kernel, Kernel):
            runtime.launch(kernel, blocks, values)
        else:
            kernel(runtime, blocks, values)
        results = [_result(runtime, values[operand.position], operand, site) for operand in operands]
        for operand, result in zip(operands, results, strict=True):
            if operand.array.flags.writeable:
                operand.array[...] = result
    finally:
        for address in owned:
            runtime.free(address)


def _sharing_memory(operands: Sequence[_Operand]) -> list[list[_Operand]]:
    """Arrays that overlap on the host get one allocation, so that they overlap on the device too."""
    groups: list[list[_Operand]] = []
    for operand in sorted(operands, key=lambda each: byte_bounds(each.array)[0]):
        meets = [any(_overlap(operand, other) for other in group) for group in groups]
        if any(meets):
            groups[meets.index(True)].append(operand)
        else:
            groups.append([operand])
    return groups


def _overlap(first: _Operand, second: _Operand) -> bool:
    if not np.shares_memory(first.array, second.array):
        return False
    is_same_view = first.array.__array_interface__ == second.array.__array_interface__
    if not (is_same_view or (first.array.flags.c_contiguous and second.array.flags.c_contiguous)):
        raise BadInput(f"{second.name} and {first.name} share memory but are not contiguous; pass a copy of one")
    return True


def _copy_in(runtime: Runtime, address: GlobalAddress, operand: _Operand) -> GlobalAddress:
    try:
        dtype = dtypes.from_numpy(operand.array.dtype)
    except BadInput as error:
        raise BadInput(f"{operand.name}: {error}") from None
    if operand.array.size and not operand.is_unwritten:
        runtime.memcpy_to_device(address, np.ascontiguousarray(operand.array, dtype.numpy))
    return address.view(dtype)


def _result(runtime: Runtime, address: GlobalAddress, operand: _Operand, site: Site) -> Array:
    array = operand.array
    result = runtime.map_to_host(address, array.nbytes, site).view(address.dtype.numpy).reshape(array.shape)
    if not array.flags.writeable and result.tobytes() != np.asarray(array, result.dtype).tobytes():
        raise BadInput(f"the kernel wrote to {operand.name}, which is a read-only array")
    return result


def checked_launch(
    runtime: Runtime, kernel: Launchable, blocks: int, args: Sequence[Any], names: Sequence[str], site: Site
) -> Report:
    """`launch_on_arrays` for a caller in Python: a failed report is raised, with its findings as the message."""
    try:
        launch_on_arrays(runtime, kernel, blocks, args, names, site)
    except LaunchFailed as failure:
        raise failure_of(runtime.report) from failure.__cause__
    if runtime.report.failed:
        raise failure_of(runtime.report)
    return runtime.report


def launch_with_defaults(kernel: Launchable, names: Sequence[str], blocks: int, *args: Any) -> Report:
    return checked_launch(Runtime(DEFAULT_SOC), kernel, blocks, args, names, calling_site())


def failure_of(report: Report) -> LaunchFailed:
    return LaunchFailed("\n".join(map(str, report.findings)), report)
