"""Celu's tiling: equal shares at any alignment, in passes as long as UB allows."""

import numpy as np

from ascendrun import lang as asc
from ascendrun.ops import BadInput, Buffer, Case, Launch, Layout, Share, ceil_div, passes_of, round_down, round_up

ALPHAS = ("alpha1", "alpha2", "alpha3")
COMPARE_LANES = 64  # Compare takes whole repeats of 256 bytes
_SCRATCH_BYTES = 20  # set aside per element, for four float32 arrays and the mask
_PASS_MULTIPLE = 32


class CeluTiling(asc.Struct):
    total_num = asc.Field(asc.int64, name="totalNum")
    block_factor = asc.Field(asc.int64, name="blockFactor")
    ub_factor = asc.Field(asc.int64, name="ubFactor")
    alpha1 = asc.Field(asc.float32)
    alpha2 = asc.Field(asc.float32)
    alpha3 = asc.Field(asc.float32)


def make_tiling(total: int, dtype: asc.DataType, alphas: tuple[float, ...], cores: int, ub_bytes: int) -> CeluTiling:
    with np.errstate(over="ignore"):
        rounded = dict(zip(ALPHAS, np.array(alphas, np.float32), strict=True))
    for name, given in zip(ALPHAS, alphas, strict=True):
        if not np.isfinite(rounded[name]):
            raise BadInput(f"--{name} must be a finite float32, not {given:g}")
    if rounded["alpha2"] <= 0:
        raise BadInput(f"--alpha2 must be above 0 as a float32, not {alphas[1]:g}")
    if total == 0:
        return CeluTiling()
    ub_factor = round_down(ub_bytes // (2 * dtype.itemsize + _SCRATCH_BYTES), _PASS_MULTIPLE)
    if ub_factor == 0:
        raise BadInput(f"a UB of {ub_bytes} bytes is too small for celu's buffers")
    return CeluTiling(total_num=total, block_factor=ceil_div(total, cores), ub_factor=ub_factor, **rounded)


def share_of(t: CeluTiling, block: int) -> Share:
    start = block * t.block_factor
    length = min(t.block_factor, t.total_num - start)
    if length <= 0:
        return Share(t.total_num, 0)
    return Share(start, length, passes_of(length, t.ub_factor))


def launch_of(t: CeluTiling) -> Launch:
    return Launch(ceil_div(t.total_num, t.block_factor) if t.total_num else 1, t)


def alphas_of(case: Case) -> tuple[float, ...]:
    return tuple(getattr(case.attrs, name) for name in ALPHAS)


def launch(case: Case) -> Launch:
    return launch_of(make_tiling(case.size, case.dtype, alphas_of(case), case.cores, case.ub_bytes))


def describe(case: Case, launch: Launch) -> Layout:
    t = launch.tiling
    assert isinstance(t, CeluTiling)
    lanes = round_up(t.ub_factor, COMPARE_LANES)
    buffers = [Buffer(f"{name} queue", 1, t.ub_factor * case.dtype.itemsize) for name in "xy"]
    buffers += [Buffer("fp32 scratch", 4, lanes * asc.float32.itemsize), Buffer("mask", 1, lanes // 8)]
    return Layout([share_of(t, block) for block in range(launch.blocks)], buffers if t.total_num else ())


def replay(case: Case, t: CeluTiling) -> Launch:
    """Refuse a struct that is for another problem. Whether it suits the chip is for the device to say."""
    if t.total_num != case.size:
        raise BadInput(f"totalNum is {t.total_num}, but the data has {case.size} elements")
    if t.total_num:
        if min(t.block_factor, t.ub_factor) < 1:
            raise BadInput(f"blockFactor and ubFactor must be positive, not {t.block_factor} and {t.ub_factor}")
        for name, given in zip(ALPHAS, alphas_of(case), strict=True):
            if getattr(t, name) != np.float32(given):
                raise BadInput(f"{name} is {np.float32(getattr(t, name))!s}, but --{name} is {given:g}")
    return launch_of(t)
