"""The form of the calls that the hand-written headers make: a method of the same name for each."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ascendrun.cpp.bridge.handles import Handles
from ascendrun.cpp.bridge.row_calls import Prepared
from ascendrun.device.engine.core import Core
from ascendrun.errors import Unsupported
from ascendrun.report.site import Site

Method = TypeVar("Method", bound=Callable[..., Prepared])
MISSING_RETURN = ("a function ends without returning its value, which C++ leaves undefined", "return on every path")


def hot(method: Method) -> Method:
    """Marks a method that takes the site too, and returns the function which runs the call."""
    method.is_hot = True  # type: ignore[attr-defined]
    return method


class Services:
    def __init__(self, core: Core, handles: Handles) -> None:
        self._core = core
        self._handles = handles

    def prepare(self, name: str, site: Site, values: Sequence[Any]) -> Prepared:
        method, core = getattr(self, name), self._core
        if hasattr(method, "is_hot"):
            prepared: Prepared = method(site, *values)
            return prepared

        def run(_: int, __: int) -> Any:
            core.site = site
            return method(*values)

        return run


def require_tiling_key(key: int | None) -> int:
    if key is None:
        raise Unsupported("the kernel asks for its tiling key, and a launch with <<<...>>> has none")
    return key


def assertion_message(condition: str, note: str) -> str:
    return f"assertion failed: {condition}" + (f": {note.strip()}" if note.strip() else "")
