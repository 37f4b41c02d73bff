"""The Python library. Import its names from `ascendrun` itself."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ascendrun.cpp.entry import CppKernel
from ascendrun.device.soc import DEFAULT_SOC, find_soc
from ascendrun.errors import AscendrunError, BadInput, Unsupported
from ascendrun.host.execute import execute
from ascendrun.host.plan import Settings, plan_for_arrays
from ascendrun.lang import JitFunction
from ascendrun.ops import Operator
from ascendrun.ops.registry import find_operator
from ascendrun.report.python_stack import calling_site
from ascendrun.runtime import Finding, LaunchFailed, Location, Options, Report, Runtime
from ascendrun.runtime.arrays import (
    as_array,
    as_torch,
    checked_launch,
    failure_of,
    is_torch_tensor,
    unwritten,
    workspace,
)

__all__ = [  # noqa: RUF022
    "launch", "unwritten", "workspace", "CppKernel", "run", "add", "celu", "range", "stft",
    "Result", "Report", "Finding", "Location", "AscendrunError", "BadInput", "LaunchFailed", "Unsupported",
]  # fmt: skip


class Result(NamedTuple):
    output: Any  # a torch tensor if the first input is one, or else a numpy array
    report: Report


def launch(
    kernel: JitFunction | CppKernel,
    /,
    *args: Any,
    blocks: int = 1,
    soc: str = DEFAULT_SOC.name,
    check: bool = True,
    strict: bool = False,
    auto_sync: bool = True,
    ignore: Sequence[str] = (),
    profile: bool = False,
) -> Report:
    """Run a kernel on arrays, which it changes in place. A fault or an error finding raises `LaunchFailed`."""
    if not isinstance(kernel, JitFunction | CppKernel):
        raise BadInput(f"launch() takes an @asc.jit function or a CppKernel, not {type(kernel).__name__}")
    runtime = Runtime(find_soc(soc), _options(check, strict, auto_sync, ignore, profile))
    target = kernel.kernel if isinstance(kernel, JitFunction) else kernel.start
    return checked_launch(runtime, target, blocks, args, kernel.parameter_names, calling_site())


def run(
    operator: str | os.PathLike[str] | Operator,
    /,
    *inputs: Any,
    kernel: str | None = None,
    blocks: int | None = None,
    soc: str = DEFAULT_SOC.name,
    check: bool = True,
    strict: bool = False,
    auto_sync: bool = True,
    ignore: Sequence[str] = (),
    profile: bool = False,
    **attributes: Any,
) -> Result:
    """Tile and run an operator, given by name, by path or itself. It raises as `launch` does."""
    if not isinstance(operator, Operator):
        operator = find_operator(os.fspath(operator) if isinstance(operator, str) else os.path.abspath(operator))
    arrays = [np.asarray(_from_torch(value)) for value in inputs]
    settings = Settings(kernel, None, find_soc(soc), blocks, {k: _from_torch(v) for k, v in attributes.items()})
    options = _options(check, strict, auto_sync, ignore, profile)
    output, report = execute(plan_for_arrays(operator, settings, arrays), arrays, options)
    if output is None or report.failed:
        raise failure_of(report)
    return Result(as_torch(output) if inputs and is_torch_tensor(inputs[0]) else output, report)


def _from_torch(value: Any) -> Any:
    return as_array(value) if is_torch_tensor(value) else value


def _options(check: bool, strict: bool, auto_sync: bool, ignore: Sequence[str], profile: bool) -> Options:
    rules = [ignore] if isinstance(ignore, str) else ignore
    return Options(check=check, auto_sync=auto_sync, strict=strict, ignore=rules, profile=profile)


def add(x: Any, y: Any, **options: Any) -> Any:
    """x + y. Options are those of `run`."""
    return run("add", x, y, **options).output


def celu(x: Any, **options: Any) -> Any:
    """The CELU activation. Options are those of `run`, and `alpha1` to `alpha3`."""
    return run("celu", x, **options).output


def range(start: float, end: float, step: float = 1.0, **options: Any) -> Any:
    """The float32 values from `start` up to `end`. Options are those of `run`."""
    return run("range", start=start, end=end, step=step, **options).output


def stft(signal: Any, **options: Any) -> Any:
    """The transform, as float32 [batch, bins, frames, 2]. Options are those of `run`, and `nfft`, `hop` and so on."""
    return run("stft", signal, **options).output
