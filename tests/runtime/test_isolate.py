"""What crosses from a child, and what a pool does with jobs that go wrong."""

import os
import pickle
import signal
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ml_dtypes import bfloat16

from ascendrun.cpp.bridge.link import LastSite
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import Frame, Site
from ascendrun.runtime import LaunchFailed, Report
from ascendrun.runtime.isolate import Pool, TimedOut, Unexpected, run_command, run_in_child
from ascendrun.runtime.isolate.journal import Journal


def find(message, report=None):
    report = report or Report()
    site = Site(Frame("helper.py", 3), Frame("kernel.py", 9, "process"))
    report.add(Violation(Kind.LEAK, message, severity=Severity.WARNING), site, "core 2", subject=lambda: None)
    return report


def test_a_report_is_pickled_whole_and_so_is_the_error_that_holds_it():
    error = pickle.loads(pickle.dumps(LaunchFailed("stopped", find("lost", Report(["race"], strict=True)))))
    (finding,) = error.report.findings
    assert (str(error), error.report.failed, finding.message) == ("stopped", True, "lost (core 2)")
    assert finding.locations[0].callers == (("kernel.py", 9, "process"),)
    error.report.add(Violation(Kind.RACE, "ignored"), None)
    assert error.report.silenced == 1


@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
def test_a_large_array_is_not_copied_again_by_the_parent(dtype):
    tracemalloc.start()
    try:
        array = run_in_child(lambda: np.full((1024, 4097), 3, dtype)).value
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < array.nbytes / 8
    assert (array.dtype, array.shape, array.flags.aligned, array.flags.writeable) == (dtype, (1024, 4097), True, True)
    assert (array == 3).all()


def test_a_journal_that_is_cut_short_gives_its_whole_entries():
    journal = Journal()
    journal.write("first")
    journal.write(np.arange(1000))
    os.ftruncate(journal._file.fileno(), 4000)
    assert list(journal.read(is_final=True)) == ["first"]


def test_a_value_that_cannot_cross_is_an_error():
    error = run_in_child(lambda: lambda: None).error
    assert isinstance(error, Unexpected) and "local object" in str(error)


def test_a_pool_reuses_its_children_and_keeps_each_jobs_findings_apart():
    def work(job):
        find(job)
        if job == "abort":
            os.abort()
        if job == "hang":
            time.sleep(600)
        return 1 / 0 if job == "raise" else np.full(3, os.getpid())

    jobs = ["first", "raise", "second", "abort", "hang", "last"]
    with Pool(work, 1, 2, LastSite.shared) as pool:
        first, raised, second, aborted, hung, last = endings = [answer.ending for answer in pool.answers(jobs)]
    assert [ending.report.findings[0].message for ending in endings] == [f"{job} (core 2)" for job in jobs]
    assert [len(ending.report.findings) for ending in endings] == [1, 1, 1, 2, 1, 1]
    assert first.value[0] == second.value[0] != last.value[0]
    assert raised.error.summary == "ZeroDivisionError: division by zero"
    assert aborted.report.findings[1].message == "the program ended with an abort"
    assert isinstance(hung.error, TimedOut) and hung.last_site.innermost.text == "time.sleep(600)"
    assert [ending.status for ending in endings] == [0, None, 0, None, None, 0]


def test_commands_run_from_several_threads_with_their_input():
    words = ["sh", "-c", "cat; echo no >&2; exit 1"]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda n: run_command(words, b"%d" % n), range(8)))
    assert results == [(False, b"%d" % n, "no\n") for n in range(8)]


def test_a_host_that_ignores_sigchld_still_gets_the_status():
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert [run_command([name]).succeeded for name in ("true", "false")] == [True, False]
    finally:
        signal.signal(signal.SIGCHLD, before)


@pytest.mark.parametrize(("life", "children"), [(0, 3), (1000, 1)])
def test_a_pool_replaces_a_child_that_has_worked_for_long(monkeypatch, life, children):
    monkeypatch.setattr("ascendrun.runtime.isolate.pool._WORKING_LIFE_SECONDS", life)
    with Pool(lambda size: (os.getpid(), np.ones(size)), 1, 60) as pool:
        pids, arrays = zip(*(answer.ending.value for answer in pool.answers([1, 2, 3])), strict=True)
    assert len(set(pids)) == children and [array.sum() for array in arrays] == [1, 2, 3]
