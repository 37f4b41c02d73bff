"""The Python library. Import its names from `ascendrun` itself."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

# `as` marks a name that `ascendrun` hands on.
from ascendrun.cpp.kernel import CppKernel as CppKernel
from ascendrun.device.soc import DEFAULT_SOC, find_soc
from ascendrun.dtypes import Array
from ascendrun.errors import AscendrunError as AscendrunError
from ascendrun.errors import BadInput as BadInput
from ascendrun.errors import Unsupported as Unsupported
from ascendrun.host.execute import execute
from ascendrun.host.plan import plan_for_arrays
from ascendrun.host.settings import Settings
from ascendrun.ops import Input, Operator
from ascendrun.ops._loading.registry import find_operator
from ascendrun.ops._spec.case import Group, map_group, members, regroup
from ascendrun.ops._spec.signature import is_in_place, outputs_of
from ascendrun.report.findings import Finding as Finding
from ascendrun.report.findings import Location as Location
from ascendrun.report.findings import Report as Report
from ascendrun.report.python_stack import calling_site
from ascendrun.runtime import LaunchFailed as LaunchFailed
from ascendrun.runtime import Options, Runtime
from ascendrun.runtime.arrays import as_array, as_torch, is_torch_tensor
from ascendrun.runtime.entry import Entry
from ascendrun.runtime.launch import checked_launch, failure_of
from ascendrun.runtime.launch import unwritten as unwritten
from ascendrun.runtime.launch import workspace as workspace


class _Pair(NamedTuple):
    output: Any
    report: Report


class Result(_Pair):
    """The first output and the report. Outputs are torch tensors if the first input is one, or else numpy arrays."""

    @cached_property
    def outputs(self) -> tuple[Any, ...]:
        """Every output, in the operator's order: a list for a tensor list, and None for an absent one."""
        return (self.output,)


def launch(
    kernel: Entry,
    /,
    *args: Any,
    blocks: int = 1,
    soc: str = DEFAULT_SOC.name,
    check: bool = True,
    strict: bool = False,
    auto_sync: bool = True,
    ignore: Sequence[str] = (),
    profile: bool = False,
    portable: bool = False,
) -> Report:
    """Run a kernel on arrays, which it changes in place. A fault or an error finding raises `LaunchFailed`."""
    if not isinstance(kernel, Entry):
        raise BadInput(f"launch() takes an @asc.jit function or a CppKernel, not {type(kernel).__name__}")
    runtime = Runtime(find_soc(soc), _options(check, strict, auto_sync, ignore, profile, portable))
    return checked_launch(runtime, kernel, blocks, args, calling_site())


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
    """Tile and run an operator, given by name, by path or itself. It raises as `launch` does.

    `dtypes` gives outputs the types that the inputs leave open. `attrs` holds attributes that are named like an option.
    `portable` is as for `launch`. Where the operator has an attribute of such a name, the keyword is that attribute.
    """
    if not isinstance(operator, Operator):
        operator = find_operator(os.fspath(operator) if isinstance(operator, str) else os.path.abspath(operator))
    given = dict(zip((spec.name for spec in operator.inputs), _with_absent(operator, inputs), strict=True))
    arrays = [_as_group(operator, spec, given[spec.name]) for spec in operator.inputs]
    own = {
        name: attributes.pop(name)
        for name in {"dtypes", "attrs", "portable"} & {*attributes} - {*operator.all_attributes}
    }
    dtypes, attrs, portable = own.get("dtypes", {}), own.get("attrs", {}), own.get("portable", False)
    values = {name: _from_torch(value) for name, value in {**attributes, **attrs}.items()}
    plan = plan_for_arrays(operator, Settings(kernel, None, find_soc(soc), blocks, values, dtypes), arrays)
    results, report = execute(plan, arrays, _options(check, strict, auto_sync, ignore, profile, portable))
    if results is None or report.failed:
        raise failure_of(report)

    outputs = regroup(results, plan.case.outputs)
    for spec, group in zip(outputs_of(operator), outputs, strict=True):
        if is_in_place(operator, spec.name):
            for target, array in zip(members(arrays[list(given).index(spec.name)]), members(group), strict=True):
                target[...] = array
    firsts = [value[0] if isinstance(value, list | tuple) and value else value for value in inputs[:1]]
    if any(map(is_torch_tensor, firsts)):
        outputs = [map_group(as_torch, group) for group in outputs]
    result = Result(outputs[0], report)
    result.outputs = tuple(outputs)
    return result


def _with_absent(operator: Operator, inputs: Sequence[Any]) -> list[Any]:
    """Optional inputs at the end may be left out."""
    specs = operator.inputs
    if len(inputs) > len(specs) or not all(spec.optional for spec in specs[len(inputs) :]):
        raise BadInput(f"{operator.name} takes {len(specs)} inputs, not {len(inputs)}")
    return [*inputs, *[None] * (len(specs) - len(inputs))]


def _as_group(operator: Operator, spec: Input, value: Any) -> Group[Array]:
    if value is None or (spec.is_list and isinstance(value, list | tuple) and not value):
        if not spec.optional:
            raise BadInput(f"{spec.name} is {value}, but it is not an optional input of {operator.name}")
        return None
    if spec.is_list and not isinstance(value, list | tuple):
        raise BadInput(f"{spec.name} is a tensor list; pass a list of arrays, not {type(value).__name__}")
    arrays = [np.asarray(_from_torch(each)) for each in (value if spec.is_list else [value])]
    if is_in_place(operator, spec.name) and not all(array.flags.writeable for array in arrays):
        raise BadInput(f"{operator.name} changes {spec.name} in place, but it is a read-only array")
    return arrays if spec.is_list else arrays[0]


def _from_torch(value: Any) -> Any:
    return as_array(value) if is_torch_tensor(value) else value


def _options(
    check: bool, strict: bool, auto_sync: bool, ignore: Sequence[str], profile: bool, portable: bool
) -> Options:
    rules = [ignore] if isinstance(ignore, str) else ignore
    return Options(check=check, auto_sync=auto_sync, strict=strict, ignore=rules, profile=profile, portable=portable)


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
