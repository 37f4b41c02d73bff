"""Finding an operator by name. Each package in `ops` whose name does not start with `_` is a built-in one."""

import importlib
import os

from ascendrun import ops
from ascendrun.errors import BadInput
from ascendrun.ops._spec.operator import Operator


def operator_names() -> list[str]:
    [folder] = ops.__path__
    return sorted(
        name for name in os.listdir(folder) if name[0] != "_" and os.path.isfile(f"{folder}/{name}/__init__.py")
    )


def find_operator(name: str) -> Operator:
    """A built-in operator, or else the user's at that path."""
    if name not in operator_names():
        if not (os.path.lexists(name) or os.sep in name or name.lower().endswith(".py")):
            raise BadInput(f"unknown operator {name}; choose one of {', '.join(operator_names())}, or give a path")
        from ascendrun.ops._loading.loader import load_operator

        return load_operator(name)
    operator: Operator = importlib.import_module(f"ascendrun.ops.{name}").OPERATOR
    return operator
