"""From an operator and the shapes of its inputs to the launches that compute it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.host.element_types import Candidates
from ascendrun.host.settings import Settings, choose_kernel, given_shapes, resolve_attributes
from ascendrun.ops import Case, Input, Kernel, Launch, Operator, Output, Tensor
from ascendrun.ops._spec.case import Group, Shape, map_group, members, regroup
from ascendrun.ops._spec.defaults import common_shape
from ascendrun.ops._spec.limits import check_blocks, check_bytes, check_shape
from ascendrun.ops._spec.signature import Typing, as_group, as_shapes, is_in_place, outputs_of


class PlannedOutput(NamedTuple):
    """One tensor that a run gives. A list has several, and an absent output none."""

    name: str  # with its number, in a list
    spec: Output
    tensor: Tensor


class Plan(NamedTuple):
    operator: Operator
    kernel: Kernel
    typing: Typing
    case: Case
    launches: Sequence[Launch]

    @property
    def outputs(self) -> list[PlannedOutput]:
        return [
            PlannedOutput(f"{spec.name}{number}" if isinstance(group, list) else spec.name, spec, tensor)
            for spec, group in zip(outputs_of(self.operator), self.case.outputs, strict=True)
            for number, tensor in enumerate(members(group))
        ]

    def shaped_like(self, results: Sequence[Array]) -> "Plan":
        """With the shapes that the outputs came to have, since a kernel may choose them."""
        tensors = [output.tensor._replace(shape=each.shape) for output, each in zip(self.outputs, results, strict=True)]
        return self._replace(case=self.case._replace(outputs=tuple(regroup(tensors, self.case.outputs))))

    @property
    def has_lone_output(self) -> bool:
        """Whether files and messages can do without the output's name."""
        return len(self.case.outputs) == 1 and not isinstance(self.case.outputs[0], list)


def make_plan(
    operator: Operator,
    settings: Settings,
    inputs: Sequence[Group[Tensor]],
    value_of: Callable[[int], Group[Array]],
    metadata: Mapping[str, Any] | None = None,
) -> Plan:
    """`value_of` gives the data of the input at a position. Only value-dependent ones are asked for."""
    kernel, candidates = choose_kernel(operator, settings), Candidates.of(operator, settings)
    for spec, group in zip(operator.inputs, inputs, strict=True):
        for tensor in members(group):
            candidates = candidates.narrow(spec.name, tensor.dtype, f"{tensor.label} is {tensor.dtype.short_name}")
            check_shape(tensor.shape, tensor.dtype.itemsize, tensor.label)
    typing, attrs = candidates.choice(), resolve_attributes(operator, settings)
    cores = kernel.cores(settings.soc) if settings.blocks is None else settings.blocks
    check_blocks(cores)
    values = {spec.name: value_of(at) for at, spec in enumerate(operator.inputs) if spec.value_dependent}
    case = Case(typing.dtype, tuple(inputs), attrs, settings.soc, cores, metadata or {}, (), values, typing.tensors)
    typing = candidates.inferred_for(case).choice()
    case = case._replace(dtype=typing.dtype, types=typing.tensors)
    outputs = [_output(operator, settings, typing, case, spec) for spec in operator.outputs] or [operator.output(case)]
    if not members(*outputs):
        raise BadInput(f"{operator.name} would give nothing: each of its outputs is absent")
    for tensor in members(*outputs):
        check_shape(tensor.shape, tensor.dtype.itemsize, tensor.label)
    case = case._replace(outputs=tuple(outputs))
    tiled = kernel.tiling(case)
    launches = [tiled] if isinstance(tiled, Launch) else tiled
    for launch in launches:
        _check_launch(launch)
    return Plan(operator, kernel, typing, case, launches)


def _output(operator: Operator, settings: Settings, typing: Typing, case: Case, spec: Output) -> Group[Tensor]:
    label = f"the output {spec.name}"
    if is_in_place(operator, spec.name):
        source: Group[Tensor] = case.inputs[[each.name for each in operator.inputs].index(spec.name)]
        return map_group(lambda tensor: tensor._replace(label=label), source)
    shapes = given = list(settings.tensor_shapes.get(spec.name, ()))
    if spec.shape and not (given and spec.shape_yields):
        inferred = spec.shape(case)
        shapes = [] if inferred is None else as_shapes(inferred)
        if given and given != shapes:
            said, found = (" and ".join(str(list(shape)) for shape in each) for each in (given, shapes))
            raise BadInput(f"--shape {spec.name}= says {said}, but {label} is {found or 'absent'}")
    elif not given:
        shapes = _default_shapes(operator, case, spec)
    return as_group(spec, [Tensor(typing.tensors[spec.name], shape, label) for shape in shapes])


