"""The errors that end a run. The command line turns each into its exit code."""

from typing import Any


class AscendrunError(Exception):
    """Base of every error that has a message for the user."""


class BadInput(AscendrunError):
    """A usage error, a missing or malformed file, a compile error or an output that cannot be written."""


class Unsupported(AscendrunError):
    """Valid Ascend code that is not simulated. The message names it."""

    report: Any = None  # what had been found by then, if it ended a launch


def is_debugger_quit(error: BaseException) -> bool:
    """Whether the user left pdb, plain or pytest's. It goes by name, to import neither."""
    return (type(error).__module__, type(error).__name__) in {("bdb", "BdbQuit"), ("_pytest.outcomes", "Exit")}
