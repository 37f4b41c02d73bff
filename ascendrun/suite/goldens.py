"""A project against its own golden, on a few of the cases that it lists, or else in a short sweep."""

import math
import os
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ascendrun.errors import AscendrunError, BadInput, Unsupported
from ascendrun.host.compare import Comparison
from ascendrun.host.execute import execute
from ascendrun.host.plan import Plan, plan_for_shapes
from ascendrun.host.reference import compare_with_expected, compute_goldens, generate_inputs, reference_name
from ascendrun.ops import Operator, ceil_div
from ascendrun.ops._loading.validate import BrokenOperator
from ascendrun.project.golden import with_own_reference
from ascendrun.project.golden_cases import ListedCase, listed_cases
from ascendrun.project.golden_data import with_listed_data
from ascendrun.project.golden_files import golden_file
from ascendrun.project.layout import Project
from ascendrun.project.loading import load_project
from ascendrun.project.operator import LoadedOperator
from ascendrun.suite import sweeps
from ascendrun.suite.item import Item, Verdict
from ascendrun.suite.workbench import Workbench

_BUILDS = 2  # of the kernel: each combination of types and tiling key takes seconds
_ROWS_TRIED = 24
_QUICK_SIZE = 1 << 18  # elements in all of a case's tensors
_LARGEST_SIZE = 1 << 21  # if no case is quick


class _Planned(NamedTuple):
    listed: ListedCase
    plan: Plan


def items(project: Project) -> list[Item]:
    if (file := golden_file(project)) is None:
        return []
    return [each._replace(kind="golden", name=each.details or file.name, file=file) for each in sweeps.items(project)]


def run(item: Item, bench: Workbench) -> Verdict:
    os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads would hang a process that is forked later
    loaded = load_project(Project(item.path), item.details)
    operator = with_own_reference(loaded)
    if chosen := _chosen(_accepted(loaded, operator, bench)):
        return _run_listed(chosen, bench)
    verdict = sweeps.run(item, bench)
    if verdict.status == "ok" and not verdict.matched:
        raise BadInput(f"no case was compared with {reference_name(operator)}")
    return verdict


def _accepted(loaded: LoadedOperator, operator: Operator, bench: Workbench) -> list[_Planned]:
    """Most rows were written for another chip, so one that the tiling refuses is no failure."""
    listing, accepted = listed_cases(loaded.project, loaded.definition), []
    if listing.unfit:
        print(f"{len(listing.unfit)} rows do not fit; the first is {listing.unfit[0]}")
    for listed in _worth_trying(listing.cases):
        settings = listed.settings._replace(soc=bench.soc)
        if not loaded.definition.has_shape_inference:
            shapes = {name: [tensor.shape for tensor in group] for name, group in listed.outputs.items()}
            settings = settings._replace(tensor_shapes={**shapes, **settings.tensor_shapes})
        try:
            plan = plan_for_shapes(with_listed_data(operator, listed), settings)
        except BadInput as error:
            print(f"{listed.place}: refused: {error}")
        else:
            accepted.append(_Planned(listed, plan))
    return accepted


def _worth_trying(cases: Sequence[ListedCase]) -> list[ListedCase]:
    """Evenly spread over the quick ones. An empty tensor never reaches a kernel on A2."""
    cases = [case for case in cases if all(math.prod(x.shape) for group in case.inputs.values() for x in group)]
    quick = [case for case in cases if case.size <= _QUICK_SIZE]
    spread = quick[:: ceil_div(len(quick), _ROWS_TRIED) or 1]
    return spread or [case for case in cases if case.size <= _LARGEST_SIZE][:1]


def _chosen(accepted: Sequence[_Planned]) -> list[_Planned]:
    """For each of the builds that most rows share, its smallest case and its largest quick one."""
    builds: dict[Hashable, list[_Planned]] = {}
    for each in accepted:
        builds.setdefault((*each.plan.typing.tensors.values(), each.plan.launches[0].tiling_key), []).append(each)
    chosen: list[_Planned] = []
    for smallest, *others in sorted(builds.values(), key=len, reverse=True)[:_BUILDS]:
        chosen += [smallest, *[each for each in others if each.listed.size <= _QUICK_SIZE][-1:]]
    return chosen


def _run_listed(chosen: Sequence[_Planned], bench: Workbench) -> Verdict:
    """A case that cannot run does not keep the others from it."""
    wrong, errors, compared = [], list[AscendrunError](), []
    for listed, plan in chosen:
        row = f"{listed.name} ({os.path.basename(listed.place)})"
        try:
            comparisons = _compared(plan, bench)
        except (BrokenOperator, Unsupported) as error:
            print(f"{row}: {error}")
            errors.append(error)
            continue
        lines = [f"{row}: {name}: {_summary(each)}" for name, each in comparisons.items()]
        print(*lines or [f"{row}: the kernel was stopped"], sep="\n")
        wrong += [line for line, each in zip(lines, comparisons.values(), strict=True) if not each.passed]
        compared += [{output.name for output in plan.outputs} - comparisons.keys()] if comparisons else []
    if errors and not wrong:
        raise errors[0]
    verdict = bench.verdict(False if wrong else True if len(compared) == len(chosen) else None, "\n".join(wrong))
    if verdict.status != "ok":
        return verdict
    left_out = ", ".join(sorted(set.intersection(*compared)))
    remark = f"; the golden leaves out {left_out}" if left_out else ""
    return verdict._replace(reason=f"{len(chosen)} listed case{'s' * (len(chosen) > 1)}{remark}")


def _compared(plan: Plan, bench: Workbench) -> Mapping[str, Comparison]:
    """The golden goes first, so that one that cannot be used costs no build."""
    inputs = generate_inputs(plan, seed=0)
    goldens = compute_goldens(plan, inputs)
    ending = bench.in_child(partial(execute, plan, inputs, bench.options))
    bench.take(ending.report)
    if ending.error:
        raise ending.error
    if ending.value is None or ending.value.outputs is None:
        return {}
    return compare_with_expected(plan, ending.value.outputs, goldens)


def _summary(comparison: Comparison) -> str:
    if comparison.shape_problem:
        return comparison.shape_problem
    if comparison.passed:
        return f"all {comparison.elements} elements are right (largest error {comparison.max_error:.3g})"
    (rtol, atol), worst = comparison.tolerance, comparison.worst[0]
    return (
        f"{comparison.mismatches} of {comparison.elements} elements differ (rtol {rtol:.3g}, atol {atol:.3g}); "
        f"[{worst.at}] is {float(worst.output):.7g}, expected {float(worst.golden):.7g}"
    )
