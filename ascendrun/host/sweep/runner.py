"""Planning trials here and running them in the workers, each once however often it is asked for."""

from collections.abc import Sequence
from typing import Any

from ascendrun.host.execute import Progress
from ascendrun.host.sweep.trial import Outcome, Preview, Subject, Trial
from ascendrun.runtime.isolate import Ending, Pool, TimedOut

# Once one case has hung for the whole limit, later ones get this multiple of the slowest that finished.
_PATIENCE = 10
_LEAST_LIMIT_SECONDS = 2.0
_BRIEF_SECONDS = 15.0


class Runner:
    """The workers call `function(subject, trial)` for each job `(function, trial)`."""

    def __init__(self, subject: Subject, workers: Pool) -> None:
        self.subject = subject
        self.worker_count = workers.count
        self._workers = workers
        self._previews: dict[Trial, Preview] = {}
        self._outcomes: dict[Trial, Outcome] = {}
        self._timeout = workers.limit
        self._slowest = 0.0
        self._has_hung = False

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
        for trial, (ending, seconds) in zip(new, self.answers(Subject.run, new, progress), strict=True):
            outcome = ending.value or self.subject.judge_unfinished(ending)
            self._outcomes[trial] = outcome._replace(seconds=seconds)
        return [self._outcomes[trial] for trial in trials]

    def answers(
        self, function: Any, trials: Sequence[Trial], progress: Progress | None = None
    ) -> list[tuple[Ending, float]]:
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