def _default_shapes(operator: Operator, case: Case, output: Output) -> list[Shape]:
    pairs = list(zip(operator.inputs, case.inputs, strict=True))
    if output.is_list:
        shapes = next(([each.shape for each in group] for _, group in pairs if isinstance(group, list)), [])
    else:
        tensors = members(*(group for spec, group in pairs if spec.shape is None))
        shapes = [common_shape(tensors)] if tensors else []
    if not shapes:
        raise BadInput(f"no input gives the output {output.name} a shape; give --shape {output.name}=N,N")
    return shapes


def plan_for_arrays(operator: Operator, settings: Settings, arrays: Sequence[Group[Array]]) -> Plan:
    def describe(spec: Input, group: Group[Array]) -> Group[Tensor]:
        labels = [f"{spec.name}[{at}]" for at in range(len(members(group)))] if spec.is_list else [spec.name]
        pairs = zip(members(group), labels, strict=False)
        return as_group(spec, [Tensor(dtypes.from_numpy(array.dtype), array.shape, label) for array, label in pairs])

    inputs = [describe(spec, group) for spec, group in zip(operator.inputs, arrays, strict=True)]
    return make_plan(operator, settings, inputs, arrays.__getitem__)


def plan_for_shapes(operator: Operator, settings: Settings, seed: int = 0) -> Plan:
    """For random inputs. Only those that are value-dependent are drawn."""
    typing, inputs = Candidates.of(operator, settings).choice(), []
    for spec in operator.inputs:
        shapes = given_shapes(operator, settings, spec)
        if not shapes and not spec.optional:
            raise BadInput(f"the input {spec.name} needs a shape; give --shape N,N or --shape {spec.name}=N,N")
        labels = [f"input {spec.name}{at if spec.is_list else ''}" for at in range(len(shapes))]
        dtype = typing.tensors[spec.name]
        inputs.append(as_group(spec, [Tensor(dtype, *each) for each in zip(shapes, labels, strict=True)]))

    operator = _with_values(operator, settings, inputs)

    def draw(position: int) -> Group[Array]:
        return draw_input(operator.inputs[position], inputs[position], np.random.default_rng([seed, position + 1]))

    return make_plan(operator, settings._replace(dtype=typing.dtype), inputs, draw)


def _with_values(operator: Operator, settings: Settings, inputs: Sequence[Group[Tensor]]) -> Operator:
    """It draws each input from the values that the user gave, or that fit these inputs."""
    named, specs = {spec.name: group for spec, group in zip(operator.inputs, inputs, strict=True)}, []
    for spec in operator.inputs:
        values = settings.values.get(spec.name)
        if values is None and spec.usual_values and named[spec.name] is not None:
            values = spec.usual_values(named, resolve_attributes(operator, settings))
        specs.append(spec._replace(generate=values.draw) if values else spec)
    return operator._replace(inputs=specs)


def draw_input(spec: Input, group: Group[Tensor], rng: "np.random.Generator") -> Group[Array]:
    return map_group(lambda each: np.asarray(spec.generate(rng, each), each.dtype.numpy).reshape(each.shape), group)


def replay_tiling(plan: Plan, data: bytes, blocks: int | None) -> Plan:
    """The plan with a saved tiling in place of its own. `blocks` is the count that the user asked for."""
    size, generated = len(tiling_bytes(plan)), plan.launches[0]
    if len(data) != size:
        raise BadInput(f"{len(data)} bytes, but the {plan.kernel.name} kernel's struct has {size}")
    assert generated.tiling is not None
    tiling = data if isinstance(generated.tiling, bytes) else type(generated.tiling).unpack(data)
    launch = plan.kernel.replay(plan.case, tiling) if plan.kernel.replay else generated._replace(tiling=tiling)
    _check_launch(launch)
    if blocks is not None and launch.blocks not in (blocks, generated.blocks):
        raise BadInput(f"made for {launch.blocks} blocks, but --blocks says {blocks}")
    return plan._replace(launches=[launch])


def tiling_bytes(plan: Plan) -> bytes:
    """What a tiling file holds for this plan."""
    if len(plan.launches) != 1:
        raise BadInput(f"a tiling file holds one struct, but this case takes {len(plan.launches)} launches")
    if plan.launches[0].tiling is None:
        raise BadInput(f"{plan.operator.name} has no tiling struct")
    return bytes(plan.launches[0].tiling)


def _check_launch(launch: Launch) -> None:
    check_blocks(launch.blocks)
    check_bytes(launch.workspace_bytes or 0, "the workspace")
