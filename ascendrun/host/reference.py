"""An operator's test data and expected results. Results are flat lists, in the order of `Plan.outputs`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendrun.dtypes import Array
from ascendrun.errors import BadInput, Unsupported
from ascendrun.host.compare import Comparison, compare
from ascendrun.host.plan import Plan, PlannedOutput, draw_input
from ascendrun.ops import Case, Operator, Tolerance, default_tolerance
from ascendrun.ops._loading.validate import BrokenOperator
from ascendrun.ops._spec.case import Group, Shape, map_group
from ascendrun.ops._spec.signature import golden_groups, is_in_place, outputs_of


class Reference(ABC):
    """A golden from a file of its own. It may give None for an output that it does not judge."""

    name: str  # what messages call it
    is_foreign = False  # the operator's tolerances were not declared for it

    @abstractmethod
    def __call__(self, case: Case, *inputs: Group[Array]) -> Any: ...

    def fit_inputs(self, case: Case, inputs: list[Group[Array]], seed: int) -> list[Group[Array]]:
        """Random inputs, changed where they must agree with one another, as sorted indices or a mean must."""
        return inputs


class UnusableReference(Unsupported):
    """A project's own golden cannot judge any case here. The message says why."""


class OtherSize(BrokenOperator):
    """A reference's result does not fit its output."""

    output: str  # with its number in brackets, in a list
    shape: Shape


def reference_name(operator: Operator) -> str:
    return operator.golden.name if isinstance(operator.golden, Reference) else "the numpy reference"


def generate_inputs(plan: Plan, seed: int) -> list[Group[Array]]:
    rng, drawn = np.random.default_rng(seed), plan.case.values
    pairs = zip(plan.operator.inputs, plan.case.inputs, strict=True)
    inputs = [drawn[spec.name] if spec.name in drawn else draw_input(spec, group, rng) for spec, group in pairs]
    reference = plan.operator.golden
    return reference.fit_inputs(plan.case, inputs, seed) if isinstance(reference, Reference) else inputs


def compute_goldens(plan: Plan, inputs: Sequence[Group[Array]]) -> list[Array | None]:
    """None stands for an output that the reference leaves out."""
    operator, case = plan.operator, plan.case
    if operator.golden is None:
        return [None] * len(plan.outputs)
    # A golden may work in place where the kernel does.
    pairs = zip(operator.inputs, inputs, strict=True)
    inputs = [map_group(np.copy, group) if is_in_place(operator, spec.name) else group for spec, group in pairs]
    with np.errstate(all="ignore"):  # overflow and NaN are results like any other
        returned = operator.golden(case, *inputs)
    groups = golden_groups(returned, case) if operator.outputs else [returned]
    if len(groups) != len(case.outputs):
        raise BadInput(f"{operator.name} has {len(case.outputs)} outputs, but its golden gives {len(groups)}")
    goldens: list[Any] = []
    for spec, tensors, group in zip(outputs_of(operator), case.outputs, groups, strict=True):
        if isinstance(tensors, list) and len(group) != len(tensors):
            raise BadInput(
                f"the golden of {operator.name} has {len(group)} tensors for {spec.name}, not {len(tensors)}"
            )
        goldens += group if isinstance(tensors, list) else [] if tensors is None else [group]
    found = zip(plan.outputs, goldens, strict=True)
    return [None if golden is None else _shaped(plan, output, np.asarray(golden)) for output, golden in found]


def _shaped(plan: Plan, output: PlannedOutput, golden: Array) -> Array:
    if golden.size != output.tensor.size:
        if output.spec.is_shaped_by_kernel:  # then it is the kernel that may be wrong
            return golden
        which = "output" if plan.has_lone_output else f"output {output.name}"
        raise BadInput(
            f"the golden of {plan.operator.name} has {golden.size} elements, but its {which} is {output.tensor}"
        )
    axes = [[extent for extent in shape if extent != 1] for shape in (golden.shape, output.tensor.shape)]
    is_permuted = axes[0] != axes[1] and sorted(axes[0]) == sorted(axes[1])
    if is_permuted and output.spec.is_inferred and output.spec.is_inferred(plan.case):
        return golden  # the comparison names both shapes
    return golden.reshape(output.tensor.shape)


def compare_with_reference(
    plan: Plan, inputs: Sequence[Group[Array]], results: Sequence[Array]
) -> dict[str, Comparison]:
    """By the name of each output that the reference gives."""
    return compare_with_expected(plan, results, compute_goldens(plan, inputs))


def compare_with_expected(
    plan: Plan, results: Sequence[Array], goldens: Sequence[Array | None]
) -> dict[str, Comparison]:
    """`goldens` are those of the operator's reference."""
    reference = plan.operator.golden
    tolerance = _foreign_tolerance if isinstance(reference, Reference) and reference.is_foreign else _tolerance
    return {
        output.name: compare(result, golden, tolerance(plan, output, golden))
        for output, result, golden in zip(plan.outputs, results, goldens, strict=True)
        if golden is not None
    }


def compare_with_golden(plan: Plan, output: PlannedOutput, result: Array, golden: Array) -> Comparison:
    return compare(result, golden, _foreign_tolerance(plan, output, golden))


def _foreign_tolerance(plan: Plan, output: PlannedOutput, golden: Array) -> Tolerance:
    """A golden made elsewhere may round differently, so it gets at least the type's usual tolerance."""
    own, usual = _tolerance(plan, output, golden), default_tolerance(output.tensor.dtype)
    return Tolerance(max(own.rtol, usual.rtol), max(own.atol, usual.atol))


def _tolerance(plan: Plan, output: PlannedOutput, golden: Array) -> Tolerance:
    declared = output.spec.tolerance or plan.operator.tolerance
    return declared(plan.case, golden) if declared else default_tolerance(output.tensor.dtype)
