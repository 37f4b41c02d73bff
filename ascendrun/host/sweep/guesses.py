"""Samples to try where an operator's files show none that works, the likeliest first."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any, TypeVar

from ascendrun.host.sweep.family import GIVEN
from ascendrun.ops import Operator
from ascendrun.ops._spec.case import Shape
from ascendrun.ops._spec.hints import Hints, Sample

GUESSED = "a guess"
_Extent = TypeVar("_Extent")
# Round, so that a sound kernel has no excuse; and distinct, so that it shows which extents go together.
_BASES: Sequence[Shape] = ((16, 64), (256,), (2, 16, 64), (2, 8, 16, 32), (2, 4, 8, 16, 32), (64, 64))
_SCALAR = re.compile(
    r"(^|_)(lr|alpha|beta\d|eps|epsilon|scalar|power|decay|momentum|step|value|val|l1|l2|min|max|seed)($|_)"
)
_ALONG_THE_LAST = re.compile(r"gamma|beta|bias|weight|scale|offset|zero_point")
_FORMS = ("whole", "last", "scalar", "first")
_MOST_MIXES = 24
_MOST_ATTRIBUTE_MIXES = 12


def shaped_as(form: str, base: Sequence[_Extent]) -> tuple[_Extent | int, ...]:
    forms: dict[str, Sequence[_Extent | int]] = {
        "whole": base,
        "last": base[-1:],
        "first": base[:1],
        "axes": [len(base)],
    }
    return tuple(forms.get(form) or (1,))


def form_by_name(name: str, hints: Hints) -> str:
    if name in hints.counts:
        return "scalar"
    if name in hints.indices:
        return "first"
    return "scalar" if _SCALAR.search(name) else "last" if _ALONG_THE_LAST.search(name) else "whole"


def attribute_guesses(operator: Operator, hints: Hints, known: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The known ones, with values for those that are missing."""
    missing = [each for each in operator.attributes if each.name not in known and each.default is None]
    choices = [[*[None] * (not each.required), *hints.attribute_guesses.get(each.name, ())] for each in missing]
    for values in islice(product(*choices), _MOST_ATTRIBUTE_MIXES):
        yield {each.name: value for each, value in zip(missing, values, strict=True) if value is not None} | {**known}


def guessed_samples(operator: Operator, hints: Hints, said: Mapping[str, Sequence[Shape]]) -> Iterator[Sample]:
    """`said` has the shapes that the user gave. The others are made from the largest of those, or from nothing."""
    names = {spec.name for spec in operator.inputs}
    inputs = {name: tuple(group) for name, group in said.items() if name in names}
    outputs = {name: tuple(group) for name, group in said.items() if name not in names}
    open_ones = [spec for spec in operator.inputs if not spec.optional and spec.name not in said]
    largest = max((shape for group in inputs.values() for shape in group), key=math.prod, default=())
    bases = [largest] if math.prod(largest) > 1 else _BASES
    length = max((len(group) for group in inputs.values()), default=2)
    for forms in _mixes([spec.name for spec in open_ones], hints, has_main=len(bases) == 1):
        for base in bases:
            made = {
                spec.name: (shaped_as(form, base),) * (length if spec.is_list else 1)
                for spec, form in zip(open_ones, forms, strict=True)
            }
            ordered = {spec.name: group for spec in operator.inputs if (group := (inputs | made).get(spec.name))}
            yield Sample(GUESSED if made else GIVEN, ordered, outputs, is_certain=not made, is_guess=bool(made))
            if not {*forms} - {"scalar"}:
                break


def _mixes(names: Sequence[str], hints: Hints, has_main: bool) -> Iterator[tuple[str, ...]]:
    """A form for each input: by their names, then all alike, then the first mix with one of them changed."""
    named = [form_by_name(name, hints) for name in names]
    main = None if has_main else next((at for at, name in enumerate(names) if name not in hints.counts), None)
    mixes = [named, *([form if name not in hints.counts else "axes" for name in names] for form in _FORMS)]
    mixes += [[*named[:at], form, *named[at + 1 :]] for at in range(len(names)) for form in _FORMS]
    with_main = (tuple("whole" if at == main else form for at, form in enumerate(mix)) for mix in mixes)
    return islice(dict.fromkeys(with_main), _MOST_MIXES)
