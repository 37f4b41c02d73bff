"""Making a sample a case that the operator takes: its types, its missing attributes, and its outputs' shapes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ascendrun.host.element_types import Candidates
from ascendrun.host.settings import Settings
from ascendrun.host.sweep.generalise import as_it_stands
from ascendrun.host.sweep.guesses import attribute_guesses
from ascendrun.host.sweep.runner import Runner
from ascendrun.host.sweep.trial import Trial, typed_trial
from ascendrun.ops._spec.case import Shape
from ascendrun.ops._spec.hints import Hints, Sample
from ascendrun.ops._spec.signature import Typing, is_in_place
from ascendrun.ops._spec.values import EACH, Values

_MOST_TYPINGS = 4  # for one sample
_NO_INFERENCE = "nothing infers the outputs' shapes"


class Reading(NamedTuple):
    """A sample with one way to size its outputs."""

    sample: Sample  # with every value that the host side reads, and only those outputs that are not inferred
    exact: Trial  # as it stands
    doubts_outputs: bool = False
    remark: str = ""  # why they are not inferred


class Reader:
    def __init__(self, runner: Runner, hints: Hints, pinned: Settings, soc: str) -> None:
        self.typings = Candidates.of(runner.subject.operator, pinned).typings
        self.refusals: list[str] = []
        self.crashes: list[Trial] = []  # of the host side
        self._runner, self._hints, self._pinned, self._soc = runner, hints, pinned, soc
        self._operator = runner.subject.operator

    def in_types(self, trial: Trial, typing: Typing) -> Trial:
        attributes = {**self._hints.typed_attributes(typing.tensors), **self._pinned.attributes}
        typed = typed_trial(self._operator, self._operator.kernels[0], typing, trial)
        return typed._replace(attributes=tuple(attributes.items()), values=tuple(self._pinned.values.items()))

    def readings(self, sample: Sample) -> list[Reading]:
        """The likeliest first, with the first guess at its missing attributes that is taken."""
        guesses = attribute_guesses(self._operator, self._hints, sample.attributes)
        return next(filter(None, (self._readings(sample._replace(attributes=each)) for each in guesses)), [])

    def _readings(self, sample: Sample) -> list[Reading]:
        inferred = self.accepted(sample._replace(outputs={}))
        if inferred is None or not self._hints.infers_shapes:
            cause = "the shape inference gives no usable shape" if self._hints.infers_shapes else _NO_INFERENCE
            remark = f"{cause}, so they are taken to be the inputs'; give --shape NAME=N,N"
            alike = [inferred._replace(doubts_outputs=True, remark=remark)] if inferred else []
            return [*self._as_said(sample, cause), *alike, *self._measured(sample, cause)]
        shapes = self._runner.preview(inferred.exact).outputs
        pairs = sample.outputs.items() if shapes else ()  # one that is too large has none
        name = next((name for name, said in pairs if _sizes(said) != _sizes(shapes[name])), None)
        if name is None:
            return [inferred]
        found, said = (" ".join(str(list(each)) for each in side[name]) for side in (shapes, sample.outputs))
        cause = f"the shape inference makes {name} {found} where {sample.origin} has {said}"
        readings = [*self._as_said(sample, cause), *self._measured(sample, cause)]
        readings.insert(len(readings) * sample.is_certain, inferred._replace(doubts_outputs=True))
        return readings

    def _as_said(self, sample: Sample, cause: str) -> list[Reading]:
        found = self.accepted(sample) if sample.outputs else None
        remark = f"{cause}, so outputs are sized after {sample.origin}"
        return [found._replace(doubts_outputs=True, remark=remark)] if found else []

    def _measured(self, sample: Sample, cause: str) -> list[Reading]:
        names = [spec.name for spec in self._operator.outputs if not is_in_place(self._operator, spec.name)]
        stand_ins = {name: sample.outputs.get(name, (largest_input(sample) or (1,),)) for name in names}
        found = self.accepted(sample._replace(outputs=stand_ins, is_certain=False), names) if names else None
        remark = f"{cause}, so outputs are sized by the reference"
        if self._operator.golden is None:
            remark = f"{cause}, so outputs end where the kernel's stores do; only --reference finds a fault at that end"
        return [found._replace(doubts_outputs=True, remark=remark)] if found else []

    def accepted(self, sample: Sample, measured: Sequence[str] = ()) -> Reading | None:
        distinct = tuple(sorted(self._hints.indices)) if self._hints.needs_distinct_indices else ()
        family = as_it_stands(sample)._replace(measured=tuple(measured), distinct=distinct)
        present = tuple(spec.name for spec in self._operator.inputs if spec.optional and spec.name in sample.inputs)
        untyped = Trial("", "", self._soc, blocks=self._pinned.blocks, present=present, family=family)
        for typing in sorted(self.typings, key=lambda each: -agreement(sample, each))[:_MOST_TYPINGS]:
            preview = self._runner.preview(trial := self.in_types(untyped, typing))
            if preview.has_failed:
                self.crashes.append(trial)
                break
            if preview.refusal is None or preview.is_too_large:
                read = {name: Values(EACH, numbers) for name, numbers in preview.values.items()}
                return Reading(sample._replace(values=read | dict(sample.values)), trial)
            self.refusals.append(preview.refusal)
            if agreement(sample, typing) == len(sample.types) > 0:
                break
        return None


def agreement(sample: Sample, typing: Typing) -> int:
    return sum(typing.tensors[name] is dtype for name, dtype in sample.types.items())


def largest_input(sample: Sample) -> Shape:
    return max((shape for group in sample.inputs.values() for shape in group), key=math.prod, default=())


def _sizes(shapes: Sequence[Shape]) -> list[int]:
    return list(map(math.prod, shapes))
