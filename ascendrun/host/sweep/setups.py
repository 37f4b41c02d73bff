"""What a sweep varies besides the sizes. A setup is a trial with no size yet."""

import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ascendrun.device.soc import DEFAULT_SOC, SOCS, Soc, find_soc
from ascendrun.errors import BadInput
from ascendrun.host.settings import Settings
from ascendrun.host.sweep.trial import Trial, typed_trial
from ascendrun.ops import Attribute, Operator
from ascendrun.ops._spec.signature import typings

USUAL_LIST_LENGTH = 2
OTHER_LISTS = ((3, -1), (1, None), (3, 0), (5, None))  # how many tensors, and the axis along which they differ
_MIXED_SETUPS = 6


class Setups(NamedTuple):
    main: Sequence[Trial]  # these get every awkward size
    variations: Sequence[Trial]  # these get a few
    mixed: Sequence[Trial]  # these get random ones
    exact: Sequence[Trial] = ()  # whole cases, which come first


def chips_of(operator: Operator, socs: Sequence[str]) -> list[str]:
    chips = [find_soc(name) for name in socs or operator.sweep.socs] or _usual_chips()
    return list(dict.fromkeys(soc.name for soc in chips))


def _usual_chips() -> list[Soc]:
    """The default, the one of its generation with the fewest cores, and the first of each other generation."""
    fewest = min((soc for soc in SOCS if soc.arch is DEFAULT_SOC.arch), key=lambda soc: soc.vector_cores)
    firsts = {soc.arch.name: soc for soc in reversed(SOCS) if soc.arch is not DEFAULT_SOC.arch}
    return [DEFAULT_SOC, fewest, *firsts.values()]


class DeclaredSetups:
    """Of an operator that refuses whatever is not valid. `pinned` holds what the user chose, which no case varies."""

    def __init__(self, operator: Operator, pinned: Settings, chips: Sequence[str], rng: random.Random) -> None:
        self._operator, self._pinned, self._chips, self._rng = operator, pinned, chips, rng
        self._main = _main_setups(operator, pinned, chips[0])

    def all(self) -> Setups:
        return Setups(self._main, list(self._vary_one_thing()), [self._vary_everything() for _ in range(_MIXED_SETUPS)])

    def _free_attributes(self, setup: Trial) -> list[Attribute]:
        operator = self._operator
        kernel = next(kernel for kernel in operator.kernels if kernel.name == setup.kernel)
        return [each for each in (*operator.attributes, *kernel.attributes) if each.name not in self._pinned.attributes]

    def _vary_one_thing(self) -> Iterator[Trial]:
        for setup in self._main:
            yield from (setup._replace(soc=name) for name in self._chips[1:])
        for kernel in dict.fromkeys(setup.kernel for setup in self._main):
            setups = [setup for setup in self._main if setup.kernel == kernel]
            for attribute in self._free_attributes(setups[0]):
                for value in _other_values(attribute):
                    yield _with_attribute(self._rng.choice(setups), attribute.name, value)
            optional = _optional_inputs(self._operator)
            for name in optional if len(optional) > 1 else ():
                yield self._rng.choice(setups)._replace(present=(name,))
            for length, axis in OTHER_LISTS if _has_lists(self._operator) else ():
                yield self._rng.choice(setups)._replace(list_length=length, ragged_axis=axis, present=optional)

    def _vary_everything(self) -> Trial:
        setup = self._rng.choice(self._main)._replace(soc=self._rng.choice(self._chips))
        for attribute in self._free_attributes(setup):
            if (value := self._rng.choice([None, *_other_values(attribute)])) is not None:
                setup = _with_attribute(setup, attribute.name, value)
        if optional := _optional_inputs(self._operator):
            setup = setup._replace(present=tuple(name for name in optional if self._rng.random() < 0.5))
        if _has_lists(self._operator):
            length, axis = self._rng.choice(OTHER_LISTS)
            setup = setup._replace(list_length=length, ragged_axis=axis)
        return setup


def _main_setups(operator: Operator, pinned: Settings, soc: str) -> list[Trial]:
    """Each kernel in each of its types, with default attributes, and with no optional input and with all."""
    setups: list[Trial] = []
    length = USUAL_LIST_LENGTH if _has_lists(operator) else 1
    shapes = tuple((name, tuple(group)) for name, group in pinned.tensor_shapes.items())
    values = tuple(pinned.values.items())
    for kernel in operator.kernels:
        attributes = {each.name: each for each in (*operator.attributes, *kernel.attributes)}
        if pinned.kernel in (None, kernel.name) and pinned.attributes.keys() <= attributes.keys():
            needed = {
                name: _held(each, each.samples[0])
                for name, each in attributes.items()
                if each.required and each.samples
            }
            given = tuple({**needed, **pinned.attributes}.items())
            for typing in typings(operator, kernel):
                if pinned.dtype in (None, typing.dtype) and pinned.tensor_types.items() <= typing.tensors.items():
                    setup = Trial("", "", soc, given, pinned.blocks, list_length=length, shapes=shapes, values=values)
                    setup = typed_trial(operator, kernel, typing, setup)
                    setups += dict.fromkeys([setup, setup._replace(present=_optional_inputs(operator))])
    if not setups:
        raise BadInput(f"no kernel of {operator.name} takes these options together")
    return setups


def _optional_inputs(operator: Operator) -> tuple[str, ...]:
    return tuple(spec.name for spec in operator.inputs if spec.optional)


def _has_lists(operator: Operator) -> bool:
    return any(spec.is_list for spec in operator.inputs)


def _held(attribute: Attribute, value: Any) -> Any:
    """As a trial holds it, which must hash."""
    return tuple(value) if attribute.is_list else value


def _other_values(attribute: Attribute) -> list[Any]:
    if attribute.is_list:
        lists = [_held(attribute, sample) for sample in (*attribute.samples, *([each] for each in attribute.choices))]
        return [
            value for value in dict.fromkeys(lists) if attribute.default is None or value != tuple(attribute.default)
        ]
    values = [*attribute.samples, *attribute.choices]
    if isinstance(attribute.default, bool) or attribute.kind is bool:
        values.append(not attribute.default)
    elif attribute.default is not None and attribute.minimum is not None:
        values.append((attribute.kind or type(attribute.default))(attribute.minimum))
    return [value for value in dict.fromkeys(values) if value != attribute.default]


def _with_attribute(setup: Trial, name: str, value: Any) -> Trial:
    return setup._replace(attributes=tuple({**dict(setup.attributes), name: value}.items()))
