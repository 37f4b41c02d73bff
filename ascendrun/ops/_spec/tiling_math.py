"""The integer arithmetic that every tiling needs."""

from ascendrun.device.memory.spaces import ceil_div as ceil_div
from ascendrun.device.memory.spaces import round_up as round_up


def round_down(value: int, multiple: int) -> int:
    return value // multiple * multiple


def passes_of(length: int, tile: int) -> tuple[tuple[int, int], ...]:
    """Whole tiles and then the rest, as a `Share` lists them."""
    return tuple(entry for entry in ((length // tile, tile), (1, length % tile)) if all(entry))
