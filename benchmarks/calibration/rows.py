"""The 25 measured rows, each with the launch that repeats it here.

The figures are the vendor's, from the READMEs under `examples/01_simd_cpp_api/05_best_practices` in asc-devkit
(commit 82b89a1):

- add: `00_vector_compute/add_high_performance`, cases 0 to 6
- bank: `04_memory_access/bank_conflict_ub`, scenarios 1 to 8
- copy-ub: `04_memory_access/data_copy`, GM to UB, scenarios 1 to 8
- mmbasic: `01_matrix_compute/matmul_basic_api_high_performance`, scenarios 1 and 2

They name only the chip's family. The core counts and 1850 MHz match Ascend910B1. The bank rows give no clock;
their figures are whole numbers of cycles at 1800 MHz, so they run on Ascend910B2.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ascendrun.device.enums import MTE1, M, V
from ascendrun.lang import JitFunction
from benchmarks.calibration.add import Variant, add
from benchmarks.calibration.banks import repeat_add
from benchmarks.calibration.copies import Tile, read_all_rows, read_own_rows
from benchmarks.calibration.matmul import matmul


class Row(NamedTuple):
    name: str
    measured_us: float
    kernel: JitFunction
    blocks: int
    tensors: tuple[int, ...]  # the half elements of each
    args: tuple[Any, ...]
    scale: int = 1  # the board did this many times the work that is simulated
    pipe_us: Mapping[int, float] = {}  # of the pipes that never wait for global memory
    soc: str = "Ascend910B1"
    includes_launch: bool = True

    @property
    def family(self) -> str:
        return self.name.rpartition("-")[0]


_SIDE = 8192
_ONE_SET = ((0, 32768, 65536),)
_TWO_SETS = (*_ONE_SET, (98304, 131072, 163840))
_STAGGERED = ((0, 32512, 131072), (65536, 98048, 163584))
_TICKS_PER_US = 50


def _add(case: int, us: float, vector_us: float, blocks: int, variant: Variant, scale: int = 1) -> Row:
    rows, pipes = _SIDE // scale, {V: vector_us} if vector_us else {}
    return Row(f"add-{case}", us, add, blocks, (rows * _SIDE,) * 3, (rows, _SIDE, variant), scale, pipes)


def _bank(scenario: int, ticks: int, *placement: int) -> Row:
    us = ticks / _TICKS_PER_US
    return Row(f"bank-{scenario}", us, repeat_add, 1, (), (1000, *placement), soc="Ascend910B2", includes_launch=False)


def _copy(scenario: int, us: float, columns: int, tile: Tile, slices: int = 1, times: int = 1, scale: int = 1) -> Row:
    rows = 12288 // scale
    args = (rows, columns, tile, slices, times)
    return Row(f"copy-ub-{scenario}", us, read_own_rows, 48, (rows * columns,), args, scale)


def _shared_copy(scenario: int, us: float, is_rotated: bool) -> Row:
    return Row(f"copy-ub-{scenario}", us, read_all_rows, 48, (6144 * 512,), (6144, 512, (128, 64), is_rotated))


def _matmul(scenario: int, us: float, mac_us: float, mte1_us: float, height: int, scale: int) -> Row:
    m = _SIDE // scale
    tensors, args = (m * _SIDE, _SIDE * _SIDE, m * _SIDE), ((m, _SIDE, _SIDE), (height // scale, 1536))
    return Row(f"mmbasic-{scenario}", us, matmul, 24, tensors, args, scale, {M: mac_us, MTE1: mte1_us})


ROWS = (
    _add(0, 1239689.1, 0, 1, Variant(4096, _ONE_SET, is_scalar=True), scale=4096),
    _add(1, 6909.6, 761.65, 1, Variant(4096, _ONE_SET), scale=32),
    _add(2, 306.58, 15.885, 48, Variant(4096, _ONE_SET)),
    _add(3, 268.5, 12.845, 48, Variant(16384, _ONE_SET)),
    _add(4, 264.02, 12.846, 48, Variant(16384, _TWO_SETS)),
    _add(5, 187.68, 12.846, 48, Variant(16384, _TWO_SETS, bypasses_l2=True)),
    _add(6, 184.52, 6.954, 48, Variant(16256, _STAGGERED, bypasses_l2=True)),
    _bank(1, 2390, 0, 0x10100, 0x20000),
    _bank(2, 4167, 0, 0x4000, 0x10000),
    _bank(3, 4167, 0, 0x10000, 0x14100),
    _bank(4, 2389, 0, 0x10100, 0x4000),
    _bank(5, 3751, 0, 0x10100, 0x4020),
    _bank(6, 2390, 0, 0x10100, 0x10100),
    _bank(7, 3584, 0, 0x10100, 0x10100, 0, 1),
    _bank(8, 2389, 0, 0x10100, 0x10100, 0, 8),
    _copy(1, 564.84, 12288, (1, 64), scale=128),
    _copy(2, 233.54, 12288, (64, 64), scale=4),
    _copy(3, 215.82, 12288, (64, 1024)),
    _copy(4, 275.3, 12287, (64, 1024)),
    _copy(5, 828.06, 12288, (64, 1024), times=4),
    _copy(6, 365.74, 12288, (64, 1024), slices=4, times=4),
    _shared_copy(7, 539.42, is_rotated=False),
    _shared_copy(8, 328.88, is_rotated=True),
    _matmul(1, 4121.16, 3081.664, 2538.348, 2048, scale=4),
    _matmul(2, 4081.64, 3082.158, 2553.064, 1024, scale=4),
)
