"""Making a failing case small and plain, while it still fails in the same way."""

from collections.abc import Callable, Sequence

from ascendrun.host.sweep.sizes import Scales
from ascendrun.host.sweep.trial import Trial

FirstFailing = Callable[[Sequence[Trial]], Trial | None]


def shrink(trial: Trial, plainest: Trial, scales: Scales, first_failing: FirstFailing) -> Trial:
    """`plainest` has the chip, attributes and blocks to aim for. A block count in it was pinned by the user."""
    while True:
        before = trial
        trial = first_failing([trial._replace(soc=plainest.soc)]) or trial
        for name, _ in trial.attributes:
            fewer = {key: value for key, value in trial.attributes if key != name} | dict(plainest.attributes)
            trial = first_failing([trial._replace(attributes=tuple(fewer.items()))]) or trial
        for name in trial.present:
            trial = first_failing([trial._replace(present=tuple(x for x in trial.present if x != name))]) or trial
        trial = first_failing([trial._replace(ragged_axis=None)]) or trial
        trial = first_failing([trial._replace(list_length=each) for each in range(1, trial.list_length)]) or trial
        if plainest.blocks is None:
            trial = _fewest_blocks(trial, scales, first_failing)
        for axis in range(0 if trial.is_exact else len(trial.extents)):
            trial = _shortest(trial, axis, scales, first_failing)
        if trial == before:
            return trial


def _fewest_blocks(trial: Trial, scales: Scales, first_failing: FirstFailing) -> Trial:
    blocks = trial.blocks or scales.cores
    return _least(blocks, (1, 2, 3, 4), lambda count: trial._replace(blocks=count), first_failing)


def _shortest(trial: Trial, axis: int, scales: Scales, first_failing: FirstFailing) -> Trial:
    def with_length(length: int) -> Trial:
        return trial._replace(extents=(*trial.extents[:axis], length, *trial.extents[axis + 1 :]))

    length, blocks = trial.extents[axis], trial.blocks or scales.cores
    steps = {step * share for step in (1, scales.unit, scales.tile) for share in (1, blocks)}
    marks = {step * times + offset for step in steps for times in (1, 2, 3) for offset in (-1, 0, 1)}
    # A bug in the tail depends on the remainder, so sizes that keep it are tried too.
    marks |= {step * times + length % step for step in steps for times in (0, 1, 2, 3)}
    marks |= {length - step for step in steps}
    return _least(length, sorted(marks), with_length, first_failing)


def _least(value: int, marks: Sequence[int], make: Callable[[int], Trial], first_failing: FirstFailing) -> Trial:
    """Failing is not monotonic in a size: take the lowest mark that fails, then bisect the gap below it."""
    ladder = {make(mark): mark for mark in marks if 0 < mark < value and make(mark) == make(mark).fitted}
    found = first_failing(list(ladder))
    high = ladder[found] if found else value
    low = max((mark for mark in ladder.values() if mark < high), default=0)
    while high - low > 1:
        middle = (low + high) // 2
        is_failing = make(middle).fitted == make(high).fitted or first_failing([make(middle)])
        low, high = (low, middle) if is_failing else (middle, high)
    return make(high).fitted
