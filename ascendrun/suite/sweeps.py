"""A short sweep, of a user's operator or of a project that has nothing else to run."""

import re
from pathlib import Path

from ascendrun.device.soc import Soc
from ascendrun.host.settings import Settings
from ascendrun.host.sweep.campaign import Scope, SweepResults, sweep
from ascendrun.host.sweep.trial import Subject
from ascendrun.project.definition import refusal_of_chips
from ascendrun.project.layout import Project, code_of, is_project
from ascendrun.project.loading import Choices, operator_at
from ascendrun.runtime.isolate import Workplace
from ascendrun.suite.item import Item, Verdict
from ascendrun.suite.workbench import Workbench

_CASES = 24
_ADD_CONFIG = re.compile(r'\bAddConfig\s*\(\s*(?:"(\w+)")?')


def operator_item(path: Path) -> Item:
    return Item("sweep", path, path.stem if path.is_file() else path.name)


def items(project: Project) -> list[Item]:
    """One for each operator. Its details are the name for `--op`, which a lone operator does without."""
    names = project.operator_names
    chips = sorted({chip for file in project.host_sources for chip in _ADD_CONFIG.findall(code_of(file))})
    refusal = "" if "" in chips else refusal_of_chips(project.folder.name, chips)  # a computed name may be any
    if not project.kernel_sources and any(project.kernel_folder.rglob("*.cpp")):
        refusal = (
            refusal or f"{project.folder.name} has a kernel only for ascend950; projects are simulated on A2 alone"
        )
    if refusal or len(names) < 2:
        return [Item("sweep", project.folder, project.folder.name, refusal=refusal)]
    return [Item("sweep", project.folder, name, details=name) for name in names]


def arguments(item: Item, soc: Soc) -> list[str]:
    """Those with which `ascendrun sweep` runs the same cases."""
    size = ["--short"] if is_project(item.path) else ["--cases", str(_CASES)]
    return [*Choices(op=item.details).words, *size, "--soc", soc.name]


def run(item: Item, bench: Workbench) -> Verdict:
    operator = operator_at(str(item.path), Choices(op=item.details))
    is_short = is_project(item.path)  # each further type would cost a build
    count, seconds = None if is_short else _CASES, bench.seconds_left / 2
    scope = Scope(Settings(), [bench.soc.name], count, (1, 1), Workplace(jobs=1), seconds, is_short=is_short)
    results = sweep(Subject(operator, bench.options, seed=0), scope)
    if results.stopped_by:
        raise results.stopped_by
    return _verdict(results, has_reference=operator.golden is not None)


def _verdict(results: SweepResults, has_reference: bool) -> Verdict:
    outcomes = list(results.outcomes.values())
    failed = sum(outcome.status != "ok" for outcome in outcomes)
    is_wrong = any(outcome.mismatches for outcome in outcomes)
    shown = [failure.outcome for failure in results.failures] or [each for each in outcomes if each.findings][:1]
    findings = [finding for outcome in shown for finding in outcome.findings]
    kinds = [finding.kind for outcome in shown if outcome.status == "fault" for finding in outcome.findings]
    causes = [*kinds, *["wrong numbers"] * is_wrong, *(outcome.error for outcome in shown if outcome.error)]
    remarks = [f"{len(results.doubts)} unsure, which its sweep shows"] if results.doubts else []
    remarks += [each.partition(", so ")[0] for each in results.remarks if each.startswith("the shape inference")]
    return Verdict(
        results.status,
        False if is_wrong else True if has_reference and not failed else None,
        f"{failed} of {len(outcomes)} cases: {', '.join(dict.fromkeys(causes))}" if failed else "; ".join(remarks),
        findings,
        sum(outcome.silenced for outcome in outcomes),
        [*dict.fromkeys(each for outcome in shown for each in outcome.diagnostics)],
        unchecked=frozenset(note for outcome in outcomes for note in outcome.unchecked),
    )
