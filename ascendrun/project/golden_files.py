"""Finding a project's own golden, and the hooks that go with it. Its files are read here, and not run."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ascendrun.host.reference import UnusableReference
from ascendrun.project.definition import Definition
from ascendrun.project.golden_cases import is_named
from ascendrun.project.layout import Project
from ascendrun.project.reference import DEFAULT_FUNCTION
from ascendrun.project.reference_file import ReferenceFile

_KERNEL_LEVEL = "kernel"  # the others, such as aclnn, have other arguments
_INPUT_HOOKS = ("customize_inputs", "input")


class Hook(NamedTuple):
    file: ReferenceFile
    name: str  # with its class, if it has one


class OwnHooks(NamedTuple):
    golden: Hook
    inputs: Hook | None
    tolerance: Hook | None
    is_registered: bool  # for the vendor's test kit. Otherwise the golden is called as `--reference` is


def golden_file(project: Project) -> Path | None:
    assets = project.folder / "tests" / "assets"
    places = [project.folder / "golden.py", assets / "golden.py", assets.parent / "golden.py"]
    return next((file for file in [*places, *sorted(assets.glob("[!.]*_kernel_golden.py"))] if file.is_file()), None)


def find_hooks(path: Path, definition: Definition) -> OwnHooks:
    """A spec class goes before the older dictionaries."""
    file, beside = ReferenceFile(path), path.with_name("input.py")
    files = [file, ReferenceFile(beside)] if beside.is_file() else [file]
    spec = next(_registered(_assigned(file, "__spec__"), definition), None)
    goldens = [*_members(file, spec, DEFAULT_FUNCTION), *_kernel_functions(file, "__golden__", definition)]
    inputs = [*_members(file, spec, *_INPUT_HOOKS)]
    inputs += [hook for each in files for hook in _kernel_functions(each, "__input__", definition)]
    if not goldens and not file.may_define(DEFAULT_FUNCTION):
        raise UnusableReference(f"{path} {_lack(file, definition)}")
    if file.imports("socket"):
        raise UnusableReference(f"{path} asks a server for its results, so it is not run unless --reference names it")
    golden, tolerance = next(iter(goldens), Hook(file, DEFAULT_FUNCTION)), next(_members(file, spec, "tolerance"), None)
    return OwnHooks(golden, next(iter(inputs), None), tolerance, bool(goldens))


def _lack(file: ReferenceFile, definition: Definition) -> str:
    levels = [level for level, _ in _entries(_assigned(file, "__golden__"))]
    if levels and _KERNEL_LEVEL not in levels:
        return f"has a golden only for {' and '.join(levels)}, whose arguments are not the kernel's"
    return f"registers no golden for {definition.name}, and has no function {DEFAULT_FUNCTION}"


def _kernel_functions(file: ReferenceFile, registry: str, definition: Definition) -> Iterator[Hook]:
    level = dict(_entries(_assigned(file, registry))).get(_KERNEL_LEVEL)
    return (Hook(file, name) for name in _registered(level, definition))


def _members(file: ReferenceFile, spec: str | None, *wanted: str) -> Iterator[Hook]:
    classes = {node.name: node for node in file.tree.body if isinstance(node, ast.ClassDef)}
    family, bound = [classes.pop(spec)] if spec in classes else [], set()
    for each in family:
        bound |= {name for node in each.body for name in _bound_by(node)}
        family += [classes.pop(name) for name in map(ast.unparse, each.bases) if name in classes]
    return (Hook(file, f"{spec}.{name}") for name in wanted if name in bound)


def _bound_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Assign):
        return [ast.unparse(target) for target in node.targets]
    if isinstance(node, ast.AnnAssign):
        return [ast.unparse(node.target)]
    return [node.name] if isinstance(node, ast.FunctionDef) else []


def _assigned(file: ReferenceFile, name: str) -> ast.expr | None:
    return next((getattr(node, "value", None) for node in reversed(file.tree.body) if name in _bound_by(node)), None)


def _entries(node: ast.expr | None) -> list[tuple[str, ast.expr]]:
    pairs = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
    return [(str(key.value), value) for key, value in pairs if isinstance(key, ast.Constant)]


def _registered(node: ast.expr | None, definition: Definition) -> Iterator[str]:
    """The names that a dictionary gives for this operator, in quotes or not."""
    for key, value in _entries(node):
        if is_named(definition, key):
            yield str(value.value) if isinstance(value, ast.Constant) else ast.unparse(value)
