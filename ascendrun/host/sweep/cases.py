"""Choosing a sweep's cases. The same operator, options and seed give the same list on any machine."""

import math
import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from ascendrun.device.soc import DEFAULT_SOC, SOCS, Soc, find_soc
from ascendrun.errors import BadInput
from ascendrun.host.settings import Settings
from ascendrun.host.sweep.sizes import Scales, along_last_axis, assumed_scales, find_rank
from ascendrun.host.sweep.trial import Subject, Trial
from ascendrun.ops import Attribute, Operator, round_up
from ascendrun.ops._loading.validate import BrokenOperator
from ascendrun.ops._spec.case import Shape
from ascendrun.ops._spec.signature import distinguishing_types, typings

_MIXED_SETUPS = 6
_RANDOM_CASES = 16
_ATTEMPTS_PER_CASE = 20
_USUAL_LIST_LENGTH = 2
_OTHER_LISTS = ((3, -1), (1, None), (3, 0), (5, None))  # how many tensors, and the axis along which they differ

Size = tuple[Shape, int | None]  # extents and blocks; None is the kernel's own count
MeasureTiles = Callable[[Sequence[Trial]], Sequence[int | None]]


def _usual_chips() -> list[Soc]:
    """The default, the one of its generation with the fewest cores, and the first of each other generation."""
    fewest = min((soc for soc in SOCS if soc.arch is DEFAULT_SOC.arch), key=lambda soc: soc.vector_cores)
    firsts = {soc.arch.name: soc for soc in reversed(SOCS) if soc.arch is not DEFAULT_SOC.arch}
    return [DEFAULT_SOC, fewest, *firsts.values()]


