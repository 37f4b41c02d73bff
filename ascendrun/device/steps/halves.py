"""Arithmetic on halves by a native loop, where a loaded program has brought one. It gives numpy's bits, faster."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ascendrun.dtypes import Array

_SYMBOLS: dict[Any, str] = {np.add: "+", np.subtract: "-", np.multiply: "*", np.divide: "/"}
_CASTS = {("e", "f"): "w", ("f", "e"): "n"}  # by numpy's letters for the source and the result
_FEWEST_ELEMENTS, _GROUP = 256, 8
_loops: list[Callable[[int], int]] = []


def offer(loop: Callable[[int], int]) -> None:
    """It takes the address of six words: a symbol, three addresses, a count, and 0 if the last operand is a scalar."""
    _loops[:] = [loop]


def native_run(operation: Any, out: Array, sources: Sequence[Array]) -> Callable[[Any], None] | None:
    """For a ufunc, whose second operand may be the scalar that each run gets, or for a cast if that is None."""
    if not _loops or out.size < _FEWEST_ELEMENTS or not sources:
        return None
    letters = (sources[0].dtype.char, out.dtype.char)
    symbol = _CASTS.get(letters) if operation is None else _SYMBOLS.get(operation) if letters == ("e", "e") else None
    if not (symbol and out.flags.c_contiguous and all(_is_alongside(each, out) for each in sources)):
        return None
    loop, scalars, takes_scalar = _loops[0], np.zeros(_GROUP, np.float16), operation is not None and len(sources) == 1
    second = _address(scalars if takes_scalar else sources[-1]) if operation else 0
    call = array("q", (ord(symbol), _address(out), _address(sources[0]), second, out.size, not takes_scalar))
    result, operands = out.reshape(-1), [each.reshape(-1) for each in sources]

    def run(scalar: Any) -> None:
        if takes_scalar:
            scalars.fill(scalar)
        if (done := loop(call.buffer_info()[0])) < result.size:
            rest = [each[done:] for each in operands] + [scalar] * takes_scalar
            result[done:] = operation(*rest) if operation else rest[0]

    return run


def _is_alongside(source: Array, out: Array) -> bool:
    is_in_place = _address(source) == _address(out) and source.dtype == out.dtype
    return (
        source.shape == out.shape
        and source.flags.c_contiguous
        and (is_in_place or not np.may_share_memory(source, out))
    )


def _address(values: Array) -> int:
    return int(values.__array_interface__["data"][0])
