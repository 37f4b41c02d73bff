"""Showing the sanitizer's report."""

from collections.abc import Iterable
from typing import Any

import click

from ascendrun.cli.output import terminal
from ascendrun.cli.output.reply import Reply, Status, plural
from ascendrun.report.kinds import Severity
from ascendrun.runtime import Finding, Options, Report

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow"}
_STYLES: dict[str, dict[str, Any]] = {
    "message": {"bold": True},
    "label": {"bold": True},
    "place": {"fg": "cyan"},
    "aside": {"dim": True},
}


def show_report(reply: Reply, report: Report, options: Options) -> None:
    """Findings go to stderr, and their count into the summary. A failed report fails the command."""
    show_findings(reply, report)
    if report.failed:
        reply.status = Status.FAULT

    severities = [finding.severity for finding in report.findings]
    parts = [plural(severities.count(severity), severity) for severity in _COLOURS if severity in severities]
    if not options.check:
        parts.insert(0, "off")
    parts = parts or ["no findings"]
    if report.silenced:
        parts.append(f"{report.silenced} silenced")
    reply.say("checks", ", ".join(parts), "red" if report.failed else "yellow" if severities else None)
    if options.check or options.check_finite:
        show_unchecked(reply, report.unchecked)
    if options.memory:
        from ascendrun.cli.output.memory import show_memory

        show_memory(reply, report.memory.values())
    if report.profile is not None:
        from ascendrun.cli.output.profile import show_profile

        show_profile(reply, report.profile, options.trace)


def show_unchecked(reply: Reply, notes: Iterable[str]) -> None:
    reply.facts["unchecked"] = sorted(set(notes))
    for note in reply.facts["unchecked"]:
        reply.say("note", note, "yellow", important=True)


def show_ending(reply: Reply, report: Report, error: BaseException | None, options: Options) -> None:
    """The report of a run, and then the error that cut it short, if any, which is raised."""
    if isinstance(error, BrokenPipeError | KeyboardInterrupt):
        raise error
    if report.findings or error is None:
        show_report(reply, report, options)
    else:
        show_findings(reply, report)
    if error is not None:
        raise error


def show_answer(reply: Reply, report: Report) -> None:
    if report.inquiry:
        reply.say("note", "nothing is traced, since the program did not get to its end", "yellow", important=True)
    if report.why is not None:
        from ascendrun.cli.output.why import show_why

        show_why(reply, report.why)


def show_findings(reply: Reply, report: Report) -> None:
    reply.facts.update(findings=[finding.to_json() for finding in report.findings], silenced=report.silenced)
    for finding in report.findings:
        show_finding(finding)


def show_finding(finding: Finding) -> None:
    styles = _STYLES | {"kind": {"bold": True, "fg": _COLOURS[finding.severity]}}
    pieces = (click.style(terminal.printable(text), **styles.get(role, {})) for text, role in finding.pieces())
    terminal.write("".join(pieces), err=True)
