"""Imports run one way, so that the device knows nothing of who listens to it or drives it."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "ascendrun"
# A part may import those of later rows, and none of its own row.
LAYERS = [
    {"__main__", "__init__"},
    {"cli"},
    {"api", "pyasc"},
    {"host"},
    {"ops"},
    {"cpp"},
    {"lang"},
    {"runtime"},
    {"sanitizer", "profiler"},
    {"device"},
    {"report"},
    {"dtypes"},
    {"errors"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, _, rest = (prefix + alias.name).partition(".")
                if package == "ascendrun" and rest.split(".")[0] in DEPTH:
                    yield rest.split(".")[0]


def test_imports_run_downwards():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {imported}"
        for path in PACKAGE.rglob("*.py")
        for part in [path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for imported in imported_parts(path)
        if imported != part and DEPTH[imported] <= DEPTH[part] and "templates" not in path.parts
    ]
    assert upward == []
