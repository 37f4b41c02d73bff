"""How C++ spells the table's names, types and values."""

import math
import zlib
from collections.abc import Iterator
from enum import Enum
from typing import Any

from ascendrun import dtypes
from ascendrun.device.declare.c_types import CType, Params, Passed, camel_case, fields_of
from ascendrun.device.declare.table import Overload

_FIXED_TYPES = {dtype.c_name for dtype in dtypes.ALL}


def row_name(python_name: str, overload: Overload) -> str:
    """What a generated function sends. It does not depend on the order in which families are imported."""
    signature = repr((overload.template, [(p.name, p.ctype.spelling, p.ctype.kind.name) for p in overload.params]))
    return f"{python_name}:{zlib.crc32(signature.encode()):08x}"


def field_name(struct: type, field: str) -> str:
    assert issubclass(struct, Params)
    return struct.cpp_names.get(field, camel_case(field))


def letters_of(ctype: CType) -> Iterator[str]:
    """The template parameters that the type depends on."""
    if ctype.element is not None:
        yield from letters_of(ctype.element)
    elif ctype.kind is Passed.STRUCT:
        yield from struct_letters(ctype.accepts[0])
    elif ctype.letter and ctype.letter not in _FIXED_TYPES:
        yield ctype.letter


def struct_letters(struct: type) -> list[str]:
    return list(dict.fromkeys(letter for field in fields_of(struct).values() for letter in letters_of(field)))


def type_spelling(ctype: CType) -> str:
    """Of a value or, for an array, of one item."""
    if ctype.element is not None:
        return type_spelling(ctype.element)
    if ctype.kind is Passed.STRUCT and "<" not in ctype.spelling and (letters := struct_letters(ctype.accepts[0])):
        return f"{ctype.spelling}<{', '.join(letters)}>"
    return ctype.spelling


def array_spelling(ctype: CType) -> str:
    return f"::ascendrun::Array<{type_spelling(ctype)}, {ctype.length}>"


def literal(ctype: CType, value: Any) -> str:
    if ctype.element is not None:
        return "{" + ", ".join(literal(ctype.element, item) for item in value) + "}"
    if ctype.kind is Passed.ENUM:
        member: Enum = ctype.accepts[0](value)
        return f"{ctype.spelling}::{member.name}"
    if ctype.kind is Passed.STRUCT:
        fields = [(field, getattr(value, name)) for name, field in fields_of(ctype.accepts[0]).items()]
        items = [
            "{}" if item is None else literal(field, item) for field, item in fields if field.kind is not Passed.TYPE
        ]
        return f"{type_spelling(ctype)}{{{', '.join(items)}}}"
    if ctype.kind is Passed.ADDRESS:
        return "nullptr"
    return f"static_cast<{ctype.spelling}>({_number(value)})"


def _number(value: Any) -> str:
    if isinstance(value, int):
        return f"{int(value)}{'ull' if value >= 1 << 63 else ''}"
    if math.isfinite(value):
        return repr(float(value))
    return '__builtin_nan("")' if math.isnan(value) else f"{'-' * (value < 0)}__builtin_inf()"
