"""Many jobs on a Dask cluster that shares this machine's files. Dask runs again those of a worker that is lost."""

import logging
import pickle
import queue
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ascendrun.report.faults import Violation
from ascendrun.report.findings import Report
from ascendrun.report.kinds import Kind
from ascendrun.runtime.isolate import outpost
from ascendrun.runtime.isolate.ending import ClusterError, Ending
from ascendrun.runtime.isolate.pool import Answer
from ascendrun.runtime.isolate.termination import termination_as_exit

try:
    import distributed
except ImportError:
    raise ClusterError("--scheduler needs Dask; install ascendrun with its extra [cluster]") from None

_CONNECT_SECONDS = 4
_LOOK_SECONDS = 1.0  # between two looks at which workers there are
_FIRST_WORKER_SECONDS, _NEXT_WORKER_SECONDS = 30, 300  # how long a cluster may be empty, at the start and later
_KILLS_WORKERS = Violation(Kind.CRASH, "each worker that took this case died", "it may need more memory than they have")


class Cluster:
    def __init__(self, address: str, orders: outpost.Orders, most_jobs: int | None, limit: float) -> None:
        self.limit = limit
        self._address, self._most_jobs = address, most_jobs
        self._run, self._orders = orders.run, pickle.dumps(orders)
        self._threads = 0
        self._looked_at = self._patience_ends = 0.0
        self._closing = ExitStack()

    def __enter__(self) -> "Cluster":
        with ExitStack() as closing:
            closing.enter_context(termination_as_exit())
            closing.enter_context(_without_logs())
            try:
                self._client: Any = distributed.Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
            except Exception as error:  # Dask has no one kind for an address that it cannot parse or reach
                reason = str(error.__cause__ or error).rpartition(": ")[2] or "no answer"
                raise ClusterError(f"cannot reach a Dask scheduler at {self._address}: {reason}") from None
            closing.callback(self._leave)
            self._patience_ends = time.monotonic() + _FIRST_WORKER_SECONDS
            self._look()
            self._closing = closing.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()

    @property
    def count(self) -> int:
        return max(min(self._threads, self._most_jobs or self._threads), 1)

    def answers(self, jobs: Sequence[Any]) -> Iterator[Answer]:
        """Only a few are given ahead, so that a change of `limit` takes effect and other users get their turn."""
        waiting, given = deque(enumerate(jobs)), dict[Any, int]()
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while waiting or given:
            with self._talking():
                while waiting and len(given) < (self._most_jobs or 2 * self.count):
                    position, job = waiting.popleft()
                    packed = pickle.dumps((self.limit, job))
                    future = self._client.submit(outpost.run_job, self._orders, packed, pure=False)
                    given[future] = position
                    future.add_done_callback(finished.put)
            with suppress(queue.Empty):
                future = finished.get(timeout=_LOOK_SECONDS)
                if answer := self._answer_of(future):
                    yield answer._replace(position=given.pop(future))
                else:
                    future.add_done_callback(finished.put)
            if time.monotonic() > self._looked_at + _LOOK_SECONDS:
                self._look()

    def _answer_of(self, future: Any) -> Answer | None:
        """None if it was lost with its worker, and is being made again."""
        with self._talking():
            try:
                answer: Answer = pickle.loads(future.result(timeout=_CONNECT_SECONDS))
            except distributed.TimeoutError:
                return None
            except distributed.KilledWorker:
                (report := Report()).add(_KILLS_WORKERS, None, is_fatal=True)
                return Answer(0, Ending(report), 0.0)
        return answer

    def _look(self) -> None:
        with self._talking():
            self._threads = sum(self._client.nthreads(callback_timeout=_NEXT_WORKER_SECONDS).values())
        self._looked_at = time.monotonic()
        if self._threads:
            self._patience_ends = self._looked_at + _NEXT_WORKER_SECONDS
        elif self._looked_at > self._patience_ends:
            raise ClusterError(f"the scheduler at {self._address} has no worker; start one with: dask worker ADDRESS")

    @contextmanager
    def _talking(self) -> Iterator[None]:
        lost = f"lost the scheduler at {self._address}"
        if self._client.status != "running":
            raise ClusterError(lost)
        try:
            yield
        except ClusterError:
            raise
        except (Exception, CancelledError) as error:
            if self._client.status != "running" or isinstance(error, OSError | CancelledError):
                raise ClusterError(lost) from None
            reason = str(error.__cause__ or error).strip().partition("\n")[0]
            raise ClusterError(f"the cluster cannot run ascendrun, which each machine needs: {reason}") from None

    def _leave(self) -> None:
        """Dask cannot stop a task that is running, so the workers are asked to."""
        if self._client.status == "running":
            with suppress(Exception):
                self._client.run(outpost.end_run, self._run, on_error="ignore", callback_timeout=_CONNECT_SECONDS)
        with suppress(Exception):
            self._client.close(timeout=1)


@contextmanager
def _without_logs() -> Iterator[None]:
    """Dask logs with a traceback what this module reports in a line."""
    logger = logging.getLogger("distributed")
    usual = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(usual)
