"""A `Problem` as the 64-bit words that cpp/include/op_host/support/runner.inc reads."""

import os
import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ascendrun.errors import BadInput
from ascendrun.project.definition import Attr, Operand, Problem

_MOST_AXES = 25
_CODES = {"Int": "q", "Float": "f", "Bool": "?"}


def request_for(problem: Problem, declared: Sequence[Attr]) -> bytes:
    """An attribute that the problem leaves out, or gives as None, has its default."""
    given = [*problem.attributes, *[None] * (len(declared) - len(problem.attributes))]
    attributes = [_block(_attribute(*pair)) for pair in zip(declared, given, strict=True)]
    operands = _operands(problem.inputs) + _operands(problem.outputs)
    node = [_block(os.fsencode(problem.operator)), operands, _words(len(attributes)), *attributes]
    return b"".join([*node, _block(problem.compile_info)])


def _words(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers)}q", *numbers)


def _padded(data: bytes) -> bytes:
    """With a zero at least, which ends a text and gives an empty tensor an address."""
    return data + bytes(8 - len(data) % 8)


def _block(data: bytes | None) -> bytes:
    return _words(0) if data is None else _words(len(data) // 8 + 1) + _padded(data)


def _operands(ports: Sequence[Sequence[Operand]]) -> bytes:
    counts = _words(len(ports), sum(map(len, ports)))
    return counts + b"".join(_words(len(port)) + b"".join(map(_operand, port)) for port in ports)


def _operand(operand: Operand) -> bytes:
    if len(operand.shape) > _MOST_AXES:
        raise BadInput(f"a shape has {len(operand.shape)} axes, and host code takes at most {_MOST_AXES}")
    values = None if operand.values is None else np.asarray(operand.values).tobytes()
    names = _block(os.fsencode(operand.type)) + _block(os.fsencode(operand.format))
    return names + _words(len(operand.shape), *operand.shape) + _block(values)


def _attribute(declared: Attr, given: Any) -> bytes | None:
    value = declared.default if given is None else given
    try:
        return None if value is None else _value(declared.kind, value)
    except (struct.error, OverflowError, TypeError):
        raise BadInput(
            f"the attribute {declared.name} is of the kind {declared.kind}, which {value!r} is not"
        ) from None


def _value(kind: str, value: Any) -> bytes:
    if kind == "String":
        return os.fsencode(value)
    if kind == "ListListInt":
        rows = [_value("ListInt", row) for row in value]
        *starts, _ = accumulate(map(len, rows), initial=8 + 8 * len(rows))
        return _words(len(rows), *starts) + b"".join(rows)
    if kind.startswith("List"):
        return _words(len(value), len(value)) + struct.pack(f"={len(value)}{_CODES[kind.removeprefix('List')]}", *value)
    return struct.pack(f"={_CODES[kind]}", value)
