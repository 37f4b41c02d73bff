"""What a command tells its user: lines for people, or one JSON object for scripts."""

import math
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import Enum
from pathlib import Path
from typing import Any

import click

from ascendrun.cli.output import terminal
from ascendrun.errors import BadInput, Diagnostic
from ascendrun.host.execute import Progress

SCHEMA = 1
_LABEL_WIDTH = 8


class Status(Enum):
    """The values are the exit codes."""

    OK = 0
    MISMATCH = 1
    BAD_INPUT = 2
    FAULT = 3
    UNSUPPORTED = 4
    # What a shell reports for SIGHUP, SIGINT and SIGTERM.
    HUNG_UP = 129
    INTERRUPTED = 130
    TERMINATED = 143

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", "-")

    @staticmethod
    def named(word: str) -> "Status":
        return Status[word.upper().replace("-", "_")]


class Reply:
    def __init__(self, as_json: bool = False) -> None:
        self.as_json = as_json
        self.quiet = False
        self.status = Status.OK
        self.facts: dict[str, Any] = {"error": None}  # the keys of the JSON object
        self.summary_to_stderr = False  # set when stdout belongs to the user's program
        self.file_to_stdout = False  # set when stdout is owed a file, given as `-`
        self.is_under_gdb = False  # set in the child that gdb watches, which must launch in its own process
        self.owes_files = False  # set while stopping would leave the command's files unwritten

    @property
    def is_verbose(self) -> bool:
        return not (self.as_json or self.quiet)

    @property
    def programs_stdout(self) -> int:
        """The descriptor for what the user's code prints."""
        return 2 if self.as_json or self.file_to_stdout else 1

    def give_stdout_to_file(self) -> None:
        if self.as_json:
            raise BadInput("--json and a file named - would share stdout; give the file a name")
        self.summary_to_stderr = self.file_to_stdout = True

    def say(self, label: str, text: str, colour: str | None = None, *, important: bool = False) -> None:
        """One line of the summary. An important one is shown under `-q` too."""
        if self.is_verbose or (important and not self.as_json):
            styled = click.style(label.ljust(_LABEL_WIDTH), fg=colour, bold=True)
            terminal.write(f"{styled} {terminal.printable(text)}", self.summary_to_stderr)

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[Any]], *, gap: bool = True) -> None:
        if self.is_verbose:
            if gap:
                terminal.write("", self.summary_to_stderr)
            terminal.draw(terminal.table(headers, rows), self.summary_to_stderr)

    def progress(self, label: str, unit: str = "blocks") -> AbstractContextManager[Progress | None]:
        shown = self.is_verbose and terminal.is_decorated(err=True)
        return terminal.progress_bar(label, unit) if shown else nullcontext()

    def long_progress(self, label: str, unit: str) -> AbstractContextManager[Progress | None]:
        """For what may take hours. A log, where no bar can be drawn, gets a line now and then."""
        if self.quiet or (self.is_verbose and terminal.is_decorated(err=True)):
            return self.progress(label, unit)
        return nullcontext(terminal.progress_lines(label, unit))

    def problem(self, text: str) -> None:
        terminal.write(terminal.printable(text), err=True)

    def fail(self, status: Status, message: str, hint: str = "") -> None:
        self.status, self.facts["error"] = status, message
        terminal.write(f"{click.style('error:', fg='red', bold=True)} {terminal.printable(message)}", err=True)
        if hint:
            self.problem(hint)

    def note_diagnostics(self, diagnostics: Sequence[Diagnostic]) -> None:
        if diagnostics:
            self.facts["diagnostics"] = [each._asdict() for each in diagnostics]

    def close(self) -> None:
        if self.owes_files:
            self.problem("Nothing was written.")
        if self.as_json:
            import json

            terminal.write(json.dumps(_jsonable({"schema": SCHEMA, "status": self.status.word, **self.facts})))


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count} {noun if count == 1 else many or noun + 's'}"


def _jsonable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, str | Path):
        return terminal.decoded(str(value), "surrogateescape")
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no NaN or infinity
    return value
