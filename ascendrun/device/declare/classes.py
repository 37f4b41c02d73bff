"""The table of classes. As with calls, their C++, its dispatch, their face in pyasc and their docs come from it.

A class is written once, for Python kernels. Its methods are the only copy of what it does.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ascendrun.device.declare.c_types import ctype_of
from ascendrun.device.declare.table import PLAIN, REQUIRED, Body, Faces, Overload, Param, params_of

Declared = TypeVar("Declared", bound=type)


class Method(NamedTuple):
    """One signature of a method."""

    python_name: str
    overload: Overload
    absent: tuple[str, ...]  # parameters that Python requires and this signature lacks; they get None


class ApiClass(NamedTuple):
    name: str
    python: type
    constructor: Overload  # its parameters are the C++ template's
    methods: list[Method]  # its own
    base: "ApiClass | None"
    base_arguments: str
    cpp_members: str
    is_scoped: bool
    is_value: bool
    is_on_demand: bool

    @property
    def all_methods(self) -> list[Method]:
        return [*(self.base.all_methods if self.base else []), *self.methods]


CLASSES: dict[str, ApiClass] = {}


def method(
    name: str, template: str = "", /, *, result: Any = None, faces: Faces = PLAIN, **params: Any
) -> Callable[[Body], Body]:
    """Declare a C++ signature of a method. `template` is as for a call.

    By default it has the function's own parameters and result. A function that serves several signatures gives the
    `params` of each: an annotation, one with a default as a pair, or None for a parameter that it leaves out.
    """

    def given() -> list[Param]:
        pairs = {key: spec if isinstance(spec, tuple) else (spec, REQUIRED) for key, spec in params.items() if spec}
        return [Param(key, ctype_of(annotation), default) for key, (annotation, default) in pairs.items()]

    def declare(function: Body) -> Body:
        overload = Overload(name, function, template, None, False, given if params else None, result, faces)
        absent = tuple(key for key, spec in params.items() if spec is None)
        vars(function).setdefault("signatures", []).insert(0, Method(function.__name__, overload, absent))
        return function

    return declare


def api_class(
    template: str = "",
    *,
    base_arguments: str = "",
    cpp_members: str = "",
    is_scoped: bool = False,
    is_value: bool = False,
    is_on_demand: bool = False,
) -> Callable[[Declared], Declared]:
    """Declare a class under its own name. The parameters of its `__init__` are the template's.

    In C++ an object is a handle, and the device makes what it stands for when it is first used. One that
    `is_scoped` is made by its constructor instead, and its destructor calls `leave_scope`. Copies of one that
    `is_value` are independent, so a header declares it. `base_arguments` are the base's template arguments.
    One that `is_on_demand`, and the types of its package, exist only where a source or one of its headers names it.
    """

    def declare(cls: Declared) -> Declared:
        methods = [each for function in vars(cls).values() for each in getattr(function, "signatures", ())]
        make = inspect.getattr_static(cls, "__init__")
        constructor = Overload(cls.__name__, cls, template, None, False, partial(params_of, make) if template else list)
        base = next((each for each in CLASSES.values() if each.python is cls.__base__), None)
        CLASSES[cls.__name__] = ApiClass(
            cls.__name__,
            cls,
            constructor,
            methods,
            base,
            base_arguments,
            cpp_members,
            is_scoped,
            is_value,
            is_on_demand,
        )
        return cls

    return declare
