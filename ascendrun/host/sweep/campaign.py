"""A whole sweep: choose the cases, run them on every host core, and shrink each distinct failure."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from ascendrun.cpp.bridge.link import LastSite
from ascendrun.host.execute import Progress
from ascendrun.host.settings import Settings
from ascendrun.host.sweep.cases import Cases
from ascendrun.host.sweep.shrink import shrink
from ascendrun.host.sweep.sizes import measure_tile
from ascendrun.host.sweep.trial import FAILURES, Outcome, Subject, Trial
from ascendrun.runtime.isolate import Ending, Pool, TimedOut

_SHRINK_RUNS = 400  # for each failure
_RUNS_PER_TIMEOUT = 20  # what a run that times out counts as
# Once one case has hung for the whole limit, later ones get this multiple of the slowest that finished.
_PATIENCE = 10
_LEAST_LIMIT_SECONDS = 2.0


class Scope(NamedTuple):
    pinned: Settings
    socs: Sequence[str]
    cases: int | None
    shard: tuple[int, int]  # the first of N is (1, N)
    jobs: int
    timeout: float


class Failure(NamedTuple):
    trials: Sequence[Trial]  # every case that fails in this way
    smallest: Trial
    outcome: Outcome  # of the smallest


class SweepResults(NamedTuple):
    outcomes: dict[Trial, Outcome]
    failures: list[Failure]
    refusals: Sequence[str]

    @property
    def status(self) -> str:
        seen = {outcome.status for outcome in self.outcomes.values()}
        return next((status for status in FAILURES if status in seen), "ok")


def sweep(subject: Subject, scope: Scope, progress: Progress | None = None) -> SweepResults:
    def work(job: tuple[Callable[[Subject, Trial], Any], Trial]) -> Any:
        return job[0](subject, job[1])

    with Pool(work, scope.jobs, scope.timeout, LastSite.shared) as workers:
        runner = _Runner(subject, workers)
        cases = Cases(subject, scope.pinned, scope.socs, runner.measure)
        shard, shards = scope.shard
        trials = cases.choose(scope.cases)[shard - 1 :: shards]
        outcomes = dict(zip(trials, runner.run(trials, progress), strict=True))
        groups: dict[Hashable, list[Trial]] = {}
        for trial, outcome in outcomes.items():
            if outcome.symptoms:
                groups.setdefault((trial.kernel, outcome.symptoms[0]), []).append(trial)
        failures: dict[Trial, Failure] = {}
        for members in groups.values():
            smallest = runner.shrink(min(members, key=lambda trial: math.prod(trial.extents)), cases)
            earlier = failures[smallest].trials if smallest in failures else ()
            failures[smallest] = Failure([*earlier, *members], smallest, runner.run([smallest])[0])
    return SweepResults(outcomes, list(failures.values()), cases.refusals)


class _Runner:
    """Runs each trial once, however often it is asked for."""

    def __init__(self, subject: Subject, workers: Pool) -> None:
        self._subject = subject
        self._workers = workers
        self._outcomes: dict[Trial, Outcome] = {}
        self._timeout = workers.limit
        self._slowest = 0.0
        self._has_hung = False

    def measure(self, probes: Sequence[Trial]) -> list[int | None]:
        return [ending.value for ending, _ in self._answers(measure_tile, probes, None)]

    def run(self, trials: Sequence[Trial], progress: Progress | None = None) -> list[Outcome]:
        new = [trial for trial in dict.fromkeys(trials) if trial not in self._outcomes]
        for trial, (ending, seconds) in zip(new, self._answers(Subject.run, new, progress), strict=True):
            outcome = ending.value or self._subject.judge_unfinished(ending)
            self._outcomes[trial] = outcome._replace(seconds=seconds)
        return [self._outcomes[trial] for trial in trials]

    def _answers(self, function: Any, trials: Sequence[Trial], progress: Progress | None) -> list[tuple[Ending, float]]:
        answers = {}
        for position, ending, seconds in self._workers.answers([(function, trial) for trial in trials]):
            answers[position] = ending, seconds
            if isinstance(ending.error, TimedOut):
                self._has_hung = True
            else:
                self._slowest = max(self._slowest, seconds)
            if self._has_hung and self._slowest:
                self._workers.limit = min(self._timeout, max(_LEAST_LIMIT_SECONDS, round(_PATIENCE * self._slowest, 1)))
            if progress:
                progress(len(answers), len(trials))
        return [answers[position] for position in range(len(trials))]

    def shrink(self, trial: Trial, cases: Cases) -> Trial:
        symptom, budget = self._outcomes[trial].symptoms[0], _SHRINK_RUNS

        def first_failing(candidates: Sequence[Trial]) -> Trial | None:
            nonlocal budget
            taken = [each for each in candidates if self._subject.refusal(each) is None]
            # Only the runs up to the first failure count, so that the result does not depend on --jobs.
            for position, candidate in enumerate(taken):
                if budget <= 0:
                    break
                if candidate not in self._outcomes:
                    self.run(taken[position : position + self._workers.count])
                outcome = self._outcomes[candidate]
                budget -= _RUNS_PER_TIMEOUT if outcome.timed_out else 1
                if symptom in outcome.symptoms:
                    return candidate
            return None

        setup = trial._replace(blocks=cases.pinned.blocks, extents=())
        plainest = next(each for each in cases.scales if each.kernel == trial.kernel)
        return shrink(trial, plainest, cases.scales[setup], first_failing)
