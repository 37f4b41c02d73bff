"""Running a program in a child process, so that a crash or a hang of its own cannot take the report with it."""

import ctypes
import faulthandler
import os
import pickle
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, NamedTuple, NoReturn

from ascendrun.cpp.link import LastSite, record_sites_in
from ascendrun.errors import AscendrunError
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind
from ascendrun.runtime import Finding, LaunchFailed, Report, Runtime

_PR_SET_PDEATHSIG = 1
_LINE_BUFFERED = 1
_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
RAW_POINTER_HELP = "raw pointers are not checked: look at those that are used after this line"
_SIGNALS = {
    signal.SIGSEGV: ("a segmentation fault", RAW_POINTER_HELP),
    signal.SIGBUS: ("a bus error", RAW_POINTER_HELP),
    signal.SIGFPE: ("an integer division by zero", "check the divisors after this line, and the tiling behind them"),
    signal.SIGABRT: ("an abort", ""),
    signal.SIGILL: ("an illegal instruction", "a function may have reached its end without returning a value"),
}


class Ending(NamedTuple):
    report: Report
    status: int | None  # the program's own; None if it did not get to its end
    error: BaseException | None  # what stopped it, unless that is a finding


# A program ends its process. It is given what to call if the device cannot go on, and what to call at its own end.
Main = Callable[[Callable[[BaseException], NoReturn], Callable[[], None]], NoReturn]


def run_in_child(main: Main, runtime: Runtime, timeout: float | None, stdout: int = 1) -> Ending:
    """The program's standard output goes to the descriptor `stdout`."""
    last_site = LastSite.shared()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    with tempfile.TemporaryFile() as journal:
        # A signal that came between the fork and the wait would end this process and leave the program's behind.
        unblock = partial(signal.pthread_sigmask, signal.SIG_SETMASK, signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING))
        try:
            parent, child = os.getpid(), os.fork()
            if not child:
                unblock()
                _Child(runtime, journal).run(main, parent, last_site, stdout)
            status, timed_out = _wait(child, timeout, unblock)
        finally:
            unblock()
        report, error, was_stopped = _read_journal(journal, runtime.report)
    if timed_out:
        file, line, _ = last_site.site.innermost
        place = f"; its last call was at {file}:{line}" if line else ""
        return Ending(report, None, AscendrunError(f"the program timed out after {timeout:g} s{place}"))
    if status == -signal.SIGPIPE:
        raise BrokenPipeError
    if status < 0:
        cause, help = _SIGNALS.get(signal.Signals(-status), (f"signal {-status}", ""))
        crash = Violation(Kind.CRASH, f"the program ended with {cause}", help)
        report.add(crash, last_site.site, note="the last known line", is_fatal=True)
    return Ending(report, None if was_stopped or status < 0 else status, error)


def _wait(child: int, timeout: float | None, unblock_signals: Callable[[], object]) -> tuple[int, bool]:
    """The child's exit code, and whether time ran out. However this ends, the child and all that it started end."""
    timed_out, status = threading.Event(), None

    def end_all() -> None:
        with suppress(ProcessLookupError, PermissionError):
            if status is None:
                os.kill(child, signal.SIGKILL)  # it may have no group yet
            os.killpg(child, signal.SIGKILL)

    def run_out() -> None:
        timed_out.set()
        end_all()

    timer = threading.Timer(min(timeout or 0, threading.TIMEOUT_MAX), run_out)
    try:
        with _termination_as_exit():
            if timeout is not None:
                timer.start()
            unblock_signals()
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    finally:
        timer.cancel()
        end_all()
        if status is None:
            with suppress(ChildProcessError):
                os.waitpid(child, 0)
    return status, timed_out.is_set() and status == -signal.SIGKILL


@contextmanager
def _termination_as_exit() -> Iterator[None]:
    """So that `kill` and a closed terminal leave time to clean up."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [n for n in (signal.SIGTERM, signal.SIGHUP) if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _read_journal(journal: IO[bytes], report: Report) -> tuple[Report, BaseException | None, bool]:
    """The report, the error that stopped the program, and whether anything did."""
    journal.seek(0)
    with suppress(EOFError, pickle.UnpicklingError):
        while isinstance(entry := pickle.load(journal), Finding):
            entry.repeat("")
            report.findings.append(entry)
        report.findings, report.silenced, report.profile, error, was_stopped = entry
        return report, error, was_stopped
    return report, None, False


def end_with_parent(parent: int) -> None:
    """In a child: C++ that never returns must not outlive a command that was killed."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


class _Child:
    """It writes each finding to the journal at once, and the whole report at its end."""

    def __init__(self, runtime: Runtime, journal: IO[bytes]) -> None:
        self._runtime = runtime
        self._journal = journal
        self._libc = ctypes.CDLL(None)
        self._pid = os.getpid()

    def run(self, main: Main, parent: int, last_site: LastSite, stdout: int) -> NoReturn:
        try:
            self._detach(parent, stdout)
            record_sites_in(last_site)
            self._runtime.report.on_finding = self._write
            main(self._stop, lambda: self._write_ending(None, False))
        except BaseException as error:
            self._stop(error)

    def _detach(self, parent: int, stdout: int) -> None:
        os.setsid()
        end_with_parent(parent)
        faulthandler.disable()
        for number in (signal.SIGINT, signal.SIGPIPE):
            signal.signal(number, signal.SIG_DFL)
        os.dup2(stdout, 1)
        # What was printed before a crash is often the best clue to it.
        stream = ctypes.c_void_p.in_dll(self._libc, "__stdoutp" if sys.platform == "darwin" else "stdout")
        self._buffer = ctypes.create_string_buffer(1 << 16)
        self._libc.setvbuf(stream, self._buffer, _LINE_BUFFERED, ctypes.c_size_t(len(self._buffer)))

    def _write(self, entry: Any) -> None:
        if os.getpid() == self._pid:  # not a process that the program forked
            self._journal.write(pickle.dumps(entry))
            self._journal.flush()

    def _write_ending(self, error: BaseException | None, was_stopped: bool) -> None:
        report = self._runtime.report
        self._write((report.findings, report.silenced, report.profile, error, was_stopped))

    def _stop(self, error: BaseException) -> NoReturn:
        try:
            self._libc.fflush(None)
            if not isinstance(error, (AscendrunError, MemoryError, OSError)):
                error = RuntimeError("".join(traceback.format_exception(error)))
            self._write_ending(None if isinstance(error, LaunchFailed) else error, True)
        finally:
            os._exit(1)
