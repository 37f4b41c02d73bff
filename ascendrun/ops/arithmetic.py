"""The integer arithmetic that every tiling needs."""


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


def round_down(value: int, multiple: int) -> int:
    return value // multiple * multiple


def passes_of(length: int, tile: int) -> tuple[tuple[int, int], ...]:
    """Whole tiles and then the rest, as a `Share` lists them."""
    return tuple(entry for entry in ((length // tile, tile), (1, length % tile)) if all(entry))
