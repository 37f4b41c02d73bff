"""The error for a name that the kernel language lacks."""

from collections.abc import Sequence
from difflib import get_close_matches

from ascendrun.device import vendor_names
from ascendrun.device.declare.c_types import API_TYPES
from ascendrun.device.declare.table import CALLS, HOST_FUNCTIONS, snake_case
from ascendrun.errors import Unsupported


class UnsupportedName(Unsupported, AttributeError):
    """It stays an AttributeError, so that `hasattr` works."""


def missing_name(name: str, own_names: Sequence[str]) -> AttributeError:
    known = [*own_names, *CALLS, *API_TYPES, *HOST_FUNCTIONS]
    is_misspelt = snake_case(name) in {*known, *(snake_case(call.name) for call in CALLS.values())}
    for (scope, listed), feature in vendor_names.ascend_c().items():
        if not (is_misspelt or scope) and name in (listed, snake_case(listed)):
            return UnsupportedName(f"{vendor_names.with_feature(f'asc.{name}', feature)} is not simulated")
    close = get_close_matches(snake_case(name), known, 1, 0.8) or get_close_matches(name, known, 1, 0.8)
    return AttributeError(f"the kernel language has no {name!r}" + (f"; did you mean {close[0]}?" if close else ""))
