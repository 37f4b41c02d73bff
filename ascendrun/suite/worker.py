"""Running one item. This is all that a worker does, wherever it is."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ascendrun.cpp.building.cache import cache_folder
from ascendrun.errors import AscendrunError, BadInput, Unsupported
from ascendrun.runtime import LaunchFailed
from ascendrun.runtime.isolate import scratch_folder
from ascendrun.suite.item import Item, Verdict
from ascendrun.suite.routes import ROUTES
from ascendrun.suite.workbench import Conditions, Workbench


def run_item(item: Item, conditions: Conditions) -> Verdict:
    """It takes over the process's working folder and standard streams."""
    sys.dont_write_bytecode = True
    os.environ.update(PYTHONDONTWRITEBYTECODE="1", ASCENDRUN_CACHE=str(cache_folder().parent))  # it may be relative
    with scratch_folder() as scratch, _working_in(scratch / "work", scratch / "log"):
        bench = Workbench(conditions, scratch / "work", scratch / "log")
        try:
            verdict = ROUTES[item.kind].run(item, bench)
        except (AscendrunError, OSError) as error:
            verdict = _stopped_by(error, bench)
        sys.stdout.flush()
        found = bench.report
        return verdict._replace(
            findings=verdict.findings or found.findings,
            silenced=verdict.silenced or found.silenced,
            unchecked=verdict.unchecked | found.unchecked,
            log=verdict.log or bench.log_tail(),
        )


def _stopped_by(error: AscendrunError | OSError, bench: Workbench) -> Verdict:
    if isinstance(error, LaunchFailed | Unsupported) and error.report and error.report is not bench.report:
        known = bench.report.findings
        known += [finding for finding in error.report.findings if finding not in known]
    diagnostics = error.diagnostics if isinstance(error, AscendrunError) else ()
    if bench.report.failed:
        return bench.verdict(None, str(error))._replace(diagnostics=diagnostics)
    is_input = isinstance(error, BadInput | OSError)
    status = "unsupported" if isinstance(error, Unsupported) else "bad-input" if is_input else "fault"
    return Verdict(status, reason=str(error), diagnostics=diagnostics)


@contextmanager
def _working_in(folder: Path, log: Path) -> Iterator[None]:
    before = os.getcwd()
    folder.mkdir()
    with open(os.devnull, "rb") as nothing, log.open("ab") as output:
        for stream, number in ((nothing, 0), (output, 1), (output, 2)):
            os.dup2(stream.fileno(), number)
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
