"""One case of a sweep, and what came of running it. Both are plain data that cross to and from a worker."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from ascendrun import dtypes
from ascendrun.device.soc import find_soc
from ascendrun.errors import AscendrunError, BadInput, Diagnostic, Unsupported
from ascendrun.host.compare import Comparison
from ascendrun.host.execute import execute
from ascendrun.host.plan import Plan, plan_for_shapes
from ascendrun.host.reference import compare_with_reference, generate_inputs
from ascendrun.host.settings import Settings, derived_shapes, resolve_attributes
from ascendrun.ops import Input, Operator, ceil_div
from ascendrun.ops._loading.validate import BrokenOperator
from ascendrun.ops._spec.case import Shape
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
    tensor_types: tuple[tuple[str, str], ...] = ()  # those that `dtype` leaves open
    present: tuple[str, ...] = ()  # the optional inputs
    list_length: int = 1
    ragged_axis: int | None = None  # along which the tensors of a list differ


class Outcome(NamedTuple):
    status: str  # "ok", or one of FAILURES
    findings: Sequence[Finding] = ()
    mismatches: Mapping[str, Comparison] = {}  # of the outputs that failed, by name
    error: str | None = None
    silenced: int = 0
    # What tells one bug from another, the main one first. It leaves out numbers that change with the size.
    symptoms: Sequence[Hashable] = ()
    seconds: float = 0.0
    timed_out: bool = False
    diagnostics: Sequence[Diagnostic] = ()


class Subject(NamedTuple):
    """What stays the same through a sweep."""

    operator: Operator
    options: Options
    seed: int

    def settings(self, trial: Trial) -> Settings:
        """The trial as the operator's own command takes it."""
        operator, given = self.operator, dict(trial.attributes)
        types = {name: dtypes.by_name(dtype) for name, dtype in trial.tensor_types}
        dtype, soc = dtypes.by_name(trial.dtype), find_soc(trial.soc)
        settings = Settings(trial.kernel, dtype, soc, trial.blocks, given, types, trial.extents)
        if operator.sweep.problem is not None:
            shape, derived = operator.sweep.problem(trial.extents, resolve_attributes(operator, settings, partial=True))
            settings = settings._replace(attributes={**derived, **given}, shape=tuple(shape))
        named = [spec for spec in operator.inputs if (spec.name in trial.present if spec.optional else spec.is_list)]
        return settings._replace(tensor_shapes={spec.name: self._shapes(settings, trial, spec) for spec in named})

    def _shapes(self, settings: Settings, trial: Trial, spec: Input) -> tuple[Shape, ...]:
        shape, axis = settings.shape or (), trial.ragged_axis
        shapes = derived_shapes(self.operator, settings, spec, shape)
        if not spec.is_list or len(shapes) > 1:  # the operator's own function may give the whole list
            return tuple(shapes)
        for number in range(1, trial.list_length):
            extents = list(shape)
            if extents and axis is not None:
                extents[axis] = ceil_div(shape[axis], 3 * number) if number % 2 else shape[axis] + 1
            shapes += derived_shapes(self.operator, settings, spec, tuple(extents))
        return tuple(shapes)

    def plan(self, trial: Trial) -> Plan:
        return plan_for_shapes(self.operator, self.settings(trial), self.seed)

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
            results, report = execute(plan, inputs, self.options)
            comparisons = {} if results is None else compare_with_reference(plan, inputs, results)
        except Unsupported as error:
            found = self._judge(error.report or Report(), {})
            if found.status == "fault":
                return found._replace(error=str(error))
            return _stopped(found._replace(status="unsupported"), error)
        except BadInput as error:
            return _stopped(Outcome("bad-input"), error)
        return self._judge(report, comparisons)

    def judge_unfinished(self, ending: Ending) -> Outcome:
        """What ended the case is its main symptom, or shrinking would follow an earlier finding and lose it."""
        report, error = ending.report, ending.error
        if isinstance(error, TimedOut):
            found = self._judge(report, {})
            return found._replace(
                status="fault", error=str(error), symptoms=["timeout", *found.symptoms], timed_out=True
            )
        if error is not None:
            message = f"the run raised {(error if isinstance(error, Unexpected) else Unexpected.of(error)).summary}"
            report.add(Violation(Kind.CRASH, message, "run the case by itself to see where"), None, is_fatal=True)
        found = self._judge(report, {})
        crash = _without_numbers(report.findings[-1].message), ending.last_site.frames
        return found._replace(symptoms=[crash, *found.symptoms])

    def _judge(self, report: Report, comparisons: Mapping[str, Comparison]) -> Outcome:
        failing = [each for each in report.findings if each.fails(self.options.strict)]
        failing.sort(key=lambda finding: finding.severity is not Severity.ERROR)
        symptoms: list[Hashable] = [(each.kind, frozenset(at.stack for at in each.locations)) for each in failing]
        mismatches = {name: each for name, each in comparisons.items() if not each.passed}
        if not failing:
            symptoms += [("mismatch", self._output_of(name)) for name in mismatches]
        status = "fault" if failing else "mismatch" if mismatches else "ok"
        return Outcome(status, report.findings, mismatches, silenced=report.silenced, symptoms=symptoms)

    def _output_of(self, tensor: str) -> str:
        """A list is wrong in one way, whichever of its tensors shows it."""
        lists = (spec.name for spec in self.operator.outputs if spec.is_list)
        return next((name for name in lists if tensor.removeprefix(name).isdecimal()), tensor)


def _stopped(outcome: Outcome, error: AscendrunError) -> Outcome:
    return outcome._replace(error=str(error), symptoms=[_without_numbers(str(error))], diagnostics=error.diagnostics)


def _without_numbers(message: str) -> str:
    return "".join(character for character in message.partition("\n")[0] if not character.isdigit())
