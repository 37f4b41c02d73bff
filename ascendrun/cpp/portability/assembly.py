"""Reading what a compiler made of a source: which symbols each line refers to, and where it computes with doubles."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ascendrun.cpp.rewrite.tokens import Place, unescape

# Stands among a line's symbols for an instruction that computes with a double, or converts one.
DOUBLE = "<double>"

_PREFIX = "_" if sys.platform == "darwin" else ""
_LABEL = re.compile(rf"\n{_PREFIX}([A-Za-z_][\w$.]*):")
_ALIAS = re.compile(rf"\n\s*\.set\s+{_PREFIX}([\w$.]+),\s*{_PREFIX}([\w$.]+)")
_FILE = re.compile(r'\n\s*\.file\s+(\d+)(?: "((?:[^"\\]|\\.)*)")? "((?:[^"\\]|\\.)*)"')
_LINE = re.compile(
    r"""^\s+(?: \.loc \s+ (?P<file>\d+) \s+ (?P<line>\d+)
    | (?P<double> v?(?:add|sub|mul|div|sqrt|min|max|u?comi|cmp\w*|f?n?m(?:add|sub)\d+)sd\b | v?cvt\w*sd\w*  # x86-64
                | (?:f(?!mov)\w+|[su]cvtf) \s [^\n/]* \bd\d+\b )  # AArch64
    | (?: call\w* | bl ) \s+ \*? (?P<callee>[\w$.]+)
    | (?: [a-z]\w* | \.quad | \.xword ) \s [^\n#"]*? \b_?(?P<named>_Z[\w$.]+) )""",
    re.MULTILINE | re.VERBOSE,
)
_NOWHERE = ("", 0)


class Use(NamedTuple):
    place: Place
    symbol: str


class Definition:
    """A function, or data that may point to functions."""

    def __init__(self, symbol: str, text: str, unit: "_Unit") -> None:
        self.symbol = symbol
        self.unit = unit
        self._text = text

    @cached_property
    def place(self) -> Place:
        found = re.search(r"\.loc\s+(\d+)\s+(\d+)", self._text)
        return (self.unit.files.get(found[1], ""), int(found[2])) if found else _NOWHERE

    @cached_property
    def uses(self) -> list[Use]:
        uses, place = [], _NOWHERE
        for found in _LINE.finditer(self._text.partition(".cfi_endproc")[0]):
            if found["line"]:
                place = (self.unit.files.get(found["file"], ""), int(found["line"])) if found["line"] != "0" else place
            else:
                symbol = DOUBLE if found["double"] else found["named"] or found["callee"].removeprefix(_PREFIX)
                uses.append(Use(place, symbol))
        return uses


class _Unit:
    def __init__(self, text: str, paths: dict[str, str]) -> None:
        self.files = {
            number: paths.get(os.path.abspath(os.path.join(unescape(folder), unescape(name))), "")
            for number, folder, name in _FILE.findall(text)
        }
        _, *parts = _LABEL.split(text)
        self.definitions = {
            name: Definition(name, body, self) for name, body in zip(parts[::2], parts[1::2], strict=True)
        }
        self.definitions |= {a: self.definitions[b] for a, b in _ALIAS.findall(text) if b in self.definitions}


class Assembly:
    def __init__(self, texts: Sequence[str], files: Iterable[str]) -> None:
        """Places are in `files`, as those are spelled, or else in no file."""
        paths = {os.path.abspath(file): file for file in files}
        self._units = [_Unit(text, paths) for text in texts]

    @property
    def definitions(self) -> list[Definition]:
        return [*{each: None for unit in self._units for each in unit.definitions.values()}]

    def used_by(self, user: Definition) -> Iterator[tuple[Place, Definition]]:
        for place, symbol in user.uses:
            unit = next((each for each in (user.unit, *self._units) if symbol in each.definitions), None)
            if unit:
                yield place, unit.definitions[symbol]
