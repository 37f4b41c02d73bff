"""Fitting what a project's files pass to the operator to the inputs, outputs and attributes of its definition."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ascendrun.dtypes import DType
from ascendrun.ops._spec.hints import Sample
from ascendrun.ops._spec.values import BETWEEN, EACH, Values
from ascendrun.project.definition import Attr, Definition, Port, Shape
from ascendrun.project.names import is_same_name, plain_name
from ascendrun.project.sweep.input_values import is_parameter

_MOST_SPELLED_VALUES = 64


class Given(NamedTuple):
    """A tensor."""

    shape: Shape
    dtype: DType | None = None
    data: Sequence[Any] | None = None  # its elements, or a few that repeat
    range: Sequence[Any] | None = None  # or their least and greatest


class Argument(NamedTuple):
    """Of an aclnn call: tensors, or a value on the host, or neither for a null."""

    name: str
    tensors: Sequence[Given] = ()
    value: Any = None


Tensors = Mapping[str, Sequence[Given]]


def sample_of(
    definition: Definition, origin: str, inputs: Tensors, outputs: Tensors, attributes: Mapping[str, Any]
) -> Sample | None:
    """None if a required input is missing."""
    if any(port.kind != "optional" and not inputs.get(port.name) for port in definition.inputs):
        return None
    inputs, outputs = ({name: group for name, group in side.items() if group} for side in (inputs, outputs))
    in_place = {port.name for port in definition.inputs}
    values = {port.name: _values(port, inputs[port.name]) for port in definition.inputs if port.name in inputs}
    typed = {each.name: _attribute_value(each, attributes.get(each.name)) for each in definition.attributes}
    return Sample(
        origin,
        {name: tuple(tensor.shape for tensor in group) for name, group in inputs.items()},
        {name: tuple(tensor.shape for tensor in group) for name, group in outputs.items() if name not in in_place},
        {name: group[0].dtype for name, group in {**outputs, **inputs}.items() if group[0].dtype},
        {name: value for name, value in typed.items() if value is not None},
        {name: value for name, value in values.items() if value},
    )


def _are_numbers(items: Sequence[Any] | None) -> bool:
    return bool(items) and all(isinstance(item, int | float) and math.isfinite(item) for item in items or ())


def _values(port: Port, group: Sequence[Given]) -> Values | None:
    """Only those that the call may depend on. Plain data is better drawn afresh."""
    shape, _, data, bounds = group[0]
    if data and _are_numbers(data) and len(group) == 1 and port.kind != "list":
        numbers = tuple(int(item) if item == int(item) else item for item in data[: math.prod(shape)])
        if (is_parameter(port) or math.prod(shape) == 1) and 0 < len(numbers) <= _MOST_SPELLED_VALUES:
            return Values(EACH, numbers[:1] if len(set(numbers)) == 1 else numbers)
    is_wide = bounds and _are_numbers(bounds) and len(bounds) == 2 and bounds[0] < 0 < bounds[1] and bounds[1] > 1
    if bounds and _are_numbers(bounds) and len(bounds) == 2 and bounds[0] < bounds[1] <= 1e4 and not is_wide:
        return Values(BETWEEN, tuple(bounds))  # likely the function's domain
    return None


def _attribute_value(attribute: Attr, value: Any) -> Any:
    """None if it is not of the attribute's kind."""
    if attribute.kind == "String":
        return value if isinstance(value, str) else None
    is_list = attribute.kind.startswith("List")
    items = list(value) if isinstance(value, list | tuple) else [value]
    kind = {"Int": int, "Float": float, "Bool": bool}.get(attribute.kind.removeprefix("List"))
    if kind is None or (items and not _are_numbers(items)) or (not is_list and len(items) != 1):
        return None
    if kind is not float and any(item != int(item) for item in items):
        return None
    return tuple(map(kind, items)) if is_list else kind(items[0])


def sample_of_call(
    definition: Definition, origin: str, api: str, arguments: Sequence[Argument], has_outputs: bool
) -> Sample | None:
    """A generated API takes the inputs, the attributes and the outputs in order. One written by hand may differ."""
    input_names = {port.name for port in definition.inputs}
    outputs = [port for port in definition.outputs if has_outputs and port.name not in input_names]
    wanted: list[Port | Attr] = [*definition.inputs, *definition.attributes, *outputs]
    pairs = list(zip(wanted, arguments, strict=False))
    is_in_order = len(arguments) == len(wanted) and all(_fits(*pair) for pair in pairs)
    if not is_in_order:
        pairs = _paired(definition, outputs, arguments)
    tensors = {each.name: _as_tensors(argument) for each, argument in pairs if isinstance(each, Port)}
    sample = sample_of(
        definition,
        origin,
        {name: group for name, group in tensors.items() if name in input_names},
        {name: group for name, group in tensors.items() if name not in input_names},
        {each.name: argument.value for each, argument in pairs if isinstance(each, Attr)},
    )
    if sample is None:
        return None
    is_whole = len(sample.attributes) == len(definition.attributes) and all(
        port.name in sample.values for port in definition.inputs if port.name in sample.inputs and is_parameter(port)
    )
    is_own = plain_name(api).removeprefix("aclnn") == plain_name(definition.name)
    return sample._replace(is_certain=is_in_order and is_own and is_whole and has_outputs)


def _fits(wanted: Port | Attr, argument: Argument) -> bool:
    if isinstance(wanted, Attr):
        return not argument.tensors
    return wanted.kind == "list" or (
        len(group := _as_tensors(argument)) <= 1 and (bool(group) or wanted.kind == "optional")
    )


def _as_tensors(argument: Argument) -> Sequence[Given]:
    """A value on the host can stand for a small input."""
    items = argument.value if isinstance(argument.value, list) else [argument.value]
    return argument.tensors or ([Given((len(items),), data=items)] if _are_numbers(items) else [])


def _paired(
    definition: Definition, outputs: Sequence[Port], arguments: Sequence[Argument]
) -> list[tuple[Port | Attr, Argument]]:
    """By name where one fits, and the rest in order. The last tensors are the outputs."""
    left, pairs = list(arguments), list[tuple[Port | Attr, Argument]]()

    def take(wanted: Port | Attr, candidates: Sequence[Argument]) -> bool:
        if argument := next((each for each in candidates if _fits(wanted, each)), None):
            pairs.append((wanted, argument))
            del left[next(at for at, each in enumerate(left) if each is argument)]
        return argument is not None

    def take_by_name(wanted: Port | Attr) -> bool:
        return take(wanted, [each for each in left if is_same_name(each.name, wanted.name)])

    inputs = [port for port in definition.inputs if not take_by_name(port)]
    attributes = [each for each in definition.attributes if not take_by_name(each)]
    required = [port for port in inputs if port.kind != "optional"]
    for port in reversed([port for port in outputs if not take_by_name(port)]):
        if len(tensors := [each for each in left if each.tensors]) > 1 or not required:
            take(port, tensors[::-1])
    for port in required:
        take(port, sorted(left, key=lambda each: bool(each.tensors) == port.value_dependent))
    for attribute in attributes:
        if attribute.is_required:
            take(attribute, [each for each in left if _attribute_value(attribute, each.value) is not None])
    return pairs
