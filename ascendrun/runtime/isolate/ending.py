"""How a job in a child ended, and the words for the ways in which it can go wrong."""

import signal
import traceback
from typing import Any, NamedTuple

from ascendrun.errors import AscendrunError, BadInput
from ascendrun.report.faults import Violation
from ascendrun.report.findings import Report
from ascendrun.report.kinds import Kind
from ascendrun.report.site import UNKNOWN_SITE, Site

_POINTER_HELP = "look at the pointers that are used after this line; one may be null or stray"
STACK_OVERFLOW = Violation(
    Kind.CRASH,
    "the program ended with a stack overflow",
    "look for a recursion that does not end, or a large local array",
)
_SIGNALS: dict[int, tuple[str, str]] = {
    signal.SIGSEGV: ("a segmentation fault", _POINTER_HELP),
    signal.SIGBUS: ("a bus error", _POINTER_HELP),
    signal.SIGFPE: ("an integer division by zero", "check the divisors after this line, and the tiling behind them"),
    signal.SIGABRT: ("an abort", ""),
    signal.SIGILL: ("an illegal instruction", "a function may have reached its end without returning a value"),
}


class Ending(NamedTuple):
    report: Report  # what was found up to the end. A crash is its last finding
    value: Any = None  # what the job returned
    error: BaseException | None = None  # what stopped it, unless that is a finding
    status: int | None = None  # 0 if it returned, a program's exit status, or None if it did not get to its end
    last_site: Site = UNKNOWN_SITE  # after a crash or a time-out


class TimedOut(AscendrunError):
    """A job was still running at its limit."""


class ClusterError(BadInput):
    """The cluster itself has failed, and no job is to blame."""


class Unexpected(RuntimeError):
    """Stands for an exception in a child that has no message for the user. It reads as that one's traceback."""

    summary = ""

    @staticmethod
    def of(error: BaseException) -> "Unexpected":
        unexpected = Unexpected("".join(traceback.format_exception(error)))
        unexpected.summary = f"{type(error).__name__}: {error}"
        return unexpected


def crash_of(status: int) -> Violation:
    """`status` is an exit status, or minus the number of a signal."""
    if status >= 0:
        return Violation(Kind.CRASH, f"the program exited with status {status} before its work was done")
    cause, help = _SIGNALS.get(-status, (f"signal {-status} ({signal.strsignal(-status)})", ""))
    return Violation(Kind.CRASH, f"the program ended with {cause}", help)
