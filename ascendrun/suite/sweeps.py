"""A short sweep, of a user's operator or of a project that has nothing else to run."""

from pathlib import Path

from ascendrun.host.settings import Settings
from ascendrun.host.sweep.campaign import Scope, sweep
from ascendrun.host.sweep.trial import Subject
from ascendrun.ops._loading.registry import find_operator
from ascendrun.suite.item import Item, Verdict
from ascendrun.suite.workbench import Workbench

CASES = 24


def item(path: Path) -> Item:
    return Item("sweep", path, path.stem if path.is_file() else path.name)


def run(item: Item, bench: Workbench) -> Verdict:
    operator = find_operator(str(item.path))
    scope = Scope(Settings(), [bench.soc.name], CASES, (1, 1), 1, bench.seconds_left / 2)
    results = sweep(Subject(operator, bench.options, seed=0), scope)
    outcomes = results.outcomes.values()
    failed = sum(outcome.status != "ok" for outcome in outcomes)
    is_wrong = any(outcome.mismatches for outcome in outcomes)
    matched = False if is_wrong else True if operator.golden is not None and not failed else None
    findings = [finding for failure in results.failures for finding in failure.outcome.findings]
    reason = f"{failed} of {len(outcomes)} cases failed" if failed else ""
    return Verdict(results.status, matched, reason, findings)
