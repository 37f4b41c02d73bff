"""How many blocks of A and B a core brings into L1 at a time, and how many it keeps there."""

from itertools import product
from typing import NamedTuple

from ascendrun.device.matmul.host_tiling.enums import MatrixTraverse, ScheduleType
from ascendrun.device.matmul.host_tiling.pieces import counts_of
from ascendrun.device.matmul.host_tiling.settings import Mnk, Settings
from ascendrun.device.memory.spaces import ceil_div

_QUANT_BYTES = 8  # for each column


class Load(NamedTuple):
    step: int  # blocks along M or N
    step_k: int
    buffers: int

    @property
    def depth(self) -> int:
        return self.step * self.step_k * self.buffers


class Operand(NamedTuple):
    """A or B, counted in blocks."""

    block_bytes: int
    blocks: int  # along M or N
    blocks_k: int
    uses: int  # of each block: the other operand's `blocks`
    is_swept: bool  # successive tiles move along it
    is_in_l1: bool
    most_buffers: int

    def bytes_of(self, load: Load) -> int:
        return 0 if self.is_in_l1 else load.depth * self.block_bytes

    @property
    def whole_bytes(self) -> int:
        return self.blocks * self.blocks_k * self.block_bytes

    def bytes_read(self, load: Load) -> int:
        is_kept = load.step_k == self.blocks_k and (load.step >= self.blocks or not self.is_swept)
        return 0 if self.is_in_l1 else self.whole_bytes * (1 if is_kept else self.uses)

    def stalls(self, load: Load) -> bool:
        return load.buffers < self.most_buffers and load.depth < self.blocks * self.blocks_k and not self.is_in_l1


def operands(settings: Settings, piece: Mnk, base: Mnk) -> tuple[Operand, Operand]:
    blocks, is_m_first = counts_of(piece, base), settings.traverse != MatrixTraverse.FIRSTN
    m, n, k = (ceil_div(length, grain) * grain for length, grain in zip(base, settings.grain, strict=True))
    a_bytes, b_bytes = m * k * settings.a.bits // 8, n * k * settings.b.bits // 8
    return (
        Operand(a_bytes, blocks.m, blocks.k, blocks.n, is_m_first, settings.a.is_in_l1, settings.buffers.a),
        Operand(b_bytes, blocks.n, blocks.k, blocks.m, not is_m_first, settings.b.is_in_l1, settings.buffers.b),
    )


def bias_bytes(settings: Settings, base_n: int) -> int:
    return base_n * settings.bias.bits // 8 if settings.has_bias and not settings.bias.is_in_l1 else 0


def quant_bytes(settings: Settings, base_n: int) -> int:
    return base_n * _QUANT_BYTES if settings.has_quant_vector else 0


def l1_bytes(settings: Settings, base: Mnk, sides: tuple[Operand, Operand], loads: tuple[Load, Load]) -> int:
    return sum(map(Operand.bytes_of, sides, loads)) + bias_bytes(settings, base.n) + quant_bytes(settings, base.n)


def choose_loads(settings: Settings, base: Mnk, sides: tuple[Operand, Operand]) -> tuple[Load, Load]:
    """The best that fit L1, or failing that the smallest."""
    a, b = sides
    pairs = [pair for pair in product(_loads(settings, a, "A"), _loads(settings, b, "B")) if _keep_step(a, *pair)]
    # An operand that the kernel keeps in L1 may or may not have been taken off the space that the host gave.
    for room in (settings.room.l1 - sum(side.whole_bytes for side in sides if side.is_in_l1), settings.room.l1):
        if fitting := [pair for pair in pairs if l1_bytes(settings, base, sides, pair) <= room]:
            return min(fitting, key=lambda pair: _cost(sides, pair))
    return min(pairs, key=lambda pair: l1_bytes(settings, base, sides, pair))


def _loads(settings: Settings, side: Operand, name: str) -> list[Load]:
    whole = Load(side.blocks, side.blocks_k, 1)
    if settings.schedule == ScheduleType.N_BUFFER_33 and name == "A":
        return [whole]
    # Kernels count tiles to place them, and a step across the sweep would change their order.
    step = 2 if settings.schedule == ScheduleType.OUTER_PRODUCT and not side.is_swept else 1
    if side.is_in_l1:
        return [Load(step, side.blocks_k, 1)]
    steps_k = [side.blocks_k]
    if settings.schedule != ScheduleType.N_BUFFER_33:
        steps_k += [1 << power for power in range((side.blocks_k - 1).bit_length())]
    loads = [Load(step, step_k, count + 1) for step_k in steps_k for count in range(side.most_buffers)]
    loads = [load for load in loads if load.buffers == 1 or load.step * load.step_k < whole.depth]
    return [*loads, whole] if side.is_swept and side.uses > 1 else loads


def _keep_step(side: Operand, a: Load, b: Load) -> bool:
    """The MDL template runs the loads of one operand inside each load of the other."""
    fewer, more = sorted(ceil_div(side.blocks_k, load.step_k) for load in (a, b))
    return more % fewer == 0


def _cost(sides: tuple[Operand, Operand], loads: tuple[Load, Load]) -> tuple[int, ...]:
    shorter, longer = sorted(load.step_k for load in loads)
    stalls, bytes_read = sum(map(Operand.stalls, sides, loads)), sum(map(Operand.bytes_read, sides, loads))
    return stalls, bytes_read, -shorter, -longer, sum(map(Operand.bytes_of, sides, loads))
