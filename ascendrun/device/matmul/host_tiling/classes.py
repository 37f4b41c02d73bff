"""The three tiling classes, in pyasc's spelling. A call that fails returns -1 and says why on stderr."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import wraps
from operator import index
from typing import Any, TypeVar, cast

from ascendrun import dtypes
from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.host_tiling.choose import avoids_l1_banks, choose
from ascendrun.device.matmul.host_tiling.enums import (
    BITS,
    CubeFormat,
    DataType,
    DequantType,
    MatrixMadType,
    MatrixTraverse,
    ScheduleType,
    TPosition,
    data_type_of,
)
from ascendrun.device.matmul.host_tiling.pieces import counts_of
from ascendrun.device.matmul.host_tiling.settings import (
    FRACTAL,
    MDL,
    UNSET,
    Buffers,
    Layout,
    Matrix,
    Mnk,
    NoTilingError,
    Room,
    Settings,
)
from ascendrun.device.soc import BLOCK_BYTES, Soc
from ascendrun.errors import BadInput

Setter = TypeVar("Setter", bound=Callable[..., Any])
FAILED = -1


def _as_number(label: str, kind: Any, value: Any) -> int:
    if kind == DataType | dtypes.DType:
        kind, value = DataType, data_type_of(value) if isinstance(value, dtypes.DType) else value
    if isinstance(value, Enum):  # a kernel's enum of the same name has other numbers
        if type(value).__name__ == kind.__name__ and value.name in kind.__members__:
            return int(kind[value.name])
    elif hasattr(value, "__index__") and dtypes.int32.wrap(index(value)) == value:
        return bool(value) if kind is bool else index(value)
    wanted = "an int32" if kind is int else f"a {kind.__name__}"
    raise BadInput(f"{label} is {wanted}, and is given {value!r}")


def _setter(method: Setter) -> Setter:
    """Its arguments arrive as plain whole numbers."""

    @wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        signature = inspect.signature(method)
        _, *given = signature.bind(self, *args, **kwargs).arguments.items()
        kinds = {name: parameter.annotation for name, parameter in signature.parameters.items()}
        return method(self, **{n: _as_number(f"{n} of {method.__name__}", kinds[n], value) for n, value in given})

    return cast(Setter, call)


def _updated(lengths: Mnk, *given: int) -> Mnk:
    return Mnk(*(new if new > 0 else old for new, old in zip(given, lengths, strict=True)))


@dataclass
class MatmulConfigParams:
    mm_config_type: int = MDL
    enable_l1_cache_ub: bool = False
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    traverse: MatrixTraverse = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


class MatmulApiTilingBase:
    def __init__(self, soc: Soc) -> None:
        if not isinstance(soc, Soc):
            raise BadInput(f"{type(self).__name__} takes the chip, and is given {soc!r}")
        self._settings = Settings(Room.of(soc), soc.arch.tiling_l1_bytes, soc.cube_cores)
        self._tiling = TCubeTiling()
        self._said = ""

    def _say(self, text: str) -> None:
        self._said = f"Matmul tiling: {text}"
        print(self._said, file=sys.stderr, flush=True)

    def _fail(self, text: str) -> int:
        self._say(text)
        return FAILED

    def _record(self, **values: Any) -> int:
        vars(self._settings).update(values)
        return 0

    def get_tiling(self, tiling: TCubeTiling) -> int:
        """Fills `tiling`, or leaves it alone and returns -1."""
        if type(tiling).__name__ != TCubeTiling.__name__:
            raise BadInput(f"get_tiling fills a TCubeTiling, and is given {tiling!r}")
        try:
            self._tiling = chosen = choose(self._settings, self._say)
        except NoTilingError as reason:
            return self._fail(f"GetTiling fails: {reason}")
        for name, value in vars(chosen).items():
            setattr(tiling, name, value)
        return self._record(last_base=Mnk(chosen.base_m, chosen.base_n, chosen.base_k))

    @_setter
    def set_a_type(
        self, pos: TPosition, type: CubeFormat, data_type: DataType | dtypes.DType, is_trans: bool = False
    ) -> int:
        return self._record(a=Matrix(pos, type, cast(int, data_type), is_trans))

    @_setter
    def set_b_type(
        self, pos: TPosition, type: CubeFormat, data_type: DataType | dtypes.DType, is_trans: bool = False
    ) -> int:
        return self._record(b=Matrix(pos, type, cast(int, data_type), is_trans))

    @_setter
    def set_c_type(self, pos: TPosition, type: CubeFormat, data_type: DataType | dtypes.DType) -> int:
        return self._record(c=Matrix(pos, type, cast(int, data_type)))

    @_setter
    def set_bias_type(self, pos: TPosition, type: CubeFormat, data_type: DataType | dtypes.DType) -> int:
        return self._record(bias=Matrix(pos, type, cast(int, data_type)))

    @_setter
    def set_scale_a_type(self, pos: TPosition, type: CubeFormat, is_trans: bool = False) -> int:
        return self._record(has_scales=True)

    set_scale_b_type = set_scale_a_type

    @_setter
    def set_dequant_type(self, dequant_type: DequantType) -> int:
        return self._record(has_quant_vector=dequant_type == DequantType.TENSOR)

    @_setter
    def set_shape(self, m: int, n: int, k: int) -> int:
        """The part of the matrices to multiply. A length of -1 is that of the whole."""
        if self._settings.original == Mnk():
            self.set_org_shape(m, n, k)
        return self._record(shape=Mnk(m, n, k))

    def set_org_shape(self, org_m_in: int, org_n_in: int, *k: int, **named: int) -> int:
        """The whole matrices. It takes one K, or that of A and that of B."""
        if len(k) + len(named) == 1:
            k, named = (*k, *named.values()) * 2, {}
        return self._set_org_shape(org_m_in, org_n_in, *k, **named)

    @_setter
    def _set_org_shape(self, org_m_in: int, org_n_in: int, org_ka_in: int, org_kb_in: int) -> int:
        return self._record(original=Mnk(org_m_in, org_n_in, org_ka_in), original_kb=org_kb_in)

    @_setter
    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._record(a_layout=Layout(b, s, n, g, d))

    @_setter
    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._record(b_layout=Layout(b, s, n, g, d))

    @_setter
    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._record(c_layout=Layout(b, s, n, g, d))

    @_setter
    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        self.set_a_layout(batch_a, m, 1, 1, k)
        self.set_b_layout(batch_b, n, 1, 1, k)
        self.set_c_layout(max(batch_a, batch_b), m, 1, 1, n)
        return self._record(has_plain_batches=True)

    @_setter
    def set_batch_num(self, batch: int) -> int:
        return self._record(batches=batch)

    @_setter
    def enable_bias(self, is_bias_in: bool = False) -> int:
        return self._record(has_bias=is_bias_in)

    @_setter
    def set_sparse(self, is_sparce_in: bool = False) -> int:  # pyasc's spelling
        return self._record(is_sparse=is_sparce_in)

    @_setter
    def set_traverse(self, traverse: MatrixTraverse) -> int:
        return self._record(traverse=traverse)

    @_setter
    def set_mad_type(self, mad_type: MatrixMadType) -> int:
        return self._record(mad_type=mad_type)

    @_setter
    def set_fix_split(self, base_m_in: int = UNSET, base_n_in: int = UNSET, base_k_in: int = UNSET) -> int:
        """Those before a wrong one stay fixed, as in the vendor's library."""
        settings, given = self._settings, Mnk(base_m_in, base_n_in, base_k_in)
        if 0 in given:
            return self._fail(f"SetFixSplit fails: a base cannot be 0, and it is given {tuple(given)}")
        grains = (FRACTAL, FRACTAL, settings.a.c0 if settings.a.data_type in BITS else FRACTAL)
        for axis, base, grain in zip("mnk", given, grains, strict=True):
            if base != UNSET and (base < 0 or base % grain):
                return self._fail(f"SetFixSplit fails: base{axis.upper()} {base} is no positive multiple of {grain}")
            if base != UNSET:
                settings.base = settings.base._replace(**{axis: base})
                settings.last_base = settings.last_base._replace(**{axis: base})
        return 0

    @_setter
    def set_split_range(
        self,
        max_base_m: int = UNSET,
        max_base_n: int = UNSET,
        max_base_k: int = UNSET,
        min_base_m: int = UNSET,
        min_base_n: int = UNSET,
        min_base_k: int = UNSET,
    ) -> int:
        return self._record(
            base_most=_updated(self._settings.base_most, max_base_m, max_base_n, max_base_k),
            base_least=_updated(self._settings.base_least, min_base_m, min_base_n, min_base_k),
        )

    @_setter
    def set_buffer_space(
        self, l1_size: int = UNSET, l0_c_size: int = UNSET, ub_size: int = UNSET, bt_size: int = UNSET
    ) -> int:
        """It can only shrink what an earlier call left."""
        room, given = self._settings.room, (l1_size, l0_c_size, ub_size, bt_size)
        for memory, size, most in zip(("L1", "L0C", "UB", "the bias table"), given, room, strict=False):
            if not UNSET <= size <= most:
                return self._fail(f"SetBufferSpace fails: it is given {size} bytes of {memory}, which offers {most}")
        sizes = {name: size - size % BLOCK_BYTES for name, size in zip(room._fields, given, strict=False) if size >= 0}
        return self._record(room=room._replace(**sizes))

    @_setter
    def set_double_buffer(
        self, a: bool, b: bool, c: bool, bias: bool, trans_nd2nz: bool = True, trans_nz2nd: bool = True
    ) -> int:
        """A TCubeTiling has no field for the last three."""
        return self._record(buffers=Buffers(1 + a, 1 + b, 1 + c))

    def set_matmul_config_params(self, *args: Any, **kwargs: Any) -> None:
        """It takes a MatmulConfigParams, or the arguments of one."""
        first = next(iter((*args, *kwargs.values())), None)
        self._configure(**vars(first if isinstance(first, MatmulConfigParams) else MatmulConfigParams(*args, **kwargs)))

    @_setter
    def _configure(
        self,
        mm_config_type: int,
        enable_l1_cache_ub: bool,
        schedule_type: ScheduleType,
        traverse: MatrixTraverse,
        en_vec_nd2nz: bool,
    ) -> None:
        """The two switches matter only to chips whose operands pass through UB."""
        self._record(template=mm_config_type, schedule=schedule_type, traverse=traverse)

    def get_base_m(self) -> int:
        return self._settings.last_base.m

    def get_base_n(self) -> int:
        return self._settings.last_base.n

    def get_base_k(self) -> int:
        return self._settings.last_base.k

    def enable_l1_bank_conflict_optimise(self) -> bool:
        return avoids_l1_banks(self._settings, self._tiling)

    def _piece(self) -> Mnk:
        return Mnk(self._tiling.single_core_m, self._tiling.single_core_n, self._tiling.single_core_k)

    def _cuts(self, whole: Mnk) -> tuple[int, ...]:
        return counts_of(whole, self._piece())[:2] if self._tiling.used_core_num else (0, 0)


