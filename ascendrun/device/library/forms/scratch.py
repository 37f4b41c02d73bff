"""The scratch space of library calls: how much they need, and where it comes from.

A call leaves arbitrary values in the first bytes of its scratch, up to the maximum that the host query gives.
Without a tensor from the kernel it uses the part of UB that the TPipe has not handed out.
"""

from typing import NamedTuple

from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import REPEAT_BYTES
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind


class Need(NamedTuple):
    """Bytes of scratch, in the order of the host queries' outputs."""

    most: int  # the call uses no more than this
    least: int  # and cannot work with less than this


NO_NEED = Need(0, 0)


class Factors(NamedTuple):
    """A need that is a multiple of the operand's bytes, of which one repeat's worth is the minimum."""

    half: int  # for 16-bit types
    single: int  # for 32-bit types
    reusing: int | None = None  # for 32-bit types, when the source may serve as scratch too
    extra: int = 0  # bytes on top
    widens: bool = False  # 16-bit types are worked on as floats, so a repeat holds half as many

    def factor(self, type_size: int, is_reuse_source: bool = False) -> int:
        if type_size != 4:
            return self.half
        return self.reusing if is_reuse_source and self.reusing is not None else self.single

    def spoils_source(self, type_size: int, is_reuse_source: bool) -> bool:
        return self.factor(type_size, is_reuse_source) != self.factor(type_size)

    def need(self, count: int, type_size: int, is_reuse_source: bool = False) -> Need:
        factor = self.factor(type_size, is_reuse_source)
        repeat = REPEAT_BYTES * type_size // 4 if self.widens else REPEAT_BYTES
        return Need(factor * max(count * type_size, repeat) + self.extra, factor * repeat + self.extra)


def take_scratch(
    core: CoreView, name: str, given: LocalTensor | None, need: Need
) -> tuple[Region | None, list[Violation]]:
    """The bytes that the call spoils, and a finding if they are too few."""
    if given is not None:
        given.require_memory("the scratch tensor", "UB")
    if not need.most:
        return None, []
    if given is None:
        given = core.stack_buffer(need.least)
    available, violations = given.get_length(), []
    if available < need.least:
        message = f"{name} needs {need.least:,} bytes of scratch, and the scratch tensor holds {available:,}"
        violations.append(Violation(Kind.CAPACITY, message, "size it with the call's scratch-size query"))
    used = min(available, max(need)) // given.dtype.itemsize
    return (given.span(used) if used else None), violations
