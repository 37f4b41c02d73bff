"""What a core remembers from one call to the next, besides its memories."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from ascendrun.device.memory.tensors import GlobalAddress, LocalTensor
from ascendrun.device.steps.unit_flags import UnitFlags
from ascendrun.dtypes import Array, DType

VectorMask = tuple[int, int]  # the high and the low 64 bits
FULL_MASK: VectorMask = ((1 << 64) - 1, (1 << 64) - 1)


class AtomicMode(NamedTuple):
    dtype: DType
    combine: Callable[[Array, Array], Array]


class PadValue(NamedTuple):
    key: Hashable  # tells apart the values that compare equal, such as the two zeros
    value: Any


class Modes(NamedTuple):
    """Settings that change how calls decode, as a launch starts with them. A tensor here is a stand-in."""

    is_counter: bool = False  # the vector mask holds a count of elements
    atomic: AtomicMode | None = None
    saturates_floats: bool = False
    saturates_integers: bool = False
    saturates_casts: bool = True
    deq_scale: bytes | int | LocalTensor | None = None  # a half's bytes, one packed word, or a table of such words
    half_scale: bytes | None = None  # the last such half, which the vendor's library also keeps in a variable
    is_hf32: bool = False
    hf32_ties_to_zero: bool = False
    load_repeat: tuple[int, int, int] = (0, 1, 0)  # stride, times, and whether it goes along K
    load_boundary: int = 0


class Extremes(NamedTuple):
    """Each repeat's extreme. Few kernels ask for the overall one, so it is found only when they do."""

    values: Array
    places: Array
    find: Callable[[Array], Any]
    is_promised: bool = True  # the manual covers the form of the reduction


class FeatureMap(NamedTuple):
    height: int
    width: int
    padding: tuple[int, ...]


class ScratchFill(NamedTuple):
    """What the last fill of a global tensor left in the stack buffer."""

    scratch: LocalTensor
    buffers_laid_out: int  # a buffer that was set up since may have used the memory
    elements: int


class Registers:
    """Values that calls leave as they run. A decoder has to ask for one, and its step holds for that answer alone."""

    sum: Any = None  # a numpy scalar
    extremes: Extremes | None = None
    merged: tuple[int, ...] | None = None  # records taken from each list
    kept: int | None = None  # elements, by GatherMask
    left_feature_map: FeatureMap | None = None
    right_feature_map: FeatureMap | None = None
    load_padding: int = 0  # the bits of an element
    pad_value: PadValue | None = None  # of DataCopyPad
    atomic_operation: Callable[[Array, Array], Array] | None = None  # the last one chosen
    quant_word: int | None = None
    quant_table: int | None = None  # its address in FB
    matrices: tuple[int, int, int] | None = None  # their count and their two strides, for a copy out of L0C
    cycle: int = 0
    system_workspace: GlobalAddress | None = None
    is_workspace_apart: bool = False  # the system's is fixed, and no part of the kernel's
    spill_area: tuple[GlobalAddress, int] | None = None  # and its bytes
    last_fill: ScratchFill | None = None
    results: Any = None  # what one effect of the running step has worked out for those after it

    def __init__(self) -> None:
        self.unit_flags = UnitFlags()
