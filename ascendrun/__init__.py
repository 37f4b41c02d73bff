"""Run and check Ascend C kernels on a simulated multi-core device.

The names in `__all__` are public, as are those of `ascendrun.lang` and `ascendrun.ops`. They load on first use.
"""

import importlib

from ascendrun.home import VERSION

__version__ = VERSION
TYPE_CHECKING = False  # type checkers take this as true; importing it would slow the command line's start

if TYPE_CHECKING:
    from ascendrun.api import *  # noqa: F403

__all__ = [  # noqa: F405, RUF022
    "launch", "unwritten", "workspace", "CppKernel", "run", "load", "add", "celu", "range", "stft",
    "Result", "Report", "Finding", "Location", "AscendrunError", "BadInput", "LaunchFailed", "Unsupported",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'ascendrun' has no attribute {name!r}")
    return getattr(importlib.import_module("ascendrun.api"), name)
