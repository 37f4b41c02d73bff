"""One case of a sweep, and what came of running it. Both are plain data that cross to and from a worker."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun.device.soc import find_soc
from ascendrun.dtypes import DType
from ascendrun.errors import AscendrunError, BadInput, Diagnostic, Unsupported
from ascendrun.host.compare import Comparison
from ascendrun.host.element_types import Candidates
from ascendrun.host.execute import execute
from ascendrun.host.plan import Plan, plan_for_shapes
from ascendrun.host.reference import compare_with_reference, generate_inputs
from ascendrun.host.settings import Settings, derived_shapes, resolve_attributes
from ascendrun.host.sweep.family import GIVEN, Axis, Family
from ascendrun.host.sweep.reach import measure_outputs
from ascendrun.ops import Input, Kernel, Launch, Operator, Tensor, ceil_div
from ascendrun.ops._loading.validate import BrokenOperator
from ascendrun.ops._spec.case import Shape, members
from ascendrun.ops._spec.signature import Typing, distinguishing_types, outputs_of, ports_of, typings
from ascendrun.ops._spec.values import Values
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.runtime import Finding, LaunchFailed, Options, Report
from ascendrun.runtime.isolate import Ending, TimedOut, Unexpected

# The command line's statuses, the one that wins first.
FAILURES = ("fault", "mismatch", "bad-input", "unsupported")
_FEW_VALUES = 16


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
    shapes: tuple[tuple[str, tuple[Shape, ...]], ...] = ()  # those that the user gave single tensors
    values: tuple[tuple[str, Values], ...] = ()  # likewise
    family: Family | None = None  # what the extents stand for, if the operator does not say
    is_exact: bool = False  # its size was given, and is neither rounded nor shrunk

    @property
    def axes(self) -> Sequence[Axis]:
        return self.family.axes if self.family else ()

    @property
    def fitted(self) -> "Trial":
        """With the extents that the family has in their place."""
        return self._replace(extents=self.family.fitted(self.extents)) if self.family and self.extents else self


def typed_trial(operator: Operator, kernel: Kernel, typing: Typing, trial: Trial) -> Trial:
    types = distinguishing_types(typing, typings(operator, kernel))
    names = tuple((name, each.short_name) for name, each in types.items())
    return trial._replace(kernel=kernel.name, dtype=typing.dtype.short_name, tensor_types=names)


class Preview(NamedTuple):
    """What planning tells of a trial."""

    refusal: str | None = None  # a case that the operator's code fails on is taken, and then fails
    is_too_large: bool = False  # the refusal is the sweep's own
    has_failed: bool = False
    launches: Sequence[Launch] = ()
    types: Mapping[str, DType] = {}
    outputs: Mapping[str, tuple[Shape, ...]] = {}
    values: Mapping[str, tuple[float, ...]] = {}  # of the small inputs that the host side reads

    @property
    def keys(self) -> tuple[int, ...]:
        return _keys_of(self.launches)

    @property
    def sizes(self) -> list[int]:
        return [math.prod(shape) for group in self.outputs.values() for shape in group]


_TOO_LARGE = Preview("it is larger than a sweep's cases", is_too_large=True)


class Estimate(NamedTuple):
    """Of a case's profile, under the names that it has in a run's JSON."""

    duration_us: float
    bound: str
    calibrated: bool


class Outcome(NamedTuple):
    status: str  # "ok" or one of FAILURES; in a family also "refused" and "unsure", which are no verdicts
    findings: Sequence[Finding] = ()
    mismatches: Mapping[str, Comparison] = {}  # of the outputs that failed, by name
    error: str | None = None
    silenced: int = 0
    # What tells one bug from another, the main one first. It leaves out numbers that change with the size.
    symptoms: Sequence[Hashable] = ()
    seconds: float = 0.0
    timed_out: bool = False
    diagnostics: Sequence[Diagnostic] = ()
    keys: Sequence[int] = ()  # the tiling keys that were launched
    shapes: Mapping[str, tuple[Shape, ...]] = {}  # of the outputs that had to be measured
    unchecked: frozenset[str] = frozenset()
    estimate: Estimate | None = None

    @property
    def is_unbuilt(self) -> bool:
        """Whether it failed for a cause that no size changes."""
        return self.status == "unsupported" or bool(self.diagnostics)


class Doubt(NamedTuple):
    """A case that fails, but may not be valid."""

    reason: str
    trial: Trial
    outcome: Outcome


class Subject(NamedTuple):
    """What stays the same through a sweep."""

    operator: Operator
    options: Options
    seed: int

    def settings(self, trial: Trial, measured: Mapping[str, tuple[Shape, ...]] = {}) -> Settings:
        """The trial as the operator's own command takes it. `measured` comes from its outcome."""
        types = {name: dtypes.by_name(dtype) for name, dtype in trial.tensor_types}
        dtype, soc = dtypes.by_name(trial.dtype), find_soc(trial.soc)
        settings = Settings(trial.kernel, dtype, soc, trial.blocks, dict(trial.attributes), types)
        settings = self._in_family(settings, trial.fitted) if trial.family else self._as_declared(settings, trial)
        shapes, values = {**settings.tensor_shapes, **dict(trial.shapes)}, {**settings.values, **dict(trial.values)}
        return settings._replace(tensor_shapes=shapes | dict(measured), values=values)

    def _as_declared(self, settings: Settings, trial: Trial) -> Settings:
        operator, settings = self.operator, settings._replace(shape=trial.extents)
        if operator.sweep.problem is not None and not trial.is_exact:
            shape, derived = operator.sweep.problem(trial.extents, resolve_attributes(operator, settings, partial=True))
            settings = settings._replace(attributes={**derived, **settings.attributes}, shape=tuple(shape))
        named = [spec for spec in operator.inputs if (spec.name in trial.present if spec.optional else spec.is_list)]
        return settings._replace(tensor_shapes={spec.name: self._shapes(settings, trial, spec) for spec in named})

    def _shapes(self, settings: Settings, trial: Trial, spec: Input) -> tuple[Shape, ...]:
        shape = settings.shape or ()
        shapes = derived_shapes(self.operator, settings, spec, shape)
        if not spec.is_list or len(shapes) > 1:  # the operator's own function may give the whole list
            return tuple(shapes)
        for number in range(1, trial.list_length):
            shapes += derived_shapes(self.operator, settings, spec, _of_member(shape, number, trial.ragged_axis))
        return tuple(shapes)

    def _in_family(self, settings: Settings, trial: Trial) -> Settings:
        family, ports = trial.family, ports_of(self.operator)
        assert family is not None
        length = 1 if family.lists == "fixed" else trial.list_length
        extents = (family.fitted(_of_member(trial.extents, number, trial.ragged_axis)) for number in range(length))
        cases = [family.at(each, length) for each in extents]
        absent = {spec.name for spec in self.operator.inputs if spec.optional} - {*trial.present}
        shapes: dict[str, Any] = {
            name: tuple(x for case in cases for x in dict(case.shapes)[name]) if ports[name].is_list else group
            for name, group in cases[0].shapes
            if name not in absent
        }
        values = {name: each for name, each in cases[0].values if name in shapes}
        values = {name: each for name, each in values.items() if each.fits(Tensor(self._type_of(name, settings), ()))}
        # The bare shape stands for all the required inputs that have the first one's.
        plain = [spec.name for spec in self.operator.inputs if not (spec.optional or spec.is_list)]
        bare = next((shapes[name][0] for name in plain if shapes[name][0]), None)
        shapes = {name: group for name, group in shapes.items() if name not in plain or group != (bare,)}
        attributes = {**dict(cases[0].attributes), **settings.attributes}
        return settings._replace(attributes=attributes, shape=bare, tensor_shapes=shapes, values=values)

    def _type_of(self, name: str, settings: Settings) -> DType:
        return Candidates.of(self.operator, settings).choice().tensors[name]

    def plan(self, trial: Trial, measured: Mapping[str, tuple[Shape, ...]] = {}) -> Plan:
        return plan_for_shapes(self.operator, self.settings(trial, measured), self.seed)

    def preview(self, trial: Trial) -> Preview:
        try:
            if self._is_too_large(trial, self.settings(trial)):
                return _TOO_LARGE
            plan = self.plan(trial)
        except LaunchFailed:
            return Preview(has_failed=True)
        except (BrokenOperator, Unsupported):
            return Preview()
        except BadInput as error:
            return Preview(str(error))
        pairs = zip(outputs_of(self.operator), plan.case.outputs, strict=True)
        outputs = {spec.name: tuple(tensor.shape for tensor in members(group)) for spec, group in pairs}
        if self._is_too_large(trial, Settings(tensor_shapes=outputs)):
            return _TOO_LARGE
        if trial.family and not any(output.tensor.size for output in plan.outputs):
            return Preview("the shape inference gives an empty output")
        arrays = {name: each for name, each in plan.case.values.items() if isinstance(each, np.ndarray)}
        values = {name: tuple(each.ravel().tolist()) for name, each in arrays.items() if 0 < each.size <= _FEW_VALUES}
        return Preview(launches=plan.launches, types=plan.typing.tensors, outputs=outputs, values=values)

    def _is_too_large(self, trial: Trial, settings: Settings) -> bool:
        """A family's tensors can be far larger than its extents. A shape that the user gave never is too large."""
        groups = [[settings.shape or ()], *settings.tensor_shapes.values()]
        is_made_up = trial.family is not None and trial.family.origin != GIVEN
        return is_made_up and any(sum(map(math.prod, group)) > self.operator.sweep.max_size for group in groups)

    def run(self, trial: Trial) -> Outcome:
        measured: Mapping[str, tuple[Shape, ...]] = {}
        try:
            plan = self.plan(trial)
            if trial.family and trial.family.measured:
                measured = measure_outputs(plan, self.seed, trial.family.measured)
                if refusal := self.preview(trial._replace(shapes=tuple(measured.items()))).refusal:
                    return Outcome("refused", error=refusal)
                plan = self.plan(trial, measured)
            return self._launched(plan, trial)._replace(keys=_keys_of(plan.launches), shapes=measured)
        except LaunchFailed as failure:  # of the shape inference or the tiling
            return self._judge(failure.report, {})._replace(shapes=measured)
        except Unsupported as error:
            found = self._judge(error.report or Report(), {})._replace(shapes=measured)
            if found.status == "fault":
                return found._replace(error=str(error))
            return _stopped(found._replace(status="unsupported"), error)
        except BadInput as error:
            return _stopped(Outcome("bad-input", shapes=measured), error)

    def _launched(self, plan: Plan, trial: Trial) -> Outcome:
        inputs = generate_inputs(plan, self.seed)
        results, report = execute(plan, inputs, self.options)
        if results is None or self.operator.golden is None:
            outcome = self._judge(report, {})
        else:
            outcome = self._judge(report, compare_with_reference(plan.shaped_like(results), inputs, results))
        failing = [each for each in report.findings if each.fails(self.options.strict)]
        if outcome.status != "ok" and trial.family and all(each.kind is Kind.RACE and each.tensor for each in failing):
            for spec, group in zip(self.operator.inputs, inputs, strict=True):
                is_drawn = spec.name in trial.family.distinct and spec.name not in dict(trial.values)
                if is_drawn and any(np.unique(each).size < each.size for each in members(group)):
                    reason = f"{spec.name} repeats a value, so the order of the stores may be left open"
                    return outcome._replace(status="unsure", error=reason, symptoms=())
        return outcome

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
        outcome = Outcome(status, report.findings, mismatches, silenced=report.silenced, symptoms=symptoms)
        return outcome._replace(unchecked=frozenset(report.unchecked), estimate=_estimate_of(report.profile))

    def _output_of(self, tensor: str) -> str:
        """A list is wrong in one way, whichever of its tensors shows it."""
        lists = (spec.name for spec in self.operator.outputs if spec.is_list)
        return next((name for name in lists if tensor.removeprefix(name).isdecimal()), tensor)


def _estimate_of(profile: Any) -> Estimate | None:
    if profile is None or profile.stopped_launches or not profile.launches:
        return None
    return Estimate(profile.duration_us, profile.bound_name, profile.is_calibrated)


def _keys_of(launches: Sequence[Launch]) -> tuple[int, ...]:
    return tuple(launch.tiling_key for launch in launches if launch.tiling_key is not None)


def _of_member(extents: Shape, number: int, ragged_axis: int | None) -> Shape:
    """Those of one tensor of a list."""
    changed = list(extents)
    if changed and number and ragged_axis is not None:
        changed[ragged_axis] = ceil_div(extents[ragged_axis], 3 * number) if number % 2 else extents[ragged_axis] + 1
    return tuple(changed)


def _stopped(outcome: Outcome, error: AscendrunError) -> Outcome:
    return outcome._replace(error=str(error), symptoms=[_without_numbers(str(error))], diagnostics=error.diagnostics)


def _without_numbers(message: str) -> str:
    return "".join(character for character in message.partition("\n")[0] if not character.isdigit())
