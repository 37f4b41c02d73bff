"""`ascendrun sweep`: an operator on many awkward cases, with each failure shrunk to a command to paste."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ascendrun.cli import options
from ascendrun.cli.command import OperatorGroup, loader_of, operator_command
from ascendrun.cli.commands.run_operator import run_command
from ascendrun.cli.operator_options import as_arguments, operator_options, settings, shape_options
from ascendrun.cli.output.findings import show_finding, show_unchecked
from ascendrun.cli.output.long_runs import show_stop, write_junit
from ascendrun.cli.output.reply import Reply, Status, plural
from ascendrun.cli.output.summary import describe_comparison, verdict_json
from ascendrun.cli.output.survey import show_survey
from ascendrun.errors import BadInput
from ascendrun.host.io.files import check_outputs
from ascendrun.host.reference import reference_name
from ascendrun.host.sweep.campaign import Failure, NothingRan, Scope, SweepResults, sweep
from ascendrun.host.sweep.junit import JunitCase
from ascendrun.host.sweep.trial import Doubt, Outcome, Subject, Trial
from ascendrun.ops import Operator
from ascendrun.runtime import Report
from ascendrun.runtime.isolate import Workplace

_HELP = "Run an operator on awkward sizes, types and chips, and shrink any failure."
_MOST_CASES = 1_000_000
_SHOWN_DOUBTS = 3


_OPTIONS = (
    click.Option(["--soc", "socs"], multiple=True, metavar="NAME", help="Only this chip. Repeatable."),
    click.Option(["--blocks"], type=options.BLOCKS.type, metavar="N", help="Only this many cores."),
    click.Option(["--cases"], type=click.IntRange(1, _MOST_CASES), metavar="N", help="How many, over all shards."),
    options.SHORT,
    options.VALUES,
    click.Option(["--seed"], type=click.IntRange(0), default=0, metavar="N", help="Seed of the cases and their data."),
    click.Option(["--profile"], is_flag=True, help="Report each case's estimated time."),
    options.JOBS,
    options.SCHEDULER,
    options.SHARD,
    options.timeout_for("each case", 120),
    options.JUNIT,
    *options.CHECKS,
    options.CHECK_FINITE,
)


def _build(operator: Operator) -> click.Command:
    params = [*operator_options(operator, "Only this element type."), *_OPTIONS]
    if operator.inputs and (operator.sweep.hints or "shape" not in operator.all_attributes):
        params += shape_options(operator, required=False, help="Only this shape. Repeatable.")
    params += options.REFERENCE if operator.path else ()
    help = f"{_HELP}\n\nAn option of the operator that is given is held fixed; the others are varied."
    return operator_command(operator, _sweep, params, help, f"sweep {operator.argument} --strict")


def _sweep(operator: Operator, reply: Reply, /, junit: Path | None, **values: Any) -> None:
    reply.facts["operator"] = operator.name
    reply.owes_files = junit is not None
    check_outputs([junit] if junit else [])
    subject = Subject(operator, options.launch_options(values), values["seed"])
    Report(subject.options.ignore)  # refuses a malformed rule
    place = Workplace(values["jobs"], values.get("scheduler"))
    scope = Scope(
        settings(operator, values), values["socs"], values["cases"], values["shard"], place, values["timeout"]
    )
    shapes = list(dict.fromkeys(shape for name, shape in values.get("shape", ()) if name is None))
    scope = scope._replace(shapes=shapes, is_short=values.get("short", False))
    try:
        with reply.long_progress(f"sweep {operator.name}", "cases") as progress:
            results = sweep(subject, scope, progress, loader_of(operator))
    except NothingRan as error:
        _show_doubts(reply, subject, error.doubts)
        raise

    reply.status = Status.named(results.status)
    _show_coverage(reply, subject, scope, results)
    if operator.sweep.hints:
        show_survey(reply, results)
        _show_doubts(reply, subject, results.doubts)
    if subject.options.profile:
        _show_estimates(reply, subject, results)
    _show_failures(reply, subject, results)
    stopped = show_stop(reply, results.stopped_by, results.unfinished, "case")
    if junit:
        write_junit(reply, junit, f"sweep.{operator.name}", [*_entries(subject, results), *stopped])


def _show_coverage(reply: Reply, subject: Subject, scope: Scope, results: SweepResults) -> None:
    trials, outcomes = results.outcomes.keys(), results.outcomes.values()
    passed = [outcome for outcome in outcomes if outcome.status == "ok"]
    warned = sum(bool(outcome.findings) for outcome in passed)
    silenced = sum(outcome.silenced for outcome in outcomes)
    reply.facts.update(seed=subject.seed, shard=scope.shard, passed=len(passed), failed=len(trials) - len(passed))
    reply.facts.update(warned=warned, silenced=silenced, refused=len(results.refusals))
    reply.facts["cases"] = [_case_json(subject, t, o) | {"status": o.status} for t, o in results.outcomes.items()]
    reply.facts["compared"] = subject.operator.golden is not None

    shard = " (shard {} of {})".format(*scope.shard) if scope.shard[1] > 1 else ""
    reply.say("sweep", f"{subject.operator.name}, {plural(len(trials), 'case')}{shard}, seed {subject.seed}")
    if trials:
        fields = ["dtype", "soc", *(["kernel"] if len(subject.operator.kernels) > 1 else [])]
        reply.say("", "; ".join(", ".join(dict.fromkeys(getattr(t, field) for t in trials)) for field in fields))
    if results.refusals:
        reply.say("refused", f"{len(results.refusals)} more, such as: {results.refusals[0]}")
    notes = [f"{warned} with warnings, which --strict shows"] if warned else []
    notes += [f"{plural(silenced, 'finding')} silenced"] if silenced else []
    notes += [] if subject.options.check else ["checks off"]
    notes += [] if subject.operator.golden else ["no numbers compared, for want of a --reference"]
    colour = None if results.failures or results.stopped_by else "green"
    reply.say("passed", "; ".join([f"{len(passed)} of {len(trials)}", *notes]), colour)
    if subject.options.check:
        show_unchecked(reply, (note for outcome in outcomes for note in outcome.unchecked))


def _show_estimates(reply: Reply, subject: Subject, results: SweepResults) -> None:
    rows = []
    for case, (trial, outcome) in zip(reply.facts["cases"], results.outcomes.items(), strict=True):
        case["profile"] = outcome.estimate and outcome.estimate._asdict()
        if estimate := outcome.estimate:
            bound = estimate.bound + " (uncalibrated chip)" * (not estimate.calibrated)
            rows.append((shlex.join(_case_words(subject, trial, outcome)), f"{estimate.duration_us:11.2f}", bound))
    if rows:
        reply.table(["case", "estimate us", "bound by"], rows)


def _show_doubts(reply: Reply, subject: Subject, doubts: Sequence[Doubt]) -> None:
    reply.facts["unsure"] = [
        {
            "reason": reason,
            "command": _command(subject, trial, outcome),
            "findings": [finding.to_json() for finding in outcome.findings],
        }
        for reason, trial, outcome in doubts
    ]
    for reason, trial, outcome in doubts[:_SHOWN_DOUBTS]:
        reply.say("unsure", f"{_cause(outcome)}, not counted: {reason}", "yellow", important=True)
        reply.say("", _command(subject, trial, outcome), important=True)
    if doubts[_SHOWN_DOUBTS:]:
        reply.say("", f"and {len(doubts) - _SHOWN_DOUBTS} more, which --json lists")


def _show_failures(reply: Reply, subject: Subject, results: SweepResults) -> None:
    reply.facts["failures"] = [_failure_json(subject, failure) for failure in results.failures]
    reply.facts["findings"] = [each for failure in reply.facts["failures"] for each in failure["findings"]]
    reply.facts["error"] = next((failure.outcome.error for failure in results.failures if failure.outcome.error), None)
    reply.note_diagnostics(
        [*dict.fromkeys(each for failure in results.failures for each in failure.outcome.diagnostics)]
    )
    for trials, smallest, outcome in results.failures:
        for finding in outcome.findings:
            show_finding(finding)
        if outcome.error:
            reply.problem(f"error: {outcome.error}")
        reply.say("failed", f"{plural(len(trials), 'case')}: {_cause(outcome)}", "red", important=True)
        for line in _mismatch_lines(subject, outcome):
            reply.say("", line, important=True)
        reply.say("smallest", _command(subject, smallest, outcome), "red", important=True)


def _cause(outcome: Outcome) -> str:
    kinds = [finding.kind for finding in outcome.findings] if outcome.status in ("fault", "unsure") else []
    return ", ".join(dict.fromkeys([*kinds, *(["timeout"] if outcome.timed_out else [])])) or outcome.status


def _mismatch_lines(subject: Subject, outcome: Outcome) -> list[str]:
    reference = reference_name(subject.operator)
    return [
        line
        for name, comparison in outcome.mismatches.items()
        for line in describe_comparison(comparison, reference, name if subject.operator.outputs else "")
    ]


def _case_words(subject: Subject, trial: Trial, outcome: Outcome) -> list[str]:
    try:
        chosen = subject.settings(trial, outcome.shapes)
    except BadInput as error:
        raise BadInput(f"no case can be made of the sizes {list(trial.extents)}: {error}") from None
    return as_arguments(subject.operator, chosen, run_command(subject.operator))


def _command(subject: Subject, trial: Trial, outcome: Outcome) -> str:
    case = [*_case_words(subject, trial, outcome), "--random", str(subject.seed)]
    verify = ["--verify"] if subject.operator.golden else []
    return shlex.join(
        ["ascendrun", *subject.operator.command, *case, *verify, *options.check_arguments(subject.options)]
    )


def _case_json(subject: Subject, trial: Trial, outcome: Outcome) -> dict[str, Any]:
    chosen = subject.settings(trial, outcome.shapes)
    facts: dict[str, Any] = {"kernel": trial.kernel, "dtype": trial.dtype, "soc": trial.soc, "blocks": trial.blocks}
    named: dict[str, Any] = {"dtypes": dict(trial.tensor_types), "shapes": dict(chosen.tensor_shapes)}
    named["values"] = {name: str(each) for name, each in chosen.values.items()}
    facts |= {"shape": chosen.shape, "attributes": dict(chosen.attributes)}
    if trial.family and outcome.keys:
        facts["tiling_key"] = outcome.keys[0]
    return facts | {key: value for key, value in named.items() if value}


def _failure_json(subject: Subject, failure: Failure) -> Mapping[str, Any]:
    outcome = failure.outcome
    return {
        "status": outcome.status,
        "count": len(failure.trials),
        "smallest": _case_json(subject, failure.smallest, outcome),
        "command": _command(subject, failure.smallest, outcome),
        "error": outcome.error,
        "findings": [finding.to_json() for finding in outcome.findings],
        "verify": verdict_json(outcome.mismatches) if outcome.mismatches else None,
    }


def _entries(subject: Subject, results: SweepResults) -> Sequence[JunitCase]:
    smallest = {trial: failure[1:] for failure in results.failures for trial in failure.trials}
    entries = []
    for trial, outcome in results.outcomes.items():
        lines = [*map(str, outcome.findings), *filter(None, [outcome.error]), *_mismatch_lines(subject, outcome)]
        if trial in smallest:
            lines.append(f"this case: {_command(subject, trial, outcome)}")
            lines.append(f"smallest: {_command(subject, *smallest[trial])}")
        entry = JunitCase(" ".join(_case_words(subject, trial, outcome)), outcome.seconds, outcome.status)
        estimate = outcome.estimate._asdict() if outcome.estimate else {}
        entries.append(entry._replace(details="\n".join(lines), properties=estimate))
    for reason, trial, outcome in results.doubts:
        remark = "\n".join([f"not counted: {reason}", *map(str, outcome.findings), _command(subject, trial, outcome)])
        entries.append(JunitCase(f"unsure: {' '.join(_case_words(subject, trial, outcome))}", 0, remark=remark))
    return entries


COMMAND = OperatorGroup("sweep", _build, _HELP, "sweep add --strict --junit sweep.xml")
