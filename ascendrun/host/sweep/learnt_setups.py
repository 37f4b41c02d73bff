"""The setups that follow from a survey. Its first family gets every type, and the others a few sizes each."""

from collections.abc import Iterator, Sequence

from ascendrun import dtypes
from ascendrun.host.sweep.runner import Runner
from ascendrun.host.sweep.setups import OTHER_LISTS, Setups
from ascendrun.host.sweep.survey import Survey
from ascendrun.host.sweep.trial import Trial


def learnt_setups(runner: Runner, survey: Survey, chips: Sequence[str], is_short: bool) -> Setups:
    trials = [each.trial for each in survey.learnt]
    exact = [each._replace(is_exact=True) for each in survey.exact]
    if is_short or not trials:
        return Setups(_unsized(trials if survey.is_held else trials[:1]), (), (), exact)
    by_width: dict[int, Trial] = {}
    typed = list(_in_every_type(runner, survey, trials))
    for trial in (trials[0], *typed):
        by_width.setdefault(dtypes.by_name(trial.dtype).itemsize, trial)
    main = _unsized(list(by_width.values()))
    variations = [*typed, *trials, *(trials[0]._replace(soc=name) for name in chips[1:])]
    if survey.is_held:
        variations += [survey.reader.in_types(trial, typing) for trial in trials for typing in survey.reader.typings]
    else:
        variations += [*_with_fewer_inputs(trials), *_with_other_lists(trials[0])]
    others = [each for each in _unsized(variations) if each not in main]
    return Setups(main, others, others, [*exact, *trials])


def _unsized(trials: Sequence[Trial]) -> list[Trial]:
    return list(dict.fromkeys(each._replace(extents=()) for each in trials))


def _in_every_type(runner: Runner, survey: Survey, trials: Sequence[Trial]) -> Iterator[Trial]:
    """Some types come only with certain shapes, attributes or inputs. One that nothing fits is left to be refused."""
    for typing in survey.reader.typings:
        typed = [survey.reader.in_types(trial, typing) for trial in trials]
        candidates = [*typed, *(each._replace(present=()) for each in typed)]
        yield next(filter(runner.takes, candidates), typed[0])


def _with_fewer_inputs(trials: Sequence[Trial]) -> Iterator[Trial]:
    """None of the optional inputs, and each alone."""
    fullest = max(trials, key=lambda trial: (bool(trial.extents), len(trial.present)))
    for present in ((), *((name,) for name in fullest.present)):
        yield fullest._replace(present=present)


def _with_other_lists(trial: Trial) -> Iterator[Trial]:
    kind = trial.family.lists if trial.family else "fixed"
    for length, axis in () if kind == "fixed" else OTHER_LISTS:
        yield trial._replace(list_length=length, ragged_axis=axis if kind == "ragged" else None)
