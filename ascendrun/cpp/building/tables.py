"""The variables that a source places in global memory with `__gm__`, and where they lie in its build."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascendrun.cpp.product import Table
from ascendrun.cpp.rewrite.tokens import Token, closing, text_at
from ascendrun.cpp.rewrite.unit import Unit
from ascendrun.cpp.toolchain.compiler import Compiler
from ascendrun.errors import BadInput
from ascendrun.runtime.isolate import run_command

# Address, size, kind and name of a data symbol. g++ may number a function's static variables.
_SYMBOL = re.compile(r"^([0-9a-f]+) ([0-9a-f]+) [BbDdRruVv] (?:.*::)?(\w+)(?:<.*>|\.\d+)?$", re.MULTILINE)
_DECLARATOR = re.compile(r"(?:[\w: ]* )?(\w+)")


def tables_in(compiler: Compiler, built: Path, part: int, units: Sequence[Unit]) -> list[Table]:
    declared = {name: is_constant for unit in units for name, is_constant in _variables(unit.tokens)}
    if not declared:
        return []
    tool = compiler.find_tool("nm")
    if tool is None:
        raise BadInput(f"finding the table {next(iter(declared))} in global memory needs nm; install binutils")
    symbols = _SYMBOL.findall(os.fsdecode(run_command([tool, "-S", "-C", str(built)]).output))
    found = {int(offset, 16): (name, int(size, 16)) for offset, size, name in symbols if name in declared}
    return [Table(name, part, offset, size, declared[name]) for offset, (name, size) in found.items() if size]


def _variables(tokens: Sequence[Token]) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is constant. Pointers and references to global memory lie elsewhere."""
    for index, token in enumerate(tokens):
        if token.text == "__gm__":
            first = index
            while first and tokens[first - 1].is_name:
                first -= 1
            if text_at(tokens, first - 1) not in ("(", ",", "=", "<"):  # as in a cast, a parameter or an alias
                words = _declaration(tokens, first)
                is_constant = bool({"const", "constexpr"}.intersection(words))
                for declarator in " ".join(words).split(","):
                    if named := _DECLARATOR.fullmatch(declarator.partition("=")[0].strip()):
                        yield named[1], is_constant


def _declaration(tokens: Sequence[Token], at: int) -> list[str]:
    """Its words, without attributes and what is in brackets. A function's has none."""
    words, angles = [], 0
    while (text := text_at(tokens, at)) not in ("", ";", ")", "}"):
        if text in ("alignas", "__attribute__") and text_at(tokens, at + 1) == "(":
            at = closing(tokens, at + 1)
        elif text == "(" and not angles and "=" not in words:
            return []
        elif text in ("(", "[", "{"):
            at = closing(tokens, at)
        elif text in ("<", ">") and "=" not in words:
            angles += 1 if text == "<" else -1
        elif angles <= 0:
            words.append(text)
        at += 1
    return words
