"""Writes the stub that gives the kernel language completion and types. `make generated` runs it."""

from collections.abc import Iterator
from enum import Enum
from typing import Any

from ascendrun import lang
from ascendrun.device.declare.c_types import API_TYPES, CType, Passed
from ascendrun.device.declare.table import CALLS, HOST_FUNCTIONS, REQUIRED, Call, Overload, load_families
from ascendrun.dtypes import DType

HEAD = """# Generated from the tables of calls and classes by `make generated`. Every name here is public.
# ruff: noqa
# fmt: off
# mypy: disable-error-code="overload-cannot-match, overload-overlap"
from collections.abc import MutableSequence, Sequence
from typing import Any, SupportsFloat, SupportsIndex, overload
"""
# Those that are not classes or functions, and so do not know their own module.
HOMES = {"ConstExpr": "ascendrun.lang.helpers", "LocalTensor": "ascendrun.lang.helpers"}
TAKEN = {
    Passed.INTEGER: "SupportsIndex",
    Passed.BOOL: "bool",
    Passed.FLOAT: "SupportsFloat",
    Passed.SCALAR: "SupportsFloat",
    Passed.LOCAL: "LocalTensor",
    Passed.GLOBAL: "GlobalTensor",
    Passed.ADDRESS: "GlobalAddress",
    Passed.TYPE: "DataType",
    Passed.NOTED: "Sequence[Any]",
    Passed.LISTS: "Sequence[Any]",
}
GIVEN = TAKEN | {Passed.INTEGER: "int", Passed.FLOAT: "float", Passed.SCALAR: "Any"}


def type_name(ctype: CType, names: dict[Passed, str]) -> str:
    if ctype.element is not None:
        return f"Sequence[{type_name(ctype.element, names)}]"
    if ctype.kind is Passed.OUT:
        return "MutableSequence[int]" if ctype.accepts == (list,) else "LocalTensor"
    if ctype.kind is Passed.OBJECT:
        return ctype.spelling.rstrip("*&")
    return names.get(ctype.kind) or ctype.accepts[0].__name__


def signature(overload: Overload) -> str:
    params, has_default = [], False
    for param in overload.params:
        if has_default and param.default is REQUIRED and "*" not in params:
            params.append("*")
        has_default = has_default or param.default is not REQUIRED
        default = "" if param.default is REQUIRED else " = ..."
        params.append(f"{param.name}: {type_name(param.ctype, TAKEN)}{default}")
    return f"({', '.join(params)}) -> {type_name(overload.returns, GIVEN) if overload.returns else None}"


def functions(name: str, call: Call) -> Iterator[str]:
    if name != call.python_name:
        yield f"{name} = {call.python_name}"
        return
    signatures = dict.fromkeys(map(signature, call.overloads))
    yield from ("@overload\n" * (len(signatures) > 1) + f"def {name}{each}: ..." for each in signatures)


def named(name: str, value: Any) -> str:
    if isinstance(value, DType):
        return f"{name}: DataType"
    module, own_name = (HOMES[name], name) if name in HOMES else (value.__module__, value.__name__)
    if own_name == name:
        return f"from {module} import {name} as {name}"
    return f"from {module} import {own_name} as _{name}\n{name} = _{name}"


def stub() -> Iterator[str]:
    load_families()
    yield HEAD
    own = {name: getattr(lang, name) for name in vars(lang)["__all__"] if name not in CALLS}
    types = {name: each for name, each in API_TYPES.items() if issubclass(each, Enum) or not name.startswith("_")}
    yield from (named(name, value) for name, value in sorted((types | own | HOST_FUNCTIONS).items()))
    yield ""
    for name in sorted(CALLS, key=lambda name: (name != CALLS[name].python_name, name)):
        yield from functions(name, CALLS[name])


if __name__ == "__main__":
    print("\n".join(stub()))
