"""Putting text on stdout and stderr. rich is slow to import, so it is loaded only to draw something."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from ascendrun.host.execute import Progress

if TYPE_CHECKING:
    from rich.console import RenderableType

_PROGRESS_DELAY_SECONDS = 0.5
_SECONDS_BETWEEN_LINES = 15
_UNWRAPPED_WIDTH = 10_000
_CONTROL_CODES = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def decoded(text: str, errors: str) -> str:
    """The text with the bytes of file names that the locale could not decode read as UTF-8."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", errors)


def printable(text: str) -> str:
    """A user's text, made safe for any stream: it cannot carry escape sequences."""
    return decoded(text, "backslashreplace").translate(_CONTROL_CODES)


def is_decorated(err: bool) -> bool:
    stream = sys.stderr if err else sys.stdout
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return stream is not None and stream.isatty() and not plain


def write(text: str, err: bool = False) -> None:
    try:
        click.echo(text, err=err, color=is_decorated(err))
    except UnicodeEncodeError as error:
        write(text.encode(error.encoding, "backslashreplace").decode(error.encoding), err)


def draw(renderable: "RenderableType", err: bool = False) -> None:
    from rich.console import Console

    decorated = is_decorated(err)
    console = Console(
        stderr=err,
        force_terminal=decorated,
        color_system="standard" if decorated else None,
        width=_UNWRAPPED_WIDTH,  # cutting a path or a number short is worse than the terminal's own wrapping
        markup=False,
        emoji=False,
        highlight=False,
    )
    with console.capture() as capture:
        console.print(renderable)
    write("\n".join(line.rstrip() for line in capture.get().splitlines()), err)


def table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> "RenderableType":
    """Columns of numbers are aligned to the right."""
    from rich.table import Table

    rows = list(rows)
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for column, header in enumerate(headers):
        numeric = all(isinstance(row[column], int) or row[column] == "" for row in rows)
        grid.add_column(header, justify="right" if numeric else "left")
    for row in rows:
        grid.add_row(*(printable(str(cell)) for cell in row))
    return grid


def progress_lines(label: str, unit: str) -> Progress:
    began = said = time.monotonic()

    def update(done: int, total: int) -> None:
        nonlocal said
        if done < total and (now := time.monotonic()) >= said + _SECONDS_BETWEEN_LINES:
            said = now
            write(f"progress {printable(label)}: {done} of {total} {unit} in {now - began:.0f} s", err=True)

    return update


@contextmanager
def progress_bar(label: str, unit: str = "blocks") -> Iterator[Progress]:
    """A bar on stderr that appears only once the work has turned out to be long."""
    due = time.monotonic() + _PROGRESS_DELAY_SECONDS
    bar = None

    def update(done: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            if done == total or time.monotonic() < due:
                return
            from rich import progress
            from rich.console import Console

            columns = (
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TextColumn(unit),
                progress.TimeRemainingColumn(),
            )
            console = Console(stderr=True)
            bar = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
            bar.add_task(printable(label), total=total, completed=done)
            stack.enter_context(bar)
        bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield update
