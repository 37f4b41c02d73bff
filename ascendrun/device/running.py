"""Which core is executing. Each core has its own greenlet, so no global variable is needed."""

from typing import Any

from greenlet import getcurrent

from ascendrun.errors import BadInput


def running_unit() -> Any:
    """The core, for the parts that it is itself made of. The others call it `running_core`, which has its type."""
    current: Any = getcurrent()
    try:
        return current.core
    except AttributeError:
        raise BadInput("device calls work only inside a kernel; launch it with kernel[blocks](...)") from None


def is_in_kernel() -> bool:
    return hasattr(getcurrent(), "core")
