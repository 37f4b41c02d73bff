"""What follows from an operator's declaration: its outputs, and the types that its tensors can have together."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ascendrun.dtypes import DType
from ascendrun.ops._spec.case import Case, Group, Shape
from ascendrun.ops._spec.operator import Input, Kernel, Operator, Output

_Item = TypeVar("_Item")
UNNAMED_OUTPUT = Output("output")


class Typing(NamedTuple):
    """One combination of types: a column of the vendor's table."""

    dtype: DType  # the operator's own
    tensors: Mapping[str, DType]  # of each input and output; not of an unnamed output, which `Operator.output` gives


def outputs_of(operator: Operator) -> Sequence[Output]:
    return operator.outputs or (UNNAMED_OUTPUT,)


def ports_of(operator: Operator) -> dict[str, Input | Output]:
    """The named inputs and outputs. The input stands for an in-place pair."""
    ports: dict[str, Input | Output] = {spec.name: spec for spec in operator.inputs}
    return ports | {spec.name: spec for spec in operator.outputs if spec.name not in ports}


def is_in_place(operator: Operator, name: str) -> bool:
    return any(spec.name == name for spec in operator.inputs) and any(spec.name == name for spec in operator.outputs)


def typings(operator: Operator, kernel: Kernel) -> list[Typing]:
    ports = ports_of(operator)

    def typing(column: int, dtype: DType) -> Typing:
        own = {name: port.dtype or dtype for name, port in ports.items()}
        return Typing(dtype, {name: each if isinstance(each, DType) else each[column] for name, each in own.items()})

    columns = [typing(column, dtype) for column, dtype in enumerate(operator.dtypes)]
    if not kernel.dtypes:
        return columns
    return [
        each
        for dtype in kernel.dtypes
        for each in [column for column in columns if column.dtype is dtype] or [typing(0, dtype)]
    ]


def distinguishing_types(typing: Typing, among: Iterable[Typing]) -> dict[str, DType]:
    """The tensors' types that must be given, besides the operator's own, to pick this combination."""
    rivals, needed = [each for each in among if each.dtype is typing.dtype], {}
    for name, dtype in typing.tensors.items():
        if any(each.tensors[name] is not dtype for each in rivals):
            rivals, needed[name] = [each for each in rivals if each.tensors[name] is dtype], dtype
    return needed


def as_group(spec: Input | Output, items: list[_Item]) -> Group[_Item]:
    return None if not items else items if spec.is_list else items[0]


def as_shapes(value: Sequence[Any]) -> list[Shape]:
    """From what a `shape` function returned: one shape, or a list of them."""
    shapes = value if value and isinstance(value[0], Sequence) else [value]
    return [tuple(map(int, shape)) for shape in shapes]


def golden_groups(value: Any, case: Case) -> Sequence[Any]:
    """From what a `golden` returned, an entry for each output. A lone output needs no tuple around it."""
    if not isinstance(value, list | tuple):
        return [value]
    is_lone_list = len(case.outputs) == 1 and isinstance(case.outputs[0], list)
    return [value] if is_lone_list and not (value and isinstance(value[0], list | tuple)) else value
