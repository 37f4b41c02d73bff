"""The errors that end a run. The command line turns each into its exit code."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

Error = TypeVar("Error", bound="AscendrunError")


class Diagnostic(NamedTuple):
    """One reason why a source does not build."""

    file: str
    line: int
    message: str


class AscendrunError(Exception):
    """Base of every error that has a message for the user."""

    diagnostics: Sequence[Diagnostic] = ()

    def at(self: Error, diagnostics: Sequence[Diagnostic]) -> Error:
        self.diagnostics = diagnostics
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle would call `__init__` with the message alone, and some take more."""
        return _blank_error, (type(self), self.args), vars(self)


def _blank_error(kind: type[AscendrunError], args: tuple[Any, ...]) -> AscendrunError:
    return kind.__new__(kind, *args)


class BadInput(AscendrunError):
    """A usage error, a missing or malformed file, a compile error or an output that cannot be written."""


class Unsupported(AscendrunError):
    """Valid Ascend code that is not simulated. The message names it."""

    report: Any = None  # what had been found by then, if it ended a launch


class Terminated(SystemExit):
    """By SIGTERM or SIGHUP. Its code is what a shell reports for that."""


def is_debugger_quit(error: BaseException) -> bool:
    """Whether the user left pdb, plain or pytest's. It goes by name, to import neither."""
    return (type(error).__module__, type(error).__name__) in {("bdb", "BdbQuit"), ("_pytest.outcomes", "Exit")}
