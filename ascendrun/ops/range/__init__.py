"""z[i] = start + step * i, by either of two kernels."""

from functools import partial

from ascendrun.ops import Attribute, Kernel, Operator, Sweep, Tolerance
from ascendrun.ops.range import kernel, sequence, tiling
from ascendrun.ops.range.golden import golden

OPERATOR = Operator(
    name="range",
    help="Make the float32 values from --start up to --end, --step apart.",
    example="--start 2 --end 29 --step 3",
    inputs=(),
    attributes=(
        Attribute("start", 0.0, "The first value.", file="input_start", samples=(-7.5,)),
        Attribute("end", None, "Where the values stop.", kind=float, required=True, file="input_end"),
        Attribute(
            "step", 1.0, "The distance between values; it may be negative.", file="input_step", samples=(-3.0, 0.1)
        ),
    ),
    kernels=(
        Kernel(
            kernel.range_scalar,
            tiling.scalar_launch,
            name="scalar",
            describe=partial(tiling.describe, tile=tiling.SCALAR_TILE),
            replay=partial(tiling.replay, tile=tiling.SCALAR_TILE),
        ),
        Kernel(
            kernel.range_vector, tiling.vector_launch, name="vector", describe=tiling.describe, replay=tiling.replay
        ),
    ),
    output=sequence.output,
    prepare=sequence.scalars_of,
    golden=golden,
    sweep=Sweep(problem=sequence.of_length),
    tolerance=lambda case, golden: Tolerance(rtol=0, atol=0),
)
