"""A whole sweep: choose the cases, run them on many workers, and shrink each distinct failure."""

import math
import random
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ascendrun.cpp.bridge.link import LastSite
from ascendrun.dtypes import DType
from ascendrun.errors import AscendrunError, BadInput
from ascendrun.host.execute import Progress
from ascendrun.host.settings import Settings
from ascendrun.host.sweep.cases import Cases
from ascendrun.host.sweep.learnt_setups import learnt_setups
from ascendrun.host.sweep.runner import Runner, TrialWork
from ascendrun.host.sweep.setups import DeclaredSetups, Setups, chips_of
from ascendrun.host.sweep.shrink import shrink
from ascendrun.host.sweep.survey import Survey
from ascendrun.host.sweep.trial import FAILURES, Doubt, Outcome, Subject, Trial
from ascendrun.ops import Operator
from ascendrun.ops._spec.case import Shape
from ascendrun.ops._spec.hints import Hints
from ascendrun.runtime.isolate import STOPS, Workplace

_SHRINK_RUNS = 400  # for each failure
_SHRINK_RUNS_OF_A_FAMILY = 60  # each costs a call of the host side too, and a project can have many failures
_SHORT_SHRINK_RUNS = 10
_ROOM_WORTH_A_REMARK = 1 << 17
_RUNS_PER_TIMEOUT = 20  # what a run that times out counts as


class Scope(NamedTuple):
    pinned: Settings
    socs: Sequence[str]
    cases: int | None
    shard: tuple[int, int]  # the first of N is (1, N)
    place: Workplace
    timeout: float
    shapes: Sequence[Shape] = ()  # if only these
    is_short: bool = False  # a few sizes, in one combination of types


class Failure(NamedTuple):
    trials: Sequence[Trial]  # every case that fails in this way
    smallest: Trial
    outcome: Outcome  # of the smallest


class SweepResults(NamedTuple):
    outcomes: dict[Trial, Outcome]  # of the cases that came to a verdict
    failures: list[Failure]
    refusals: Sequence[str]
    stopped_by: BaseException | None = None  # what ended it early, so that failures may not be shrunk
    unfinished: int = 0
    # The rest is for operators whose valid cases had to be worked out.
    doubts: Sequence[Doubt] = ()
    remarks: Sequence[str] = ()  # what was guessed
    kernel_keys: Sequence[int] | None = None  # None if they are not known
    missed_types: Sequence[Mapping[str, DType]] = ()  # the combinations in which no case ran

    @property
    def status(self) -> str:
        seen = {outcome.status for outcome in self.outcomes.values()}
        return next((status for status in FAILURES if status in seen), "ok")

    @property
    def reached_keys(self) -> list[int]:
        return sorted({key for outcome in self.outcomes.values() for key in outcome.keys})


class NothingRan(BadInput):
    """No case came to a verdict."""

    doubts: Sequence[Doubt] = ()


def sweep(
    subject: Subject, scope: Scope, progress: Progress | None = None, load: Callable[[], Operator] | None = None
) -> SweepResults:
    """A cluster needs `load`, which gives the subject's operator and can be pickled."""
    operator, rng = subject.operator, random.Random(subject.seed)
    hints, chips = operator.sweep.hints() if operator.sweep.hints else None, chips_of(operator, scope.socs)
    work = TrialWork(subject, load)
    with scope.place.open(work, scope.timeout, LastSite.shared, times_builds=hints is None) as workers:
        runner = Runner(subject, workers)
        try:
            if hints:
                return _sweep_by_trying(runner, scope, hints, chips, progress)
            setups = DeclaredSetups(operator, scope.pinned, chips, rng).all()
            setups = Setups(setups.main[:1], (), ()) if scope.is_short else setups
            cases = Cases(runner, setups, rng, scope.shapes, _varies_blocks(subject, scope))
            return _run(runner, scope, cases, cases.choose(scope.cases, scope.is_short), progress)
        except STOPS as error:
            return SweepResults({}, [], (), error)


def _varies_blocks(subject: Subject, scope: Scope) -> bool:
    """The estimate of a given shape is wanted as it would really be launched."""
    return not (scope.shapes and subject.options.profile)


