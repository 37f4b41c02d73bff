"""The calls that a C++ example or test makes, with those arguments that follow from its constants.

This reads and does not compile, so it serves for sources that need headers or libraries which are not here. It follows
variables, arithmetic and the file's own functions. It takes each branch and each loop once, and all else is None.
"""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ascendrun.project.sweep.cpp_syntax import Group, Item, is_name, parse, split, statements

_DEEPEST_CALL = 4
_MOST_STATEMENTS = 5_000  # for one test
_LONGEST_FILL = 64
_VIEWS = {"data", "get", "c_str", "begin", "release"}  # methods that stand for their object
_CASTS = {"static_cast", "reinterpret_cast", "const_cast", "move", "CreateFrom", "string", "int64_t", "float"}
_FILLERS = {"iota", "fill", "generate", "transform"}
_CONSTANTS = {"true": True, "false": False, "nullptr": None, "NULL": None}
_BY_PRECEDENCE: Sequence[dict[str, Callable[[Any, Any], Any] | None]] = (
    dict.fromkeys(["?", ":", "==", "!=", "<", ">", "<=", ">=", "&&", "||"]),
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "%": operator.mod, "/": lambda a, b: a / b if float in (type(a), type(b)) else int(a / b)},
)


class Name(NamedTuple):
    """Something that the file does not define, such as DT_FLOAT."""

    text: str


class Call(NamedTuple):
    """Of a function, a method or a constructor that the file does not define. It also stands for the result."""

    name: str
    args: list[Any]  # numbers, strings, lists, Names, Calls and None
    spellings: list[str]  # the first name in each argument
    line: int


class Routine(NamedTuple):
    """A main() or a test."""

    line: int
    calls: list[Call]


class _Pointer(NamedTuple):
    scope: dict[str, Any]
    name: str


def routines_in(file: Path) -> Iterator[Routine]:
    reader = _Reader()
    for body in list(reader.declare(parse(file))):
        yield Routine(body.line, reader.calls_of(body))


