"""Stand-ins for the names of pyasc that are not simulated.

Naming one is harmless, so annotations and imports work and a file's other kernels run. Any use raises.
"""

from typing import Any, NoReturn

from ascendrun.errors import Unsupported
from ascendrun.report.python_stack import calling_site


def refuse(what: str) -> NoReturn:
    file, line, _ = calling_site().innermost
    raise Unsupported(
        f"{what} is not simulated" + (f"; {file}:{line} uses it" if line and not file.startswith("<") else "")
    )


class Missing(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        refuse(cls.__name__)

    def __getitem__(cls, key: Any) -> NoReturn:
        refuse(cls.__name__)

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):  # tools probe for such names
            raise AttributeError(name)
        refuse(cls.__name__)


def missing(name: str, feature: str = "") -> Missing:
    return Missing(f"{name} ({feature})" if feature else name, (), {})
