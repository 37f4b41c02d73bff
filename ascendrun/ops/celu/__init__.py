"""y = alpha3 * x for x >= 0, and alpha1 * (exp(x / alpha2) - 1) below."""

from ascendrun import lang as asc
from ascendrun.ops import Attribute, Declaration, Input, Kernel, Operator, uniform
from ascendrun.ops.add import declaration
from ascendrun.ops.celu import kernel, tiling
from ascendrun.ops.celu.golden import golden, tolerance


def _declared(data: bytes) -> tuple[asc.DataType, int] | None:
    """Celu's own struct names no type, and read as Add's it would say bf16."""
    return None if len(data) == tiling.CeluTiling.size() else declaration.parse(data)


OPERATOR = Operator(
    name="celu",
    help="Apply the CELU activation: alpha3 * x for x >= 0, and alpha1 * (exp(x / alpha2) - 1) below.",
    example="--alpha1 0.5 --verify input/",
    inputs=(Input("x", files=("input_x", "x", "input"), generate=uniform(-2, 2)),),
    dtypes=(asc.float32, asc.float16, asc.bfloat16),
    attributes=(
        Attribute("alpha1", 1.0, "Scales the negative branch.", samples=(-0.5,)),
        Attribute("alpha2", 1.0, "Divides x inside exp; above 0.", samples=(0.01, 3.0)),
        Attribute("alpha3", 1.0, "Scales the positive branch.", samples=(1.7,)),
    ),
    kernels=(Kernel(kernel.celu, tiling.launch, describe=tiling.describe, replay=tiling.replay),),
    golden=golden,
    tolerance=tolerance,
    declaration=Declaration(declaration.FILE, _declared, declaration.make, raw_only=True),
)
