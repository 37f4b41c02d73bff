"""A cluster worker's side. Dask's process has many threads and must not fork, so each starts a fresh one that does.

Dask worker      `run_job` hands a pickled job on, and the pickled answer back
  outpost        a `Pool` of one child, in the command's working folder
"""

import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from ascendrun.errors import AscendrunError
from ascendrun.home import VERSION
from ascendrun.runtime.isolate.ending import ClusterError
from ascendrun.runtime.isolate.inside import NativeSite
from ascendrun.runtime.isolate.keeper import PR_SET_PDEATHSIG, prctl
from ascendrun.runtime.isolate.pool import Pool

# These decide a build, so they go with the jobs. The rest of the environment may hold secrets, and stays.
_VARIABLES = ("ASCENDRUN_CACHE", "CXX", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")
_IDLE_SECONDS = 30  # after which an outpost ends, since a command that was killed cannot say so
_START = "import sys; sys.path[:] = sys.argv[1:]; from ascendrun.runtime.isolate.outpost import serve; serve()"


class Orders(NamedTuple):
    """What stays the same for all jobs of one command."""

    run: str
    version: str
    folder: str
    variables: dict[str, str]
    setup: bytes

    @staticmethod
    def from_here(
        work: Callable[[Any], Any], new_native_site: Callable[[], NativeSite | None], times_builds: bool
    ) -> "Orders":
        variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
        setup = pickle.dumps((work, new_native_site, times_builds))
        return Orders(os.urandom(8).hex(), VERSION, os.getcwd(), variables, setup)


_outposts: dict[tuple[str, int], "subprocess.Popen[bytes]"] = {}  # by run and thread
_ended_runs: set[str] = set()
_changing = threading.Lock()


def run_job(packed_orders: bytes, job: bytes) -> bytes:
    """A Dask task. It is given bytes, in which Dask looks for no tasks of its own."""
    orders, host = pickle.loads(packed_orders), socket.gethostname()
    if orders.version != VERSION:
        raise ClusterError(f"the worker on {host} has ascendrun {VERSION}, and this command is {orders.version}")
    if not os.path.isdir(orders.folder):
        raise ClusterError(f"the worker on {host} does not see {orders.folder}; it needs the same files at that path")
    key = orders.run, threading.get_ident()
    for _ in range(2):  # an idle one may have just ended
        outpost = _outposts.get(key) or _start(key, orders)
        assert outpost.stdin and outpost.stdout
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            pickle.dump((orders.setup, job), outpost.stdin)
            outpost.stdin.flush()
            answer: bytes | ClusterError = pickle.load(outpost.stdout)
            if isinstance(answer, ClusterError):
                raise answer
            return answer
        _stop(key)
    raise ClusterError(f"ascendrun's process on {host} ended twice with no answer; see that worker's log")


def end_run(run: str) -> None:
    """Returns when all that the run has started on this worker is gone."""
    with _changing:
        _ended_runs.add(run)
        keys = [key for key in _outposts if key[0] == run]
    for key in keys:
        _stop(key)


def _start(key: tuple[str, int], orders: Orders) -> "subprocess.Popen[bytes]":
    for idle, outpost in list(_outposts.items()):
        if outpost.poll() is not None:
            _stop(idle)
    with _changing:
        if orders.run in _ended_runs:
            raise ClusterError("the command has ended")
        _outposts[key] = subprocess.Popen(
            [sys.executable, "-c", _START, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=orders.folder,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | orders.variables,
            start_new_session=True,
        )
        return _outposts[key]


def _stop(key: tuple[str, int]) -> None:
    if outpost := _outposts.pop(key, None):
        with suppress(OSError), outpost:
            outpost.terminate()


def serve() -> None:
    prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with open(os.dup(0), "rb") as jobs, open(os.dup(1), "wb") as answers, suppress(EOFError, BrokenPipeError):
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # neither pipe is the user's code's to use
        os.dup2(2, 1)
        setup, job = pickle.load(jobs)
        try:
            work, new_native_site, times_builds = pickle.loads(setup)  # which may load the user's code
        except AscendrunError as error:
            return pickle.dump(ClusterError(f"the worker on {socket.gethostname()} cannot start: {error}"), answers)
        with Pool(work, 1, 0, new_native_site, times_builds) as pool:
            while True:
                pool.limit, argument = pickle.loads(job)
                [answer] = pool.answers([argument])
                pickle.dump(pickle.dumps(answer), answers)
                answers.flush()
                if not select.select([jobs], [], [], _IDLE_SECONDS)[0]:
                    return
                job = pickle.load(jobs)[1]
