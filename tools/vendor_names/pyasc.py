"""The names that pyasc exports, from a checkout of it. Its modules are parsed, not imported."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from ascendrun.device.vendor_names import Name

_PACKAGES = {
    "asc": ("", "language", "language/basic", "language/core", "language/fwk"),
    "asc.adv": ("language/adv",),
    "asc.lib.runtime": ("lib/runtime",),
    "asc.lib.host": ("lib/host",),
}
_INNER_FILES = ("language/core/*.py", "language/fwk/*.py", "runtime/jit.py")
_NOT_INTERFACE = re.compile(r"(?i)_.*|.|.*doc(string|_).*")
# pyasc keeps all enums in one file, so a name tells its feature better than its place does.
_FEATURES = {
    "the Matmul object": r"(?i)matmul|^get_(?!store)\w+_config$|^(T?Cube|Batch|Iterate|Layout|Schedule)",
    "AIPP": r"(?i)aipp|load_?image",
    "C++ pasted into a kernel": r"^inline$",
    "": "",
}


def names_in(checkout: Path) -> dict[Name, str]:
    """`asc.language` stands for the names that only its submodules hold."""
    root = checkout / "python" / "asc"
    modules = {
        module: {name for folder in folders for name in _exported(root / folder / "__init__.py")}
        for module, folders in _PACKAGES.items()
    }
    modules["asc.runtime.config"] = set(_defined(root / "runtime" / "config.py"))
    inner = {name for pattern in _INNER_FILES for path in root.glob(pattern) for name in _defined(path)}
    modules["asc.language"] = inner - modules["asc"]
    return {
        Name(f"{module}.", name): next(feature for feature, pattern in _FEATURES.items() if re.search(pattern, name))
        for module, names in modules.items()
        for name in names
        if not _NOT_INTERFACE.fullmatch(name)
    }


def _exported(path: Path) -> Iterator[str]:
    """What a package defines, or imports by name from its own files."""
    yield from _defined(path)
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and node.level == 1 and node.module:
            yield from (alias.name for alias in node.names if alias.name != "*")


def _defined(path: Path) -> Iterator[str]:
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.Assign) and "TypeVar" not in ast.unparse(node.value):
            yield from (target.id for target in node.targets if isinstance(target, ast.Name))
