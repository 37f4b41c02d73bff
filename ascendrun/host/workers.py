"""Running jobs in forked processes, so that one that crashes or hangs costs only its own answer."""

import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind
from ascendrun.runtime import Report

_ORPHAN_FACTOR = 4  # processor time, as a multiple of the limit, after which a worker ends itself


class Lost(NamedTuple):
    """Stands in for the answer of a job that never gave one."""

    reason: str
    timed_out: bool = False

    def as_report(self) -> Report:
        report = Report()
        report.add(Violation(Kind.CRASH, self.reason, "run the case by itself to see how far it gets"), None)
        return report


class Answer(NamedTuple):
    position: int
    value: Any  # what the job returned, or `Lost`
    seconds: float


def host_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Worker:
    def __init__(self, work: Callable[[Any], Any], others: Sequence["_Worker"]) -> None:
        context = multiprocessing.get_context("fork")  # operators hold lambdas, which cannot be pickled
        self.pipe, far_end = context.Pipe()
        near_ends = [self.pipe, *(other.pipe for other in others)]
        self.process = context.Process(target=_serve, args=(work, far_end, near_ends), daemon=True)
        self.process.start()
        far_end.close()
        self.position = 0
        self.started = self.limit = 0.0

    def give(self, position: int, job: Any, limit: float) -> None:
        self.position, self.started, self.limit = position, time.monotonic(), limit
        with suppress(OSError):  # if it has died, reading its answer says so
            self.pipe.send((job, limit))

    def answer(self) -> Answer | None:
        seconds = time.monotonic() - self.started
        if self.pipe.poll():
            try:
                return Answer(self.position, self.pipe.recv(), seconds)
            except (EOFError, OSError):
                self.process.join(1)
                return Answer(self.position, Lost(describe_ending(self.process.exitcode)), seconds)
        if seconds >= self.limit:
            return Answer(self.position, Lost(f"still running after {self.limit:.3g} s", timed_out=True), seconds)
        return None

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


class Workers:
    """Up to `count` processes that each call `work(job)`. `limit` is in seconds a job, and may be changed."""

    def __init__(self, work: Callable[[Any], Any], count: int, limit: float) -> None:
        self.count = count
        self.limit = limit
        self._work = work
        self._idle: list[_Worker] = []
        self._busy: list[_Worker] = []

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *exception: object) -> None:
        for worker in (*self._idle, *self._busy):
            worker.stop()

    def answers(self, jobs: Sequence[Any]) -> Iterator[Answer]:
        """One for each job, as they finish."""
        waiting = deque(enumerate(jobs))
        while waiting or self._busy:
            while waiting and len(self._busy) < self.count:
                self._busy.append(self._idle.pop() if self._idle else _Worker(self._work, self._busy))
                self._busy[-1].give(*waiting.popleft(), self.limit)
            due = min(worker.started + worker.limit for worker in self._busy)
            wait([worker.pipe for worker in self._busy], max(due - time.monotonic(), 0))
            for worker in list(self._busy):
                if (answer := worker.answer()) is None:
                    continue
                self._busy.remove(worker)
                if isinstance(answer.value, Lost):
                    worker.stop()
                else:
                    self._idle.append(worker)
                yield answer


def describe_ending(exit_code: int | None) -> str:
    if exit_code is not None and exit_code < 0:
        return f"the process was ended by signal {-exit_code} ({signal.strsignal(-exit_code)})"
    return f"the process exited with status {exit_code}"


def _serve(work: Callable[[Any], Any], pipe: Connection, near_ends: Sequence[Connection]) -> None:
    for near_end in near_ends:  # or a worker would never see the parent go
        near_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    _silence()
    while True:
        try:
            job, limit = pipe.recv()
        except EOFError:
            return
        signal.setitimer(signal.ITIMER_PROF, _ORPHAN_FACTOR * limit)  # in case the parent is killed first
        try:
            value = work(job)
        except Exception as error:
            value = Lost(f"the run raised {type(error).__name__}: {error}")
        pipe.send(value)


def _silence() -> None:
    """Hundreds of runs share one terminal, so what a kernel prints is dropped and `breakpoint()` does nothing."""
    import faulthandler

    faulthandler.disable()
    sys.stdout = sys.stderr = nowhere = open(os.devnull, "w")  # noqa: SIM115
    os.dup2(nowhere.fileno(), 1)
    os.dup2(nowhere.fileno(), 2)
    sys.breakpointhook = lambda *args, **kwargs: None
