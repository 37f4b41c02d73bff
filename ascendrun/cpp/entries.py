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
    is_template: bool = False  # known only after preprocessing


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
    for text in device_texts(sources):
        yield from entries_in(text)


def device_texts(sources: Sources) -> list[bytes]:
    """The first file after preprocessing, once for each way in which the cores see it."""
    texts = preprocess(Compiler.choices()[0], sources, sources.files[0], DEFAULT_SOC).values()
    if all(each.failure for each in texts):
        from ascendrun.cpp.building.diagnostics import compile_error

        raise compile_error(next(iter(texts)).failure)
    return list(dict.fromkeys(each.text for each in texts if not each.failure))


def entries_in(text: bytes) -> Iterator[Declared]:
    from ascendrun.cpp.rewrite.parameter_names import declarations
    from ascendrun.cpp.rewrite.unit import Unit

    for kernel in (kernel for kernel in Unit(text).kernels if kernel.body):
        parts = [[token.text for token in part if token.is_name] for part in declarations(kernel.parameters[1:-1])]
        yield Declared(kernel.name.text, _names(parts), *kernel.name.place, kernel.is_marked("template"))


def _names(parameters: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(words[-1] for words in parameters if words and words != ["void"])
