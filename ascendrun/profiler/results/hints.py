"""What to try next. Each rule speaks only when its numbers promise a real part of the duration."""

import os
from collections.abc import Iterator

from ascendrun.device.enums import MTE2, MTE3, M, S, V
from ascendrun.profiler.results.profile import AIV, PIPES_OF, CoreKind, Profile

_MOST_HINTS = 2
_LEAST_GAIN = 0.1  # of the duration
_SMALL_TRANSFER_BYTES = 4096
_FEW_INSTRUCTIONS = 16  # per core; so short a kernel has no tile loop to tune
_SATURATED = 0.85

_Hint = tuple[float, str]  # the microseconds at stake, and the advice


def hints_for(profile: Profile) -> list[str]:
    if profile.bound is None:
        return []
    name, pipe = profile.bound
    found = sorted(_candidates(profile, name, profile.kinds[name], pipe), reverse=True)
    return [text for gain, text in found[:_MOST_HINTS] if gain >= _LEAST_GAIN * profile.duration_us]


def _candidates(profile: Profile, name: str, kind: CoreKind, bound: int) -> Iterator[_Hint]:
    duration, core_us, busy = profile.duration_us, kind.time_us.mean, kind.busy_us
    if profile.launch_us > duration / 2:
        yield profile.launch_us, "starting the launch takes most of the time; fewer blocks or fused kernels would help"
        return
    if profile.memory_us > _SATURATED * duration:
        advice = "only moving fewer bytes, or finding more of them in L2, would help much"
        yield duration, f"global memory is busy {profile.memory_us / duration:.0%} of the time; {advice}"
        return

    accesses_us = sum(cost.time_us for at, cost in profile.lines.items() if (at.kind, at.pipe) == (name, S))
    loops_on_scalars = bound == S and accesses_us > busy[S] / 2
    if loops_on_scalars:
        yield accesses_us, f"scalar accesses take {accesses_us / core_us:.0%} of a core's time; use vector calls"
    moved = sum(size for path, size in profile.bytes_per_path.items() if "GM" in path and "S" not in path)
    is_tiled = kind.instructions.mean > _FEW_INSTRUCTIONS
    if (
        is_tiled
        and bound in (MTE2, MTE3, S)
        and not loops_on_scalars
        and moved < _SMALL_TRANSFER_BYTES * profile.transfers
    ):
        size = moved / profile.transfers
        gain = busy[bound] * (1 - size / _SMALL_TRANSFER_BYTES)
        yield gain, f"the mean copy is {size:,.0f} bytes, too few to cover its overhead; use larger tiles"
    in_turn = sum(busy[pipe] for pipe in PIPES_OF[name] if pipe != S)
    compute = busy[V if name == AIV else M]
    if is_tiled and bound != S and compute and 0.8 * core_us < in_turn < 1.15 * core_us:
        yield core_us - busy[bound], "copies and compute mostly take turns; two buffers per queue let them overlap"
    if max(kind.instructions.imbalance, kind.moved_bytes.imbalance) > 1.1:
        text = f"the slowest core takes {kind.time_us.imbalance:.2f} times the mean; split the work more evenly"
        yield kind.time_us.most - core_us, text
    if kind.cores * 2 <= (available := profile.chip_cores[name]):
        spread = max(core_us * kind.cores / available, profile.memory_us)
        more_launch_us = (profile.launch_us / kind.cores) * (available - kind.cores)
        yield core_us - spread - more_launch_us, f"it runs on {kind.cores} of {available} cores; launch more blocks"
    if bound == V and profile.lines:
        at, cost = max(profile.lines.items(), key=lambda line: line[1].conflict_us)
        where = f"{os.path.basename(at.file)}:{at.line}"
        advice = "place its sources an odd multiple of 256 bytes apart, and avoid even block strides"
        yield cost.conflict_us, f"bank conflicts cost {cost.conflict_us:.3g} us at {where}; {advice}"
