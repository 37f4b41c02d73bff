"""An operator's test data and expected results."""

from collections.abc import Sequence

import numpy as np

from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.host.compare import Comparison, compare
from ascendrun.host.plan import Plan
from ascendrun.ops import Tolerance, default_tolerance


def generate_inputs(plan: Plan, seed: int) -> list[Array]:
    rng = np.random.default_rng(seed)
    pairs = zip(plan.operator.inputs, plan.case.inputs, strict=True)
    return [np.asarray(spec.generate(rng, tensor), tensor.dtype.numpy).reshape(tensor.shape) for spec, tensor in pairs]


def compute_golden(plan: Plan, inputs: Sequence[Array]) -> Array:
    with np.errstate(all="ignore"):  # overflow and NaN are results like any other
        golden = np.asarray(plan.operator.golden(plan.case, *inputs))
    if golden.size != plan.output.size:
        raise BadInput(
            f"the golden of {plan.operator.name} has {golden.size} elements, but its output is {plan.output}"
        )
    return golden.reshape(plan.output.shape)


def compare_with_reference(plan: Plan, inputs: Sequence[Array], output: Array) -> Comparison:
    golden = compute_golden(plan, inputs)
    return compare(output, golden, _tolerance(plan, golden))


def compare_with_golden(plan: Plan, output: Array, golden: Array) -> Comparison:
    """A golden made elsewhere may round differently, so it gets at least the type's usual tolerance."""
    own, usual = _tolerance(plan, golden), default_tolerance(plan.output.dtype)
    return compare(output, golden, Tolerance(max(own.rtol, usual.rtol), max(own.atol, usual.atol)))


def _tolerance(plan: Plan, golden: Array) -> Tolerance:
    if plan.operator.tolerance is None:
        return default_tolerance(plan.output.dtype)
    return plan.operator.tolerance(plan.case, golden)
