"""What the softmax calls share: their shape, their passes, and where a row and its statistics lie."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Annotated, Any, NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U32, ApiEnum, CType, Params, Passed
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import RoundMode
from ascendrun.device.isa.vector.reduce.tree import tree_sum
from ascendrun.device.library.forms.conduct import NONE, Conduct
from ascendrun.device.library.forms.rows import (
    BLOCK_LANES,
    FLOAT_LANES,
    Result,
    RowFormula,
    lane_sum,
    matrix,
    require_whole_blocks,
    rows_step,
)
from ascendrun.device.library.forms.scratch import Use
from ascendrun.device.library.softmax.tiling import (
    BASIC_PASS_LIMIT,
    BASIC_ROW_LIMIT,
    GROUP,
    SoftMaxTiling,
    as_basic_blocks,
    in_groups,
    in_passes,
)
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, BLOCK_BYTES
from ascendrun.device.steps.step import Step, clobber
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import Violation, dubious, illegal
from ascendrun.report.kinds import Kind

NotedShape = Annotated[Sequence[int], CType(Passed.NOTED, "src", (list, tuple))]
NotedOriginal = Annotated[Sequence[int], CType(Passed.NOTED, "src.original()", (list, tuple))]
NZ_WIDTH = 16
AFTER_A_BARRIER = Conduct(first=NONE, ends_with_barrier=False)
_FOLDED = BLOCK_LANES * FLOAT_LANES  # rows from this length on start with the sums of their blocks


class SoftmaxMode(ApiEnum):
    SOFTMAX_NORMAL = 0
    SOFTMAX_OUTPUT_WITHOUT_BRC = 1


class SoftmaxConfig(Params):
    is_check_tiling: bool = True
    ori_src_m: U32 = 0
    ori_src_k: U32 = 0
    mode: SoftmaxMode = SoftmaxMode.SOFTMAX_NORMAL


class SoftMaxShapeInfo(Params):
    src_m: U32 = 0
    src_k: U32 = 0
    ori_src_m: U32 = 0
    ori_src_k: U32 = 0


NO_SHAPE = SoftMaxShapeInfo()


def shape_of(name: str, info: SoftMaxShapeInfo, noted: Sequence[int], original: Sequence[int]) -> SoftMaxShapeInfo:
    """The call's own, or else what the kernel noted on the source."""
    if info.src_m and info.src_k:
        return info
    original = original or noted
    if not (noted and noted[-1] and original[-1]):
        message = f"{name} has no shape: its SoftMaxShapeInfo is {info.src_m} x {info.src_k}, and its source has none"
        raise illegal(message, "pass a SoftMaxShapeInfo, or call SetShapeInfo on the source")
    return SoftMaxShapeInfo(prod(noted[:-1]), noted[-1], prod(original[:-1]), original[-1])


def with_config(shape: SoftMaxShapeInfo, config: SoftmaxConfig, is_basic_block: bool) -> tuple[SoftMaxShapeInfo, bool]:
    """A constant shape gives the length of a row, and decides about basic blocks."""
    m, k = config.ori_src_m, config.ori_src_k
    if not (m and k):
        return shape, is_basic_block
    is_basic_block = k % FLOAT_LANES == 0 and k < BASIC_ROW_LIMIT and m % GROUP == 0
    return SoftMaxShapeInfo(shape.src_m, shape.src_k, shape.ori_src_m, k), is_basic_block


def lanes_of(statistic: DType) -> int:
    return BLOCK_BYTES // statistic.itemsize


def require_statistic_type(name: str, data: DType, statistic: DType) -> None:
    if statistic not in (data, dtypes.float32):
        raise illegal(f"{name} cannot keep the sums of {data} elements as {statistic}", f"use {data} or float32")


def is_for(tiling: SoftMaxTiling, shape: SoftMaxShapeInfo) -> bool:
    return (tiling.src_m, tiling.src_k) == (shape.src_m, shape.src_k)


