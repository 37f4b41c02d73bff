"""The combinations of types and formats that a definition allows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ascendrun import dtypes
from ascendrun.dtypes import DType
from ascendrun.errors import BadInput, Unsupported
from ascendrun.project.definition import ELEMENT_TYPES, Definition, Port

PLAIN_FORMAT = "FORMAT_ND"


class Column(NamedTuple):
    """An entry for each input, and then for each output."""

    number: int
    types: tuple[str, ...]
    formats: tuple[str, ...]

    @property
    def dtypes(self) -> list[DType]:
        return [ELEMENT_TYPES[name] for name in self.types]

    @property
    def format(self) -> str:
        """The one that tells it from a column of the same types: the first that is not ND."""
        return next((each for each in self.formats if each != PLAIN_FORMAT), PLAIN_FORMAT).removeprefix("FORMAT_")


def ports_of(definition: Definition) -> list[Port]:
    return [*definition.inputs, *definition.outputs]


def simulated_columns(definition: Definition) -> list[Column]:
    """In the definition's order, but those in plain format first."""
    ports = ports_of(definition)
    count = max((len(port.types) for port in ports), default=0)
    for port in ports:
        if len(port.types) not in (1, count) or len(port.formats) not in (0, 1, count):
            sizes = f"{len(port.types)} types and {len(port.formats)} formats"
            raise BadInput(f"{definition.file}:{definition.line}: {port.name} has {sizes}, but needs {count} of each")
    columns = [
        Column(at, tuple(_at(p.types, at) for p in ports), tuple(_at(p.formats or [PLAIN_FORMAT], at) for p in ports))
        for at in range(count)
    ]
    lacking = {name for column in columns for name in column.types if ELEMENT_TYPES.get(name) in (None, dtypes.int4)}
    usable = [column for column in columns if not lacking & {*column.types}]
    if not usable:
        if not columns:
            raise Unsupported(f"{definition.name} has no tensors, and such an operator is not simulated")
        raise Unsupported(f"{definition.name} needs tensors of {' or '.join(sorted(lacking))}, which are not simulated")
    return sorted(usable, key=lambda column: column.format != "ND")


def type_defines(definition: Definition, column: Column) -> Mapping[str, str]:
    """An absent tensor has its macros too. An output that is named like an input has `_REF` added."""
    defines: dict[str, str] = {}
    for port, name, format in zip(ports_of(definition), column.types, column.formats, strict=True):
        macro = port.name.upper() + "_REF" * (f"DTYPE_{port.name.upper()}" in defines)
        defines |= {f"DTYPE_{macro}": ELEMENT_TYPES[name].c_name, f"ORIG_DTYPE_{macro}": name}
        defines[f"FORMAT_{macro}"] = format
    return defines


def _at(values: Sequence[str], column: int) -> str:
    return values[column % len(values)]
