"""The functions that a definition gives, with the names and parameters that the vendor's generator chooses."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendrun.project.definition import Attr, Definition, Port
from ascendrun.project.names import snake_case

_ARRAYS = {"DT_FLOAT": "aclFloatArray", "DT_BOOL": "aclBoolArray"}
_ATTRIBUTES = {
    **{"Int": "int64_t", "Float": "double", "Bool": "bool", "String": "char*"},
    **{"ListInt": "aclIntArray", "ListFloat": "aclFloatArray", "ListBool": "aclBoolArray"},
}


class Parameter(NamedTuple):
    source: Port | Attr
    kind: str  # its type in C++. One of ACL's is passed by pointer
    is_const: bool = True

    @property
    def spelling(self) -> str:
        return f"{'const ' * self.is_const}{self.kind}*" if self.kind.startswith("acl") else self.kind


class Planner(NamedTuple):
    """A function that ends in GetWorkspaceSize. It takes these, then the pointers for the size and the executor."""

    name: str
    definition: Definition
    inputs: Sequence[Parameter]
    attributes: Sequence[Parameter]
    outputs: Sequence[Parameter]  # but for those that are in place

    @property
    def parameters(self) -> list[Parameter]:
        return [*self.inputs, *self.attributes, *self.outputs]

    @property
    def declaration(self) -> str:
        own = "".join(f"{each.spelling} {each.source.name}, " for each in self.parameters)
        return f"{self.name}({own}uint64_t* workspaceSize, aclOpExecutor** executor)"


class Api(NamedTuple):
    """What one header declares."""

    header: str
    launcher: str  # the second call
    planners: Sequence[Planner]


def apis_of(definition: Definition, prefix: str = "aclnn") -> Iterator[Api]:
    """One for each version that an input or an attribute names. Each has those of the versions before it too."""
    if any(attribute.kind not in _ATTRIBUTES for attribute in definition.attributes):
        return  # the generator refuses it
    has_values = any(map(_is_array, definition.inputs))
    for version in sorted({0, *map(_version, definition.inputs), *map(_version, definition.attributes)}):
        name = f"{prefix}{definition.name}{f'V{version}' * bool(version)}"
        planners = [_planner(f"{name}GetWorkspaceSize", definition, version, takes_arrays=True)]
        if has_values:
            planners.append(_planner(f"{name}TensorGetWorkspaceSize", definition, version, takes_arrays=False))
        yield Api(f"{prefix}_{snake_case(definition.name)}{f'_v{version}' * bool(version)}.h", name, planners)


def _planner(name: str, definition: Definition, version: int, takes_arrays: bool) -> Planner:
    in_place = {port.name for port in definition.inputs} & {port.name for port in definition.outputs}
    changed = in_place if definition.declares_outputs else set()
    may_reshape = any(port.has_computed_shape for port in definition.outputs)

    def parameter(port: Port) -> Parameter:
        if takes_arrays and _is_array(port):
            return Parameter(port, _ARRAYS.get(port.types[0], "aclIntArray"))
        for mark in ("Scalar", "ScalarList"):
            if port.marks.get(mark):
                return Parameter(port, f"acl{mark}")
        if port.kind == "list":
            return Parameter(port, "aclTensorList", port.name not in changed)
        return Parameter(port, "aclTensor", port.name not in changed and not may_reshape)

    return Planner(
        name,
        definition,
        [parameter(port) for port in definition.inputs if _version(port) <= version],
        [Parameter(each, _ATTRIBUTES[each.kind]) for each in definition.attributes if _version(each) <= version],
        [parameter(port) for port in definition.outputs if port.name not in in_place],
    )


def _is_array(port: Port) -> bool:
    return bool(port.marks.get("ValueDepend"))


def _version(source: Port | Attr) -> int:
    return source.version if isinstance(source, Attr) else int(source.marks.get("Version", 0))
