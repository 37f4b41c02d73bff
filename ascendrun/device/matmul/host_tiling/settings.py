"""All that the setters of a tiling class record. Only whole numbers, so that C++ can keep them between its calls."""

# ruff: noqa: RUF009
from dataclasses import dataclass, replace
from typing import NamedTuple

from ascendrun.device.matmul.host_tiling.enums import BITS, CubeFormat, DataType, ScheduleType, TPosition
from ascendrun.device.soc import BLOCK_BYTES, Soc

UNSET = -1
FRACTAL = 16
NORM, MDL = 0, 1
MOST_BUFFERED = 3  # blocks of A along M and along K, with N_BUFFER_33
_SPARSE_K = 64


class NoTilingError(Exception):
    """Why the settings cannot be met."""


class Mnk(NamedTuple):
    m: int = UNSET
    n: int = UNSET
    k: int = UNSET


class Range(NamedTuple):
    least: int
    most: int

    def allows(self, length: int, whole: int) -> bool:
        """A length that spans the whole is never too short."""
        return length >= min(self.least, whole) and (self.most <= 0 or length <= self.most)


class Matrix(NamedTuple):
    position: int = TPosition.GM
    format: int = CubeFormat.ND
    data_type: int = DataType.DT_FLOAT
    is_transposed: int = False

    @property
    def bits(self) -> int:
        return BITS[self.data_type]

    @property
    def c0(self) -> int:
        return BLOCK_BYTES * 8 // self.bits

    @property
    def is_in_l1(self) -> bool:
        return self.position == TPosition.TSCM

    @property
    def is_in_ub(self) -> bool:
        return self.position in (TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC)


class Room(NamedTuple):
    """In bytes."""

    l1: int = 0
    l0c: int = 0
    ub: int = 0
    bias_table: int = 0
    l0a: int = 0
    l0b: int = 0

    @classmethod
    def of(cls, soc: Soc) -> "Room":
        arch, sizes = soc.arch, soc.arch.memory_bytes
        return cls(arch.tiling_l1_bytes, sizes["L0C"], arch.tiling_ub_bytes, sizes["BT"], sizes["L0A"], sizes["L0B"])


class Layout(NamedTuple):
    b: int = 0
    s: int = 0
    n: int = 0
    g: int = 0
    d: int = 0


class Buffers(NamedTuple):
    """The most that each matrix gets. Tiling code often enlarges the bases afterwards, counting on one for C."""

    a: int = 2
    b: int = 2
    c: int = 1


@dataclass
class Settings:
    room: Room = Room()
    whole_l1: int = 0
    cube_cores: int = 0
    cores: int = 1
    a: Matrix = Matrix()
    b: Matrix = Matrix()
    c: Matrix = Matrix()
    bias: Matrix = Matrix()
    shape: Mnk = Mnk()
    original: Mnk = Mnk()
    original_kb: int = UNSET
    single: Mnk = Mnk()
    single_least: Mnk = Mnk()
    single_most: Mnk = Mnk()
    single_multiple: Mnk = Mnk()
    base: Mnk = Mnk()
    last_base: Mnk = Mnk()  # fixed or chosen
    base_least: Mnk = Mnk()
    base_most: Mnk = Mnk()
    buffers: Buffers = Buffers()
    a_layout: Layout = Layout()
    b_layout: Layout = Layout()
    c_layout: Layout = Layout()
    batches: int = 0
    has_plain_batches: int = False
    has_bias: int = False
    has_scales: int = False
    has_quant_vector: int = False
    is_sparse: int = False
    splits_k: int = False
    traverse: int = 0
    mad_type: int = 0
    template: int = MDL
    schedule: int = ScheduleType.INNER_PRODUCT

    @property
    def product(self) -> Mnk:
        """What the cores compute between them."""
        return Mnk(*(whole if part == UNSET else part for part, whole in zip(self.shape, self.original, strict=True)))

    @property
    def grain(self) -> Mnk:
        """What bases and pieces are multiples of. A row of a block is whole fractals, whichever axis it runs along."""
        a, b = self.a, self.b
        k = max(a.c0, b.c0, FRACTAL if a.is_transposed or not b.is_transposed else 0)
        return Mnk(
            max(FRACTAL, a.c0) if a.is_transposed else FRACTAL,
            FRACTAL if b.is_transposed else max(FRACTAL, b.c0),
            max(k, _SPARSE_K) if self.is_sparse else k,
        )

    def without_wishes(self) -> "Settings":
        """With only what the vendor's library enforces."""
        names = ("single_least", "single_most", "single_multiple", "base_least", "base_most")
        return replace(self, base=self.base._replace(k=UNSET), **dict.fromkeys(names, Mnk()))  # type: ignore[arg-type]
