"""The types of a call's parameters. Each says how C++ spells it and what Python may pass for it."""

from collections.abc import Callable, Sequence
from enum import Enum, IntEnum
from functools import cache
from typing import Annotated, Any, ClassVar, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np

from ascendrun import dtypes
from ascendrun.device.tensors import GlobalAddress, GlobalTensor, LocalTensor, Tensor
from ascendrun.dtypes import DType
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity

# The structs and enums of the API, by name.
API_TYPES: dict[str, type] = {}
# What stands for a tensor among a call's values.
OfTensor = Callable[[Tensor], Any]


class CType(NamedTuple):
    kind: str  # integer, bool, float, scalar, local, global, address, type, array, enum or struct
    spelling: str  # in C++; for an array, of one element
    accepts: tuple[type, ...]
    width: DType | None = None  # of an integer
    letter: str = ""  # the template parameter that names its element type
    element: "CType | None" = None  # of an array
    length: int = 0  # of an array; 0 if the caller decides
    may_be_unbound: bool = False  # a local tensor that the call may ignore; it then arrives as None


_INTEGERS = (int, np.integer, np.bool_)
_NUMBERS = (int, float, np.generic)


def integer(dtype: DType) -> CType:
    return CType("integer", dtype.c_name, _INTEGERS, dtype)


def local(letter: str) -> CType:
    """A LocalTensor of a template parameter, such as `T`, or of a fixed type, such as `uint32_t`."""
    return CType("local", f"LocalTensor<{letter}>", (LocalTensor,), letter=letter)


def global_(letter: str) -> CType:
    return CType("global", f"GlobalTensor<{letter}>", (GlobalTensor,), letter=letter)


def scalar(letter: str) -> CType:
    return CType("scalar", letter, _NUMBERS, letter=letter)


def address(letter: str) -> CType:
    return CType("address", f"{letter}*", (GlobalAddress,), letter=letter)


def type_(letter: str) -> CType:
    """A type that C++ gives as a template argument and Python as an ordinary one."""
    return CType("type", letter, (DType,), letter=letter)


def array(element: CType, length: int = 0) -> CType:
    return CType("array", element.spelling, (list, tuple), element=element, length=length)


U8 = Annotated[int, integer(dtypes.uint8)]
U16 = Annotated[int, integer(dtypes.uint16)]
U32 = Annotated[int, integer(dtypes.uint32)]
U64 = Annotated[int, integer(dtypes.uint64)]
I8 = Annotated[int, integer(dtypes.int8)]
I16 = Annotated[int, integer(dtypes.int16)]
I32 = Annotated[int, integer(dtypes.int32)]
I64 = Annotated[int, integer(dtypes.int64)]
LocalT = Annotated[LocalTensor, local("T")]
LocalU = Annotated[LocalTensor, local("U")]
GlobalT = Annotated[GlobalTensor, global_("T")]
GlobalU = Annotated[GlobalTensor, global_("U")]
ScalarT = Annotated[Any, scalar("T")]
TypeT = Annotated[DType, type_("T")]
BitMask = Annotated[Sequence[int], array(integer(dtypes.uint64), 2)]


class ApiEnum(IntEnum):
    """An enum of the API. Subclasses appear in both languages."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        API_TYPES[cls.__name__] = cls


class Params:
    """A parameter struct of the API: a dataclass whose fields are in the order of the C++ constructor.

    A field's C++ name is its name in camel case, unless `cpp_names` says otherwise. A `TypeT` field makes the
    struct a template.
    """

    cpp_names: ClassVar[dict[str, str]] = {}

    def __init_subclass__(cls) -> None:
        API_TYPES[cls.__name__] = cls


@cache
def fields_of(struct: type) -> dict[str, CType]:
    hints = get_type_hints(struct, include_extras=True)
    return {name: ctype_of(hint) for name, hint in hints.items() if get_origin(hint) is not ClassVar}


def ctype_of(annotation: Any) -> CType:
    if get_origin(annotation) is Annotated:
        ctype: CType = get_args(annotation)[1]
        return ctype
    if annotation is bool:
        return CType("bool", "bool", _INTEGERS)
    if annotation is float:
        return CType("float", "float", _NUMBERS)
    if issubclass(annotation, Enum):
        return CType("enum", annotation.__name__, (annotation,))
    if issubclass(annotation, Params):
        is_template = any(field.kind == "type" for field in fields_of(annotation).values())
        return CType("struct", annotation.__name__ + "<T>" * is_template, (annotation,))
    raise TypeError(f"{annotation} has no C++ spelling")


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def as_c_value(name: str, ctype: CType, value: Any, violations: list[Violation], of_tensor: OfTensor) -> Any:
    """The value as a C++ callee would get it. Integers wrap at their width, which is worth a warning."""
    if ctype.width is not None:
        wrapped = ctype.width.wrap(int(value))
        if wrapped != value and not (ctype.width.bits == 64 and value < 0):  # -1 is a usual full mask
            message = f"{name} is {value}, which its type {ctype.spelling} turns into {wrapped}"
            violations.append(
                Violation(Kind.ILLEGAL_OPERAND, message, "split the call into smaller ones", Severity.WARNING)
            )
        return wrapped
    if isinstance(value, Tensor) and ctype.kind != "out":
        return None if ctype.may_be_unbound and not hasattr(value, "origin") else of_tensor(value)
    if ctype.element is not None:
        return [as_c_value(name, ctype.element, item, violations, of_tensor) for item in value]
    if ctype.kind == "struct":
        converted = object.__new__(type(value))
        for field, field_type in fields_of(ctype.accepts[0]).items():
            setattr(converted, field, as_c_value(field, field_type, getattr(value, field), violations, of_tensor))
        return converted
    if ctype.kind == "enum":
        return ctype.accepts[0](value)
    return bool(value) if ctype.kind == "bool" else value