class Cases:
    """A setup is a trial with no size yet. `pinned` holds what the user chose, which no case varies."""

    def __init__(self, subject: Subject, pinned: Settings, socs: Sequence[str], measure: MeasureTiles) -> None:
        self.subject = subject
        self.pinned = pinned
        self.refusals: list[str] = []
        self._seen: set[Hashable] = set()
        self._rng = random.Random(subject.seed)
        chips = [find_soc(name) for name in socs or subject.operator.sweep.socs] or _usual_chips()
        self._chips = list(dict.fromkeys(soc.name for soc in chips))
        self._main = _main_setups(subject.operator, pinned, self._chips[0])
        self._variations = list(self._vary_one_thing())
        self._mixed = [self._vary_everything() for _ in range(_MIXED_SETUPS)]
        self._rank = find_rank(subject, self._main[0])
        self.scales = self._measure([*self._main, *self._variations, *self._mixed], measure)

    def choose(self, count: int | None) -> list[Trial]:
        """The awkward cases, ordered so that any first few are varied, and then random ones."""
        rows = [self._sized(setup, _edges(self.scales[setup], self._rank)) for setup in self._main]
        rows += [self._sized(setup, _few_edges(self.scales[setup], self._rank)) for setup in self._variations]
        trials = list(islice(self._taken(filter(None, chain(*zip_longest(*rows)))), count))
        missing = _RANDOM_CASES if count is None else count - len(trials)
        trials += islice(self._taken(self._random() for _ in range(missing * _ATTEMPTS_PER_CASE)), missing)
        if not trials:
            raise BadInput(f"{self.subject.operator.name} refuses every case; the first because {self.refusals[0]}")
        return trials

    def _free_attributes(self, setup: Trial) -> list[Attribute]:
        operator = self.subject.operator
        kernel = next(kernel for kernel in operator.kernels if kernel.name == setup.kernel)
        return [each for each in (*operator.attributes, *kernel.attributes) if each.name not in self.pinned.attributes]

    def _vary_one_thing(self) -> Iterator[Trial]:
        for setup in self._main:
            yield from (setup._replace(soc=name) for name in self._chips[1:])
        for kernel in dict.fromkeys(setup.kernel for setup in self._main):
            setups = [setup for setup in self._main if setup.kernel == kernel]
            for attribute in self._free_attributes(setups[0]):
                for value in _other_values(attribute):
                    yield _with_attribute(self._rng.choice(setups), attribute.name, value)
            optional = _optional_inputs(self.subject.operator)
            for name in optional if len(optional) > 1 else ():
                yield self._rng.choice(setups)._replace(present=(name,))
            for length, axis in _OTHER_LISTS if _has_lists(self.subject.operator) else ():
                yield self._rng.choice(setups)._replace(list_length=length, ragged_axis=axis, present=optional)

    def _vary_everything(self) -> Trial:
        setup = self._rng.choice(self._main)._replace(soc=self._rng.choice(self._chips))
        for attribute in self._free_attributes(setup):
            if (value := self._rng.choice([None, *_other_values(attribute)])) is not None:
                setup = _with_attribute(setup, attribute.name, value)
        if optional := _optional_inputs(self.subject.operator):
            setup = setup._replace(present=tuple(name for name in optional if self._rng.random() < 0.5))
        if _has_lists(self.subject.operator):
            length, axis = self._rng.choice(_OTHER_LISTS)
            setup = setup._replace(list_length=length, ragged_axis=axis)
        return setup

    def _measure(self, setups: Sequence[Trial], measure: MeasureTiles) -> dict[Trial, Scales]:
        scales = {setup: assumed_scales(self.subject, setup, self._rank) for setup in setups}
        if self._rank and not self.subject.operator.sweep.tile:
            probes = [s._replace(blocks=1, extents=along_last_axis(self._rank, scales[s].longest)) for s in scales]
            for setup, tile in zip(list(scales), measure(probes), strict=True):
                if tile and tile < scales[setup].longest:
                    scales[setup] = scales[setup]._replace(tile=tile)
        return scales

    def _sized(self, setup: Trial, sizes: Iterable[Size]) -> list[Trial]:
        return [setup._replace(extents=extents, blocks=setup.blocks or blocks) for extents, blocks in sizes]

    def _random(self) -> Trial:
        def up_to(most: int) -> int:
            return round(math.pow(max(most, 1), self._rng.random()))  # small sizes as likely as large ones

        setup = self._rng.choice([*self._main, *self._mixed, *self._mixed])
        scales, room = self.scales[setup], self.subject.operator.sweep.max_size
        blocks = self._rng.randint(1, scales.cores)
        extents = [up_to(min(4 * scales.tile * blocks, room))] if self._rank else []
        while len(extents) < self._rank:
            extents.insert(0, up_to(min(4 * scales.cores, room // math.prod(extents))))
        return self._sized(setup, [(tuple(extents), blocks)])[0]

    def _taken(self, trials: Iterable[Trial]) -> Iterator[Trial]:
        """Each case once. One that the operator refuses is tried again at rounder sizes."""
        for trial in trials:
            if min(trial.extents, default=1) < 1:
                continue
            for attempt in self._roundings(trial):
                if (refusal := self.subject.refusal(attempt)) is None:
                    if (key := self._identity(attempt)) not in self._seen:
                        self._seen.add(key)
                        yield attempt
                    break
                if attempt is trial and trial not in self._seen:
                    self._seen.add(trial)
                    self.refusals.append(refusal)

    def _roundings(self, trial: Trial) -> Iterator[Trial]:
        scales = self.scales[trial._replace(blocks=self.pinned.blocks, extents=())]
        multiples = (scales.unit, scales.tile, scales.tile * (trial.blocks or scales.cores)) if self._rank else ()
        rounded = [trial._replace(extents=(*trial.extents[:-1], round_up(trial.extents[-1], m))) for m in multiples]
        return (each for each in (trial, *rounded) if math.prod(each.extents) <= self.subject.operator.sweep.max_size)

    def _identity(self, trial: Trial) -> Hashable:
        try:
            settings = self.subject.settings(trial)
        except BrokenOperator:
            return trial
        plain = trial._replace(
            attributes=tuple(settings.attributes.items()), extents=settings.shape or (), ragged_axis=None
        )
        return plain, tuple(settings.tensor_shapes.items())


def _main_setups(operator: Operator, pinned: Settings, soc: str) -> list[Trial]:
    """Each kernel in each of its types, with default attributes, and with no optional input and with all."""
    setups: list[Trial] = []
    length = _USUAL_LIST_LENGTH if _has_lists(operator) else 1
    for kernel in operator.kernels:
        attributes = {each.name: each for each in (*operator.attributes, *kernel.attributes)}
        if pinned.kernel in (None, kernel.name) and pinned.attributes.keys() <= attributes.keys():
            needed = {
                name: _held(each, each.samples[0])
                for name, each in attributes.items()
                if each.required and each.samples
            }
            given = tuple({**needed, **pinned.attributes}.items())
            table = typings(operator, kernel)
            for typing in table:
                if pinned.dtype in (None, typing.dtype) and pinned.tensor_types.items() <= typing.tensors.items():
                    types = tuple((name, each.short_name) for name, each in distinguishing_types(typing, table).items())
                    setup = Trial(
                        kernel.name, typing.dtype.short_name, soc, given, pinned.blocks, (), types, (), length
                    )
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


def _around(*lengths: int) -> list[int]:
    return [length + step for length in lengths for step in (1, -1, 0)]


def _few_edges(scales: Scales, rank: int) -> list[Size]:
    """A ragged tail after three tiles, more cores than work, one element, and tiles on every core."""
    if rank == 0:
        return [((), None), ((), 1)]
    unit, tile, longest, cores = scales
    lengths = [(min(3 * tile + unit + 1, longest), 1), (unit + 1, None), (1, None)]
    sizes: list[Size] = [(along_last_axis(rank, length), blocks) for length, blocks in lengths]
    if rank == 1:
        return [*sizes, ((tile * cores + unit + 1,), None)]
    return [*sizes, ((*[1] * (rank - 2), cores + 1, unit + 1), None), ((*[3] * (rank - 1), unit - 1), 2)]


def _edges(scales: Scales, rank: int) -> list[Size]:
    sizes = _few_edges(scales, rank)
    if rank == 0:
        return [*sizes, ((), 2), ((), 3)]
    unit, tile, longest, cores = scales
    on_one = [*_around(tile, 2 * tile, unit), 4 * tile, 1, longest]
    on_all = [*_around(unit, cores, unit * cores, tile * cores), 3 * tile * cores + unit + 1]
    for blocks, lengths in ((1, on_one), (None, on_all), (3, [2, 3 * unit + 1, 9 * tile + 1])):
        sizes += [(along_last_axis(rank, length), blocks) for length in lengths]
    for axis in range(rank - 1):
        # Short rows are often packed several to a tile.
        rows = [(count, 1) for count in (2, 5, *_around(tile // unit), 3 * tile // unit + 1)]
        for count, blocks in [*rows, *((count, None) for count in (*_around(cores), 3 * cores + 1))]:
            for length in (unit, unit + 1) if blocks == 1 else (unit + 1,):
                extents = list(along_last_axis(rank, length))
                extents[axis] = count
                sizes.append((tuple(extents), blocks))
    if rank > 1:
        sizes += [((*[3] * (rank - 1), length), 2) for length in (1, tile + 1, longest)]
    return sizes
