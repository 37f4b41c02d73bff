"""z = x + y, by either of two kernels."""

from ascendrun import lang as asc
from ascendrun.ops import Attribute, Declaration, Input, Kernel, Operator, Tolerance, uniform
from ascendrun.ops.add import declaration, kernel, padded_tiling, tiling
from ascendrun.ops.add.golden import golden

TILE_BLOCKS = Attribute("tile_blocks", tiling.TILE_BLOCKS, "32-byte blocks in one tile.", minimum=1)

OPERATOR = Operator(
    name="add",
    help="Add two tensors, element by element.",
    example="--dtype bf16 --verify input/",
    inputs=(
        Input("x", files=("input_x", "input_x1", "x", "x1"), generate=uniform(-50, 50)),
        Input("y", files=("input_y", "input_x2", "y", "x2"), generate=uniform(-50, 50)),
    ),
    dtypes=tiling.DATA_TYPES,
    kernels=(
        Kernel(
            kernel.add_tiled,
            tiling.launch,
            name="tiled",
            attributes=(TILE_BLOCKS,),
            cores=lambda soc: tiling.HOST_BLOCKS,
            describe=tiling.describe,
            replay=tiling.replay,
        ),
        Kernel(
            kernel.add_padded,
            padded_tiling.launch,
            name="padded",
            dtypes=(asc.float32,),
            tiling_in_gm=True,
            describe=padded_tiling.describe,
            replay=padded_tiling.replay,
        ),
    ),
    golden=golden,
    tolerance=lambda case, golden: Tolerance(rtol=0, atol=0),
    declaration=Declaration(declaration.FILE, declaration.parse, declaration.make),
)
