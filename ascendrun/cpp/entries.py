"""Finding a kernel's parameters before anything is built."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ascendrun.cpp.building.preprocess import Sources, preprocess
from ascendrun.cpp.toolchain.compiler import Compiler
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.errors import BadInput

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DEFINITION = re.compile(r"__global__[^;{}]*?\bvoid\s+(\w+)\s*\(([^()]*)\)\s*\{")


class Declared(NamedTuple):
    name: str
    parameter_names: Sequence[str]
    file: str
    line: int


def find_entry(sources: Sources, entry: str) -> Declared:
    """One that is written out in the file is found without a compiler, which most commands do not need."""
    (path,) = sources.files
    others: dict[str, None] = {}
    for entries in (_as_written(path), _after_macros(sources)):
        for each in entries:
            if each.name == entry.rpartition("::")[2]:
                return each
            others[each.name] = None
    raise BadInput(f"{path} defines no __global__ function {entry}" + (f"; it has {', '.join(others)}" * bool(others)))


def _as_written(path: Path) -> Iterator[Declared]:
    try:
        text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), path.read_text("latin-1"))
    except OSError as error:
        raise BadInput(f"{path}: {(error.strerror or 'cannot be read').lower()}") from None
    for each in _DEFINITION.finditer(text):
        parts = [re.findall(r"\w+", part) for part in re.sub(r"<[^<>]*>", "", each[2]).split(",")]
        if not any(len(words) == 1 and words[0].isupper() and words != ["GM_ADDR"] for words in parts):  # a macro
            yield Declared(each[1], _names(parts), str(path), text.count("\n", 0, each.start(1)) + 1)


def _after_macros(sources: Sources) -> Iterator[Declared]:
    from ascendrun.cpp.building.diagnostics import compile_error
    from ascendrun.cpp.rewrite.parameter_names import declarations
    from ascendrun.cpp.rewrite.unit import Unit

    texts = preprocess(Compiler.choices()[0], sources, sources.files[0], DEFAULT_SOC).values()
    if all(each.failure for each in texts):
        raise compile_error(next(iter(texts)).failure)
    for kernel in (kernel for each in dict.fromkeys(texts) for kernel in Unit(each.text).kernels if kernel.body):
        parts = [[token.text for token in part if token.is_name] for part in declarations(kernel.parameters[1:-1])]
        yield Declared(kernel.name.text, _names(parts), *kernel.name.place)


def _names(parameters: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(words[-1] for words in parameters if words and words != ["void"])
