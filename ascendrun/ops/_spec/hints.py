"""What a sweep is told of an operator that does not say which cases are valid. Projects are such operators."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from ascendrun.dtypes import DType
from ascendrun.ops._spec.case import Shape
from ascendrun.ops._spec.values import Values


class Sample(NamedTuple):
    """One call of the operator. Everything is by name, and what is absent or unknown is left out."""

    origin: str  # for messages, such as a file and a line
    inputs: Mapping[str, Sequence[Shape]]
    outputs: Mapping[str, Sequence[Shape]] = {}
    types: Mapping[str, DType] = {}
    attributes: Mapping[str, Any] = {}
    values: Mapping[str, Values] = {}
    # It is known to be valid. That the tiling takes a call proves little: most tilings check next to nothing.
    is_certain: bool = False
    is_guess: bool = False  # the sweep made it up


class Hints(NamedTuple):
    samples: Sequence[Sample] = ()
    indices: Collection[str] = ()  # the inputs that hold positions in other tensors
    counts: Collection[str] = ()  # those that hold lengths, offsets and the like
    needs_distinct_indices: bool = False  # as a scatter does that overwrites
    attribute_guesses: Mapping[str, Sequence[Any]] = {}  # for one that is required, the likeliest first
    attribute_variants: Mapping[str, Sequence[Any]] = {}  # worth a few cases each
    # The attributes that repeat a tensor's type, given the type of each.
    typed_attributes: Callable[[Mapping[str, DType]], Mapping[str, Any]] = lambda types: {}
    infers_shapes: bool = True
    # All that the kernel has for these combinations of types.
    tiling_keys: Callable[[Sequence[Mapping[str, DType]]], Sequence[int]] = lambda typings: ()
