"""A C++ kernel with no `main()`, launched from Python through a generated function that calls it."""

import copy
import ctypes
import hashlib
import os
import re
import struct
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from ascendrun.cpp import program
from ascendrun.cpp.building.build import build
from ascendrun.cpp.building.cache import cache_folder, write_whole
from ascendrun.cpp.building.preprocess import Sources
from ascendrun.cpp.entries import find_entry
from ascendrun.cpp.product import Product
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.device.soc import Soc
from ascendrun.dtypes import DType
from ascendrun.errors import AscendrunError, BadInput, Unsupported
from ascendrun.runtime import Runtime
from ascendrun.runtime.entry import StoredTiling, Variant
from ascendrun.runtime.launch import subscripted

_CALLER = """#include "ascendrun/entry.h"
#include {header}
extern "C" void call_the_kernel(const uint64_t* words, uint64_t* sizes)
{{
    using namespace ::ascendrun;
    if (selects_kernel_type) return refuse("ASCENDC_TPL_KERNEL_TYPE_SEL");
    python().struct_bytes = sizes;
    try {{
#line {line} "{path}"
        {call};
    }} catch (const Unwind&) {{
    }}
}}
"""
_UNDECLARED_TYPE = re.compile(r"'((?:ORIG_)?DTYPE_\w+)'")
_ANY_SIZE = (1 << 64) - 1
_ORIGINAL_TYPES = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}


class CppKernel:
    """The `__global__` function `entry` of a source file. It is compiled when first launched, for each set of types."""

    is_native = True

    def __init__(
        self,
        path: str | os.PathLike[str],
        entry: str,
        *,
        defines: Mapping[str, object] | None = None,
        include: Sequence[str | os.PathLike[str]] = (),
    ) -> None:
        self.path, self.entry = Path(path).absolute(), entry
        self.name = entry
        self._defines = {name: _spell(value) for name, value in (defines or {}).items()}
        self._include = tuple(Path(folder).absolute() for folder in include)
        defined = [f"{name}={value}" for name, value in self._defines.items()]
        self._declared = find_entry(Sources([self.path], defined, self._include, has_host=False), entry)
        self.parameter_names = self._declared.parameter_names
        self._variant = Variant()
        self._builds: dict[object, Product | AscendrunError] = {}

    def variant(self, tiling_key: int | None = None, template_args: Sequence[object] = ()) -> "CppKernel":
        """The same kernel, with the key that TILING_KEY_IS sees or with the entry's template arguments."""
        chosen = copy.copy(self)
        chosen._variant = Variant(tiling_key, template_args)
        return chosen

    def __getitem__(self, where: Any) -> Callable[..., Any]:
        return subscripted(self, where)

    def bind(self, variant: Variant) -> "CppKernel":
        """A launch that names neither a key nor template arguments keeps those of `variant()`."""
        bound, is_named = copy.copy(self), variant.tiling_key is not None or variant.template_args
        bound._variant = variant if is_named else self._variant._replace(types=variant.types)
        return bound

    def check_arguments(self, arguments: Sequence[str]) -> None:
        if len(arguments) != len(self.parameter_names):
            raise BadInput(
                f"{self._declared.file}:{self._declared.line}: {self.entry} takes ({', '.join(self.parameter_names)}), "
                f"but is launched with ({', '.join(arguments)})"
            )

    def start(self, runtime: Runtime, blocks: int, args: Sequence[Any]) -> None:
        self.check_arguments([f"argument {number + 1}" for number in range(len(args))])
        named = dict(zip(self.parameter_names, args, strict=True))
        tilings = [arg for arg in args if isinstance(arg, StoredTiling)]
        tiling = tilings[0] if tilings else None
        if len(tilings) > 1:
            raise Unsupported("a launch of a C++ kernel with more than one struct is not simulated")
        # The least and the most bytes that the kernel's struct may have. Plain bytes can be longer than it.
        bounds = (0, _ANY_SIZE) if tiling is None else (tiling.nbytes if tiling.struct_name else 0, tiling.nbytes)
        sizes = (ctypes.c_uint64 * 3)(*bounds)
        passed = [_pass(arg, name) for arg, name in zip(args, self.parameter_names, strict=True)]
        types = {name: arg.dtype for name, arg in named.items() if isinstance(arg, GlobalAddress)}
        built = self._build(runtime.soc, [form for form, _ in passed], _type_defines({**self._variant.types, **types}))
        words = (ctypes.c_uint64 * len(passed))(*(word for _, word in passed))
        program.launch(built, "call_the_kernel", runtime, blocks, [words, sizes], self._variant.tiling_key)
        if tiling and sizes[2]:
            given = f"{tiling.struct_name or 'the tiling'} has {tiling.nbytes} bytes in Python"
            raise BadInput(f"{given}, but {sizes[2]} in {self.path}; the fields differ")

    def _build(self, soc: Soc, forms: Sequence[str], types: Mapping[str, str]) -> Product:
        tiling_key, template_args, _ = self._variant
        template = f"<{', '.join(map(_spell, template_args))}>" if template_args else ""
        arguments = ", ".join(form.replace("@", f"words[{index}]") for index, form in enumerate(forms))
        call, path = f"::{self.entry}{template}({arguments})", re.sub(r'["\\]', r"\\\g<0>", self._declared.file)
        text = _CALLER.format(header=_header_name(self.path), path=path, line=self._declared.line, call=call)
        keyed = {} if tiling_key is None else {"TILING_KEY_VAR": f"{tiling_key}ULL"}
        defines = tuple(f"{name}={value}" for name, value in {**types, **keyed, **self._defines}.items())
        key = (text, defines, soc.name)
        if key not in self._builds:
            caller = cache_folder() / "callers" / f"{hashlib.sha256(os.fsencode(text)).hexdigest()[:32]}.cpp"
            write_whole(caller, text)
            try:
                self._builds[key] = build(Sources([caller], defines, self._include, has_host=False), soc)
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
        remedy = f'give it as CppKernel(..., defines={{"{missing[1]}": ...}})'
        return BadInput(f"{error}\n{advice}; {remedy}").at(error.diagnostics)


