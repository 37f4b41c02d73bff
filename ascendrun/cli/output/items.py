"""Showing the items of `test`: the table, what failed, and the counts."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

from ascendrun.cli.output.findings import show_finding, show_unchecked
from ascendrun.cli.output.reply import Reply, plural
from ascendrun.host.sweep.junit import JunitCase
from ascendrun.host.sweep.trial import FAILURES
from ascendrun.suite.discovery import Group
from ascendrun.suite.item import Item, Verdict
from ascendrun.suite.routes import KINDS
from ascendrun.suite.runner import Result

_RESULTS = ("passed", "ran", *FAILURES)
_NOTE_WIDTH = 100
_LOG_LINES = 12
_NOT_COMPARED = "no numbers were compared"


def show_listing(reply: Reply, groups: Sequence[Group]) -> None:
    listed = [(group.shown, item) for group in groups for item in group.items]
    reply.facts["items"] = [_item_json(shown, item) for shown, item in listed]
    reply.table(["path", "kind", "name"], [(shown, item.kind, item.name) for shown, item in listed], gap=False)
    counts = Counter(item.kind for _, item in listed)
    reply.say("found", ", ".join(plural(counts[kind], kind) for kind in KINDS if counts[kind]) or "none in this shard")


def show_results(reply: Reply, results: Sequence[Result], commands: Sequence[str], is_whole: bool) -> None:
    counts = Counter(result.verdict.result for result in results)
    failed = [(result, command) for result, command in zip(results, commands, strict=True) if _fails(result)]
    reply.facts.update(passed=counts["passed"], ran=counts["ran"], failed=len(failed))
    reply.facts["items"] = [_result_json(*each) for each in zip(results, commands, strict=True)]
    if not results:
        reply.say("tested", "nothing: this shard has no item" if is_whole else "nothing")
        return
    rows = [(at, item.kind, item.name, end.result, round(end.seconds), _note(end)) for at, item, end in results]
    reply.table(["path", "kind", "name", "result", "seconds", "note"], rows, gap=False)
    for result, command in failed:
        _show_failure(reply, result, command)
    _show_counts(reply, results)
    parts = [f"{counts['passed']} passed"]
    parts += [f"{counts['ran']} ran clean but compared no numbers"] if counts["ran"] else []
    parts += [f"{len(failed) - counts['unsupported']} failed"] if len(failed) > counts["unsupported"] else []
    parts += [f"{counts['unsupported']} not simulated"] if counts["unsupported"] else []
    colour = "red" if failed else "yellow" if counts["ran"] else "green"
    reply.say("tested", f"{plural(len(results), 'item')}: {', '.join(parts)}", colour, important=bool(failed))


def junit_cases(results: Sequence[Result], commands: Sequence[str]) -> list[JunitCase]:
    cases = []
    for (shown, item, verdict), command in zip(results, commands, strict=True):
        details = "\n".join(filter(None, [verdict.reason, *map(str, verdict.findings), verdict.log, command]))
        name = f"{item.kind} {item.name}"
        cases.append(JunitCase(name, verdict.seconds, verdict.status, details, str(shown), _note(verdict)))
    return cases


def _fails(result: Result) -> bool:
    return result.verdict.status != "ok"


def _note(verdict: Verdict) -> str:
    notes = [verdict.reason.partition("\n")[0] or _NOT_COMPARED * (verdict.result == "ran")]
    if verdict.status == "ok" and verdict.findings:
        notes.append(f"{plural(len(verdict.findings), 'warning')}, which --strict shows")
    if verdict.silenced:
        notes.append(f"{verdict.silenced} silenced")
    text = "; ".join(filter(None, notes))
    return text if len(text) <= _NOTE_WIDTH else f"{text[: _NOTE_WIDTH - 3]}..."


def _show_failure(reply: Reply, result: Result, command: str) -> None:
    """It goes to stderr in one piece, so that its lines stay together in a log."""
    shown, item, verdict = result
    if reply.is_verbose and verdict.status == "unsupported" and _note(verdict) == verdict.reason:
        return  # the table has said all
    reply.problem(f"\n{shown}: {item.kind} {item.name}: {verdict.status}: {verdict.reason}")
    for finding in verdict.findings:
        show_finding(finding)
    if verdict.log and verdict.status != "unsupported":
        reply.problem(indent("\n".join(verdict.log.splitlines()[-_LOG_LINES:]), "  | ", lambda _: True))
    reply.problem(f"  repeat: {command}")


def _show_counts(reply: Reply, results: Sequence[Result]) -> None:
    counts = Counter((result.item.kind, result.verdict.result) for result in results)
    kinds = [kind for kind in KINDS if any(counts[kind, each] for each in _RESULTS)]
    columns = [each for each in _RESULTS if each == "passed" or any(counts[kind, each] for kind in kinds)]
    reply.table(["kind", *columns], [(kind, *(counts[kind, each] for each in columns)) for kind in kinds])
    show_unchecked(reply, (note for result in results for note in result.verdict.unchecked))


def _item_json(shown: Path, item: Item) -> dict[str, Any]:
    return {"path": shown, "kind": item.kind, "name": item.name}


def _result_json(result: Result, command: str) -> dict[str, Any]:
    shown, item, verdict = result
    return _item_json(shown, item) | {
        "status": verdict.status,
        "compared": verdict.matched is not None,
        "matched": verdict.matched,
        "reason": verdict.reason or None,
        "seconds": round(verdict.seconds, 3),
        "findings": [finding.to_json() for finding in verdict.findings],
        "silenced": verdict.silenced,
        "diagnostics": [each._asdict() for each in verdict.diagnostics],
        "log": verdict.log if _fails(result) else "",
        "command": command,
    }
