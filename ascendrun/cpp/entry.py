"""A C++ kernel with no `main()`, launched from Python through a generated function that calls it."""

import copy
import ctypes
import hashlib
import os
import re
import struct
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from ascendrun.cpp import program
from ascendrun.cpp.build import Sources, build
from ascendrun.cpp.cache import cache_folder, write_whole
from ascendrun.device.soc import Soc
from ascendrun.device.tensors import GlobalAddress
from ascendrun.dtypes import DType
from ascendrun.errors import AscendrunError, BadInput, Unsupported
from ascendrun.lang import Struct
from ascendrun.runtime import Runtime, Stream
from ascendrun.runtime.arrays import launch_with_defaults

_CALLER = """#include "ascendrun/entry.h"
#include {header}
extern "C" void call_the_kernel(const uint64_t* words, uint64_t* sizes)
{{
    using namespace ::ascendrun;
    if (selects_kernel_type) return refuse("ASCENDC_TPL_KERNEL_TYPE_SEL", Site::here());
    struct_bytes = sizes;
    try {{
#line {line} "{path}"
        {call};
    }} catch (const Unwind&) {{
    }}
}}
"""
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_UNDECLARED_TYPE = re.compile(r"'((?:ORIG_)?DTYPE_\w+)'")
_ORIGINAL_TYPES = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}


class CppKernel:
    """The `__global__` function `entry` of a source file. It is compiled when first launched, for each set of types."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        entry: str,
        *,
        defines: Mapping[str, object] | None = None,
        include: Sequence[str | os.PathLike[str]] = (),
    ) -> None:
        self.path, self.entry = Path(path).absolute(), entry
        self.parameter_names, self._line = _declaration(self.path, entry)
        self._defines = {name: _spell(value) for name, value in (defines or {}).items()}
        self._include = tuple(Path(folder).absolute() for folder in include)
        self._tiling_key: int | None = None
        self._template_args: Sequence[object] = ()
        self._builds: dict[object, Path | AscendrunError] = {}

    def variant(self, tiling_key: int | None = None, template_args: Sequence[object] = ()) -> "CppKernel":
        """The same kernel, with the key that TILING_KEY_IS sees or with the entry's template arguments."""
        chosen = copy.copy(self)
        chosen._tiling_key, chosen._template_args = tiling_key, template_args
        return chosen

    def __getitem__(self, where: int | tuple[int, Stream]) -> Callable[..., Any]:
        if isinstance(where, Integral):
            return partial(launch_with_defaults, self.start, self.parameter_names, int(where))
        if not (isinstance(where, tuple) and len(where) == 2 and isinstance(where[1], Stream)):
            raise BadInput(f"launch it as {self.entry}[blocks](...), or with [blocks, stream]")
        return lambda *args: self.start(where[1].runtime, where[0], args)

    def start(self, runtime: Runtime, blocks: int, args: Sequence[Any]) -> None:
        names = self.parameter_names
        if len(args) != len(names):
            raise BadInput(f"{self.path}:{self._line}: {self.entry} takes ({', '.join(names)}), but gets {len(args)}")
        structs = [arg for arg in args if isinstance(arg, Struct)]
        if len(structs) > 1:
            raise Unsupported("a launch of a C++ kernel with more than one struct is not simulated")
        data = Struct.pack(structs[0]) if structs else b""
        stored = runtime.malloc(len(data), "tiling") if data else None
        sizes = (ctypes.c_uint64 * 2)(len(data), 0)
        try:
            if stored:
                runtime.memcpy_to_device(stored, data)
            passed = [_pass(arg, name, stored) for arg, name in zip(args, names, strict=True)]
            built = self._build(runtime.soc, [form for form, _ in passed], _type_defines(names, args))
            words = (ctypes.c_uint64 * len(passed))(*(word for _, word in passed))
            program.launch(built, "call_the_kernel", runtime, blocks, [words, sizes], self._tiling_key)
        finally:
            if stored:
                runtime.free(stored)
        if sizes[1]:
            name = type(structs[0]).__name__
            raise BadInput(f"{name} has {len(data)} bytes in Python, but {sizes[1]} in {self.path}; the fields differ")

    def _build(self, soc: Soc, forms: Sequence[str], types: Mapping[str, str]) -> Path:
        template = f"<{', '.join(map(_spell, self._template_args))}>" if self._template_args else ""
        arguments = ", ".join(form.replace("@", f"words[{index}]") for index, form in enumerate(forms))
        call, path = f"::{self.entry}{template}({arguments})", re.sub(r'["\\]', r"\\\g<0>", str(self.path))
        text = _CALLER.format(header=_header_name(self.path), path=path, line=self._line, call=call)
        keyed = {} if self._tiling_key is None else {"TILING_KEY_VAR": f"{self._tiling_key}ULL"}
        defines = tuple(f"{name}={value}" for name, value in {**types, **keyed, **self._defines}.items())
        key = (text, defines, soc.name)
        if key not in self._builds:
            caller = cache_folder() / "callers" / f"{hashlib.sha256(os.fsencode(text)).hexdigest()[:32]}.cpp"
            write_whole(caller, text)
            try:
                self._builds[key] = build(Sources([caller], defines, self._include), soc)
            except AscendrunError as error:  # kept, or a sweep would compile it again for every case
                self._builds[key] = self._with_advice(error)
        if isinstance(built := self._builds[key], AscendrunError):
            raise built
        return built

    def _with_advice(self, error: AscendrunError) -> AscendrunError:
        """The framework names these macros after an operator's definition, which may differ from its parameters."""
        missing = _UNDECLARED_TYPE.search(str(error))
        if not (missing and isinstance(error, BadInput)):
            return error
        advice = f"{missing[1]} is named after no array among ({', '.join(self.parameter_names)})"
        return BadInput(f'{error}\n{advice}; give it as CppKernel(..., defines={{"{missing[1]}": ...}})')


