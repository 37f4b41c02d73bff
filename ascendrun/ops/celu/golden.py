"""Celu in numpy, in the kernel's float32 steps."""

import numpy as np

from ascendrun import lang as asc
from ascendrun.ops import Array, Case, Tolerance
from ascendrun.ops.celu.tiling import alphas_of

# The gap between neighbours: relative to a normal number, and between subnormal ones.
_ULP = {
    asc.float32: (2.0**-23, 2.0**-149),
    asc.float16: (2.0**-10, 2.0**-24),
    asc.bfloat16: (2.0**-7, 2.0**-133),
}


def golden(case: Case, x: Array) -> Array:
    alpha1, alpha2, alpha3 = np.array(alphas_of(case), np.float32)
    values = x.astype(np.float32).ravel()
    exponentials = np.exp(values / alpha2, dtype=np.float64).astype(np.float32)
    result: Array = np.where(values >= 0, values * alpha3, (exponentials - 1) * alpha1)
    if case.dtype is asc.float32:
        return result + np.float32(0)  # turns -0 into +0
    # The lowest bit lifts a tie away from zero, and takes no other value across one.
    result.view(np.uint32)[np.isfinite(result)] |= 1
    return result.astype(x.dtype)


def tolerance(case: Case, golden: Array) -> Tolerance:
    """One ulp of the result, plus one of exp. Near 0, exp - 1 cancels and leaves the latter as an absolute error."""
    relative, smallest = _ULP[case.dtype]
    return Tolerance(rtol=relative, atol=abs(case.attrs.alpha1) * 2.0**-23 + smallest)