def _sweep_by_trying(
    runner: Runner, scope: Scope, hints: Hints, chips: Sequence[str], progress: Progress | None
) -> SweepResults:
    survey = Survey(runner, hints, scope.pinned, chips[0], scope.is_short)
    if scope.shapes:
        survey.hold(scope.shapes)
    else:
        survey.explore()
    if not (survey.learnt or survey.exact):
        raise _nothing_ran(runner.subject, survey.doubts, survey.reader.refusals)
    setups, rng = learnt_setups(runner, survey, chips, scope.is_short), random.Random(runner.subject.seed)
    cases = Cases(runner, setups, rng, varies_blocks=_varies_blocks(runner.subject, scope))
    trials, keys = cases.choose(scope.cases, scope.is_short), None
    is_whole = scope.cases is None and not scope.is_short
    types = [each.tensors for each in survey.reader.typings]
    with suppress(AscendrunError):  # a kernel that does not build; its cases will say so
        keys = hints.tiling_keys(types if is_whole else [runner.preview(trial).types for trial in trials])
    trials += cases.for_other_keys(trials, keys or ()) if is_whole else []

    results = _run(runner, scope, cases, trials, progress)
    doubts = [*survey.doubts, *results.doubts]
    if not (results.outcomes or results.stopped_by) and trials[scope.shard[0] - 1 :]:
        raise _nothing_ran(runner.subject, doubts, results.refusals)
    planned = [runner.preview(trial).types for trial in trials]
    remarks = survey.remarks_on({trial.family.origin for trial in trials if trial.family})
    if cases.least_room < _ROOM_WORTH_A_REMARK:
        remarks.append(f"the kernel is slow here, so cases end near {cases.least_room} elements; --shape goes on")
    return results._replace(
        refusals=[*survey.refused_shapes, *results.refusals],
        doubts=doubts,
        remarks=remarks,
        kernel_keys=keys,
        missed_types=[each for each in types if each not in planned] if is_whole else (),
    )


def _nothing_ran(subject: Subject, doubts: Sequence[Doubt], refusals: Sequence[str]) -> NothingRan:
    if doubts:
        cause = "each case that it takes fails in a way that wrong shapes or values would explain"
    else:
        cause = f"it refuses every case; the first because {refusals[0]}" if refusals else "no case could be made"
    advice = "give a valid case with --shape NAME=N,N for each input, its attributes, and --values"
    error = NothingRan(f"nothing of {subject.operator.name} was judged: {cause}\nhelp: {advice}")
    error.doubts = doubts
    return error


def _run(
    runner: Runner, scope: Scope, cases: Cases, trials: Sequence[Trial], progress: Progress | None
) -> SweepResults:
    shard, shards = scope.shard
    trials = trials[shard - 1 :: shards]
    stopped_by = None
    try:
        runner.run(trials, progress)
    except STOPS as error:
        stopped_by = error
    ran = {trial: runner.outcome(trial) for trial in trials if runner.has_run(trial)}
    outcomes = {trial: outcome for trial, outcome in ran.items() if outcome.status in ("ok", *FAILURES)}
    refusals = [*cases.refusals, *(outcome.error or "" for outcome in ran.values() if outcome.status == "refused")]
    unsure = [trial for trial, outcome in ran.items() if outcome.status == "unsure"]
    doubts = [Doubt(ran[trial].error or "", trial, ran[trial]) for trial in sorted(unsure, key=_size)[:1]]
    groups = _failing_alike(outcomes)
    smallest = [min(group, key=_size) for group in groups]
    try:
        for position, trial in enumerate(() if stopped_by else smallest):
            smallest[position] = _shrunk(runner, scope, cases, trial)
    except STOPS as error:
        stopped_by = error
    merged: dict[Trial, list[Trial]] = {}
    for trial, group in zip(smallest, groups, strict=True):
        merged.setdefault(trial, []).extend(group)
    failures = [Failure(group, trial, runner.outcome(trial)) for trial, group in merged.items()]
    return SweepResults(outcomes, failures, refusals, stopped_by, len({*trials}) - len(ran), doubts)


def _size(trial: Trial) -> int:
    return math.prod(trial.extents)


def _failing_alike(outcomes: Mapping[Trial, Outcome]) -> list[list[Trial]]:
    groups: dict[Hashable, list[Trial]] = {}
    for trial, outcome in outcomes.items():
        if outcome.symptoms:
            groups.setdefault((trial.kernel, outcome.symptoms[0]), []).append(trial)
    return list(groups.values())


def _shrunk(runner: Runner, scope: Scope, cases: Cases, trial: Trial) -> Trial:
    symptom = runner.outcome(trial).symptoms[0]
    budget = _SHORT_SHRINK_RUNS if scope.is_short else _SHRINK_RUNS_OF_A_FAMILY if trial.family else _SHRINK_RUNS
    if runner.outcome(trial).diagnostics or (trial.family and runner.outcome(trial).is_unbuilt):
        return trial

    def first_failing(candidates: Sequence[Trial]) -> Trial | None:
        nonlocal budget
        # Only the runs up to the first failure count, so that the result does not depend on --jobs.
        for position, candidate in enumerate(candidates):
            if budget <= 0:
                break
            if not runner.takes(candidate):
                continue
            if not runner.has_run(candidate):
                runner.run(list(islice(filter(runner.takes, candidates[position:]), runner.worker_count)))
            outcome = runner.outcome(candidate)
            budget -= _RUNS_PER_TIMEOUT if outcome.timed_out else 1
            if symptom in outcome.symptoms:
                return candidate
        return None

    if trial.family:  # its attributes are those that its types call for
        plainest = trial._replace(soc=chips_of(runner.subject.operator, scope.socs)[0], blocks=scope.pinned.blocks)
    else:
        plainest = next(each for each in cases.setups.main if each.kernel == trial.kernel)
    return shrink(trial, plainest, cases.scales_of(trial), first_failing).fitted
