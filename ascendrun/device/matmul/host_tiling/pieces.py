"""Sharing a product among the cores."""

from collections.abc import Iterator
from math import lcm, prod
from operator import ge

from ascendrun.device.matmul.host_tiling.enums import CubeFormat, ScheduleType
from ascendrun.device.matmul.host_tiling.settings import (
    FRACTAL,
    MOST_BUFFERED,
    UNSET,
    Mnk,
    NoTilingError,
    Range,
    Settings,
)
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.soc import MAX_BLOCKS

_USUAL_M, _USUAL_N = 128, 256
_SMALL_PIECE = 512  # a product that fits the L0 memories is cut no finer, since starting a core would cost more


def counts_of(whole: Mnk, part: Mnk) -> Mnk:
    return Mnk(*map(ceil_div, whole, part))


def choose_piece(settings: Settings) -> tuple[Mnk, int]:
    """A core's piece, and how many cores work."""
    whole = settings.product
    if settings.single != Mnk():  # the kernel deals such pieces out itself, so it gets all the cores that it asked for
        return Mnk(*(w if s == UNSET else s for s, w in zip(settings.single, whole, strict=True))), settings.cores
    pieces = list(_pieces(settings))
    if not pieces:
        raise NoTilingError(f"{settings.cores} cores cannot cover {whole.m} x {whole.n} x {whole.k} with such pieces")
    if settings.schedule == ScheduleType.N_BUFFER_33:
        usual = _usual_base(settings)
        pieces = [piece for piece in pieces if max(counts_of(piece, usual)[::2]) <= MOST_BUFFERED] or pieces
    if _is_small(settings):
        least = Mnk(*(min(_SMALL_PIECE, length) for length in whole))
        pieces = [piece for piece in pieces if all(map(ge, piece, least))] or pieces
    else:
        # Short rows load slowly. Still, several cores with short rows beat one with long ones.
        m = _USUAL_M if settings.a.is_transposed and whole.m >= _USUAL_M else 0
        n = _USUAL_N if not settings.b.is_transposed and whole.n >= _USUAL_N else 0
        pieces = [piece for piece in pieces if piece != whole and piece.m >= m and piece.n >= n] or pieces
    best = min(pieces, key=lambda piece: _cost(settings, piece))
    return best, prod(counts_of(whole, best))


def _usual_base(settings: Settings) -> Mnk:
    usual = Mnk(_USUAL_M, _USUAL_N, 1024 // settings.a.bits)
    return Mnk(*(other if fixed == UNSET else fixed for fixed, other in zip(settings.base, usual, strict=True)))


def _pieces(settings: Settings) -> Iterator[Mnk]:
    whole, cores = settings.product, min(settings.cores, MAX_BLOCKS)
    along_m, along_n, along_k = (_lengths(settings, axis, cores) for axis in range(3))
    for m in along_m:
        for n in along_n:
            if (left := cores // (ceil_div(whole.m, m) * ceil_div(whole.n, n))) == 0:
                break
            yield from (Mnk(m, n, k) for k in along_k if ceil_div(whole.k, k) <= left)


def _lengths(settings: Settings, axis: int, cores: int) -> list[int]:
    """Those that a piece may have along one axis, longest first."""
    whole, grain = settings.product[axis], settings.grain[axis]
    if axis == 1 and settings.c.format in (CubeFormat.NZ, CubeFormat.ND_ALIGN):
        grain = max(grain, settings.c.c0)
    grain = lcm(grain, max(1, settings.single_multiple[axis]))
    allowed = Range(settings.single_least[axis], settings.single_most[axis])
    most_cuts = min(cores, ceil_div(whole, grain)) if axis < 2 or settings.splits_k else 1
    least = max(allowed.least, settings.base[axis])
    lengths = {min(whole, ceil_div(max(least, ceil_div(whole, n + 1)), grain) * grain) for n in range(most_cuts)}
    return sorted((length for length in lengths if allowed.allows(length, whole)), reverse=True)


def _is_small(settings: Settings) -> bool:
    (m, n, k), room = settings.product, settings.room
    rows, columns = ceil_div(m, FRACTAL) * FRACTAL, ceil_div(n, FRACTAL) * FRACTAL
    fits = rows * k * settings.a.bits <= 8 * room.l0a and columns * k * settings.b.bits <= 8 * room.l0b
    return fits and rows * columns <= settings.cores * FRACTAL**2


def _cost(settings: Settings, piece: Mnk) -> tuple[int, ...]:
    whole = settings.product
    cuts = counts_of(whole, piece)
    # More cores than cubes are vector cores, which start in pairs.
    is_unpaired = settings.cores > settings.cube_cores and prod(cuts) % 2
    has_tail = any(total % length for total, length in zip(whole, piece, strict=True))
    has_tail |= any(length % base for length, base in zip(piece, settings.base, strict=True))  # -1 divides all
    moved = (piece.m + piece.n) * piece.k + piece.m * piece.n
    # Where the rows of B are short in any case, the vendor's library cuts N first, and kernels count on that.
    narrow_cuts = cuts.n if whole.n < _USUAL_N and not settings.b.is_transposed else 0
    needs_even = has_tail and settings.base != Mnk()  # kernels that fix their bases seldom handle a tail
    return is_unpaired, _mmads(settings, piece), needs_even, prod(piece), has_tail, -narrow_cuts, moved, cuts.k, cuts.n


def _mmads(settings: Settings, piece: Mnk) -> int:
    """A narrow piece has taller blocks, and a small block is deeper."""
    usual, fixed = _usual_base(settings), settings.base
    n = min(usual.n, piece.n)
    m = min(piece.m, max(usual.m, usual.m * usual.n // n if fixed.m == UNSET else 0))
    k = usual.k * usual.n // max(m, n) if fixed.k == UNSET else fixed.k
    return prod(counts_of(piece, Mnk(m, n, max(1, k))))
