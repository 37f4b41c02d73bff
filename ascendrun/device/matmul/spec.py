"""One Matmul object's operands and configuration together, and which combinations the chip has."""

from typing import NamedTuple

from ascendrun import dtypes
from ascendrun.device.enums import TPosition
from ascendrun.device.isa.cube.mmad import ACCUMULATOR
from ascendrun.device.isa.cube.quantize import SCALAR_MODES, QuantMode_t, modes_between
from ascendrun.device.matmul.config import (
    BuiltInPolicy,
    CubeFormat,
    DecompressionMode,
    LayoutMode,
    MatmulConfig,
    MatmulType,
    ScheduleType,
)
from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.dtypes import DType
from ascendrun.errors import Unsupported
from ascendrun.report.faults import illegal

OPEN = -1  # a field of a static tiling that the run-time tiling gives, or a side of a shape that stays as it is
_FORMATS = {
    "A": (CubeFormat.ND, CubeFormat.NZ, CubeFormat.VECTOR),
    "B": (CubeFormat.ND, CubeFormat.NZ),
    "C": (CubeFormat.ND, CubeFormat.NZ, CubeFormat.ND_ALIGN),
}
_BIAS_TYPES = {dtypes.float32: (dtypes.float32, dtypes.float16), dtypes.int32: (dtypes.int32,)}


class Spec(NamedTuple):
    a: MatmulType
    b: MatmulType
    c: MatmulType
    bias: MatmulType
    config: MatmulConfig
    static_tiling: TCubeTiling | None = None
    policy: BuiltInPolicy = BuiltInPolicy.DEFAULT

    @property
    def accumulator(self) -> DType:
        return ACCUMULATOR[self.a.dtype]

    @property
    def modes(self) -> tuple[QuantMode_t, ...]:
        """How the Fixpipe makes C: one plain way, or with a scalar and with a vector."""
        return modes_between(self.accumulator, self.c.dtype)

    @property
    def is_quantized(self) -> bool:
        return self.modes[0] in SCALAR_MODES

    @property
    def is_batched(self) -> bool:
        return self.a.layout is not LayoutMode.NONE

    @property
    def shares_both(self) -> bool:
        return self.a.ib_share and self.b.ib_share

    @property
    def pairs_tiles(self) -> bool:
        """The vendor's schedule computes two tiles at a time."""
        return self.config.do_special_mdl or self.config.schedule_type is ScheduleType.OUTER_PRODUCT

    def tiling_from(self, given: TCubeTiling | None) -> TCubeTiling:
        """A copy, in which a static tiling has replaced the fields that it fixes."""
        fixed = {name: value for name, value in vars(self.static_tiling or TCubeTiling).items() if value != OPEN}
        return TCubeTiling(**vars(given or TCubeTiling()) | (fixed if self.static_tiling else {}))

    def check(self) -> None:
        self._require_simulated()
        a, b, c = self.a, self.b, self.c
        if a.dtype is not b.dtype or a.dtype not in ACCUMULATOR:
            names = ", ".join(map(str, ACCUMULATOR))
            raise illegal(f"the Matmul object does not multiply {a.dtype} by {b.dtype}", f"both are one of {names}")
        if not self.modes:
            raise illegal(f"the Matmul object does not make a C of {c.dtype} from {a.dtype}")
        for name, operand in zip("ABC", (a, b, c), strict=True):
            if operand.format not in _FORMATS[name]:
                taken = " or ".join(each.name for each in _FORMATS[name])
                raise illegal(f"{name} has the format {operand.format.name}; on this chip it is {taken}")
        if c.position is TPosition.CO1 and (c.format is not CubeFormat.NZ or c.dtype is not self.accumulator):
            raise illegal(f"a C in L0C is NZ and {self.accumulator}, not {c.format.name} and {c.dtype}")
        if b.is_sparse and b.dtype is not dtypes.int8:
            raise illegal(f"a sparse B is int8, not {b.dtype}")
        if self.is_batched and a.layout is not b.layout:
            raise illegal(f"A has the layout {a.layout.name} and B {b.layout.name}; a batch needs one for both")

    def check_bias(self, dtype: DType) -> None:
        if dtype not in _BIAS_TYPES[self.accumulator]:
            taken = " or ".join(map(str, _BIAS_TYPES[self.accumulator]))
            raise illegal(f"the bias is {dtype}; a product of {self.a.dtype} takes {taken}")

    def _require_simulated(self) -> None:
        config = self.config
        for what, is_used in (
            ("a scalar as A", self.a.format is CubeFormat.SCALAR),
            ("intraBlockPartSum", config.intra_block_part_sum),
            ("isCO1Shared", config.is_co1_shared),
            ("a decompMode", config.decomp_mode is not DecompressionMode.DECOMP_NONE),
        ):
            if is_used:
                raise Unsupported(f"a Matmul object with {what} is not simulated")
