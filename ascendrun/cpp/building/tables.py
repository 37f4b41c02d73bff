"""The variables that a source places in global memory with `__gm__`, and where they lie in its build."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascendrun.cpp.product import Table
from ascendrun.cpp.rewrite.tokens import Token, text_at
from ascendrun.cpp.rewrite.unit import Unit
from ascendrun.cpp.toolchain.compiler import Compiler
from ascendrun.errors import BadInput
from ascendrun.runtime.isolate import run_command

# Address, size, kind and name of a data symbol. g++ may number a function's static variables.
_SYMBOL = re.compile(r"^([0-9a-f]+) ([0-9a-f]+) [BbDdRruVv] (?:.*::)?(\w+)(?:\.\d+)?$", re.MULTILINE)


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
        if token.text != "__gm__":
            continue
        first = end = index
        while text_at(tokens, end) == "::" or (end < len(tokens) and tokens[end].is_name):
            end += 1
        while first and tokens[first - 1].is_name:
            first -= 1
        if text_at(tokens, end) in ("[", "=", "{", ";") and text_at(tokens, first - 1) not in ("(", ",", "=", "<"):
            yield tokens[end - 1].text, any(each.text in ("const", "constexpr") for each in tokens[first:end])
