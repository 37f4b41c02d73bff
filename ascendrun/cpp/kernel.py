"""A C++ kernel with no `main()`, launched from Python through a generated function that calls it."""

import copy
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ascendrun.cpp.bridge.host_calls import Framework
from ascendrun.cpp.building.preprocess import Sources
from ascendrun.cpp.caller import ANY_SIZE, Builds, Caller, call, include_line, passed, spell, type_defines
from ascendrun.cpp.entries import find_entry
from ascendrun.cpp.product import Product
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.device.soc import Soc
from ascendrun.errors import BadInput, Unsupported
from ascendrun.runtime import Runtime
from ascendrun.runtime.entry import StoredTiling, Variant
from ascendrun.runtime.launch import subscripted

_UNDECLARED_TYPE = re.compile(r"'((?:ORIG_)?DTYPE_\w+)'")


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
        self._defines = {name: spell(value) for name, value in (defines or {}).items()}
        self._include = tuple(Path(folder).absolute() for folder in include)
        defined = [f"{name}={value}" for name, value in self._defines.items()]
        self._declared = find_entry(Sources([self.path], defined, self._include, has_host=False), entry)
        self.parameter_names = self._declared.parameter_names
        self._variant = Variant()
        self._builds = Builds()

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
        bound._variant = variant if is_named else self._variant._replace(types=variant.types, defines=variant.defines)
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
        # Plain bytes can be longer than the kernel's struct.
        bounds = (0, ANY_SIZE) if tiling is None else (tiling.nbytes if tiling.struct_name else 0, tiling.nbytes)
        pairs = [passed(arg, name) for arg, name in zip(args, self.parameter_names, strict=True)]
        types = {name: arg.dtype for name, arg in named.items() if isinstance(arg, GlobalAddress)}
        built = self._build(runtime.soc, [form for form, _ in pairs], type_defines({**self._variant.types, **types}))
        sizes = call(built, runtime, blocks, [word for _, word in pairs], Framework(self._variant.tiling_key), bounds)
        if tiling and sizes.refused:
            given = f"{tiling.struct_name or 'the tiling'} has {tiling.nbytes} bytes in Python"
            raise BadInput(f"{given}, but {sizes.refused} in {self.path}; the fields differ")

    def _build(self, soc: Soc, forms: Sequence[str], types: Mapping[str, str]) -> Product:
        tiling_key, template_args, _, launch_defines = self._variant
        keyed = {} if tiling_key is None else {"TILING_KEY_VAR": f"{tiling_key}ULL"}
        macros = {**types, **keyed, **self._defines, **launch_defines}
        head = f'#include "ascendrun/entry.h"\n{include_line(self.path)}'
        template, defines = tuple(map(spell, template_args)), tuple(f"{x}={spell(macros[x])}" for x in macros)
        try:
            return self._builds.of(
                Caller(head, self.entry, self._declared, template, (*forms,), defines, self._include), soc
            )
        except BadInput as error:
            raise self._with_advice(error) from None

    def _with_advice(self, error: BadInput) -> BadInput:
        """The framework names these macros after an operator's definition, which may differ from its parameters."""
        if not (missing := _UNDECLARED_TYPE.search(str(error))):
            return error
        advice = f"{missing[1]} is named after no array among ({', '.join(self.parameter_names)})"
        remedy = f'give it as CppKernel(..., defines={{"{missing[1]}": ...}})'
        return BadInput(f"{error}\n{advice}; {remedy}").at(error.diagnostics)
