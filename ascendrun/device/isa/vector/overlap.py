"""Operands of one vector instruction that share memory.

A chip works repeat by repeat, while numpy reads everything before it writes. Where that matters, the effect
is cut into its repeats. Within a repeat, source and destination must coincide or be disjoint, and a repeat
must not read what an earlier one wrote.
"""

from typing import Any, Protocol

import numpy as np

from ascendrun.device.memory.region import Region
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity

_HELP = "give the result its own buffer, or exactly the source's place"


class _Lanes(Protocol):
    per_repeat: int
    repeats: int
    count: int | None


def examine_aliasing(effect: Effect, lanes: _Lanes, accumulates: bool) -> list[Violation]:
    """The rules that the effect breaks. Makes it run repeat by repeat if the order of repeats matters."""
    dst = effect.dst
    if dst is None or not dst.size or not effect.sources:
        return []
    rewrites = not dst.is_dense and _rewrites_itself(dst)
    shared = [
        src
        for src in effect.sources
        if src.shape == dst.shape and src.low < dst.high and dst.low < src.high and (src is not dst or rewrites)
    ]
    if not (shared or rewrites) or any(src.shape != dst.shape for src in effect.sources):
        return []
    if all(_is_in_place(dst, src) for src in shared) and not rewrites:
        return []
    keys = repeat_keys(lanes)
    if dst.shape != (lanes.count,) and (len(dst.shape) != 2 or dst.shape[0] != lanes.repeats):
        return []
    found = [_examine(dst, src, keys, accumulates and src is effect.sources[-1]) for src in shared]
    if rewrites or any(is_chained for _, is_chained in found):
        effect.in_order = [
            Effect(dst.part(key), [src.part(key) for src in effect.sources], effect.compute) for key in keys
        ]
    return [violation for violation, _ in found if violation]


def repeat_keys(lanes: _Lanes) -> list[Any]:
    """The numpy index of each repeat within an operand."""
    per = lanes.per_repeat
    return [r if lanes.count is None else slice(r * per, (r + 1) * per) for r in range(lanes.repeats)]


def require_disjoint(dst: Region, src: Region) -> list[Violation]:
    """For instructions that move data between lanes, which cannot work in place."""
    if src.low < dst.high and dst.low < src.high:
        written, read = (region.addresses() // BLOCK_BYTES for region in (dst, src))
        if np.isin(read, written).any():
            return [Violation(Kind.OVERLAP, "the destination overlaps the source", "give the result its own buffer")]
    return []


def _is_in_place(dst: Region, src: Region) -> bool:
    return dst.is_dense and src.is_dense and dst.start == src.start and dst.dtype.bits == src.dtype.bits


def _rewrites_itself(dst: Region) -> bool:
    if dst.offsets is None and len(dst.shape) == 2:
        return dst.shape[0] > 1 and dst.strides[0] < dst.shape[1] * dst.strides[1]
    return len(np.unique(dst.addresses())) < dst.size


def _examine(dst: Region, src: Region, keys: list[Any], may_chain: bool) -> tuple[Violation | None, bool]:
    """What is wrong with this pair, and whether a repeat reads an earlier one's output."""
    written, read = dst.addresses(), src.addresses()
    same_width = dst.dtype.bits == src.dtype.bits
    if same_width and dst.is_dense and np.array_equal(written, read):
        return None, False
    # Operands of different widths are compared by block, as their elements never line up.
    unit = 1 if same_width else BLOCK_BYTES
    earlier: set[int] = set()
    violation, is_chained = None, False
    for repeat, key in enumerate(keys):
        writes, reads = set((written[key] // unit).tolist()), set((read[key] // unit).tolist())
        coincide = np.array_equal(written[key], read[key])
        if same_width and not coincide and writes & reads:
            shift = int(written[key][0] - read[key][0])
            message = f"source and destination partly overlap in repeat {repeat}, {abs(shift)} bytes apart"
            return Violation(Kind.OVERLAP, message, _HELP), True
        if reads & earlier and not is_chained:
            is_chained = True
            if not (may_chain and _has_zero_stride(written, read, keys)):
                message = f"repeat {repeat} reads what an earlier repeat of the same instruction wrote"
                # Summing into one place through another operand is common, but the vendor does not promise it.
                violation = Violation(Kind.OVERLAP, message, _HELP, Severity.WARNING if coincide else Severity.ERROR)
        earlier |= writes
    return violation, is_chained


def _has_zero_stride(written: Any, read: Any, keys: list[Any]) -> bool:
    return any(addresses[keys[0]][0] == addresses[keys[1]][0] for addresses in (written, read))
