"""Running a plan on arrays, in the order of an ACL host program: copy in, launch, copy out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ascendrun.device.listener import Listener
from ascendrun.dtypes import Array, DType, from_numpy, uint8
from ascendrun.errors import BadInput
from ascendrun.host.plan import Plan
from ascendrun.lang import GlobalAddress, Struct
from ascendrun.ops import Launch
from ascendrun.ops.limits import check_bytes
from ascendrun.report.kinds import Kind, Severity
from ascendrun.runtime import Finding, LaunchFailed, Options, Report, Runtime

Progress = Callable[[int, int], None]  # blocks done and blocks in all, over every launch of the run
_TILING_KINDS = {
    *(Kind.OUT_OF_BOUNDS, Kind.MISALIGNED, Kind.CAPACITY, Kind.ILLEGAL_OPERAND),
    *(Kind.TRUNCATED_COPY, Kind.DEADLOCK, Kind.CRASH),
}


class Result(NamedTuple):
    output: Array | None  # None if the device could not go on; the report says why
    report: Report


def execute(
    plan: Plan,
    inputs: Sequence[Array],
    options: Options | None = None,
    progress: Progress | None = None,
    listeners: Sequence[Listener] = (),
) -> Result:
    arrays = _device_arrays(plan, inputs)
    total_blocks = sum(launch.blocks for launch in plan.launches)
    earlier_blocks = 0

    def on_block(done: int, total: int) -> None:
        if progress:
            progress(earlier_blocks + done, total_blocks)

    # Leaving the runtime frees whatever was allocated.
    with Runtime(plan.case.soc, options, on_block) as runtime:
        runtime.attach(*listeners)
        runtime.set_device(0)
        stream = runtime.create_stream()
        addresses = [_upload(runtime, array, name) for name, array in arrays.items()]
        output = _allocate(runtime, plan.output.nbytes, "output", plan.output.dtype)
        workspace = _allocate_workspace(runtime, plan.launches)
        for launch in plan.launches:
            arguments: list[Any] = [*addresses, output]
            if launch.workspace_bytes is not None:
                arguments.append(workspace)
            if launch.tiling is not None and plan.kernel.tiling_in_gm:
                arguments.append(_upload(runtime, np.frombuffer(Struct.pack(launch.tiling), np.uint8), "tiling"))
            elif launch.tiling is not None:
                arguments.append(launch.tiling)
            known = len(runtime.report.findings)
            try:
                _entry_for(plan, launch)[launch.blocks, stream](*arguments, *launch.args)
                runtime.synchronize(stream)
            except LaunchFailed:
                return Result(None, runtime.report)
            finally:
                _show_tiling(runtime.report.findings[known:], launch)
            earlier_blocks += launch.blocks
        data = runtime.map_to_host(output, plan.output.nbytes)
        runtime.destroy_stream(stream)
    return Result(data.view(plan.output.dtype.numpy).reshape(plan.output.shape), runtime.report)


def _show_tiling(findings: Sequence[Finding], launch: Launch) -> None:
    """Wrong offsets, lengths and sizes mostly come from the tiling, so the last such error shows its fields."""
    suspects = [each for each in findings if each.severity is Severity.ERROR and each.kind in _TILING_KINDS]
    if suspects and launch.tiling is not None:
        suspects[-1].tiling = ", ".join(f"{name}={value}" for name, value in Struct.to_dict(launch.tiling).items())


def _entry_for(plan: Plan, launch: Launch) -> Any:
    entry = plan.kernel.entry
    if launch.tiling_key is None and not launch.template_args:
        return entry
    if not hasattr(entry, "variant"):
        raise BadInput("tiling_key and template_args are for C++ kernels; give a Python kernel args instead")
    return entry.variant(launch.tiling_key, launch.template_args)


def _device_arrays(plan: Plan, inputs: Sequence[Array]) -> Mapping[str, Array]:
    operator = plan.operator
    if operator.prepare is None:
        return {spec.name: array for spec, array in zip(operator.inputs, inputs, strict=True)}
    arrays = operator.prepare(plan.case, *inputs)
    for name, array in arrays.items():
        check_bytes(array.nbytes, name)
    return arrays


def _allocate(runtime: Runtime, nbytes: int, name: str, dtype: DType) -> GlobalAddress:
    # ACL refuses 0 bytes, yet a kernel needs an address for an empty tensor too.
    return runtime.malloc(max(nbytes, 1), name).view(dtype)


def _allocate_workspace(runtime: Runtime, launches: Sequence[Launch]) -> GlobalAddress | None:
    sizes = [launch.workspace_bytes for launch in launches if launch.workspace_bytes is not None]
    return _allocate(runtime, max(sizes), "workspace", uint8) if sizes else None


def _upload(runtime: Runtime, array: Array, name: str) -> GlobalAddress:
    dtype = from_numpy(array.dtype)
    address = _allocate(runtime, array.nbytes, name, dtype)
    if array.nbytes:
        runtime.memcpy_to_device(address, np.ascontiguousarray(array, dtype.numpy))
    return address
