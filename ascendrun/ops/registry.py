"""Finding an operator by name. A folder beside this file that defines `OPERATOR` is a built-in one."""

import importlib
import os

from ascendrun.errors import BadInput
from ascendrun.ops.form import Operator


def operator_names() -> list[str]:
    here = os.path.dirname(__file__)
    return sorted(name for name in os.listdir(here) if os.path.isfile(f"{here}/{name}/__init__.py"))


def find_operator(name: str) -> Operator:
    """A built-in operator, or else the user's at that path."""
    if name not in operator_names():
        if not (os.path.lexists(name) or os.sep in name or name.endswith(".py")):
            raise BadInput(f"unknown operator {name}; choose one of {', '.join(operator_names())}, or give a path")
        from ascendrun.ops.loading import load_operator

        return load_operator(name)
    operator: Operator = importlib.import_module(f"ascendrun.ops.{name}").OPERATOR
    return operator