def own_tiling(
    core: CoreView,
    name: str,
    temp_buffer: LocalTensor | None,
    shape: SoftMaxShapeInfo,
    rows: int,
    lanes: int,
    floats_per_row: int,
    is_basic_block: bool = False,
    group: int = GROUP,
) -> SoftMaxTiling:
    """What a call works out from its scratch, where the kernel's tiling is for another shape."""
    m, k, least = shape.src_m, shape.src_k, 4 * floats_per_row
    available = (core.stack_buffer(least) if temp_buffer is None else temp_buffer).get_length()
    if available < least:
        message = f"{name} plans with {least:,} bytes of scratch for a row, and the scratch tensor holds {available:,}"
        core.violate(Violation(Kind.CAPACITY, message, "size it with the call's scratch-size query"))
    fitting = min(max(available // least, 1), m)
    per_pass = in_groups(as_basic_blocks(fitting, m, k) if is_basic_block else fitting, rows, group)
    return in_passes(m, k, lanes, max(per_pass, 1), rows)


class Rows(NamedTuple):
    """The rows that one call works on. Padding takes part in everything but the maximum and the sum."""

    name: str
    tiling: SoftMaxTiling
    height: int
    valid: int
    is_basic_block: bool
    is_nz: bool

    @staticmethod
    def of(
        core: CoreView,
        name: str,
        src: LocalTensor,
        tiling: SoftMaxTiling,
        valid: int,
        is_basic_block: bool = False,
        is_nz: bool = False,
        takes_tail: bool = False,
    ) -> "Rows":
        k, height = tiling.src_k, tiling.range_m * tiling.split_m + tiling.tail_m
        if not tiling.split_m:
            help = "give its tiling function the shape, and at least the scratch that the size query asks for"
            raise illegal(f"the tiling of {name} has passes of no rows", help)
        require_whole_blocks(name, k, src.dtype)
        if is_nz and k % NZ_WIDTH:
            raise illegal(f"{name} gets NZ rows of {k} elements, which is no multiple of {NZ_WIDTH}")
        if not 0 < valid <= k:
            raise illegal(f"{name} gets rows of {k} elements, of which {valid} are said to be the original ones")
        rows = Rows(name, tiling, height, valid, is_basic_block and not is_nz and core.soc.arch is A2, is_nz)
        if rows.is_basic_block:
            rows._check_basic_block(core, takes_tail)
        return rows

    def _check_basic_block(self, core: CoreView, takes_tail: bool) -> None:
        tiling, k = self.tiling, self.tiling.src_k
        help = "turn isBasicBlock off, or ask IsBasicBlockInSoftMax first"
        for is_broken, problem in (
            (k % FLOAT_LANES or k >= BASIC_ROW_LIMIT, f"rows of {k} are no multiple of 64 below {BASIC_ROW_LIMIT}"),
            (self.valid < k, f"they take all {k} elements of a row, not the original {self.valid}"),
            (tiling.tail_m and not takes_tail, f"they leave out the tiling's tail of {tiling.tail_m} rows"),
            (tiling.split_m * k >= BASIC_PASS_LIMIT, f"a pass of {tiling.split_m} rows is more than 255 repeats"),
        ):
            if is_broken:
                core.violate(Violation(Kind.ILLEGAL_OPERAND, f"{self.name} cannot use basic blocks: {problem}", help))
                return

    def check_groups(self, core: CoreView) -> None:
        """For a call that stores statistics over whole blocks."""
        if self.is_basic_block and (per_pass := self.tiling.split_m) * self.tiling.reduce_k % FLOAT_LANES:
            message = (
                f"basic blocks store statistics a whole repeat at a time, and a pass of {per_pass} rows ends in one"
            )
            core.violate(dubious(message, f"give the tiling scratch for {GROUP} rows, or turn isBasicBlock off"))

    def data(self, role: str, tensor: LocalTensor) -> Region:
        if not self.is_nz:
            return matrix(role, tensor, self.height, self.tiling.src_k)
        tensor.require_memory(role, "UB")
        return tensor.indexed(nz_elements(self.height, self.tiling.src_k, self.tiling.src_m) * tensor.dtype.itemsize)

    def statistic(self, core: CoreView, role: str, tensor: LocalTensor) -> Region:
        """One value for each row, over all the lanes of a block."""
        lanes, wanted = self.tiling.reduce_k, lanes_of(tensor.dtype)
        if lanes != wanted:
            message = (
                f"the tiling gives each row's statistics {lanes} lanes, but a block of {tensor.dtype} has {wanted}"
            )
            core.violate(dubious(message, "give the tiling function the size of their type"))
        return matrix(role, tensor, self.height, lanes or wanted)

    def across(self, statistic: Array) -> Array:
        """What each element of a row meets of its statistic: the lanes of the first 32 bytes of floats, in turn."""
        k = self.tiling.src_k
        if statistic.shape[1] == 1 or (statistic[:, :BLOCK_LANES] == statistic[:, :1]).all():
            return statistic[:, :1]
        return np.tile(statistic[:, :BLOCK_LANES], ceil_div(k, BLOCK_LANES))[:, :k]

    def maximum(self, values: Array) -> Array:
        return np.asarray(values[:, : self.valid].max(axis=1, keepdims=True))

    def total(self, values: Array) -> Array:
        values = values[:, : self.valid]
        if self.is_nz:
            return lane_sum(values, NZ_WIDTH)
        return lane_sum(values if self.valid < _FOLDED or self.is_basic_block else folded(values))

    def reducing_floats(self) -> int:
        """The scratch of one pass's maximum or sum."""
        per_pass = self.tiling.split_m
        spread = round_up(per_pass, GROUP) * self.tiling.reduce_k
        return min(FLOAT_LANES * per_pass, spread) if self.valid < FLOAT_LANES else FLOAT_LANES * per_pass

    def step(
        self,
        core: CoreView,
        conduct: Conduct,
        formula: RowFormula,
        sources: Mapping[str, Region],
        results: Mapping[str, Result],
        temp_buffer: LocalTensor | None,
        floats: int,
        **options: Any,
    ) -> Step:
        """The call fills its scratch with this many `floats`."""
        dst, further = results["dst"].region, []
        if self.is_nz and dst.offsets is not None:  # its masks keep the padding out of the arithmetic
            further.append(clobber(dst.part((slice(None), slice(self.valid, None)))))
        options |= {"valid": self.valid, "rounding": RoundMode.CAST_ROUND, "use": Use(4 * floats, 4 * floats)}
        return rows_step(
            core, self.name, conduct, formula, sources, results, *further, temp_buffer=temp_buffer, **options
        )


def nz_elements(rows: int, k: int, height: int) -> Array:
    """Where each element lies, when columns of 16 elements and `height` rows follow each other."""
    strip, lane = np.divmod(np.arange(k), NZ_WIDTH)
    return np.asarray((strip * height + np.arange(rows)[:, None]) * NZ_WIDTH + lane)


def folded(rows: Array) -> Array:
    """The rows with their first eight repeats as one, which holds the sum of each of their blocks."""
    blocks = tree_sum(rows[:, :_FOLDED].reshape(len(rows), FLOAT_LANES, BLOCK_LANES))
    return np.concatenate((blocks, rows[:, _FOLDED:]), axis=1)
