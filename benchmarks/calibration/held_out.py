"""The model against nine rows that it was not fitted to: products of 8192 cubed through the Matmul object.

The figures are the vendor's, from cases 0 to 8 of `01_matrix_compute/matmul_high_performance`; see rows.py.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from ascendrun import lang as asc
from benchmarks.calibration.predict import compare
from benchmarks.calibration.rows import Row
from benchmarks.matmul import product

_SIDE = 8192
_NORM = asc.MatmulConfig(do_norm=True)
_MDL, _MDL_WITH_UNIT_FLAG = (asc.MatmulConfig(do_multi_data_load=True, en_unit_flag=each) for each in (False, True))
_Pair = tuple[int, int]


def _row(
    case: int,
    us: float,
    whole: _Pair,
    piece: _Pair,
    config: asc.MatmulConfig = _NORM,
    steps: _Pair = (1, 1),
    base: _Pair = (128, 256),
    passes: int = 1,
) -> Row:
    """`whole` is the part of C that is simulated, and `steps` how many blocks of K one load of A and of B brings."""
    (m, n), buffers = whole, 1 if config is _NORM else 2
    t = asc.TCubeTiling(m=m, n=n, k_a=_SIDE, k_b=_SIDE, step_m=1, step_n=1, db_l0a=2, db_l0b=2, db_l0c=1)
    t.single_core_m, t.single_core_n, t.single_core_k = *piece, _SIDE
    t.base_m, t.base_n, t.base_k = *base, 64
    t.step_k_a, t.step_k_b = steps
    t.depth_a1, t.depth_b1 = (buffers * step for step in steps)
    blocks, tensors = 1 if piece == whole else 24, (m * _SIDE, n * _SIDE, m * n)
    return Row(f"mm-{case}", us, product, blocks, tensors, (t, config, passes), _SIDE**2 // (m * n))


_EIGHTH, _QUARTER = (1024, _SIDE), (2048, _SIDE)
HELD_OUT = (
    _row(0, 759363.98, (512, 512), (512, 512), base=(64, 64)),
    _row(1, 249467.08, (1024, 2048), (1024, 2048)),
    _row(2, 12541.22, _EIGHTH, (512, 683)),
    _row(3, 12283.84, _EIGHTH, (256, 1536)),
    _row(4, 5039.86, _QUARTER, (512, 1536), _MDL, (2, 4)),  # B's steps are not stated, and are those of the next case
    _row(5, 4156.76, _QUARTER, (512, 1536), _MDL, (8, 4)),
    _row(6, 4088.36, _QUARTER, (256, 1536), _MDL, (8, 4), passes=2),
    _row(7, 4053.44, _QUARTER, (256, 1536), _MDL, (8, 4), passes=2),  # its static tiling saves only scalar work
    _row(8, 4012.44, _QUARTER, (256, 1536), _MDL_WITH_UNIT_FLAG, (8, 4), passes=2),
)

if __name__ == "__main__":
    compare(HELD_OUT)
