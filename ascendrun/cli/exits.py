"""The one place where an ending becomes an exit code."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from ascendrun.cli.output.findings import show_findings
from ascendrun.cli.output.reply import Reply, Status
from ascendrun.errors import AscendrunError, BadInput, Unsupported, is_debugger_quit
from ascendrun.runtime import LaunchFailed

INTERRUPTED = Status.INTERRUPTED.value
PIPE_CLOSED = 141  # what a shell reports for SIGPIPE


def finish(reply: Reply) -> NoReturn:
    reply.close()
    raise click.exceptions.Exit(reply.status.value)


@contextmanager
def exit_codes(reply: Reply) -> Iterator[None]:
    try:
        with _errors_as_status(reply):
            yield
    except KeyboardInterrupt:
        raise click.exceptions.Exit(INTERRUPTED) from None
    except OSError as error:  # stdout or stderr itself has failed
        _discard_further_output()
        closed = isinstance(error, BrokenPipeError)
        raise click.exceptions.Exit(PIPE_CLOSED if closed else Status.BAD_INPUT.value) from None
    except Exception as error:
        if is_debugger_quit(error):
            raise click.exceptions.Exit(INTERRUPTED) from None
        raise


@contextmanager
def _errors_as_status(reply: Reply) -> Iterator[None]:
    try:
        yield
    except click.exceptions.NoArgsIsHelpError as error:
        reply.status, reply.facts["error"] = Status.BAD_INPUT, "a command or an argument is missing"
        reply.problem(error.format_message())
    except click.UsageError as error:
        hint = f"See '{error.ctx.command_path} --help'." if error.ctx else ""
        reply.fail(Status.BAD_INPUT, error.format_message(), hint)
    except BadInput as error:
        reply.note_diagnostics(error.diagnostics)
        reply.fail(Status.BAD_INPUT, str(error))
    except Unsupported as error:
        reply.note_diagnostics(error.diagnostics)
        if error.report and "findings" not in reply.facts:
            show_findings(reply, error.report)
        reply.fail(Status.UNSUPPORTED, str(error))
    except AscendrunError as error:
        if isinstance(error, LaunchFailed) and "findings" not in reply.facts:  # a project's host side crashed
            show_findings(reply, error.report)
        reply.fail(Status.FAULT, str(error))
    except MemoryError:
        reply.fail(Status.BAD_INPUT, "out of memory; use smaller tensors, or give the process more")
    except BrokenPipeError:
        raise
    except OSError as error:
        reply.fail(Status.BAD_INPUT, str(error))
        sys.stdout.flush()  # fails again if stdout was the cause
    else:
        return
    finish(reply)


def _discard_further_output() -> None:
    """Otherwise Python complains when it flushes the streams at exit."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            os.dup2(nowhere, stream.fileno())
