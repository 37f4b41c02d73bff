"""The generated function through which Python launches a kernel that has no `main()`."""

import ctypes
import hashlib
import os
import re
import struct
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

from ascendrun.cpp import program
from ascendrun.cpp.bridge.host_calls import Framework
from ascendrun.cpp.building.build import build
from ascendrun.cpp.building.cache import cache_folder, write_whole
from ascendrun.cpp.building.preprocess import Sources
from ascendrun.cpp.entries import Declared
from ascendrun.cpp.product import Product
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.device.soc import Soc
from ascendrun.dtypes import DType
from ascendrun.errors import AscendrunError, BadInput
from ascendrun.runtime import Runtime
from ascendrun.runtime.entry import StoredTiling

ANY_SIZE = (1 << 64) - 1
ADDRESS = "Address{@}"
_CALLER = """{head}
extern "C" void call_the_kernel(const uint64_t* words, uint64_t* sizes)
{{
    using namespace ::ascendrun;
    if (selects_kernel_type) return refuse("ASCENDC_TPL_KERNEL_TYPE_SEL outside an operator project");
    python().struct_bytes = sizes;
    try {{
#line {line} "{path}"
        {call};
    }} catch (const Unwind&) {{
    }}
}}
"""
_ORIGINAL_TYPES = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}


class Caller(NamedTuple):
    head: str  # C++ that includes the kernel
    entry: str
    declared: Declared
    template_args: tuple[str, ...]
    forms: tuple[str, ...]  # for each argument, C++ that makes it from the word at `@`
    defines: tuple[str, ...]
    include: tuple[Path, ...]

    def build(self, soc: Soc) -> Product:
        template = f"<{', '.join(self.template_args)}>" if self.template_args else ""
        arguments = ", ".join(form.replace("@", f"words[{index}]") for index, form in enumerate(self.forms))
        call, path = f"::{self.entry}{template}({arguments})", re.sub(r'["\\]', r"\\\g<0>", self.declared.file)
        text = _CALLER.format(head=self.head, path=path, line=self.declared.line, call=call)
        return build(Sources([as_source(text)], self.defines, self.include, has_host=False), soc)


class Builds:
    """What each caller has given. Errors are kept too, or a sweep would compile it again for every case."""

    def __init__(self) -> None:
        self._known: dict[tuple[Caller, str], Product | AscendrunError] = {}

    def of(self, caller: Caller, soc: Soc) -> Product:
        if (key := (caller, soc.name)) not in self._known:
            try:
                self._known[key] = caller.build(soc)
            except AscendrunError as error:
                self._known[key] = error
        if isinstance(built := self._known[key], AscendrunError):
            raise built
        return built


class StructSizes(NamedTuple):
    """In bytes, of the tiling structs that a kernel read."""

    refused: int  # of one outside the bounds, which stopped the kernel; otherwise 0
    largest: int


def call(
    built: Product,
    runtime: Runtime,
    blocks: int,
    words: Sequence[int],
    framework: Framework,
    bounds: tuple[int, int] = (0, ANY_SIZE),
) -> StructSizes:
    """`bounds` are the least and the most bytes that the kernel's struct may have."""
    sizes = (ctypes.c_uint64 * 4)(*bounds)
    program.launch(
        built, "call_the_kernel", runtime, blocks, [(ctypes.c_uint64 * len(words))(*words), sizes], framework
    )
    return StructSizes(*sizes[2:])


def as_source(text: str) -> Path:
    source = cache_folder() / "callers" / f"{hashlib.sha256(os.fsencode(text)).hexdigest()[:32]}.cpp"
    write_whole(source, text)
    return source


def include_line(path: Path) -> str:
    """`#include` has no escapes, only two kinds of bracket."""
    for opener, closer in ('""', "<>"):
        if not {closer, "\n", "\r"} & set(str(path)):
            return f"#include {opener}{path}{closer}"
    raise BadInput(f'{path}: C++ cannot include a path with a line break, or with both " and >; rename it')


def spell(value: object) -> str:
    return value.c_name if isinstance(value, DType) else str(int(value) if isinstance(value, bool) else value)


def passed(arg: Any, name: str) -> tuple[str, int]:
    """The argument's form, and its word."""
    if isinstance(arg, StoredTiling):
        return "InMemory{@}", arg.address.allocation.address
    if arg is None or isinstance(arg, GlobalAddress):
        return ADDRESS, arg.allocation.address + arg.offset if arg else 0
    if isinstance(arg, Integral):
        return "int64_t(@)", int(arg) % (1 << 64)
    if isinstance(arg, Real):
        return "as_double(@)", int.from_bytes(struct.pack("<d", arg), "little")
    kinds = "arrays, lists of one array or more, numbers, a struct or bytes, and None"
    raise BadInput(f"{name} is of type {type(arg).__name__}; a C++ kernel takes {kinds}")


def type_name(dtype: DType) -> str:
    """As the framework calls it."""
    return "DT_" + _ORIGINAL_TYPES.get(dtype.name, dtype.name.upper())


def type_defines(types: Mapping[str, DType]) -> dict[str, str]:
    defines = {}
    for name, dtype in types.items():
        defines[f"DTYPE_{name.upper()}"] = dtype.c_name
        defines[f"ORIG_DTYPE_{name.upper()}"] = type_name(dtype)
        defines[f"FORMAT_{name.upper()}"] = "FORMAT_ND"
    return defines
