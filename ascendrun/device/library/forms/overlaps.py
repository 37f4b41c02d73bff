"""Operands of a library call that share memory.

Pages forbid most calls to work in place, or with an operand as their scratch. Many kernels do so, and where the
vendor's code for A2 gives the right result all the same, that is a warning. Any other overlap is an error.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np

from ascendrun.device.library.forms.conduct import DST, EACH_SOURCE, Conduct, Operands
from ascendrun.device.library.forms.scratch import Scratch
from ascendrun.device.memory.region import Region
from ascendrun.device.steps.step import Effect, clobber
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity

_HELP = "give the result its own buffer"
IN_PLACE = Violation(Kind.OVERLAP, "it works in place here, which the vendor does not support", _HELP, Severity.WARNING)


def operands_of(effects: Sequence[Effect]) -> Iterator[tuple[Operands, Region]]:
    for effect in effects:
        roles = chain(EACH_SOURCE, repeat(EACH_SOURCE[-1]))
        yield from () if effect.rereads else zip(roles, effect.sources, strict=False)
        if effect.dst is not None:
            yield DST, effect.dst


def source_overlaps(name: str, effects: Sequence[Effect], conduct: Conduct) -> Iterator[Violation]:
    for effect in effects:
        for role, source in zip(EACH_SOURCE, effect.sources, strict=False):
            if effect.dst is None or not share_bytes(effect.dst, source):
                continue
            if effect.dst.low != source.low:
                yield Violation(Kind.OVERLAP, f"a source of {name} partly overlaps its destination", _HELP)
            elif role in conduct.breaks_in_place:
                message = "in place it gives wrong values, as it overwrites a source that it has yet to read"
                yield Violation(Kind.OVERLAP, message, _HELP)
            elif not conduct.is_promised_in_place:
                yield IN_PLACE


def scratch_overlaps(
    name: str, effects: Sequence[Effect], conduct: Conduct, scratch: Scratch, is_given: bool
) -> Iterator[Violation]:
    """It is harmless if one operand that bears it lies at the start of the first slot, and one pass does all."""
    met = [(role, each) for role, each in operands_of(effects) if any(share_bytes(each, s) for s in scratch.regions)]
    if not met:
        return
    (role, operand), filled = met[0], scratch.regions[-1]
    is_harmless = (
        len(met) == 1
        and role in conduct.bears_scratch
        and scratch.takes_one_pass
        and operand.low == scratch.regions[0].low
        and (filled.shape[0] == 1 or operand.high <= filled.low + filled.strides[0])
    )
    origin = "its scratch tensor" if is_given else "the free part of UB, where it keeps its scratch"
    message, help = f"an operand of {name} overlaps {origin}", "give the call a scratch tensor of its own"
    if is_harmless:
        yield Violation(Kind.OVERLAP, f"{message}, which the vendor does not support", help, Severity.WARNING)
    else:
        yield Violation(Kind.OVERLAP, message, help)


def spoil_around(region: Region, results: Sequence[Region]) -> Effect:
    """Leave it undefined, except where it holds a result."""
    met = [_bytes_of(result).ravel() for result in results if share_bytes(region, result)]
    if not met:
        return clobber(region)
    addresses = region.addresses().ravel()
    spared = addresses[~np.isin(addresses, np.concatenate(met))]
    return clobber(Region(region.memory, region.buffer, region.dtype, 0, spared.shape, (), spared))


def share_bytes(a: Region, b: Region) -> bool:
    if a.memory is not b.memory or max(a.low, b.low) >= min(a.high, b.high):
        return False
    return (a.is_dense and b.is_dense) or bool(np.intersect1d(_bytes_of(a), _bytes_of(b)).size)


def _bytes_of(region: Region) -> Any:
    return region.addresses().reshape(-1, 1) + np.arange(region.dtype.itemsize)
