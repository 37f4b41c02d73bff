"""From one sample to the family that it suggests. This is conjecture: `survey.py` tries it out."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from ascendrun.host.sweep.family import LIST_LENGTH, Axis, Family, Pattern, Term
from ascendrun.ops import Operator
from ascendrun.ops._spec.case import Shape
from ascendrun.ops._spec.hints import Hints, Sample
from ascendrun.ops._spec.signature import ports_of
from ascendrun.ops._spec.values import EACH, Values

# Integer attributes that choose something, and measure nothing.
_SELECTOR = re.compile(r"dim|axis|axes|mode|type|format|reduc|seed|ignore|approx|perm|keep", re.IGNORECASE)
_MOST_AXES = 4


def as_it_stands(sample: Sample) -> Family:
    shapes = tuple((name, tuple(group)) for name, group in {**sample.inputs, **sample.outputs}.items())
    return Family(sample.origin, shapes, tuple(sample.attributes.items()), tuple(sample.values.items()))


def measures(sample: Sample) -> dict[str, tuple[int, ...]]:
    """The attributes that may be lengths, such as a window's or a count of groups."""
    lists = {name: value if isinstance(value, tuple) else (value,) for name, value in sample.attributes.items()}
    return {name: items for name, items in lists.items() if {*map(type, items)} == {int} and not _SELECTOR.search(name)}


