"""The one rule by which a call's arguments become the key of a cache.

Keys are equal only if the arguments decode alike. The exception is a number's own type, since 64 equals 64.0: a key
serves one signature, or is used with a check of the types.
"""

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from enum import Enum
from typing import Any

import numpy as np

from ascendrun.device.declare.c_types import OfTensor, Params
from ascendrun.device.memory.tensors import BaseTensor
from ascendrun.dtypes import DType

_Freezer = Callable[[Any, OfTensor | None], Hashable]
_UNBOUND = object()
_PLAIN = frozenset({int, bool, DType})


def key_of(values: Iterable[Any], of_tensor: OfTensor | None = None) -> tuple[Hashable, ...]:
    """A tensor is known by its origin, unless `of_tensor` gives something else."""
    key = []
    for value in values:
        freeze = _FREEZERS[type(value)]
        key.append(value if freeze is None else freeze(value, of_tensor))
    return tuple(key)


def _tensor(tensor: BaseTensor, of_tensor: OfTensor | None) -> Hashable:
    origin = getattr(tensor, "origin", _UNBOUND)
    return origin if of_tensor is None or origin is _UNBOUND else of_tensor(tensor)


def _struct(struct: Any, of_tensor: OfTensor | None) -> Any:
    fields = (*struct.__dict__.values(),)
    return type(struct), fields if _PLAIN.issuperset(map(type, fields)) else key_of(fields, of_tensor)


_CHOICES: list[tuple[Any, _Freezer | None]] = [
    (np.generic, lambda number, _: (type(number), number.tobytes())),
    ((int, Enum, DType, type(None)), None),
    (float, lambda number, _: number if number > 0 or number < 0 else repr(number)),  # the two zeros, and NaN
    (BaseTensor, _tensor),
    (Params, _struct),
    ((list, tuple), key_of),
    (object, lambda *_: object()),  # equal to nothing
]


class _Freezers(dict[type, _Freezer | None]):
    def __missing__(self, kind: type) -> _Freezer | None:
        self[kind] = next(freezer for kinds, freezer in _CHOICES if issubclass(kind, kinds))
        return self[kind]


_FREEZERS = _Freezers()


def snapshot(value: Any) -> Any:
    """The value, safe from what the kernel does to its structs, lists and handles afterwards."""
    if isinstance(value, BaseTensor):
        return getattr(value, "origin", None) or copy(value)
    if isinstance(value, (list, tuple)):
        return [*map(snapshot, value)]
    if isinstance(value, Params):
        value = copy(value)
        vars(value).update({name: snapshot(field) for name, field in vars(value).items()})
    return value