class _Reader:
    def __init__(self) -> None:
        self._functions: dict[str, list[tuple[list[list[Item]], Group]]] = {}
        self._globals: dict[str, Any] = {}
        self._calls: list[Call] = []
        self._depth = 0
        self._budget = _MOST_STATEMENTS

    def declare(self, items: Sequence[Item]) -> Iterator[Group]:
        """Learn the functions and constants. It gives the bodies of main() and of the tests."""
        for head, body in statements(items):
            at = next((at for at, item in enumerate(head) if isinstance(item, Group) and item.opening == "("), 0)
            name, parameters = (head[at - 1], head[at]) if at else ("", None)
            if body is None:
                self._statement(head, self._globals)
            elif not (isinstance(name, str) and isinstance(parameters, Group)):
                yield from self.declare(body.items)
            elif name == "main" or name.startswith("TEST"):
                yield body
            else:
                self._functions.setdefault(name, []).append((split(parameters.items), body))

    def calls_of(self, body: Group) -> list[Call]:
        self._calls, self._budget = [], _MOST_STATEMENTS
        self._block(body, {})
        return self._calls

    def _block(self, block: Group, scope: dict[str, Any]) -> Any:
        """It gives what the block itself returns. A return in an inner one is taken for a way out on errors."""
        for head, body in statements(block.items):
            self._budget -= 1
            if self._budget < 0:
                break
            if head[:1] == ["return"]:
                return self._value(head[1:], scope)
            if head[:1] == ["if"]:
                self._value(head[1:2], scope)
            elif body is None and head[:1] not in (["for"], ["while"], ["else"]):
                self._statement(head, scope)
            if body is not None:
                self._block(body, scope)
        return None

    def _statement(self, items: list[Item], scope: dict[str, Any]) -> None:
        for part in split(items):
            if "=" in part:
                at = part.index("=")
                self._assign(part[:at], self._value(part[at + 1 :], scope), scope)
            elif len(part) > 1 and part[1] in ("+=", "-=", "*=", "/=") and isinstance(part[0], str):
                scope[part[0]] = None
            elif len(part) > 2 and is_name(part[-3]) and is_name(part[-2]) and isinstance(part[-1], Group):
                scope[str(part[-2])] = self._call(str(part[-3]), part[-1], scope)
            elif len(part) > 1 and is_name(part[-2]) and is_name(part[-1]):
                scope[str(part[-1])] = [] if part[-2] == "vector" else None
            else:
                self._value(part, scope)

    def _assign(self, target: list[Item], value: Any, scope: dict[str, Any]) -> None:
        names = [item for item in target if isinstance(item, str) and is_name(item)]
        if not names or "." in target or "->" in target:
            return
        if target[0] == "*":
            if isinstance(pointer := scope.get(names[0]), _Pointer):
                pointer.scope[pointer.name] = value
        elif len(target) == 2 and isinstance(target[1], Group):
            scope[names[0]] = None  # one of its elements changes
        else:
            scope[names[-1]] = list(value) if isinstance(value, list) else value

    def _value(self, items: Sequence[Item], scope: dict[str, Any]) -> Any:
        for operations in _BY_PRECEDENCE:
            for at in range(len(items) - 2, 0, -1):
                sign, before = items[at], items[at - 1]
                if isinstance(sign, str) and sign in operations and not _is_sign(before):
                    left, right = self._value(items[:at], scope), self._value(items[at + 1 :], scope)
                    with suppress(ArithmeticError):
                        if (operation := operations[sign]) and all(type(x) in (int, float) for x in (left, right)):
                            return operation(left, right)
                    return None
        return self._unary(items, scope) if items else None

    def _unary(self, items: Sequence[Item], scope: dict[str, Any]) -> Any:
        first, rest = items[0], items[1:]
        if first == "&" and len(rest) == 1 and isinstance(rest[0], str):
            return _Pointer(self._globals if rest[0] not in scope and rest[0] in self._globals else scope, rest[0])
        is_cast = isinstance(first, Group) and first.opening == "(" and rest and rest[0] not in (".", "->")
        if is_cast or _is_sign(first):
            value = self._value(rest, scope)
            if first == "-":
                return -value if type(value) in (int, float) else None
            return _followed(value) if first == "*" else None if first == "!" else value
        if isinstance(first, str) and rest and isinstance(rest[0], Group) and rest[0].opening != "[":
            return self._selected(self._call(first, rest[0], scope), rest[1:], scope)
        return self._selected(self._primary(first, scope), rest, scope)

    def _primary(self, item: Item, scope: dict[str, Any]) -> Any:
        if isinstance(item, Group):
            values = [self._value(part, scope) for part in split(item.items)]
            return values if item.opening == "{" else values[0] if len(values) == 1 else None
        if item.startswith('"'):
            return item[1:-1]
        if is_name(item):
            return next((each[item] for each in (scope, self._globals, _CONSTANTS) if item in each), Name(item))
        with suppress(ValueError):
            whole = re.fullmatch(r"(0x[\da-f]+|\d+)[ul]*", item.lower())
            return int(whole[1], 0) if whole else float(item.rstrip("fFlL"))
        return None

    def _selected(self, value: Any, rest: Sequence[Item], scope: dict[str, Any]) -> Any:
        """After the subscripts and method calls that follow it."""
        while rest:
            if isinstance(rest[0], Group):
                index = self._value(rest[0].items, scope)
                is_known = isinstance(value, list) and isinstance(index, int) and 0 <= index < len(value)
                value, rest = value[index] if is_known else None, rest[1:]
            elif len(rest) > 2 and rest[0] in (".", "->") and isinstance(rest[2], Group):
                value, rest = self._method(_followed(value), str(rest[1]), rest[2], scope), rest[3:]
            elif len(rest) > 1 and rest[0] in (".", "->") and isinstance(members := _followed(value), dict):
                value, rest = members.get(rest[1]), rest[2:]
            else:
                return None
        return value

    def _method(self, value: Any, name: str, group: Group, scope: dict[str, Any]) -> Any:
        if name in _VIEWS:
            return value
        if not isinstance(value, list):
            return self._call(name, group, scope)
        args = [self._value(part, scope) for part in split(group.items)]
        if name in ("push_back", "emplace_back"):
            value.append(args[0] if len(args) == 1 else args)
        return len(value) if name == "size" else None

    def _call(self, name: str, group: Group, scope: dict[str, Any]) -> Any:
        parts = split(group.items)
        args = [self._value(part, scope) for part in parts]
        spellings = [next((str(item) for item in part if is_name(item)), "") for part in parts]
        if name in _CASTS and len(args) == 1:
            return args[0]
        if group.opening == "{" and not name.endswith("Para"):
            return args
        if name == "vector":
            return _vector(args)
        if name == "GetShapeSize" and args and isinstance(args[0], list):  # every example has this loop
            return _product(args[0])
        if name in _FILLERS and args:
            scope[spellings[0]] = None
        overloads = [each for each in self._functions.get(name, ()) if len(each[0]) >= len(args)]
        if overloads and self._depth < _DEEPEST_CALL:
            return self._enter(*min(overloads, key=lambda each: len(each[0])), args)
        call = Call(name, [_followed(arg) for arg in args], spellings, group.line)
        self._calls.append(call)
        if name == "aclrtMalloc" and args and isinstance(args[0], _Pointer):
            args[0].scope[args[0].name] = call
        return call

    def _enter(self, parameters: list[list[Item]], body: Group, args: list[Any]) -> Any:
        scope: dict[str, Any] = {}
        for position, parameter in enumerate(parameters):
            at = parameter.index("=") if "=" in parameter else len(parameter)
            name = next((str(item) for item in reversed(parameter[:at]) if is_name(item)), "")
            scope[name] = args[position] if position < len(args) else self._value(parameter[at + 1 :], scope)
        self._depth += 1
        result = self._block(body, scope)
        self._depth -= 1
        return scope if result is None else result  # a constructor's variables stand for its object's members


def _is_sign(item: Item) -> bool:
    return isinstance(item, str) and not (item[0].isalnum() or item[0] in "_\"'" or item[-1].isdigit())


def _followed(value: Any, depth: int = 0) -> Any:
    """With what pointers point to in their place."""
    if depth > _DEEPEST_CALL * 2:
        return None
    if isinstance(value, _Pointer):
        return _followed(value.scope.get(value.name), depth + 1)
    if isinstance(value, list) and any(isinstance(each, _Pointer | list) for each in value):
        return [_followed(each, depth + 1) for each in value]
    return value


def _vector(args: list[Any]) -> Any:
    """A long one that repeats a value is cut short."""
    if len(args) == 1 and isinstance(args[0], list):
        return list(args[0])
    if not args or isinstance(args[0], list):
        return None if args else []
    return [args[1] if len(args) > 1 else None] * (min(args[0], _LONGEST_FILL) if isinstance(args[0], int) else 1)


def _product(extents: list[Any]) -> int | None:
    return math.prod(extents) if all(type(extent) is int for extent in extents) else None