class MatmulApiTiling(MatmulApiTilingBase):
    """For a product on one core."""


class BatchMatmulTiling(MatmulApiTilingBase):
    """For batches of products on one core."""

    def get_core_num(self) -> tuple[int, ...]:
        """The cores in all, along M, along N, and along the batches of A and of B."""
        return self._tiling.used_core_num, *self._cuts(self._settings.original), 1, 1


class MultiCoreMatmulTiling(MatmulApiTilingBase):
    """For a product that several cores share."""

    @_setter
    def set_dim(self, dim: int) -> int:
        return self._record(cores=dim)

    @_setter
    def set_single_shape(self, single_m_in: int = UNSET, single_n_in: int = UNSET, single_k_in: int = UNSET) -> int:
        return self._record(single=_updated(self._settings.single, single_m_in, single_n_in, single_k_in))

    @_setter
    def set_single_range(
        self,
        max_m: int = UNSET,
        max_n: int = UNSET,
        max_k: int = UNSET,
        min_m: int = UNSET,
        min_n: int = UNSET,
        min_k: int = UNSET,
    ) -> int:
        return self._record(single_most=Mnk(max_m, max_n, max_k), single_least=Mnk(min_m, min_n, min_k))

    @_setter
    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        return self._record(single_multiple=_updated(self._settings.single_multiple, align_m, align_n, align_k))

    @_setter
    def enable_multi_core_split_k(self, flag: bool) -> None:
        self._record(splits_k=flag)

    def get_single_shape(self) -> tuple[int, ...]:
        return tuple(self._piece())

    def get_core_num(self) -> tuple[int, ...]:
        """The cores in all, along M and along N."""
        return self._tiling.used_core_num, *self._cuts(self._settings.product)
