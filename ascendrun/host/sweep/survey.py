"""Finding families of valid cases for an operator that does not say which are, from its samples and by trying."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ascendrun.host.settings import Settings
from ascendrun.host.sweep.family import Family, Term
from ascendrun.host.sweep.guesses import GUESSED, guessed_samples, shaped_as
from ascendrun.host.sweep.readings import Reader, Reading, agreement, largest_input
from ascendrun.host.sweep.runner import Runner
from ascendrun.host.sweep.trial import Doubt, Trial
from ascendrun.host.sweep.vouching import Vouched, Voucher, tensor_at_fault
from ascendrun.ops._spec.case import Shape
from ascendrun.ops._spec.hints import Hints, Sample
from ascendrun.ops._spec.signature import Typing

_MOST_SAMPLES = 100  # that are planned
_MOST_GUESSES = 150
_MOST_FAILED_TRIES = 6  # of samples that the tiling takes, but that give nothing to vary
_USUAL_FAMILIES = 5
_MOST_FAMILIES = 12  # with those that bring another tiling key
_MOST_VARIANTS = 6
_LARGE = 1 << 16
_GIVE_SHAPES = "give --shape NAME=N,N for each input"


class Learnt(NamedTuple):
    sample: Sample
    trial: Trial  # with its family, at the sample's extents
    probes: Sequence[Trial] = ()


class Survey:
    def __init__(self, runner: Runner, hints: Hints, pinned: Settings, soc: str, is_short: bool) -> None:
        self.reader = Reader(runner, hints, pinned, soc)
        self.learnt: list[Learnt] = []  # those with axes first
        self.exact: list[Trial] = []  # samples to run as they stand
        self.doubts: list[Doubt] = []
        self.is_held = False  # the user gave every shape
        self.refused_shapes: list[str] = []  # why, for each of those
        self._runner, self._hints, self._pinned, self._is_short = runner, hints, pinned, is_short
        self._operator = runner.subject.operator
        self._remarks: list[tuple[str, str]] = []  # each after its sample's origin

    def hold(self, shapes: Sequence[Shape]) -> None:
        """Only these shapes: each is that of every required input that has none of its own."""
        self.is_held, reader = True, self.reader
        for shape in shapes:
            said = ({**each, **self._pinned.tensor_shapes} for each in self._inputs_shaped_by(shape))
            samples = (sample for each in said for sample in guessed_samples(self._operator, self._hints, each))
            completed = (each for sample in samples for each in self._completed(sample))
            refusals, crashes = len(reader.refusals), len(reader.crashes)
            if readings := next(filter(None, map(reader.readings, completed)), None):
                self._keep(readings[0], Vouched(readings[0].exact))
            elif reader.crashes[crashes:]:
                self.exact.append(reader.crashes[crashes])
            else:
                self.refused_shapes += reader.refusals[refusals:][:1]

    def _inputs_shaped_by(self, shape: Shape) -> Iterator[dict[str, list[Shape]]]:
        """All alike; and for a tiling that refuses this, as they follow the first input in a sample."""
        names = [spec.name for spec in self._operator.inputs if not spec.optional]
        yield {name: [shape] for name in names}
        for sample in self._hints.samples[:_MOST_SAMPLES] if names[1:] else ():
            if all(sample.inputs.get(name) for name in names):
                first = sample.inputs[names[0]][0]
                if len({*first}) == len(first) == len(shape):
                    extents = dict(zip(first, shape, strict=True))
                    yield {name: [tuple(extents.get(x, x) for x in sample.inputs[name][0])] for name in names}

    def explore(self) -> None:
        said = self._pinned.tensor_shapes
        if not said:
            samples = _best_first(self._hints.samples, self.reader.typings)
            self._learn_from(map(self._with_pinned, samples[:_MOST_SAMPLES]), wants_one=self._is_short)
        if not self._has_axes and not self.exact:
            guesses = guessed_samples(self._operator, self._hints, said)
            completed = (each for guess in guesses for each in self._completed(guess))
            self._learn_from(islice(completed, _MOST_GUESSES), wants_one=True)
        self.learnt.sort(key=lambda each: not each.trial.extents)
        if not self.learnt:
            self.exact += self.reader.crashes[:1]
        elif not self._is_short:
            self._add_optional_inputs()
            self._vary_attributes(self.learnt[0].sample)

    def remarks_on(self, origins: Collection[str]) -> list[str]:
        """What was guessed for these samples, and how to say it instead. Of remarks that start alike, the first."""
        remarks: dict[Hashable, str] = {}
        for origin, remark in self._remarks:
            if origin in origins:
                remarks.setdefault((*remark.split()[:5], remark.partition(", so ")[2][:20]), remark)
        return list(remarks.values())

    @property
    def _has_axes(self) -> bool:
        return any(each.trial.extents for each in self.learnt)

    def _learn_from(self, samples: Iterable[Sample], wants_one: bool) -> None:
        seen: set[Hashable] = set()  # forms and tiling keys
        failures = 0
        for sample in samples:
            if (wants_one and self._has_axes) or failures >= _MOST_FAILED_TRIES or len(self.learnt) >= _MOST_FAMILIES:
                return
            if not (readings := self.reader.readings(sample)):
                continue
            key, form = self._runner.preview(readings[0].exact).keys, _form(sample)
            if not self._has_axes or key not in seen or (form not in seen and len(self.learnt) < _USUAL_FAMILIES):
                seen |= {key, form}
                found = self._learn(readings)
                if found and self._runner.outcome(found.trial).is_unbuilt:
                    return
                failures += not (found and found.trial.extents)

    def _with_pinned(self, sample: Sample) -> Sample:
        """Another attribute than the sample's may call for other shapes."""
        given = self._pinned.attributes
        if any(sample.attributes.get(name) != value for name, value in given.items()):
            sample = sample._replace(attributes={**sample.attributes, **given}, outputs={}, is_certain=False)
        return sample._replace(values={**sample.values, **self._pinned.values})

    def _completed(self, sample: Sample) -> Iterator[Sample]:
        """Shapes of ours or the user's, with the default attributes and values, and with those of a few samples."""
        shown, plain = [each for each in self._hints.samples if each.attributes or each.values][:2], Sample("", {})
        is_needed = any(each.required for each in self._operator.attributes) or self._hints.counts
        for other in [*shown, plain] if is_needed else [plain, *shown]:
            fitting = [name for name in other.values if other.inputs[name] == sample.inputs.get(name)]
            values = {name: other.values[name] for name in fitting if name not in self._hints.indices}
            attributes = {**other.attributes, **self._pinned.attributes}
            yield self._with_pinned(sample._replace(attributes=attributes, values=values))

    def _learn(self, readings: Sequence[Reading]) -> Learnt | None:
        best: tuple[Reading, Vouched] | None = None
        doubts: list[Doubt] = []
        for reading in readings:
            voucher = Voucher(self._runner, self._hints, reading)
            if (found := voucher.vouch()) and (best is None or found.trial.extents):
                best, doubts = (reading, found), voucher.doubts
                if found.trial.extents:
                    break
            elif best is None:
                doubts = doubts or voucher.doubts
        if (first := readings[0]).sample.is_certain and not self._runner.preview(first.exact).is_too_large:
            self.exact.append(first.exact)
            if best is None:
                best, doubts = (first, Vouched(first.exact)), []
        self.doubts += doubts
        return self._keep(*best) if best else None

    def _keep(self, reading: Reading, found: Vouched) -> Learnt:
        learnt = Learnt(reading.sample, *found)
        if all(_essence(each.trial.family) != _essence(found.trial.family) for each in self.learnt):
            self.learnt.append(learnt)
        # It may reach a tiling key that is hard to hit otherwise.
        if self._runner.preview(reading.exact).keys != self._runner.preview(found.trial).keys and not self._is_short:
            self.exact.append(reading.exact)
        remarks = filter(None, [*self._guesses_in(reading.sample), reading.remark])
        self._remarks += [(reading.sample.origin, remark) for remark in remarks]
        return learnt

    def _guesses_in(self, sample: Sample) -> Iterator[str]:
        hints, pinned = self._hints, self._pinned
        if sample.origin == GUESSED:
            yield f"no example or test gives shapes that can be varied; {_GIVE_SHAPES}"
        shown = {name for each in hints.samples for name in each.attributes} | pinned.attributes.keys()
        for each in self._operator.attributes:
            if each.required and each.name not in shown | hints.typed_attributes(self.reader.typings[0].tensors).keys():
                yield f"{each.name} has a value in no example or test; give {each.option}"
        known = {name for each in hints.samples for name in each.values} - {*hints.indices} | pinned.values.keys()
        if names := [name for name in sample.inputs if name in {*hints.counts, *hints.indices} - known]:
            yield f"the values of {', '.join(names)} are chosen by name; give --values NAME=LOW:HIGH or NAME=1,2,3"

    def _add_optional_inputs(self) -> None:
        """Each that no sample has gets the smallest shape that the tiling takes and the kernel stays inside."""
        seen = {name for each in self.learnt for name in each.trial.present}
        missing = [spec.name for spec in self._operator.inputs if spec.optional and spec.name not in seen]
        learnt, origin = self.learnt[0], self.learnt[0].sample.origin
        for group in dict.fromkeys([*((name,) for name in missing), tuple(missing)]):
            if names := [name for name in group if name not in learnt.trial.present]:
                learnt = self._extended(learnt, names)
        self.learnt[0] = learnt
        if added := [name for name in missing if name in learnt.trial.present]:
            self._remarks.append((origin, f"the shape of {', '.join(added)} was found by trying; {_GIVE_SHAPES}"))
        if absent := [name for name in missing if name not in added]:
            self._remarks.append((origin, f"no case has {', '.join(absent)}, for want of a shape; {_GIVE_SHAPES}"))

    def _extended(self, learnt: Learnt, names: Sequence[str]) -> Learnt:
        family, before = learnt.trial.family, [learnt.trial, *learnt.probes]
        assert family is not None
        patterns = [pattern for name, group in family.shapes for pattern in group if name in learnt.sample.inputs]
        main = max(patterns, key=lambda each: (sum(isinstance(x, Term) for x in each), len(each)), default=())
        present = tuple(spec.name for spec in self._operator.inputs if spec.name in (*learnt.trial.present, *names))
        failing: Trial | None = None
        for pattern in dict.fromkeys(shaped_as(form, main) for form in ("scalar", "last", "first", "axes", "whole")):
            wider = family._replace(shapes=(*family.shapes, *((name, (pattern,)) for name in names)))
            trials = [each._replace(family=wider, present=present) for each in before]
            if all(self._runner.preview(each).launches for each in trials):
                pairs = zip(before, trials, strict=True)
                if not (worse := next((new for old, new in pairs if self._faults(new) - self._faults(old)), None)):
                    return Learnt(learnt.sample, trials[0], trials[1:])
                failing = worse
        if failing and len(names) == 1 and self._runner.outcome(failing).findings:
            reason = f"every shape that was tried for {names[0]} fails"
            self.doubts.append(Doubt(reason, failing, self._runner.outcome(failing)))
        return learnt

    def _faults(self, trial: Trial) -> set[str]:
        """Those that a wrong shape would explain."""
        outcome = self._runner.outcome(trial)
        tensors = {tensor for each in outcome.findings if (tensor := tensor_at_fault(each))}
        return tensors | ({outcome.status} & {"refused", "bad-input"})

    def _vary_attributes(self, sample: Sample) -> None:
        """Values that no sample has. They are tried only where the inference says what becomes of the outputs."""
        defaults = {each.name: each.default for each in self._operator.attributes}
        tried = [pair for each in self.learnt for pair in (defaults | dict(each.sample.attributes)).items()]
        changes = [(name, value) for name, values in self._hints.attribute_variants.items() for value in values]
        most = len(self.learnt) + (0 if sample.outputs else _MOST_VARIANTS)
        for name, value in changes:
            if (name, value) not in tried and name not in self._pinned.attributes and len(self.learnt) < most:
                origin, attributes = f"{sample.origin} with another {name}", {**sample.attributes, name: value}
                variant = sample._replace(origin=origin, attributes=attributes, is_certain=False, is_guess=True)
                if reading := self.reader.accepted(variant):
                    self._learn([reading._replace(doubts_outputs=True)])


