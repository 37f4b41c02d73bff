"""The end of a sweep or a run of tests: its JUnit report, and what stopped it early."""

from collections.abc import Sequence
from pathlib import Path

from ascendrun.cli.output.reply import Reply, Status, plural
from ascendrun.errors import BadInput
from ascendrun.host.io.files import write_files
from ascendrun.host.sweep.junit import JunitCase, junit_xml


def show_stop(reply: Reply, stopped_by: BaseException | None, unfinished: int, unit: str) -> list[JunitCase]:
    """Gives a failing entry for the report, which must not look whole."""
    if stopped_by is None:
        return []
    left = f"{plural(unfinished, unit)} not run" if unfinished else "cases were still being chosen or shrunk"
    reply.facts["unfinished"] = unfinished
    reply.say("stopped", f"early: {left}", "red", important=True)
    if isinstance(stopped_by, BadInput):
        reply.fail(Status.BAD_INPUT, str(stopped_by))
    else:
        reply.status = Status(stopped_by.code) if isinstance(stopped_by, SystemExit) else Status.INTERRUPTED
    return [JunitCase("the whole run", 0, reply.status.word, f"stopped early: {left}")]


def write_junit(reply: Reply, path: Path, suite: str, entries: Sequence[JunitCase]) -> None:
    write_files({path: [junit_xml(suite, entries)]})
    reply.owes_files = False
    reply.facts["junit"] = path
    reply.say("wrote", str(path))
