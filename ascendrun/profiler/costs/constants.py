"""How fast a chip works, as data for the profiler. Cycles are core cycles, and rates are bytes per cycle.

Each figure names its source:

- devkit: the vendor's asc-devkit (commit 82b89a1), its appendices on peak rates and its best-practice samples.
- mskpp: the curves that the vendor measured for Ascend/mskpp, in `resource910b.cpp` (commit 065b75c).
- fitted: by `make calibrate`, to board timings that those samples publish.
- operators: fitted to board timings of RmsNorm and SwiGlu; `benchmarks/calibration/README.md` has the method.
- assumed: no public figure was found.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ascendrun.device.soc import A5, Soc

# UB on A2 (devkit, bank_conflict_ub): address bits 5-8 choose the group, and bits 16-17 the bank in it.
BANK_GROUPS = 16
BANK_SHIFT = 16
# Global memory moves aligned pieces of 128, 256 or 512 bytes (devkit, the constraints of arch 2201).
SMALLEST_PIECE, LARGEST_PIECE = 128, 512
# The scalar unit's cache of global memory (devkit, cache coherence).
SCALAR_LINE_BYTES, SCALAR_LINES = 64, 512

# Cycles per repeat without bank conflicts, for 16-bit and for 32-bit lanes.
VECTOR_REPEAT_CYCLES: Mapping[str, tuple[float, float]] = {
    "simple": (1, 1),  # devkit, as are the next eight
    "cast": (1, 1),
    "divide": (4, 2),
    "transcendental": (4, 2),
    "multiply-add": (2, 2),
    "reduce repeat": (7, 7),
    "reduce block": (7, 1),
    "gather-mask": (2, 2),
    "transpose": (2, 2),  # a repeat is 512 bytes
    "sort": (16, 16),  # devkit: a repeat is 32 values, at 2 a cycle
    "gather": (24, 12),  # mskpp
}
# Cycles per product of two fractals (devkit).
MMAD_FRACTAL_CYCLES: Mapping[str, float] = {
    "mmad int4": 1,
    "mmad int8": 1,
    "mmad float16": 1,
    "mmad bfloat16": 1,
    "mmad hf32": 1,
    "mmad float32": 2,
}
# The rate of a move within a core, by the memory that it writes (devkit; L1's own is assumed from L0A's).
ON_CHIP_RATES: Mapping[str, float] = {"UB": 256, "L1": 256, "L0A": 256, "L0B": 128, "BT": 32, "FB": 32}
# Cycles per fractal of the Matmul object's moves from L1, which its steps only count.
FEED_FRACTAL_CYCLES: Mapping[str, float] = {f"feed {name}": 512 / ON_CHIP_RATES[name] for name in ("L0A", "L0B")}
FIXPIPE_TO_L1_FRACTAL_CYCLES = 4  # devkit: 64 elements a cycle


class Timing(NamedTuple):
    launch_us: float = 0.5  # devkit, add_high_performance: task duration less core time, on one core
    core_start_us: float = 0.0425  # the same sample: that gap is at least 2.5 us on 48 cores
    # All cores read the same arguments and code, and take turns at each address (devkit, on the head overhead).
    head_us: float = 0.152  # operators: for each core, before any starts
    fetch_cycles: float = 11  # operators: for each other core, when one first comes to a call in the code
    queue_cycles: float = 48  # operators: the scalar unit's bookkeeping in each of a queue's four calls
    issue_cycles: float = 3  # mskpp: independent instructions start this far apart
    scalar_access_cycles: float = 11.33  # fitted: one GetValue or SetValue, with the arithmetic around it
    vector_latency: float = 22.8  # fitted
    write_turn_cycles: float = 0.754  # fitted: a write that meets a read in its bank is partly hidden
    mmad_gap: float = 6.46  # fitted: what each Mmad holds the cube beyond its products
    mmad_latency: float = 24  # mskpp: a product of two fractals takes 25 cycles
    move_gap: float = 18.2  # fitted: what each copy or load holds its pipe beyond its bytes

    # One core and global memory.
    load_latency: float = 195  # mskpp, from L2
    miss_latency: float = 324  # fitted: a load that L2 does not hold
    store_latency: float = 140  # mskpp
    fixpipe_latency: float = 82  # mskpp
    ragged_row_cycles: float = 43  # operators: each of several rows that do not fill their last 32 bytes
    nd2nz_least_cycles: float = 780  # mskpp
    ub_load_rate: float = 126  # mskpp, 910B3
    cube_load_rate: float = 171  # mskpp
    nd2nz_rate: float = 137  # fitted
    miss_rate: float = 47  # mskpp, 910B1; taken to be the rate past L2
    store_rate: float = 80  # mskpp
    fixpipe_rate: float = 118  # mskpp, in bytes of L0C

    # What all cores share.
    memory_tb_per_s: float = 1.475  # fitted
    l2_tb_per_s: float = 5.7  # fitted
    restart_bytes: float = 966  # fitted: memory serves this much at the start of each copy at half speed
    bypass_piece_bytes: float = 198  # fitted: the least that a piece costs when L2 is bypassed
    same_address_factor: float = 1.655  # fitted: cores that copy the same address at once take turns


CALIBRATED_SOC = "Ascend910B1"
_NOMINAL_TB_PER_S = 1.8  # devkit, data_copy


def timing_of(soc: Soc) -> Timing:
    """Every chip borrows the figures of the calibrated one, apart from its memory's known bandwidth."""
    timing = Timing()
    if soc.arch is A5:
        return timing._replace(memory_tb_per_s=1.6)  # devkit, data_copy
    if soc.name.startswith("Ascend910B4"):  # 0.8 TB/s nominal (arXiv 2505.15112)
        return timing._replace(memory_tb_per_s=timing.memory_tb_per_s * 0.8 / _NOMINAL_TB_PER_S)
    return timing
