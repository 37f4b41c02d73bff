"""From the words of a GetWorkspaceSize call to the definition's tensors and attributes."""

import ctypes
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun.cpp.bridge.acl_handles import Handles, Refusal, Scalar, Status, View, element_type
from ascendrun.dtypes import Array, DType
from ascendrun.errors import Unsupported
from ascendrun.project.aclnn.signatures import Parameter, Planner
from ascendrun.project.definition import ELEMENT_TYPES, Attr, Port

_LONGEST_LIST = 256


class Argument(NamedTuple):
    """What the program gave for an input or an output. It is absent if it has neither views nor an array."""

    port: Port
    views: list[View]  # copies, as the program may destroy its tensors once the call is planned
    originals: Sequence[View] = ()
    array: Array | None = None  # of a scalar or an array, which lie on the host

    def label(self, number: int) -> str:
        return f"{self.port.name}[{number}]" if self.port.kind == "list" else self.port.name


class Arguments(NamedTuple):
    """In the definition's order. An in-place output is its input."""

    inputs: Mapping[str, Argument]
    outputs: Mapping[str, Argument]
    attributes: Mapping[str, Any]  # but for those that are left at their defaults


def read_arguments(planner: Planner, words: Sequence[Any], handles: Handles) -> Arguments:
    definition, remaining = planner.definition, iter(words)
    inputs = {port.name: Argument(port, []) for port in definition.inputs}  # a later version's stay absent
    scalars: dict[str, Sequence[Scalar]] = {}
    for parameter in planner.inputs:
        name, word = parameter.source.name, next(remaining)
        if parameter.kind.startswith("aclScalar"):
            scalars[name] = _members(parameter, word, handles, "aclScalar")
        else:
            inputs[name] = _argument(parameter, word, handles)
    for name, values in scalars.items():
        inputs[name] = inputs[name]._replace(array=_as_array(inputs[name].port, values, inputs) if values else None)
    attributes = {each.source.name: _attribute(each, next(remaining), handles) for each in planner.attributes}
    outputs = {each.source.name: _argument(each, next(remaining), handles) for each in planner.outputs}
    return Arguments(
        inputs,
        {port.name: outputs.get(port.name) or inputs[port.name] for port in definition.outputs},
        {name: value for name, value in attributes.items() if value is not None},
    )


def _argument(parameter: Parameter, word: int, handles: Handles) -> Argument:
    port = parameter.source
    assert isinstance(port, Port)
    if parameter.kind.endswith("Array"):
        return Argument(port, [], array=_held(parameter, word, handles))
    views = _members(parameter, word, handles, "aclTensor")
    if len(views) > _LONGEST_LIST:
        raise Refusal(Status.PARAM_INVALID, f"{port.name} has {len(views)} tensors; a list holds {_LONGEST_LIST}")
    return Argument(port, [replace(view) for view in views], views)


def _held(parameter: Parameter, word: int, handles: Handles) -> Any:
    source = parameter.source
    is_required = source.is_required if isinstance(source, Attr) else source.kind != "optional"
    return handles.get(parameter.kind, word, source.name) if word or is_required else None


def _members(parameter: Parameter, word: int, handles: Handles, kind: str) -> list[Any]:
    held, name = _held(parameter, word, handles), parameter.source.name
    if held is None or parameter.kind == kind:
        return [] if held is None else [held]
    if kind == "aclTensor" and not all(held):
        raise Unsupported(f"a list with a null tensor, as {name} is, is not simulated")
    return [handles.get(kind, member, f"{name}[{number}]") for number, member in enumerate(held)]


def _as_array(port: Port, scalars: Sequence[Scalar], inputs: Mapping[str, Argument]) -> Array:
    """They take the type that `To` names, or that of the input that it names. The framework narrows a double."""
    given = [element_type(scalar.type) for scalar in scalars]
    target = port.marks.get("To", "")
    wanted: DType | None = ELEMENT_TYPES.get(target)
    is_later = False
    if target in inputs and (views := inputs[target].views):
        wanted, is_later = views[0].dtype, list(inputs).index(target) > list(inputs).index(port.name)
    dtype = dtypes.float32 if dtypes.float64 in given and not (is_later and wanted) else wanted or given[0]
    values = [np.frombuffer(scalar.data, each.numpy) for scalar, each in zip(scalars, given, strict=True)]
    with np.errstate(all="ignore"):
        array = np.concatenate([value.astype(dtype.numpy) for value in values])
    return array if port.marks.get("ScalarList") else array.reshape(())


def _attribute(parameter: Parameter, word: Any, handles: Handles) -> Any:
    if parameter.kind.endswith("Array"):
        held = _held(parameter, word, handles)
        return None if held is None else held.tolist()
    if parameter.kind != "char*":
        return {"double": float, "bool": bool}.get(parameter.kind, int)(word)
    if not word and isinstance(parameter.source, Attr) and parameter.source.is_required:
        raise Refusal(Status.PARAM_NULLPTR, f"{parameter.source.name} is null")
    return os.fsdecode(ctypes.string_at(word)) if word else None
