"""The instruction set. Each family is a module of rows that register themselves in `table`."""

import pkgutil
from importlib import import_module

from ascendrun.device.isa.parameters import API_TYPES
from ascendrun.device.isa.table import CALLS, Call

# Most kernels need only these, so they are tried before the rest is imported.
_COMMON_FAMILIES = ("system", "copy", "arithmetic", "cast", "sync", "fill", "compare")


def load_all() -> None:
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        import_module(module.name)


def find(python_name: str) -> Call | type | None:
    """The call, struct or enum of this name, importing no more families than it takes."""
    for family in (*_COMMON_FAMILIES, None):
        if found := CALLS.get(python_name) or API_TYPES.get(python_name):
            return found
        if family:
            import_module(f"{__name__}.{family}")
    load_all()
    return CALLS.get(python_name) or API_TYPES.get(python_name)