def _essence(family: Family | None) -> Hashable:
    """Without what tells samples of one family apart."""
    assert family is not None
    attributes = frozenset(pair for pair in family.attributes if not isinstance(pair[1], float))
    return family.shapes, attributes, tuple(axis._replace(start=0) for axis in family.axes), family.measured


def _form(sample: Sample) -> Hashable:
    """What makes two samples worth a family each."""
    shapes = [group[0] for group in sample.inputs.values()]
    likeness = tuple((name, shapes.index(group[0]), min(len(group), 2)) for name, group in sample.inputs.items())
    attributes = frozenset(pair for pair in sample.attributes.items() if not isinstance(pair[1], float))
    return likeness, attributes, min(max(map(len, shapes), default=0), 2)


def _best_first(samples: Sequence[Sample], typings: Sequence[Typing]) -> list[Sample]:
    """The certain ones, and then each kind in turn. Small ones with distinct extents teach the most."""

    def rank(sample: Sample) -> tuple[int, ...]:
        largest = largest_input(sample)
        fits = any(agreement(sample, typing) == len(sample.types) for typing in typings)
        distinct = min(len({*largest} - {1}), 2) - (len({*largest}) < len(largest))
        return not sample.is_certain, not fits, math.prod(largest) > _LARGE, -distinct

    counts: Counter[Hashable] = Counter()
    turns = []
    for order, sample in sorted((((*rank(each), at), each) for at, each in enumerate(samples)), key=lambda x: x[0]):
        counts[kind := (_form(sample), tuple(sample.types.values()), order[:3])] += 1
        turns.append(((*order[:2], counts[kind], *order[2:]), sample))
    return [sample for _, sample in sorted(turns, key=lambda each: each[0])]