class Generaliser:
    """Equal extents are taken to go together, and 1 to stay 1."""

    def __init__(self, operator: Operator, hints: Hints, sample: Sample) -> None:
        self._operator, self._hints, self._sample = operator, hints, sample
        self._ports = ports_of(operator)
        self._lists, self.list_length = self._kind_of_lists()
        self._shapes = {
            name: group[:1] if self._lists != "fixed" else group
            for name, group in {**sample.inputs, **sample.outputs}.items()
        }
        # Index values that fit the sample's shapes fit no others.
        self._values = {name: each for name, each in sample.values.items() if name not in hints.indices}
        data = [name for name in sample.inputs if name not in hints.counts and not self._has_one_for_each(name)]
        sized = [(shape, name in hints.indices) for name in data for shape in self._shapes[name]]
        self._main: Shape = max(sized, key=lambda each: (not each[1], math.prod(each[0])), default=((), False))[0]
        self._extents = list(self._main)  # of each symbol: the axes of the main input, then those that others add
        self._same_as = list(range(len(self._main)))

    def _kind_of_lists(self) -> tuple[Literal["fixed", "equal", "ragged"], int]:
        tensors = {**self._sample.inputs, **self._sample.outputs}
        lists = [tuple(group) for name, group in tensors.items() if self._ports[name].is_list]
        if not any(spec.is_list for spec in self._operator.inputs) or not lists:
            return "fixed", 1
        gives_tensors = any(not spec.is_list for spec in self._operator.outputs)
        if len(set(lists)) > 1 or (gives_tensors and len(set(lists[0])) > 1):
            return "fixed", 1
        return "equal" if gives_tensors else "ragged", len(lists[0])

    def _has_one_for_each(self, name: str) -> bool:
        """Whether it holds an element for each tensor of the lists."""
        is_as_long = self._sample.inputs.get(name) == ((self.list_length,),) and not self._ports[name].is_list
        return self._lists != "fixed" and is_as_long and (self.list_length > 1 or name.endswith("s"))

    @property
    def has_parameters(self) -> bool:
        """Whether values and not only shapes may have to fit together."""
        given = {*self._hints.counts, *self._hints.indices} & self._sample.inputs.keys()
        return bool(given) or any(max(items) > 1 for items in self._measures.values())

    @property
    def _measures(self) -> dict[str, tuple[int, ...]]:
        return {name: items for name, items in measures(self._sample).items() if not self._counts_tensors(name)}

    def _counts_tensors(self, name: str) -> bool:
        is_named_so = name.lower() in ("n", "num")
        return self._lists != "fixed" and is_named_so and self._sample.attributes[name] == self.list_length

    def flat(self) -> Family | None:
        """With one axis, if all that is no scalar has one shape."""
        size = math.prod(self._main)

        def pattern(name: str, shape: Shape) -> Pattern | None:
            if self._has_one_for_each(name):
                return (LIST_LENGTH,)
            return shape if math.prod(shape) == 1 else (Term(0),) if shape == self._main else None

        patterns = {name: [pattern(name, shape) for shape in group] for name, group in self._shapes.items()}
        if size == 1 or any(None in group for group in patterns.values()):
            return None
        return self._family(patterns, [Axis(size)])

    def shaped(self) -> Family:
        symbols = {name: [self._symbols(name, shape) for shape in group] for name, group in self._shapes.items()}
        rank = len(self._main)
        order = [at for at in (*range(rank, len(self._extents)), *range(rank)) if self._extents[at] > 1]
        order = [at for at in order if self._root(at) == at]

        def term(entry: int | Term) -> int | Term:
            if isinstance(entry, int) or entry == LIST_LENGTH:
                return entry
            return Term(order.index(self._root(entry.axis))) if self._extents[entry.axis] > 1 else 1

        # What an unexplained extent or a parameter needs of the others is unknown, so nothing gets shorter.
        has_floors = self.has_parameters or len(self._extents) > rank
        divisors = [items[0] for items in self._measures.values() if len(items) == 1 and items[0] > 1]
        axes = [
            Axis(extent, extent if has_floors else 1, math.lcm(*(each for each in divisors if extent % each == 0)))
            for extent in (self._extents[at] for at in order)
        ]
        patterns = {name: [tuple(map(term, each)) for each in group] for name, group in symbols.items()}
        family = self._family(patterns, axes, tuple(term(Term(at)) for at in range(rank)))
        return family.holding(range(len(axes) - _MOST_AXES))

    def _symbols(self, name: str, shape: Shape) -> list[int | Term]:
        if self._has_one_for_each(name):
            return [LIST_LENGTH]
        if getattr(self._ports[name], "value_dependent", False):
            return list(shape)
        may_add = name in self._sample.inputs and name not in self._hints.counts
        return [self._symbol(shape, axis, may_add) for axis in range(len(shape))]

    def _symbol(self, shape: Shape, axis: int, may_add: bool) -> int | Term:
        extent = shape[axis]
        if extent == 1:
            return 1
        if len(shape) == len(self._main) and self._main[axis] == extent:
            return Term(axis)
        equal = [at for at, each in enumerate(self._extents) if each == extent]
        if not equal and may_add:
            equal = [len(self._extents)]
            self._same_as += equal
            self._extents.append(extent)
        for at in equal:  # it could be any of them
            self._same_as[self._root(at)] = self._root(equal[-1])
        return Term(equal[-1]) if equal else extent

    def _root(self, symbol: int) -> int:
        return symbol if self._same_as[symbol] == symbol else self._root(self._same_as[symbol])

    def _family(self, patterns: Mapping[str, Sequence[Any]], axes: Sequence[Axis], main: Pattern = ()) -> Family:
        def tied(name: str, value: Any) -> Any:
            """A parameter such as normalized_shape repeats the last extents."""
            is_repeat = main and isinstance(value, tuple) and value and value == self._main[-len(value) :]
            return main[-len(value) :] if is_repeat and re.search("shape|sizes$", name) else value

        attributes = {
            name: LIST_LENGTH if self._counts_tensors(name) else tied(name, value)
            for name, value in self._sample.attributes.items()
        }
        values = {
            name: Values(EACH, tied(name, each.numbers)) if each.form == EACH else each
            for name, each in self._values.items()
        }
        shapes = tuple((name, tuple(group)) for name, group in patterns.items())
        return Family(
            self._sample.origin, shapes, tuple(attributes.items()), tuple(values.items()), tuple(axes), self._lists
        )


class Knob:
    """One number among a family's values or attributes, which may set the size of the output."""

    def __init__(self, family: Family, name: str, position: int) -> None:
        self._family, self._name, self._position = family, name, position
        self._is_value = name in dict(family.values)
        held = dict(family.values)[name].numbers if self._is_value else dict(family.attributes)[name]
        self._items = held if isinstance(held, tuple) else None
        self.value: Any = held[position] if self._items else held

    @staticmethod
    def all_of(family: Family, operator: Operator, sample: Sample) -> Iterator["Knob"]:
        read = {spec.name for spec in operator.inputs if spec.value_dependent}
        lists = {name: each.numbers for name, each in family.values if name in read and each.form == EACH}
        for name, items in (lists | measures(sample)).items():
            yield from (Knob(family, name, position) for position in range(len(items)))

    def set_to(self, number: Any) -> Family:
        family, at = self._family, self._position
        held: Any = (*self._items[:at], number, *self._items[at + 1 :]) if self._items else number
        if self._is_value:
            return family._replace(values=tuple({**dict(family.values), self._name: Values(EACH, held)}.items()))
        return family._replace(attributes=tuple({**dict(family.attributes), self._name: held}.items()))
