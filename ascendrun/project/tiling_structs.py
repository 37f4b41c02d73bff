"""A tiling struct's layout put to use: as C++ for the kernel, and to name the fields of its bytes."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.lang.struct import as_struct
from ascendrun.ops._spec.case import NamedBytes
from ascendrun.project.definition import Definition, Field, Record
from ascendrun.project.layout import Project, code_of

_REGISTERED = re.compile(r"\bREGISTER_TILING_DEFAULT\s*\(\s*([\w:]+)\s*\)")
_ELEMENTS = {
    **{dtype.c_name: dtype for dtype in dtypes.ALL},
    **{"int": dtypes.int32, "unsigned": dtypes.uint32, "unsigned int": dtypes.uint32, "char": dtypes.int8},
    **{"size_t": dtypes.uint64, "long": dtypes.int64, "unsigned long": dtypes.uint64, "short": dtypes.int16},
}


def tiling_header(definition: Definition) -> str:
    """The structs that the vendor's build makes for a kernel from the host's tiling classes."""
    records = {record.name: record for record in _with_nested(definition.tiling_classes.values())}
    return "".join(map(_declaration, records.values()))


def class_for(definition: Definition, key: int) -> Record | None:
    classes = definition.tiling_classes
    return classes.get(f"{definition.name}_{key}") or classes.get(definition.name)


def registered_struct(project: Project) -> str | None:
    """The plain struct that the kernel reads, if it names just one."""
    names = {name for file in project.kernel_sources for name in _REGISTERED.findall(code_of(file))}
    return names.pop() if len(names) == 1 else None


def named(data: bytes, record: Record | None) -> bytes:
    """Plain bytes where the layout is not known, or has a type that is not."""
    try:
        fields = _values(data.ljust(record.size, b"\0"), record) if record else None
    except KeyError:
        fields = None
    if not fields:
        return data
    with_names = NamedBytes(data)
    with_names.fields = fields
    return with_names


def _with_nested(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        yield from _with_nested(field.type for field in record.fields if isinstance(field.type, Record))
        if record.fields or not record.size:  # otherwise it is the library's, which the kernel's headers declare
            yield record


def _declaration(record: Record) -> str:
    """A nested class starts on 8 bytes, and each is padded to 8."""
    members = "".join(f"    {_member(field)};\n" for field in record.fields)
    return f"struct alignas(8) {record.name} {{\n{members}}};\n"


def _member(field: Field) -> str:
    kind = f"alignas(8) {field.type.name}" if isinstance(field.type, Record) else field.type
    return f"{kind} {field.name}{'' if field.length is None else f'[{field.length}]'}"


def _values(data: bytes, record: Record) -> dict[str, Any]:
    if not record.fields and record.name.rpartition(":")[2] == "TCubeTiling":  # a tiling class does not list its fields
        from ascendrun.device.matmul.cube_tiling import TCubeTiling

        return as_struct(TCubeTiling()).unpack(data[: record.size]).to_dict()
    values = {}
    for name, kind, offset, length in record.fields:
        count = 1 if length is None else length
        if isinstance(kind, Record):
            items: list[Any] = [_values(data[offset + at * kind.size :], kind) for at in range(count)]
        else:
            dtype = _ELEMENTS[kind.removeprefix("std::")]
            array = np.frombuffer(data, dtype.numpy, count, offset)
            # The shortest decimal that gives the same float, and not that of the double.
            items = [float(str(item)) for item in array] if dtype.is_float() else array.tolist()
        values[name] = items[0] if length is None else items
    return values
