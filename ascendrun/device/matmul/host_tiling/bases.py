"""The blocks in which a core works through its piece. One of each matrix takes part in an Mmad."""

from collections.abc import Iterator
from typing import NamedTuple

from ascendrun.device.matmul.fit import SUM_BYTES
from ascendrun.device.matmul.host_tiling.enums import ScheduleType
from ascendrun.device.matmul.host_tiling.pieces import counts_of
from ascendrun.device.matmul.host_tiling.settings import (
    MDL,
    MOST_BUFFERED,
    UNSET,
    Buffers,
    Mnk,
    NoTilingError,
    Range,
    Settings,
)
from ascendrun.device.memory.spaces import ceil_div

_LONGEST = Mnk(256, 256, 8192)  # unless a setter asks for more; no deeper block fits L0A


class _Need(NamedTuple):
    memory: str
    size: int
    room: int


def ranked_bases(settings: Settings, piece: Mnk) -> list[Mnk]:
    """All that fit the L0 memories and suit the schedule, the best first."""
    along_m, along_n, along_k = (_lengths(settings, axis, piece[axis]) for axis in range(3))
    bases = [Mnk(m, n, k) for m in along_m for n in along_n for k in along_k]
    fitting = [base for base in bases if not any(_overflows(settings, base))]
    if not fitting:
        (m, n, k), (memory, size, room) = bases[0], next(_overflows(settings, bases[0]))
        raise NoTilingError(f"baseM {m}, baseN {n} and baseK {k} need {size} bytes of {memory}, and it offers {room}")
    suited = [base for base in fitting if _suits_schedule(settings, counts_of(piece, base))]
    if not suited:
        rule = f"takes {MOST_BUFFERED} blocks along M and K at most"
        rule = "takes all of K in one block" if settings.schedule == ScheduleType.OUTER_PRODUCT else rule
        raise NoTilingError(
            f"{ScheduleType(settings.schedule).name} {rule}, and no such blocks of singleCoreM {piece.m} "
            f"and singleCoreK {piece.k} fit the L0 memories"
        )
    return sorted(suited, key=lambda base: _cost(settings, piece, base))


def check_fixed_blocks(settings: Settings) -> None:
    fixed = Mnk(*(max(0, base) for base in settings.base))
    for memory, size, room in _overflows(settings, fixed):
        raise NoTilingError(f"SetFixSplit{tuple(settings.base)} needs {size} bytes of {memory}, and it offers {room}")


def l0_buffers(settings: Settings, base: Mnk) -> Buffers:
    needs = zip(settings.buffers, _needs(settings, base), strict=False)
    return Buffers(*(min(wanted, need.room // need.size) for wanted, need in needs))


def _lengths(settings: Settings, axis: int, single: int) -> list[int]:
    """Those worth trying along one axis, shortest first."""
    if settings.base[axis] != UNSET:
        return [settings.base[axis]]
    grain = settings.grain[axis]
    whole = ceil_div(single, grain) * grain
    allowed = Range(settings.base_least[axis] // grain * grain, settings.base_most[axis])
    longest = min(whole, max(_LONGEST[axis], allowed.least))
    lengths = [length for length in range(grain, longest + 1, grain) if allowed.allows(length, whole)]
    if not lengths:
        name = f"base{'MNK'[axis]}"
        raise NoTilingError(f"{name} is a multiple of {grain}, and none lies from {allowed.least} to {allowed.most}")
    is_buffered = settings.schedule == ScheduleType.N_BUFFER_33
    shares = [ceil_div(whole, count * grain) * grain for count in range(2, MOST_BUFFERED + 1) if is_buffered]
    # Powers of two keep the rows of a block aligned in global memory.
    return [each for each in lengths if each in (lengths[0], *shares) or whole % each == 0 or each.bit_count() == 1]


def _needs(settings: Settings, base: Mnk) -> list[_Need]:
    room = settings.room
    tiles = 2 if settings.schedule == ScheduleType.OUTER_PRODUCT else 1  # it sums two at a time
    return [
        _Need("L0A", base.m * base.k * settings.a.bits // 8, room.l0a),
        _Need("L0B", base.n * base.k * settings.b.bits // 8, room.l0b),
        _Need("L0C", base.m * base.n * SUM_BYTES * tiles, room.l0c),
        _Need("the bias table", base.n * SUM_BYTES if settings.has_bias else 0, room.bias_table),
    ]


def _overflows(settings: Settings, base: Mnk) -> Iterator[_Need]:
    return (need for need in _needs(settings, base) if need.size > need.room)


def _suits_schedule(settings: Settings, blocks: Mnk) -> bool:
    if settings.schedule == ScheduleType.OUTER_PRODUCT:
        return blocks.k == 1 or not (settings.template == MDL or settings.batches)
    return settings.schedule != ScheduleType.N_BUFFER_33 or max(blocks.m, blocks.k) <= MOST_BUFFERED


def _cost(settings: Settings, piece: Mnk, base: Mnk) -> tuple[int, ...]:
    blocks = counts_of(piece, base)
    # A kernel that fetches tiles into UB needs one to work on while the next arrives.
    crowds_ub = settings.c.is_in_ub and 2 * base.m * base.n * settings.c.bits > 8 * settings.room.ub
    lost_buffers = sum(settings.buffers) - sum(l0_buffers(settings, base))
    tails = bool(piece.m % base.m) + bool(piece.n % base.n)
    reread = piece.m * blocks.n + piece.n * blocks.m
    tile_cost = (crowds_ub, lost_buffers, blocks.m * blocks.n, tails, reread, -base.n, -base.m)
    return *tile_cost, blocks.k, bool(piece.k % base.k), -base.k
