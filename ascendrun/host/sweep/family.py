"""Cases that keep the proportions of one sample, such as x [a, b] with gamma [b]."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any, Literal, NamedTuple

from ascendrun.ops import round_up
from ascendrun.ops._spec.case import Shape
from ascendrun.ops._spec.values import Values


@dataclass(frozen=True)
class Term:
    """A number that follows one of a trial's extents."""

    axis: int
    times: float = 1
    plus: float = 0
    is_whole: bool = True

    def at(self, extents: Sequence[int]) -> float:
        value = self.times * extents[self.axis] + self.plus
        return math.ceil(value - 1e-9) if self.is_whole else value

    def __str__(self) -> str:
        letter = "n" if self == LIST_LENGTH else ascii_lowercase[self.axis]
        return f"{'' if self.times == 1 else f'{self.times:g}'}{letter}{f'{self.plus:+g}' if self.plus else ''}"


GIVEN = "--shape"  # the origin of the user's own sample
LIST_LENGTH = Term(-1)  # it comes after the extents
Pattern = tuple[int | Term, ...]


class Axis(NamedTuple):
    start: int  # in the sample
    least: int = 1
    step: int = 1


class Family(NamedTuple):
    """Terms stand among the shapes' extents, the attributes and the values. Without axes it is one case."""

    origin: str
    shapes: tuple[tuple[str, tuple[Pattern, ...]], ...]  # of the inputs, and of the outputs that are not inferred
    attributes: tuple[tuple[str, Any], ...] = ()
    values: tuple[tuple[str, Values], ...] = ()
    axes: tuple[Axis, ...] = ()
    # Unless they are fixed, lists have one pattern here, and a trial says how many tensors follow it.
    lists: Literal["fixed", "equal", "ragged"] = "fixed"
    measured: tuple[str, ...] = ()  # the outputs whose sizes a first run must find
    distinct: tuple[str, ...] = ()  # the inputs of drawn indices that may be meant never to repeat

    @property
    def start(self) -> Shape:
        return tuple(axis.start for axis in self.axes)

    def fitted(self, extents: Shape) -> Shape:
        """The next that the axes allow."""
        return tuple(
            round_up(max(extent, axis.least), axis.step) for extent, axis in zip(extents, self.axes, strict=True)
        )

    def at(self, extents: Sequence[int], list_length: int) -> "Family":
        return self._with(lambda term: term.at([*extents, list_length]))._replace(axes=())

    def holding(self, held: Collection[int]) -> "Family":
        """With these axes as they are in the sample."""
        kept = [at for at in range(len(self.axes)) if at not in held]

        def renumbered(term: Term) -> Any:
            if term.axis in held:
                return term.at(self.start)
            return term if term == LIST_LENGTH else Term(kept.index(term.axis), term.times, term.plus, term.is_whole)

        return self._with(renumbered)._replace(axes=tuple(self.axes[at] for at in kept))

    def joining(self, joined: Sequence[int]) -> "Family":
        """With the last of these axes standing for them all, in the sample's ratio."""
        last, unit = joined[-1], math.gcd(*(self.axes[at].start for at in joined))
        least = unit if any(self.axes[at].least > 1 for at in joined) else 1

        def scaled(term: Term) -> Term:
            return Term(last, term.times * (self.axes[term.axis].start // unit)) if term.axis in joined else term

        step = math.lcm(*(math.gcd(self.axes[at].step, unit) for at in joined))
        axes = (*self.axes[:last], Axis(unit, least, step), *self.axes[last + 1 :])
        return self._with(scaled)._replace(axes=axes).holding(joined[:-1])

    def _with(self, change: Callable[[Term], Any]) -> "Family":
        def changed(value: Any) -> Any:
            if isinstance(value, Values):
                return value._replace(numbers=changed(value.numbers))
            if isinstance(value, tuple):
                return tuple(map(changed, value))
            return change(value) if isinstance(value, Term) else value

        return self._replace(
            shapes=changed(self.shapes), attributes=changed(self.attributes), values=changed(self.values)
        )

    def __str__(self) -> str:
        return ", ".join(self._parts())

    def _parts(self) -> Iterator[str]:
        values = dict(self.values)
        for name, patterns in self.shapes:
            if name not in self.measured:
                shapes = " ".join(f"[{', '.join(map(str, pattern))}]" for pattern in patterns)
                is_varied = name in values and any(isinstance(number, Term) for number in values[name].numbers)
                yield f"{name} = {values[name]}" if is_varied else f"{name} {shapes}"
        for name, value in self.attributes:
            yield f"{name} = {','.join(map(str, value)) if isinstance(value, tuple) else value}"
