"""Showing the sanitizer's report."""

import os
from typing import TYPE_CHECKING

from ascendrun.cli import terminal
from ascendrun.cli.reply import Reply, Status, plural
from ascendrun.runtime import Finding, Options, Report

if TYPE_CHECKING:
    from rich.text import Text


_COLOURS = {"error": "red", "warning": "yellow"}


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
    if report.profile is not None:
        from ascendrun.cli.profile import show_profile

        show_profile(reply, report.profile, options.trace)


def show_findings(reply: Reply, report: Report) -> None:
    reply.facts.update(findings=[finding.to_json() for finding in report.findings], silenced=report.silenced)
    for finding in report.findings:
        terminal.draw(render(finding), err=True)


def render(finding: Finding) -> "Text":
    from rich.text import Text

    text = Text()
    text.append(f"{finding.severity}[{finding.kind}]", f"bold {_COLOURS[finding.severity]}")
    text.append(f": {terminal.printable(finding.message)}", "bold")
    if finding.count > 1:
        text.append(f" [{finding.count} times]", "dim")
    places = [terminal.printable(f"{_short(each.file)}:{each.line}") for each in finding.locations]
    sources = [terminal.printable(each.text.strip()) for each in finding.locations]
    for place, source, location in zip(places, sources, finding.locations, strict=True):
        text.append(f"\n  {place.ljust(max(map(len, places)))}", "cyan")
        text.append(f"  {source.ljust(max(map(len, sources)))}")
        text.append(f"  {terminal.printable(location.note)}", "dim")
    for label, remark in finding.remarks:
        text.append(f"\n  {label}:", "bold")
        text.append(f" {terminal.printable(remark)}")
    return text


def _short(file: str) -> str:
    """Relative to the working folder, if the file is inside it."""
    return file.removeprefix(os.path.join(os.getcwd(), ""))
