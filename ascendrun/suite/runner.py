"""Running items on many workers, and then the sweeps of the projects in which nothing else could run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ascendrun.cpp.bridge.link import LastSite
from ascendrun.host.execute import Progress
from ascendrun.host.sweep.trial import FAILURES
from ascendrun.runtime.isolate import STOPS, Ending, TimedOut, Unexpected, Workplace
from ascendrun.suite.discovery import Group
from ascendrun.suite.item import Item, Verdict
from ascendrun.suite.workbench import Conditions
from ascendrun.suite.worker import run_item

_GRACE_SECONDS = 3  # in which an item's own child, timed out first, hands over its findings and its last line
_DID_NOT_RUN = ("unsupported", "bad-input")


class Result(NamedTuple):
    shown: Path
    item: Item
    verdict: Verdict


class Run(NamedTuple):
    results: list[Result]  # in the groups' order
    stopped_by: BaseException | None = None  # what ended it early
    unfinished: int = 0


def run_groups(groups: Sequence[Group], conditions: Conditions, place: Workplace, progress: Progress | None) -> Run:
    items = [item for group in groups for item in group.items]
    verdicts = {item.key: Verdict("unsupported", reason=item.refusal) for item in items if item.refusal}
    limit, stopped_by, total = conditions.timeout + _GRACE_SECONDS, None, len(items)
    with place.open(partial(run_item, conditions=conditions), limit, LastSite.shared) as workers:

        def run(batch: Sequence[Item]) -> None:
            nonlocal total
            total = len(verdicts) + len(batch)
            for position, ending, seconds in workers.answers(batch):
                verdict = ending.value or _judge_unfinished(ending, limit, conditions.timeout)
                verdicts[batch[position].key] = verdict._replace(seconds=seconds)
                if progress:
                    progress(len(verdicts), total)

        try:
            run([item for item in items if not item.refusal])
            idle = [group for group in groups if all(verdicts[item.key].status in _DID_NOT_RUN for item in group.items)]
            run([item for group in idle for item in group.fallbacks])
        except STOPS as error:
            stopped_by = error
    listed = ((group, item) for group in groups for item in (*group.items, *group.fallbacks))
    results = [Result(group.shown, item, verdicts[item.key]) for group, item in listed if item.key in verdicts]
    return Run(results, stopped_by, total - len(verdicts))


def worst_status(results: Sequence[Result]) -> str:
    seen = {result.verdict.status for result in results}
    return next((status for status in FAILURES if status in seen), "ok")


def _judge_unfinished(ending: Ending, limit: float, timeout: float) -> Verdict:
    """The worker itself crashed or hung, as it does with a user's Python that it has imported."""
    error, findings = ending.error, ending.report.findings
    if isinstance(error, TimedOut):
        reason = str(error).replace(f"{limit:g} s", f"{timeout:g} s")
    elif error is not None:
        unexpected = error if isinstance(error, Unexpected) else Unexpected.of(error)
        return Verdict("fault", reason=f"the run raised {unexpected.summary}", findings=findings, log=str(unexpected))
    else:
        reason = findings[-1].message
    return Verdict("fault", reason=reason, findings=findings)
