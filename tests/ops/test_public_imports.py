"""The built-in operators and the examples are written as a user would write them."""

import ast
from pathlib import Path

import pytest

import ascendrun
from ascendrun import ops
from ascendrun.ops._loading.registry import operator_names

FOLDERS = [Path(ops.__file__).with_name(name) for name in operator_names()]
EXAMPLES = [path.parent for path in (Path(__file__).parents[2] / "examples").glob("*/__init__.py")]


def imported_names(folder):
    for path in folder.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from (prefix + alias.name for alias in node.names)


@pytest.mark.parametrize("folder", FOLDERS + EXAMPLES, ids=lambda folder: folder.name)
def test_only_public_names_are_imported(folder):
    public = {"ascendrun.lang", *(f"ascendrun.ops.{name}" for name in ops.__all__)}
    if folder in EXAMPLES:  # a built-in operator leaves the library unloaded, for a quick start
        public |= {f"ascendrun.{name}" for name in ascendrun.__all__}
    built_in = tuple(f"ascendrun.ops.{name}." for name in operator_names())
    ours = {name for name in imported_names(folder) if name.startswith("ascendrun") and not name.startswith(built_in)}
    assert "ascendrun.lang" in ours and ours - public == set()