def _header_name(path: Path) -> str:
    """`#include` has no escapes, only two kinds of bracket."""
    for opener, closer in ('""', "<>"):
        if not {closer, "\n", "\r"} & set(str(path)):
            return f"{opener}{path}{closer}"
    raise BadInput(f'{path}: C++ cannot include a path with a line break, or with both " and >; rename it')


def _spell(value: object) -> str:
    return value.c_name if isinstance(value, DType) else str(int(value) if isinstance(value, bool) else value)


def _pass(arg: Any, name: str) -> tuple[str, int]:
    """C++ that makes the argument from the word at `@`, and that word."""
    if isinstance(arg, StoredTiling):
        return "InMemory{@}", arg.address.allocation.address
    if arg is None or isinstance(arg, GlobalAddress):
        return "Address{@}", arg.allocation.address + arg.offset if arg else 0
    if isinstance(arg, Integral):
        return "int64_t(@)", int(arg) % (1 << 64)
    if isinstance(arg, Real):
        return "as_double(@)", int.from_bytes(struct.pack("<d", arg), "little")
    kinds = "arrays, lists of one array or more, numbers, a struct or bytes, and None"
    raise BadInput(f"{name} is of type {type(arg).__name__}; a C++ kernel takes {kinds}")


def _type_defines(types: Mapping[str, DType]) -> dict[str, str]:
    defines = {}
    for name, dtype in types.items():
        defines[f"DTYPE_{name.upper()}"] = dtype.c_name
        defines[f"ORIG_DTYPE_{name.upper()}"] = "DT_" + _ORIGINAL_TYPES.get(dtype.name, dtype.name.upper())
        defines[f"FORMAT_{name.upper()}"] = "FORMAT_ND"
    return defines
