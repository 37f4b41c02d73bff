"""Planning trials here and running them in the workers, each once however often it is asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ascendrun.host.execute import Progress
from ascendrun.host.sweep.trial import Outcome, Preview, Subject, Trial
from ascendrun.ops import Operator
from ascendrun.runtime import Options
from ascendrun.runtime.isolate import Ending, TimedOut, Workers

# Once one case has hung for the whole limit, later ones get this multiple of the slowest that finished.
_PATIENCE = 10
_LEAST_LIMIT_SECONDS = 2.0
_BRIEF_SECONDS = 15.0


@dataclass
class TrialWork:
    """What a worker does with a job. An operator cannot be pickled, so `load` gives another machine its own."""

    subject: Subject
    load: Callable[[], Operator] | None

    def __call__(self, job: tuple[Callable[[Subject, Trial], Any], Trial]) -> Any:
        function, trial = job
        return function(self.subject, trial)

    def __reduce__(self) -> tuple[Any, ...]:
        return _loaded_again, (self.load, self.subject.options, self.subject.seed)


def _loaded_again(load: Callable[[], Operator], options: Options, seed: int) -> TrialWork:
    return TrialWork(Subject(load(), options, seed), load)


class Runner:
    def __init__(self, subject: Subject, workers: Workers) -> None:
        self.subject = subject
        self._workers = workers
        self._previews: dict[Trial, Preview] = {}
        self._outcomes: dict[Trial, Outcome] = {}
        self._timeout = workers.limit
        self._slowest = 0.0
        self._has_hung = False

    @property
    def worker_count(self) -> int:
        return self._workers.count

    def preview(self, trial: Trial) -> Preview:
        if (trial := trial.fitted) not in self._previews:
            self._previews[trial] = self.subject.preview(trial)
        return self._previews[trial]

    def takes(self, trial: Trial) -> bool:
        return self.preview(trial).refusal is None

    def has_run(self, trial: Trial) -> bool:
        return trial.fitted in self._outcomes

    def outcome(self, trial: Trial) -> Outcome:
        return self.run([trial])[0]

    def try_briefly(self, trial: Trial) -> None:
        """For a case that may well be invalid, and so never end."""
        usual, had_hung = self._workers.limit, self._has_hung
        self._workers.limit = min(usual, max(_BRIEF_SECONDS, _PATIENCE * self._slowest))
        self.outcome(trial)
        self._workers.limit, self._has_hung = usual, had_hung

    def run(self, trials: Sequence[Trial], progress: Progress | None = None) -> list[Outcome]:
        trials = [trial.fitted for trial in trials]
        new = [trial for trial in dict.fromkeys(trials) if trial not in self._outcomes]
        for done, (position, ending, seconds) in enumerate(self._answers(Subject.run, new), 1):
            outcome = ending.value or self.subject.judge_unfinished(ending)
            self._outcomes[new[position]] = outcome._replace(seconds=seconds)
            if progress:
                progress(done, len(new))
        return [self._outcomes[trial] for trial in trials]

    def measure(self, function: Any, trials: Sequence[Trial]) -> list[Any]:
        """What the function returns for each, or None where it does not get to its end."""
        values = {position: ending.value for position, ending, _ in self._answers(function, trials)}
        return [values[position] for position in range(len(trials))]

    def _answers(self, function: Any, trials: Sequence[Trial]) -> Iterator[tuple[int, Ending, float]]:
        for position, ending, seconds in self._workers.answers([(function, trial) for trial in trials]):
            if isinstance(ending.error, TimedOut):
                self._has_hung = True
            else:
                self._slowest = max(self._slowest, seconds)
            if self._has_hung and self._slowest:
                self._workers.limit = min(self._timeout, max(_LEAST_LIMIT_SECONDS, round(_PATIENCE * self._slowest, 1)))
            yield position, ending, seconds
