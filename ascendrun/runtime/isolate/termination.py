"""SIGTERM and SIGHUP as an exception, so that a command has cleaned up by the time it is seen to end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from ascendrun.errors import Terminated

_TERMINATING = (signal.SIGTERM, signal.SIGHUP)


def _exit(number: int, frame: object) -> NoReturn:
    raise Terminated(128 + number)


@contextmanager
def termination_as_exit() -> Iterator[None]:
    """A signal that is ignored, as under nohup, or that a host program handles, is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in _TERMINATING if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, _exit)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def restore_default_signals() -> None:
    """For a new child. Python's handlers do not run while C++ does."""
    handled = [number for number in _TERMINATING if callable(signal.getsignal(number))]
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGCHLD, *handled):
        signal.signal(number, signal.SIG_DFL)
