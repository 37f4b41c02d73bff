"""What the vendor's sequence of instructions for A2 does besides computing a library call's result."""

from enum import Flag
from typing import NamedTuple

from ascendrun.device.library.forms.scratch import Slots
from ascendrun.device.steps.registers import FULL_MASK, VectorMask


class Operands(Flag):
    """Sources count in the order of an effect's, and SRC2 stands for all after the second."""

    NONE = 0
    DST = 1
    SCRATCH = 2
    SRC0 = 4
    SRC1 = 8
    SRC2 = 16


NONE, DST, SCRATCH = Operands.NONE, Operands.DST, Operands.SCRATCH
SRC0, SRC1, SRC2 = EACH_SOURCE = Operands.SRC0, Operands.SRC1, Operands.SRC2
SOURCES = SRC0 | SRC1 | SRC2
ALL = DST | SCRATCH | SOURCES


class Conduct(NamedTuple):
    slots: Slots = Slots(0)  # an element-wise call's scratch
    first: Operands = SOURCES | SCRATCH  # touched before its first barrier; ALL if it has none
    ends_with_barrier: bool = True
    breaks_in_place: Operands = NONE  # sources that it reads again after writing the destination
    is_promised_in_place: bool = False  # by its page
    bears_scratch: Operands = NONE  # operands that are not live while it uses the start of its scratch
    mask: VectorMask | None = FULL_MASK  # what it leaves; None if it sets none
    is_counter: bool | None = False  # the same for the mask's mode
    needs_normal_mode: bool = False
    registers: tuple[str, ...] = ()  # those in which it leaves values of its own: COMPARE_MASK or fields of Registers


class ByType(NamedTuple):
    """Where the sequence depends on the type. One that is `reusing` its source spoils it."""

    half: Conduct
    single: Conduct
    reusing: Conduct | None = None  # for 32-bit types, under isReuseSource

    def spoils_source(self, type_size: int, is_reuse_source: bool) -> bool:
        return type_size == 4 and is_reuse_source and self.reusing is not None

    def of(self, type_size: int, is_reuse_source: bool = False) -> Conduct:
        if self.reusing and self.spoils_source(type_size, is_reuse_source):
            return self.reusing
        return self.single if type_size == 4 else self.half


ONE_INSTRUCTION = Conduct(first=ALL, ends_with_barrier=False)
# It has no scratch, so its intermediate values lie in the destination.
THROUGH_DST = Conduct(first=SOURCES | DST, breaks_in_place=SOURCES)


def widened(slots: Slots) -> Conduct:
    """The usual way with 16-bit floats: cast into the scratch, work on floats there, and cast back."""
    return Conduct(slots, bears_scratch=DST)
