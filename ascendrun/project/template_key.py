"""The keys of a kernel whose entry is a template: what `ASCENDC_TPL_ARGS_DECL` and `ASCENDC_TPL_SEL` declare."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from ascendrun.cpp.headers import INCLUDE
from ascendrun.errors import BadInput, Unsupported
from ascendrun.project.definition import ELEMENT_TYPES

_CALL = re.compile(r"ASCENDC_TPL_(\w+?)_(?:DECL|SEL) *\((.*)\)")
_TIE = re.compile(r"ASCENDC_TPL_(INPUT|OUTPUT) *\( *(\d+) *\)")
_RANGE, _LIST = 0, 1  # how a UINT gives its values; the third way is ranges and then a list
_KINDS_OF_CORE = {0: "0, 1", 1: "1, 0", 4: "0, 1", 5: "1, 0", 6: "1, 1", 7: "1, 2"}


class Argument(NamedTuple):
    kind: str  # UINT, BOOL, DATATYPE and so on
    name: str
    values: Sequence[int]
    bits: int
    tie: tuple[str, int] | None = None  # INPUT or OUTPUT and its number: that tensor decides the value

    def encode(self, value: int) -> int:
        return self.values.index(value) if self.kind == "UINT" else value


class Selection(NamedTuple):
    values: Mapping[str, Sequence[int]]
    kind_of_core: int | None
    struct: str | None


class Instance(NamedTuple):
    """What one key stands for."""

    arguments: tuple[str, ...]  # in C++
    cores: str | None  # as for `__mix__`
    struct: str | None


class TemplateKeys:
    """`tied` gives the name of the type and of the format that each tensor has in this build."""

    def __init__(self, declared: str, selected: str, tied: Mapping[tuple[str, int], tuple[str, str]]) -> None:
        self._arguments = [_argument(kind, words) for kind, words in _calls(declared)]
        self._selections = [self._selection(_calls(", ".join(words)), tied) for _, words in _calls(selected)]

    def keys(self) -> Iterator[int]:
        for selection in self._selections:
            for values in product(*(selection.values[argument.name] for argument in self._arguments)):
                key = 0
                for argument, value in reversed(list(zip(self._arguments, values, strict=True))):
                    key = key << argument.bits | argument.encode(value)
                yield key

    def instance(self, key: int) -> Instance | None:
        """None if no selection has the key."""
        values, rest = self._decode(key)
        for selection in self._selections:
            if not rest and all(value in selection.values[name] for name, value in values.items()):
                shared = [values[each.name] for each in self._arguments if each.kind == "KERNEL_TYPE"]
                kind = shared[0] if shared else selection.kind_of_core
                arguments = tuple(_spell(each, values[each.name]) for each in self._arguments)
                return Instance(arguments, None if kind is None else _KINDS_OF_CORE.get(kind), selection.struct)
        return None

    def explain(self, key: int) -> str:
        values, rest = self._decode(key)
        parts = [f"{name}={'none of its values' if value < 0 else value}" for name, value in values.items()]
        return ", ".join(parts + ["bits that no argument has"] * bool(rest))

    def _decode(self, key: int) -> tuple[dict[str, int], int]:
        values = {}
        for argument in self._arguments:
            key, code = divmod(key, 1 << argument.bits)
            is_index = argument.kind == "UINT"
            values[argument.name] = (
                code if not is_index else argument.values[code] if code < len(argument.values) else -1
            )
        return values, key

    def _selection(
        self, calls: Sequence[tuple[str, list[str]]], tied: Mapping[tuple[str, int], tuple[str, str]]
    ) -> Selection:
        given = {words[0]: words[1:] for _, words in calls if words}
        values = {}
        for each in self._arguments:
            if each.name not in given:
                raise BadInput(f"an ASCENDC_TPL_ARGS_SEL gives no values for {each.name}")
            numbers = _numbers(given[each.name])
            numbers = _expanded(numbers) if each.kind == "UINT" else numbers
            if strangers := sorted({*numbers} - {*each.values}):
                raise BadInput(
                    f"an ASCENDC_TPL_ARGS_SEL gives {each.name} the value {strangers[0]}, which is not declared"
                )
            wanted = _codes().get(tied[each.tie][each.kind == "FORMAT"]) if each.tie in tied and each.tie else None
            values[each.name] = [number for number in numbers if wanted in (None, number)]
        others = dict(calls)
        kinds = _numbers(others.get("KERNEL_TYPE", []))
        return Selection(values, kinds[0] if kinds else None, next(iter(others.get("TILING_STRUCT", [])), None))


def split_arguments(text: str) -> list[str]:
    """At the commas that no parenthesis encloses."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _calls(text: str) -> list[tuple[str, list[str]]]:
    found = (_CALL.fullmatch(part.rstrip("; ")) for part in split_arguments(text))
    return [(each[1], split_arguments(each[2])) for each in found if each]


def _argument(kind: str, words: Sequence[str]) -> Argument:
    numbers = _numbers(words[1:])
    if kind == "UINT":
        return Argument(kind, words[0], _expanded(numbers[1:]), bits=numbers[0])
    tie = next(((found[1], int(found[2])) for found in map(_TIE.fullmatch, words) if found), None)
    return Argument(kind, words[0], numbers, 1 if kind == "BOOL" else 8, tie)


def _numbers(words: Sequence[str]) -> list[int]:
    """Like the vendor's build, this sees macros but passes over the names of constants."""
    numbers = []
    for word in (word for word in words if not _TIE.fullmatch(word)):
        plain = word.rpartition("::")[2].strip("() ").removeprefix("C_")
        literal = re.fullmatch(r"(0[xX][0-9a-fA-F]+|\d+)[uUlL]*", plain)
        if literal:
            numbers.append(int(literal[1], 16 if literal[1][:2].lower() == "0x" else 10))
        elif (code := {"false": 0, "true": 1, **_codes()}.get(plain)) is not None:
            numbers.append(code)
    return numbers


def _expanded(numbers: Sequence[int]) -> list[int]:
    if len(numbers) < 2:
        raise BadInput("a UINT template argument needs UI_LIST, UI_RANGE or UI_MIX, and then numbers or macros")
    way, count, *rest = numbers
    if way == _LIST:
        return [count, *rest]
    bounds = zip(rest[: 2 * count : 2], rest[1 : 2 * count : 2], strict=False)
    return [value for low, high in bounds for value in range(low, high + 1)] + rest[2 * count :] * (way != _RANGE)


@cache
def _codes() -> dict[str, int]:
    text = (INCLUDE / "ascendrun" / "tensor_codes.h").read_text("ascii")
    return {name: int(code) for name, code in re.findall(r"#define (\w+) (\d+)", text)}


def _spell(argument: Argument, value: int) -> str:
    if argument.kind != "DATATYPE":
        return str(value)
    name = next((name for name, code in _codes().items() if code == value and name.startswith("DT_")), str(value))
    if name not in ELEMENT_TYPES:
        raise Unsupported(f"the element type {name} is not simulated")
    return ELEMENT_TYPES[name].c_name
