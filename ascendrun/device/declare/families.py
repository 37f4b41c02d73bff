"""Finding a name among the modules that declare calls and classes, importing no more of them than it takes."""

from importlib import import_module

from ascendrun.device.declare.c_types import API_TYPES
from ascendrun.device.declare.table import CALLS, Call, load_families

# Most kernels need only these, so they are tried before the rest is imported.
_COMMON = (
    *("scalar.system", "copy.data_copy", "vector.arithmetic", "vector.cast", "sync.barriers", "vector.fill"),
    *("vector.compare", "vector.select"),
)


def find(python_name: str) -> Call | type | None:
    """The call, struct or enum of this name."""
    for module in _COMMON:
        if found := CALLS.get(python_name) or API_TYPES.get(python_name):
            return found
        import_module(f"ascendrun.device.isa.{module}")
    if python_name not in CALLS and python_name not in API_TYPES:
        load_families()
    return CALLS.get(python_name) or API_TYPES.get(python_name)
