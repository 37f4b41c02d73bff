"""One case of a sweep, and what came of running it. Both are plain data that cross to and from a worker."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from ascendrun import dtypes
from ascendrun.device.soc import find_soc
from ascendrun.errors import BadInput, Unsupported
from ascendrun.host.compare import Comparison
from ascendrun.host.execute import execute
from ascendrun.host.plan import Plan, Settings, plan_for_shape, resolve_attributes
from ascendrun.host.reference import compare_with_reference, generate_inputs
from ascendrun.ops import Operator
from ascendrun.ops.case import Shape
from ascendrun.ops.guards import BrokenOperator
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.runtime import Finding, Options, Report
from ascendrun.runtime.isolate import Ending, TimedOut, Unexpected

# The command line's statuses, the one that wins first.
FAILURES = ("fault", "mismatch", "bad-input", "unsupported")


class Trial(NamedTuple):
    kernel: str
    dtype: str
    soc: str
    attributes: tuple[tuple[str, Any], ...] = ()
    blocks: int | None = None
    extents: Shape = ()  # the sizes that the sweep varies; usually the shape itself


class Outcome(NamedTuple):
    status: str  # "ok", or one of FAILURES
    findings: Sequence[Finding] = ()
    comparison: Comparison | None = None  # only if it failed
    error: str | None = None
    silenced: int = 0
    # What tells one bug from another, the main one first. It leaves out numbers that change with the size.
    symptoms: Sequence[Hashable] = ()
    seconds: float = 0.0
    timed_out: bool = False


class Subject(NamedTuple):
    """What stays the same through a sweep."""

    operator: Operator
    options: Options
    seed: int

    def arguments(self, trial: Trial) -> tuple[Settings, Shape]:
        """The trial as the operator's own command takes it."""
        given = dict(trial.attributes)
        settings = Settings(trial.kernel, dtypes.by_name(trial.dtype), find_soc(trial.soc), trial.blocks, given)
        if self.operator.sweep.problem is None:
            return settings, trial.extents
        attrs = resolve_attributes(self.operator, settings, partial=True)
        shape, derived = self.operator.sweep.problem(trial.extents, attrs)
        return settings._replace(attributes={**derived, **given}), tuple(shape)

    def plan(self, trial: Trial) -> Plan:
        return plan_for_shape(self.operator, *self.arguments(trial))

    def refusal(self, trial: Trial) -> str | None:
        """Why the operator does not take the case. One that its code fails on is taken, and then fails."""
        try:
            self.plan(trial)
        except (BrokenOperator, Unsupported):
            return None
        except BadInput as error:
            return str(error)
        return None

    def run(self, trial: Trial) -> Outcome:
        try:
            plan = self.plan(trial)
            inputs = generate_inputs(plan, self.seed)
            output, report = execute(plan, inputs, self.options)
            comparison = None if output is None else compare_with_reference(plan, inputs, output)
        except Unsupported as error:
            found = self._judge(error.report or Report(), None)
            if found.status == "fault":
                return found._replace(error=str(error))
            return found._replace(status="unsupported", error=str(error), symptoms=[_without_numbers(str(error))])
        except BadInput as error:
            return Outcome("bad-input", error=str(error), symptoms=[_without_numbers(str(error))])
        return self._judge(report, comparison)

    def judge_unfinished(self, ending: Ending) -> Outcome:
        """What ended the case is its main symptom, or shrinking would follow an earlier finding and lose it."""
        report, error = ending.report, ending.error
        if isinstance(error, TimedOut):
            found = self._judge(report, None)
            return found._replace(
                status="fault", error=str(error), symptoms=["timeout", *found.symptoms], timed_out=True
            )
        if error is not None:
            message = f"the run raised {(error if isinstance(error, Unexpected) else Unexpected.of(error)).summary}"
            report.add(Violation(Kind.CRASH, message, "run the case by itself to see where"), None, is_fatal=True)
        found = self._judge(report, None)
        crash = _without_numbers(report.findings[-1].message), ending.last_site.frames
        return found._replace(symptoms=[crash, *found.symptoms])

    def _judge(self, report: Report, comparison: Comparison | None) -> Outcome:
        failing = [each for each in report.findings if self.options.strict or each.severity is Severity.ERROR]
        failing.sort(key=lambda finding: finding.severity is not Severity.ERROR)
        symptoms: list[Hashable] = [(each.kind, frozenset(at.stack for at in each.locations)) for each in failing]
        mismatch = None if comparison is None or comparison.passed else comparison
        if mismatch and not failing:
            symptoms.append("mismatch")
        status = "fault" if failing else "mismatch" if mismatch else "ok"
        return Outcome(status, report.findings, mismatch, silenced=report.silenced, symptoms=symptoms)


def _without_numbers(message: str) -> str:
    return "".join(character for character in message.partition("\n")[0] if not character.isdigit())
