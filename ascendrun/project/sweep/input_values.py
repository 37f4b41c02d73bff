"""Safe random values for a project's inputs. A definition does not say what they mean, so their names have to."""

import re
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from ascendrun import dtypes
from ascendrun.ops import Tensor
from ascendrun.ops._spec.case import members
from ascendrun.ops._spec.values import BETWEEN, EACH, RISING, Values
from ascendrun.project.definition import Definition, Port

_WHOLE_TYPES = {f"DT_{sign}INT{bits}" for sign in ("", "U") for bits in (16, 32, 64)}
_CLASSES = {"target", "label"}
_ORDERS = {"perm", "permute", "permutation", "pos"}  # each position of the tensor itself, once
_INDICES = {*_CLASSES, *_ORDERS, "index", "indice", "indexe", "idx", "id", "argmax", "position", "mapping", "table"}
_ZEROS = {"offset", "begin", "start", "padding", "pad", "axis", "axe", "dim"}
_ONES = {"length", "len", "count", "cnt", "num", "size", "k", "repeat", "time", "multiple", "stride", "step", "delta"}
_ENDS = {"end", "stop", "limit"}
_EXTENTS = {"shape", "dims"}
_SWITCHES = {"mask", "cond", "condition"}
_BOUNDING_ATTRIBUTES = ("depth", "num_classes", "num_weights", "num_segments")
_AXIS_ATTRIBUTES = ("axis", "dim", "dimension")
_SMALL = 8


def words_of(name: str) -> set[str]:
    """Each also without a plural's s."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    return words | {word.removesuffix("s") for word in words}


def _is_whole(port: Port) -> bool:
    return set(port.types) <= _WHOLE_TYPES


def is_count(port: Port) -> bool:
    """Whether it holds lengths, offsets or the like, or anything else that the host side reads."""
    words = words_of(port.name)
    return port.value_dependent or (_is_whole(port) and bool(words & {*_ZEROS, *_ONES, *_ENDS, *_EXTENTS, "group"}))


def is_index(port: Port) -> bool:
    return _is_whole(port) and bool(words_of(port.name) & _INDICES) and not is_count(port)


def is_parameter(port: Port) -> bool:
    return is_count(port) or is_index(port)


def usual_values(
    definition: Definition, port: Port, inputs: Mapping[str, Any], attrs: SimpleNamespace
) -> Values | None:
    """None for plain data. `inputs` has each input's tensor, list of them or None."""
    own, words = members(inputs[port.name])[0], words_of(port.name)
    tensors = members(*(inputs[each.name] for each in definition.inputs if not is_parameter(each)))
    data = max(tensors, key=lambda tensor: len(tensor.shape), default=own._replace(shape=()))
    if own.dtype is dtypes.bool_ or (words & _SWITCHES and own.dtype.is_int() and own.dtype.itemsize == 1):
        return Values(BETWEEN, (0, 1))
    if words & _ORDERS and _is_whole(port):
        return Values(BETWEEN, (0, max(own.size - 1, 0)))
    if is_index(port):
        most = max(_bound(own, words, data, tensors, attrs) - 1, 0)
        return Values(RISING if words & {"sort", "sorted"} else BETWEEN, (0, min(most, _largest(own))))
    if is_count(port):
        return _counts(own, words, data)
    if own.dtype.is_float():
        return None
    if bound := _stated_bound(attrs) if _is_whole(port) else None:
        return Values(BETWEEN, (0, bound - 1))
    # A later input may be a divisor, a shift or an exponent. One that only takes integers may be a count in disguise.
    return None if port is definition.inputs[0] and not _is_whole(port) else Values(BETWEEN, (1, _SMALL - 1))


def _largest(tensor: Tensor) -> int:
    return (1 << (8 * tensor.dtype.itemsize - 1)) - 1


def _stated_bound(attrs: SimpleNamespace) -> int | None:
    values = (getattr(attrs, name, None) for name in _BOUNDING_ATTRIBUTES)
    return next((value for value in values if isinstance(value, int) and value > 0), None)


def _bound(own: Tensor, words: set[str], data: Tensor, tensors: list[Tensor], attrs: SimpleNamespace) -> int:
    """The extent that it points into. Where that is open, the least of those that it might be."""
    shape = data.shape or (1,)
    axes = [getattr(attrs, name, None) for name in _AXIS_ATTRIBUTES]
    if bound := _stated_bound(attrs):
        return bound
    if words & _CLASSES:
        return min(shape[1:] or shape)
    if known := [axis for axis in axes if isinstance(axis, int) and -len(shape) <= axis < len(shape)]:
        return shape[known[0]]
    has_a_row_each = any(each is not data and each.shape == (*own.shape, *shape[1:]) for each in tensors)
    return shape[0] if has_a_row_each else min(shape)


def _counts(own: Tensor, words: set[str], data: Tensor) -> Values:
    if "group" in words:  # where each group of rows ends
        rows = data.shape[0] if data.shape else 1
        return Values(RISING, (max(rows // max(own.size, 1), 1), rows))
    if words & _EXTENTS:
        return Values(EACH, data.shape[-own.size :] if 0 < own.size <= len(data.shape) else (_SMALL,))
    if words & _ENDS:
        return Values(EACH, (min(data.shape, default=_SMALL),))
    return Values(EACH, (0,) if words & _ZEROS else (1,))
