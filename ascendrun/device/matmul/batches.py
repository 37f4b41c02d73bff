"""Where the matrices of a batch lie. The tiling's layouts give five axes: batch, sequence, heads, groups and depth."""

from collections.abc import Iterator
from typing import NamedTuple

from ascendrun.device.isa.cube.fractals import ROWS
from ascendrun.device.matmul.config import BatchMode, CubeFormat, LayoutMode, MatmulType
from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.spec import Spec
from ascendrun.device.matmul.tiles import Frame
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.report.faults import illegal

INTERLEAVED = (LayoutMode.BSNGD, LayoutMode.SBNGD)  # the matrices lie side by side, and not one after the other


class Axes(NamedTuple):
    b: int
    s: int
    n: int
    g: int
    d: int


def axes_of(t: TCubeTiling) -> tuple[Axes, Axes, Axes]:
    return (
        Axes(t.a_layout_info_b, t.a_layout_info_s, t.a_layout_info_n, t.a_layout_info_g, t.a_layout_info_d),
        Axes(t.b_layout_info_b, t.b_layout_info_s, t.b_layout_info_n, t.b_layout_info_g, t.b_layout_info_d),
        Axes(t.c_layout_info_b, t.c_layout_info_s1, t.c_layout_info_n, t.c_layout_info_g, t.c_layout_info_s2),
    )


def aligned(operand: MatmulType, length: int) -> int:
    return round_up(length, BLOCK_BYTES // operand.dtype.itemsize) if operand.format is CubeFormat.ND_ALIGN else length


def row_length(operand: MatmulType, axes: Axes) -> int:
    """Of interleaved matrices."""
    return aligned(operand, axes.d) * axes.n * axes.g * (axes.b if operand.layout is LayoutMode.SBNGD else 1)


class Spacing(NamedTuple):
    pitch: int  # as in a Matrix
    stride: int  # the elements from one matrix to the next


def spacing_of(operand: MatmulType, axes: Axes, rows: int, columns: int, stride: int) -> Spacing:
    """Of an input whose matrices are stored as rows x columns. A `stride` of 0 leaves it to the layout."""
    padded = round_up(rows, ROWS) * (width := round_up(columns, 8 * BLOCK_BYTES // operand.dtype.bits))
    if operand.format is CubeFormat.NZ or operand.memory == "L1":
        if operand.layout in INTERLEAVED:
            raise illegal(f"the layout {operand.layout.name} takes ND, not NZ")
        return Spacing(round_up(rows, ROWS), padded)
    in_ub = operand.memory == "UB"
    if operand.layout in INTERLEAVED:
        return Spacing(row_length(operand, axes), stride or (width if in_ub else columns))
    return Spacing(columns, stride or (padded if in_ub else rows * columns))


def results_of(spec: Spec, t: TCubeTiling, frame: Frame, m: int, n: int) -> tuple[Frame, int]:
    """The frame of each C, and the elements from one to the next. `m` and `n` are the present shape."""
    c, axes = spec.c, axes_of(t)[2]
    if c.layout in INTERLEAVED:
        height = axes.s * (axes.b if c.layout is LayoutMode.SBNGD else 1)
        return Frame(row_length(c, axes), height), aligned(c, t.single_core_n)
    if spec.config.batch_mode is BatchMode.SINGLE_LARGE_THAN_L1:
        return frame, m * n
    multiple = 1 if c.memory == "GM" else BLOCK_BYTES // c.dtype.itemsize
    multiple = ROWS if c.format is CubeFormat.NZ and c.dtype.bits == 32 else multiple
    return frame, t.single_core_m * round_up(t.single_core_n, multiple)


def summed_groups(spec: Spec, t: TCubeTiling) -> int:
    """How many products add up to one C. More than one where C lacks the G axis that an input has."""
    a, b, c = axes_of(t)
    return max(a.g, b.g, 1) if c.g == 1 and spec.a.layout is not LayoutMode.NORMAL else 1


class Member(NamedTuple):
    """Which matrix of each operand one product takes."""

    a: int
    b: int
    c: int
    bias: int | None


def members_of(spec: Spec, t: TCubeTiling, count_a: int, count_b: int) -> Iterator[Member]:
    count, (a, b, _) = max(count_a, count_b), axes_of(t)
    if min(count_a, count_b) < 1 or count % min(count_a, count_b):
        raise illegal(f"batchA is {count_a} and batchB is {count_b}; one must be a multiple of the other, and not 0")
    groups = summed_groups(spec, t)
    for index in range(count):
        if spec.a.layout is LayoutMode.NORMAL:
            inputs = index // (count // count_a), index // (count // count_b)
        else:
            inputs = _broadcast(index, a, b), _broadcast(index, b, a)
        bias = index * spec.config.is_bias_batch if groups == 1 else None if index else 0
        yield Member(*inputs, index // groups, bias)


def _broadcast(index: int, own: Axes, other: Axes) -> int:
    """Along the innermost axis that only the other operand has."""
    inner = 1
    for axis in "gnb":
        length = max(getattr(other, axis), 1)
        if getattr(own, axis) == 1 and length > 1:
            return index % inner + index // (inner * length)
        inner *= length
    return index


def start_of_round(operand: MatmulType, axes: Axes, first: int) -> int:
    """The element at which the matrix of this number starts, for the rounds of IterateNBatch."""
    length = aligned(operand, axes.d)
    if operand.layout is LayoutMode.SBNGD:
        return first * length
    if operand.layout is LayoutMode.BSNGD:
        batch, head = divmod(first, axes.n * axes.g)
        return (batch * axes.s * axes.n * axes.g + head) * length
    return first * axes.s * length
