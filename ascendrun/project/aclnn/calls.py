"""The first call of a generated API: the choice of a column, and the tiling, as for any operator's plan."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ascendrun import dtypes
from ascendrun.cpp.bridge.acl_handles import Executor, Handles, Refusal, Status
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput, Unsupported
from ascendrun.host.element_types import Candidates
from ascendrun.host.plan import Plan, make_plan
from ascendrun.host.settings import Settings
from ascendrun.ops import Case, Kernel, Launch, Operator, Tensor
from ascendrun.ops._spec.case import Group, Shape
from ascendrun.ops._spec.signature import as_group
from ascendrun.project.aclnn.arguments import Argument, Arguments, read_arguments
from ascendrun.project.aclnn.launching import PlannedCall
from ascendrun.project.aclnn.offer import Offer
from ascendrun.project.aclnn.views import gather
from ascendrun.project.columns import PLAIN_FORMAT, Column, ports_of
from ascendrun.project.definition import TYPE_NAMES, Definition
from ascendrun.project.operator import LoadedOperator
from ascendrun.report.site import Site
from ascendrun.runtime import LaunchFailed, Runtime

# The framework takes each of these for any other.
_PLAIN_FORMATS = {PLAIN_FORMAT, "FORMAT_NCL", "FORMAT_NCHW", "FORMAT_NHWC", "FORMAT_NCDHW", "FORMAT_DHWCN"}


class ProjectOperators:
    def __init__(self, offer: Offer, runtime: Runtime) -> None:
        self._offer, self._runtime = offer, runtime
        self._planners = {planner.name: planner for api in offer.apis for planner in api.planners}
        self._loaded: dict[str, LoadedOperator] = {}

    def plan(self, function: str, words: Sequence[Any], handles: Handles, site: Site) -> tuple[Executor, int]:
        planner = self._planners[function]
        definition, arguments = planner.definition, read_arguments(planner, words, handles)
        if definition.name not in self._loaded:
            self._loaded[definition.name] = LoadedOperator(self._offer.project, self._offer.host, definition)
        try:
            plan = self._plan(self._loaded[definition.name], arguments, site)
        except BadInput as error:
            raise Refusal(Status.PARAM_INVALID, str(error)) from None
        except LaunchFailed as failure:  # the tiling ran in a child, with a report of its own
            failure.copy_findings_to(self._runtime.report)
            raise
        call = PlannedCall(self._runtime, plan, arguments)
        inputs = [arguments.inputs[each.source.name].views for each in planner.inputs]
        outputs = [each.views for each in arguments.outputs.values()]
        return Executor(inputs, outputs, call.run), call.workspace_bytes

    def _plan(self, loaded: LoadedOperator, arguments: Arguments, site: Site) -> Plan | None:
        """None if every output is empty. Then the framework neither tiles nor launches."""
        operator, definition = loaded.operator, loaded.definition
        settings = loaded.settings_for(_column(loaded, arguments), self._runtime.soc, arguments.attributes)
        is_empty = all(0 in view.shape for each in arguments.outputs.values() for view in each.views)
        if is_empty and not definition.launches_when_empty:
            return None
        given = list(arguments.inputs.values())
        inputs = [as_group(spec, _tensors(each)) for spec, each in zip(operator.inputs, given, strict=True)]

        def value_of(position: int) -> Group[Array]:
            argument = given[position]
            arrays = [gather(view, argument.label(at), self._runtime, site) for at, view in enumerate(argument.views)]
            return argument.array if argument.array is not None else as_group(operator.inputs[position], arrays)

        plan = make_plan(_for_caller(operator, arguments), settings, inputs, value_of)
        return plan if plan.launches else None


def _tensors(argument: Argument) -> list[Tensor]:
    if argument.array is not None:
        return [Tensor(dtypes.from_numpy(argument.array.dtype), argument.array.shape, argument.port.name)]
    return [Tensor(view.dtype, view.shape, argument.label(at)) for at, view in enumerate(argument.views)]


def _column(loaded: LoadedOperator, arguments: Arguments) -> Column:
    """The first that has the tensors' types and formats, and among those one with exactly these formats."""
    definition, given = loaded.definition, [*arguments.inputs.values(), *arguments.outputs.values()]
    _check_types(loaded.operator, definition, given)
    typed = [column for column in loaded.columns if _has_types(column.types, given)]
    formats = [{view.format_name for view in each.views[:1] if each.port.kind != "optional"} for each in given]

    def fits(column: Column, alike: set[str]) -> bool:
        return all(
            own <= (alike if wanted in alike else {wanted}) for own, wanted in zip(formats, column.formats, strict=True)
        )

    for alike in (set(), _PLAIN_FORMATS):
        if found := next((column for column in typed if fits(column, alike)), None):
            return found
    said = ", ".join(f"{each.port.name} {_short(*own)}" for each, own in zip(given, formats, strict=True) if own)
    rows = [[_short(name) for name, own in zip(column.formats, formats, strict=True) if own] for column in typed]
    taken = " or ".join(dict.fromkeys(f"({', '.join(row)})" for row in rows))
    raise BadInput(f"the formats are {said}, but with these types {definition.name} takes {taken}")


def _check_types(operator: Operator, definition: Definition, given: Sequence[Argument]) -> None:
    ports, candidates = ports_of(definition), Candidates.of(operator, Settings())
    try:
        for argument in given:
            for tensor in _tensors(argument):
                reason = f"{tensor.label} is {tensor.dtype.short_name}"
                candidates = candidates.narrow(argument.port.name, tensor.dtype, reason)
    except BadInput:
        for number in range(max(len(port.types) for port in ports)):
            if _has_types(types := [port.types[number % len(port.types)] for port in ports], given):
                row = ", ".join(f"{port.name} {name}" for port, name in zip(ports, types, strict=True))
                raise Unsupported(f"this column of {definition.name} is not simulated: {row}") from None
        raise


def _has_types(types: Sequence[str], given: Sequence[Argument]) -> bool:
    pairs = zip(types, given, strict=True)
    return all(TYPE_NAMES[tensor.dtype] == name for name, argument in pairs for tensor in _tensors(argument))


def _short(format: str) -> str:
    return format.removeprefix("FORMAT_")


def _for_caller(operator: Operator, arguments: Arguments) -> Operator:
    """The outputs are the caller's, so no shape is inferred. The tiling's refusal has a status of its own."""
    outputs = [spec._replace(shape=partial(_shape_of, arguments.outputs[spec.name])) for spec in operator.outputs]
    kernels = [kernel._replace(tiling=partial(_tile, kernel)) for kernel in operator.kernels]
    return operator._replace(outputs=outputs, kernels=kernels)


def _shape_of(output: Argument, case: Case) -> list[Shape] | None:
    return [view.shape for view in output.views] or None


def _tile(kernel: Kernel, case: Case) -> Launch | list[Launch]:
    try:
        return kernel.tiling(case)
    except BadInput as error:
        raise Refusal(Status.INNER_TILING_ERROR, str(error)) from None
