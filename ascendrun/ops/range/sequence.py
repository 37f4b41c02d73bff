"""Which sequence the options mean. All of it is worked out in float32, as the kernels see it."""

import math
from types import SimpleNamespace

import numpy as np

from ascendrun import lang as asc
from ascendrun.ops import MAX_TENSOR_BYTES, Array, BadInput, Case, Tensor

MAX_COUNT = MAX_TENSOR_BYTES // asc.float32.itemsize


def scalars_of(case: Case) -> dict[str, Array]:
    """Start, end and step, each as a tensor of one element."""
    scalars = {}
    for name in ("start", "end", "step"):
        given = getattr(case.attrs, name)
        with np.errstate(over="ignore"):
            scalars[name] = np.array([given], np.float32)
        if not np.isfinite(scalars[name][0]):
            raise BadInput(f"--{name} must be a finite float32, not {given:g}")
    return scalars


def count_of(case: Case) -> int:
    start, end, step = (scalar[0] for scalar in scalars_of(case).values())
    if step == 0:
        raise BadInput(
            "--step must not be 0" + (f", and {case.attrs.step:g} is as a float32" if case.attrs.step else "")
        )
    if start == end:
        return 0
    if (end > start) != (step > 0):
        raise BadInput(f"--step {step!s} leads away from --end {end!s}, starting at {start!s}")
    with np.errstate(over="ignore"):
        distance = end - start
        steps = distance / step
    if np.isinf(distance):
        raise BadInput(f"the distance from --start {start!s} to --end {end!s} is too large for a float32")
    if steps > MAX_COUNT:
        raise BadInput(
            f"from {start!s} to {end!s} in steps of {step!s} are {float(distance) / float(step):.9g} elements; "
            f"the limit is {MAX_COUNT} (2 GiB)"
        )
    return max(math.ceil(steps), 1)  # the quotient can underflow, yet the start belongs to the range


def of_length(extents: tuple[int, ...], attrs: SimpleNamespace) -> tuple[tuple[int, ...], dict[str, float]]:
    """For `sweep`: an end half a step past the last value, so that rounding cannot change the count."""
    return (), {"end": attrs.start + attrs.step * (extents[0] - 0.5)}


def output(case: Case) -> Tensor:
    return Tensor(asc.float32, (count_of(case),))
