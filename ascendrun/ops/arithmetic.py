"""The integer arithmetic that every tiling needs."""


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


def round_down(value: int, multiple: int) -> int:
    return value // multiple * multiple
