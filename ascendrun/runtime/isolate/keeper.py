"""The process between a parent and its child. It runs none of the user's code, so it is there to clean up.

It has a session of its own, which a signal to the parent's group does not reach. On Linux it adopts every orphan
below it, so not even a process that has left the child's group gets away.
"""

import ctypes
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NoReturn

from ascendrun.runtime.isolate import scratch
from ascendrun.runtime.isolate.journal import shared_file
from ascendrun.runtime.isolate.termination import restore_default_signals

PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_POLL_SECONDS = 0.5  # where no signal tells of a parent's end


class Keeper:
    def __init__(self) -> None:
        self._pid = 0

    def start(self, child_main: Callable[[], object], tell_status: Callable[[int], object]) -> None:
        """`tell_status` is called in the keeper once all is gone, with an exit status or minus a signal."""
        parent = os.getpid()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())

        def unblock() -> None:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # the keeper leaves them blocked
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # about threads, whose locks it does not take
                self._pid = os.fork()
            if not self._pid:
                try:
                    tell_status(_keep(parent, child_main, unblock))
                finally:
                    os._exit(0)
        finally:
            unblock()

    def ask_to_stop(self) -> None:
        if self._pid:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGTERM)

    def stop(self) -> None:
        """Returns when the child, all that it started and their scratch folders are gone."""
        self.ask_to_stop()
        pid, self._pid = self._pid, 0
        if pid:
            with suppress(ChildProcessError):  # a host that ignores SIGCHLD cannot collect it, but does wait
                os.waitpid(pid, 0)


def _keep(parent: int, child_main: Callable[[], object], unblock: Callable[[], None]) -> int:
    os.setsid()
    signal.signal(signal.SIGCHLD, lambda *_: None)  # an ignored signal cannot be waited for
    prctl(_PR_SET_CHILD_SUBREAPER, 1)
    prctl(PR_SET_PDEATHSIG, signal.SIGCHLD)  # only to wake it: this comes at the end of a parent's thread too
    gc.freeze()  # the parent's garbage is the parent's to finalise, and to search it would copy all of its pages
    ledger, keeper = shared_file(), os.getpid()
    child = os.fork()
    if not child:
        scratch.list_folders_in(ledger)
        _become_child(keeper, child_main, unblock)
    status = _wait(parent, child)
    if status is None:
        os.kill(child, signal.SIGKILL)  # it may have no group yet
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)
    if status is None:
        status = os.waitpid(child, 0)[1]
    _end_orphans()
    scratch.remove_listed_folders(ledger)
    if os.getppid() != parent:
        scratch.remove_parents_folders()
    return os.waitstatus_to_exitcode(status)


def _become_child(keeper: int, child_main: Callable[[], object], unblock: Callable[[], None]) -> NoReturn:
    try:
        os.setsid()
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() == keeper:
            restore_default_signals()
            unblock()
            child_main()
    finally:
        os._exit(1)


def _wait(parent: int, child: int) -> int | None:
    """The child's wait status, or None if it has to be ended."""
    if sys.platform != "linux":
        signal.setitimer(signal.ITIMER_REAL, _POLL_SECONDS, _POLL_SECONDS)
    while os.getppid() == parent:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child:
            return status
        if not pid and signal.sigwait({signal.SIGCHLD, signal.SIGALRM, signal.SIGTERM}) == signal.SIGTERM:
            break
    return None


def _end_orphans() -> None:
    """Each that ends hands its own children to the keeper."""
    with suppress(ChildProcessError):  # none is left
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            killed = []
            for pid in _own_children():
                with suppress(PermissionError):
                    os.kill(pid, signal.SIGKILL)
                    killed.append(pid)
            if not killed:
                return
            for pid in killed:
                os.waitpid(pid, 0)


def _own_children() -> Iterator[int]:
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                yield int(name)


def prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value))
