"""The scratch space of library calls: what the host's queries ask for, what a call uses, and where it comes from.

Without a tensor from the kernel, a call uses the part of UB that the TPipe has not handed out.
"""

from typing import NamedTuple

from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import REPEAT_BYTES
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind


class Need(NamedTuple):
    """A host query's two sizes, in bytes. Most calls can work with less than its `least`."""

    most: int
    least: int


NO_NEED = Need(0, 0)


class Factors(NamedTuple):
    """A query's need that is a multiple of the operand's bytes, of which one repeat's worth is the minimum."""

    half: int  # for 16-bit types
    single: int  # for 32-bit types
    reusing: int | None = None  # for 32-bit types, when the source may serve as scratch too
    extra: int = 0  # bytes on top
    widens: bool = False  # 16-bit types are worked on as floats, so a repeat holds half as many

    def factor(self, type_size: int, is_reuse_source: bool = False) -> int:
        if type_size != 4:
            return self.half
        return self.reusing if is_reuse_source and self.reusing is not None else self.single

    def need(self, count: int, type_size: int, is_reuse_source: bool = False) -> Need:
        factor = self.factor(type_size, is_reuse_source)
        repeat = REPEAT_BYTES * type_size // 4 if self.widens else REPEAT_BYTES
        return Need(factor * max(count * type_size, repeat) + self.extra, factor * repeat + self.extra)


class Use(NamedTuple):
    """A call cuts all of its scratch into equal slots and fills each from its start. Sizes are one slot's bytes."""

    most: int  # with less, it takes several passes
    least: int  # with less, it cannot work; several slots are multiples of it
    slots: int = 1
    head: int = 0  # bytes before the first slot
    idle: int = 0  # how many of the slots, at the end, stay untouched

    @property
    def needed(self) -> int:
        return self.head + self.slots * self.least

    def slot_bytes(self, available: int) -> int:
        room = max(available - self.head, 0) // self.slots
        return room if self.slots == 1 else room - room % self.least


NO_USE = Use(0, 0)


class Slots(NamedTuple):
    """The intermediate tensors of an element-wise call."""

    number: int
    width: int = 4  # the bytes of an element
    grain: int = 32  # a slot holds a multiple of this many
    head: int = 0
    idle: int = 0
    is_packed: bool = False  # they follow each other, however long the scratch is

    def use(self, count: int) -> Use:
        least = self.grain * self.width
        if self.is_packed:
            return Use(self.number * round_up(count * self.width, least), self.number * least)
        return Use(count * self.width, least, self.number, self.head, self.idle) if self.number else NO_USE


# For a call that divides its work by the scratch's length, and then stores nothing there.
MEASURED_ONLY = Slots(1, width=0, head=128)


class Scratch(NamedTuple):
    """The bytes that a call spoils."""

    regions: list[Region]
    takes_one_pass: bool = True


def take_scratch(core: CoreView, name: str, given: LocalTensor | None, use: Use) -> Scratch:
    if not (use.most or use.needed):
        return Scratch([])
    if given is None:
        given = core.stack_buffer(use.needed)
    given.require_memory("the scratch tensor", "UB")
    available, width = given.get_length(), given.dtype.itemsize
    if available < use.needed:
        message = f"{name} needs {use.needed:,} bytes of scratch, and the scratch tensor holds {available:,}"
        core.violate(Violation(Kind.CAPACITY, message, "size it with the call's scratch-size query"))
        return Scratch([given.span(available // width)] if use.most else [], False)
    if not use.most:
        return Scratch([])
    slot = use.slot_bytes(available)
    filled = given.strided((use.slots - use.idle, min(slot, use.most) // width), (slot, width), offset=use.head)
    return Scratch([given.span(use.head // width), filled] if use.head else [filled], slot >= use.most)
