"""Many jobs on a few children. A job that crashes or hangs costs only its own child, which is replaced."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from ascendrun.runtime.isolate.child import Child
from ascendrun.runtime.isolate.ending import Ending
from ascendrun.runtime.isolate.inside import NativeSite
from ascendrun.runtime.isolate.termination import termination_as_exit

_WORKING_LIFE_SECONDS = 60  # a child's caches only grow, so a new one then takes its place


class Answer(NamedTuple):
    position: int
    ending: Ending
    seconds: float


def host_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Up to `count` children that each call `work(job)`. They share a terminal, so what they print is dropped.

    `limit` is in seconds a job, with its builds if `times_builds`, and may be changed.
    """

    def __init__(
        self,
        work: Callable[[Any], Any],
        count: int,
        limit: float,
        new_native_site: Callable[[], NativeSite | None] = lambda: None,
        times_builds: bool = True,
    ) -> None:
        self.count = count
        self.limit = limit
        self._work = work
        self._times_builds = times_builds
        self._new_native_site = new_native_site
        self._children: dict[Child, float] = {}  # with the seconds that each has worked
        self._busy: dict[Child, tuple[int, float]] = {}  # the job's position, and when it began
        self._signals = ExitStack()

    def __enter__(self) -> "Pool":
        self._signals.enter_context(termination_as_exit())
        return self

    def __exit__(self, *exception: object) -> None:
        with self._signals:
            for child in self._children:  # all at once, so that a second Ctrl-C leaves none running
                child.ask_to_stop()
            for child in self._children:
                child.close()

    def answers(self, jobs: Sequence[Any]) -> Iterator[Answer]:
        """One for each job, as they finish."""
        if not jobs:  # a run that was stopped leaves children busy
            return
        waiting = deque(enumerate(jobs))
        while waiting or self._busy:
            while waiting and len(self._busy) < self.count:
                child, (position, job) = self._idle_child(), waiting.popleft()
                self._busy[child] = position, time.monotonic()
                child.give(job, self.limit)
            Child.wait_for_any(list(self._busy))
            for child in list(self._busy):
                if (ending := child.poll()) is None:
                    continue
                position, began = self._busy.pop(child)
                self._children[child] += (seconds := time.monotonic() - began)
                if child.has_ended or self._children[child] > _WORKING_LIFE_SECONDS:
                    child.close()
                    del self._children[child]
                yield Answer(position, ending, seconds)

    def _idle_child(self) -> Child:
        if len(self._children) == len(self._busy):
            site = self._new_native_site()
            self._children[Child(self._work, site, stdout=None, times_builds=self._times_builds)] = 0
        return next(child for child in self._children if child not in self._busy)