def _header_name(path: Path) -> str:
    """`#include` has no escapes, only two kinds of bracket."""
    for opener, closer in ('""', "<>"):
        if not {closer, "\n", "\r"} & set(str(path)):
            return f"{opener}{path}{closer}"
    raise BadInput(f'{path}: C++ cannot include a path with a line break, or with both " and >; rename it')


def _declaration(path: Path, entry: str) -> tuple[tuple[str, ...], int]:
    """The names of the entry's parameters, and its line."""
    try:
        text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), path.read_text("latin-1"))
    except OSError as error:
        raise BadInput(f"{path}: {(error.strerror or 'cannot be read').lower()}") from None
    found = list(re.finditer(r"__global__[^;{}]*?\bvoid\s+(\w+)\s*\(([^()]*)\)\s*\{", text))
    for each in found:
        if each[1] == entry.rpartition("::")[2]:
            parameters = re.sub(r"<[^<>]*>", "", each[2]).split(",")
            names = [words[-1] for part in parameters if (words := re.findall(r"\w+", part)) and words != ["void"]]
            return tuple(names), text.count("\n", 0, each.start(1)) + 1
    others = f"; it has {', '.join(each[1] for each in found)}" if found else ""
    raise BadInput(f"{path} defines no __global__ function {entry}{others}")


def _spell(value: object) -> str:
    return value.c_name if isinstance(value, DType) else str(int(value) if isinstance(value, bool) else value)


def _pass(arg: Any, name: str, stored: GlobalAddress | None) -> tuple[str, int]:
    """C++ that makes the argument from the word at `@`, and that word."""
    if isinstance(arg, Struct) and stored:
        return "InMemory{@}", stored.allocation.address
    if arg is None or isinstance(arg, GlobalAddress):
        return "Address{@}", arg.allocation.address + arg.offset if arg else 0
    if isinstance(arg, Integral):
        return "int64_t(@)", int(arg) % (1 << 64)
    if isinstance(arg, Real):
        return "as_double(@)", int.from_bytes(struct.pack("<d", arg), "little")
    raise BadInput(f"{name} is of type {type(arg).__name__}; a C++ kernel takes arrays, numbers, a struct and None")


def _type_defines(names: Sequence[str], args: Sequence[Any]) -> dict[str, str]:
    defines = {}
    for name, arg in zip(names, args, strict=True):
        if isinstance(arg, GlobalAddress):
            defines[f"DTYPE_{name.upper()}"] = arg.dtype.c_name
            defines[f"ORIG_DTYPE_{name.upper()}"] = "DT_" + _ORIGINAL_TYPES.get(arg.dtype.name, arg.dtype.name.upper())
            defines[f"FORMAT_{name.upper()}"] = "FORMAT_ND"
    return defines
