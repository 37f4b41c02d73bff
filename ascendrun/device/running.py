"""Which core is executing. Each core has its own greenlet, so no global variable is needed."""

from typing import TYPE_CHECKING, Any

from greenlet import getcurrent

from ascendrun.errors import BadInput

if TYPE_CHECKING:
    from ascendrun.device.core import Core


def running_core() -> "Core":
    current: Any = getcurrent()
    try:
        core: Core = current.core
    except AttributeError:
        raise BadInput("device calls work only inside a kernel; launch it with kernel[blocks](...)") from None
    return core


def is_in_kernel() -> bool:
    return hasattr(getcurrent(), "core")
