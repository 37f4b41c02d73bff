"""Trying out a conjectured family, to keep only the axes along which its cases stay valid.

A bug shows at some sizes, but shapes that do not belong together fail at all. So an axis is kept if the kernel stays
inside its tensors and fills its outputs at any one of a few round extents.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ascendrun.host.sweep.family import Axis, Family, Term
from ascendrun.host.sweep.generalise import Generaliser, Knob
from ascendrun.host.sweep.readings import Reading
from ascendrun.host.sweep.runner import Runner
from ascendrun.host.sweep.trial import Doubt, Outcome, Trial
from ascendrun.ops._spec.hints import Hints
from ascendrun.ops._spec.signature import ports_of
from ascendrun.report.kinds import Kind, Severity
from ascendrun.runtime import Finding

_ROUND_EXTENT = 64  # enough for an overrun to leave the allocator's padding
_ROUND_SIZE = 2048
_QUICK_SIZE = 1 << 15
_KNOB_STEP = 960  # a multiple of every usual stride and block length


class Vouched(NamedTuple):
    trial: Trial  # a setup, at the extents of its sample
    probes: Sequence[Trial] = ()  # sound cases, one for each axis


class Voucher:
    def __init__(self, runner: Runner, hints: Hints, reading: Reading) -> None:
        sample, exact, doubts_outputs, _ = reading
        assert exact.family is not None
        self._runner, self._hints, self._sample, self._exact = runner, hints, sample, exact
        self._measured, self._distinct = exact.family.measured, exact.family.distinct
        self._generaliser = Generaliser(runner.subject.operator, hints, sample)
        self._ports = set(ports_of(runner.subject.operator))
        self._doubts_outputs = doubts_outputs
        self._never_written: Collection[str] = ()
        self.doubts: list[Doubt] = []

    def vouch(self) -> Vouched | None:
        """None if not even the sample can be trusted."""
        family, flat = self._generaliser.shaped(), self._generaliser.flat()
        if flat and self._only_the_size_counts(family, flat) and (found := self._flat(flat)):
            return found
        base = self._trial(_quick(family))
        if not self._runner.takes(base):
            base = self._exact
        if self._runner.preview(base).is_too_large:
            return None
        outcome = self._runner.outcome(base)
        if outcome.is_unbuilt:  # every case will say so
            return Vouched(
                base._replace(family=base.family and base.family.holding(range(len(base.extents))), extents=())
            )
        if not self._sample.is_guess:  # an output that only some attributes or inputs call for
            self._never_written = {each.tensor for each in outcome.findings if _finds_nothing_written(each)}
        is_sound = self._is_sound(base)
        has_floors = any(axis.least > 1 for axis in family.axes)
        if is_sound or not has_floors or self._sample.is_certain:
            found = self._axes_of(base) if base.extents else self._driven(base) if is_sound else Vouched(base)
            if found.trial.extents or is_sound:
                return found
        self.doubts = [Doubt(f"the shapes or values may not fit together ({self._sample.origin})", base, outcome)]
        return None

    def _trial(self, family: Family, list_length: int | None = None) -> Trial:
        length = list_length or self._generaliser.list_length
        return self._exact._replace(
            family=family._replace(measured=self._measured, distinct=self._distinct),
            extents=family.start,
            list_length=length,
        )

    def _only_the_size_counts(self, family: Family, flat: Family) -> bool:
        """Then the kernel cannot tell one shape from another of that size."""
        if self._sample.inputs.keys() & {*self._hints.counts, *self._hints.indices}:
            return False
        if all(len(shape) <= 1 for group in self._sample.inputs.values() for shape in group):
            return not self._generaliser.has_parameters
        shaped, flattened = (self._runner.preview(self._trial(each, 1)) for each in (family, flat))
        return bool(shaped.launches) and (shaped.launches, shaped.sizes) == (flattened.launches, flattened.sizes)

    def _flat(self, flat: Family) -> Vouched | None:
        """Tensors that grow together have no excuse. One that was taken for a scalar has."""
        base = self._trial(_quick(flat))
        growing = {name for name, patterns in flat.shapes if (Term(0),) in patterns}
        suspects = self._sample.inputs.keys() - growing
        if self._doubts_outputs:
            suspects |= self._ports - self._sample.inputs.keys()
        probes = [each for each in self._probes(base._replace(extents=(_ROUND_SIZE,))) if self._runner.takes(each)]
        sound = next((each for each in probes if not suspects or self._is_sound(each, suspects)), None)
        return Vouched(base, [sound] if sound else []) if sound or not probes else None

    def _axes_of(self, base: Trial) -> Vouched:
        assert base.family is not None
        family, axes = base.family, range(len(base.extents))
        probes = {axis: self._sound_probe(base, axis) for axis in axes}
        held = [axis for axis in axes if probes[axis] is None]
        if len(held) > 1:  # such as the two sides of a square, or a row and its halves
            known, joined = list(self.doubts), self._trial(family.joining(held))
            if self._sound_probe(joined, held[-1] - len(held) + 1):
                self.doubts = []
                return self._axes_of(joined)
            self.doubts = known
        kept = self._trial(family.holding(held))
        moved = [each for each in probes.values() if each]
        return Vouched(
            kept, [kept._replace(extents=_without(each.extents, held), blocks=each.blocks) for each in moved]
        )

    def _sound_probe(self, base: Trial, axis: int) -> Trial | None:
        start = base.extents[axis]
        grown = start * max(2, 1 << math.ceil(math.log2(_ROUND_EXTENT / start)) if start < _ROUND_EXTENT else 2)
        moved = [
            base._replace(extents=(*base.extents[:axis], extent, *base.extents[axis + 1 :]))
            for extent in dict.fromkeys([grown, 2 * grown, 2 * start])
        ]
        # A kernel that the tiling tells nothing of an extent takes it for a constant.
        told = (each for each in moved if self._runner.takes(each) and self._is_told(base, each))
        first = None
        for trial in (probe for each, _ in zip(told, range(2), strict=False) for probe in self._probes(each)):
            if self._runner.takes(trial):
                baseline = self._runner.outcome(base)
                self._runner.try_briefly(trial)
                if self._is_sound(trial, baseline=baseline):
                    return trial
                first = first or trial
                if self._runner.outcome(trial).timed_out:
                    break
        if first and self._is_sound(base):
            reason = (
                f"an extent of {start} in {self._sample.origin} is held, as the larger ones that were tried all fail"
            )
            self.doubts.append(Doubt(reason, first, self._runner.outcome(first)))
        return None

    def _is_told(self, base: Trial, moved: Trial) -> bool:
        before, after = self._runner.preview(base), self._runner.preview(moved)
        return not after.launches or after.launches != before.launches

    def _probes(self, trial: Trial) -> Iterator[Trial]:
        """One core rules out a bug in sharing the work."""
        yield trial
        if trial.blocks is None:
            yield trial._replace(blocks=1)

    def _driven(self, base: Trial) -> Vouched:
        """With no shape to vary, a value may set the size instead, as the end of a range does."""
        assert base.family is not None
        before, growths = self._output_size(base), []
        for knob in Knob.all_of(base.family, self._runner.subject.operator, self._sample):
            probe = base._replace(family=knob.set_to(knob.value + _KNOB_STEP))
            if self._runner.takes(probe) and (growth := self._output_size(probe) - before) > 0:
                growths.append((growth, knob, probe))
        for growth, knob, probe in sorted(growths, key=lambda each: -each[0]):
            if any(self._is_sound(each) for each in self._probes(probe) if self._runner.takes(each)):
                times = _KNOB_STEP / growth
                plus = round(knob.value - times * before, 6)
                family = knob.set_to(Term(0, times, plus, isinstance(knob.value, int)))
                return Vouched(self._trial(family._replace(axes=(Axis(before, before if plus else 1),))))
        return Vouched(base)

    def _output_size(self, trial: Trial) -> int:
        if not self._measured:
            return sum(self._runner.preview(trial).sizes)
        return sum(math.prod(shape) for group in self._runner.outcome(trial).shapes.values() for shape in group)

    def _is_sound(self, trial: Trial, suspects: Collection[str] | None = None, baseline: Outcome | None = None) -> bool:
        if self._runner.preview(trial).has_failed:  # no shape excuses a crash in the tiling
            return True
        outcome = self._runner.outcome(trial)
        is_refused_by_reference = outcome.status == "bad-input" and not outcome.is_unbuilt and self._sample.is_guess
        if outcome.status == "refused" or is_refused_by_reference:
            return False
        if suspects is not None:
            return not any(tensor_at_fault(each) in suspects for each in outcome.findings)
        is_loose = self._generaliser.has_parameters or any(axis.least > 1 for axis in trial.axes)
        if is_loose and baseline and baseline.status == "ok" and outcome.status in ("mismatch", "bad-input"):
            return outcome.is_unbuilt
        if outcome.mismatches and not is_loose and not self._sample.is_guess:  # the reference too takes these shapes
            return True
        return not any(map(self._is_excusable, outcome.findings)) and not (outcome.timed_out and (is_loose or baseline))

    def _is_excusable(self, finding: Finding) -> bool:
        """Whether wrong shapes or values would cause it in a faultless kernel."""
        if _finds_nothing_written(finding) and finding.tensor in self._never_written:
            return False
        # A wrong index or length overruns on the chip as well.
        has_made_up_values = self._sample.inputs.keys() & {*self._hints.counts, *self._hints.indices}
        is_overrun = finding.kind is Kind.OUT_OF_BOUNDS and finding.severity is Severity.ERROR
        is_stray = finding.kind is Kind.CRASH or (is_overrun and bool(has_made_up_values))
        return is_stray or tensor_at_fault(finding) in self._ports


def tensor_at_fault(finding: Finding) -> str | None:
    """The input or output that is too short for the kernel, or too long."""
    is_about_size = finding.severity is Severity.ERROR and finding.kind in (Kind.OUT_OF_BOUNDS, Kind.UNDEFINED)
    return finding.tensor.partition("[")[0] if is_about_size else None


def _finds_nothing_written(finding: Finding) -> bool:
    return finding.kind is Kind.UNDEFINED and bool(finding.tensor) and not finding.at_fault


def _without(extents: Sequence[int], axes: Collection[int]) -> tuple[int, ...]:
    return tuple(extent for axis, extent in enumerate(extents) if axis not in axes)


def _quick(family: Family) -> Family:
    """Starting from a smaller case, where the sample is large and its extents may shrink."""
    axes = list(family.axes)
    for at, axis in enumerate(axes):
        while math.prod(each.start for each in axes) > _QUICK_SIZE and axes[at].start >= 4 * max(axis.least, axis.step):
            axes[at] = axis._replace(start=axes[at].start // 2 // axis.step * axis.step)
    return family._replace(axes=tuple(axes))
