"""Where many jobs run: on this machine's cores or on a cluster, through one interface."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from ascendrun.errors import Terminated
from ascendrun.runtime.isolate.ending import ClusterError
from ascendrun.runtime.isolate.inside import NativeSite
from ascendrun.runtime.isolate.pool import Answer, Pool, host_cores


class Workers(Protocol):
    limit: float  # in seconds a job; it may be changed

    @property
    def count(self) -> int:
        """How many jobs run at once."""

    def answers(self, jobs: Sequence[Any]) -> Iterator[Answer]:
        """One for each job, as they finish."""


# What can end a long run early. Its results so far are still worth a report.
STOPS = (KeyboardInterrupt, Terminated, ClusterError)


class Workplace(NamedTuple):
    jobs: int | None = None  # at once; by default one for each core, or each thread of the cluster
    scheduler: str | None = None  # the address of a Dask cluster's

    def open(
        self,
        work: Callable[[Any], Any],
        limit: float,
        new_native_site: Callable[[], NativeSite | None],
        times_builds: bool = True,
    ) -> AbstractContextManager[Workers]:
        """As for a `Pool`. For a cluster, the two functions are pickled."""
        if self.scheduler is None:
            return Pool(work, self.jobs or host_cores(), limit, new_native_site, times_builds)
        from ascendrun.runtime.isolate.cluster import Cluster
        from ascendrun.runtime.isolate.outpost import Orders

        return Cluster(self.scheduler, Orders.from_here(work, new_native_site, times_builds), self.jobs, limit)
