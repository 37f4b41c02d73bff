"""Choosing a sweep's cases. The same operator, options and seed give the same list on any machine."""

import math
import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from ascendrun import dtypes
from ascendrun.errors import BadInput
from ascendrun.host.sweep.effort import measure_room
from ascendrun.host.sweep.runner import Runner
from ascendrun.host.sweep.setups import Setups
from ascendrun.host.sweep.sizes import Scales, along_last_axis, assumed_scales, cores_of, find_rank, measure_tile
from ascendrun.host.sweep.trial import Trial
from ascendrun.ops import round_up
from ascendrun.ops._loading.validate import BrokenOperator
from ascendrun.ops._spec.case import Shape

_RANDOM_CASES = 16
_ATTEMPTS_PER_CASE = 20
_ATTEMPTS_AT_KEYS = 120
_PLAIN_LENGTHS = (1000, 4096, 10_007, 65_537)

Size = tuple[Shape, int | None]  # extents and blocks; None is the kernel's own count


class Cases:
    """Each setup at the sizes that are awkward for it, or at the given `shapes` only."""

    def __init__(
        self,
        runner: Runner,
        setups: Setups,
        rng: random.Random,
        shapes: Sequence[Shape] = (),
        varies_blocks: bool = True,
    ) -> None:
        self._varies_blocks = varies_blocks
        self.setups = setups
        self.refusals: list[str] = []
        self._runner, self._subject, self._rng, self._shapes = runner, runner.subject, rng, shapes
        self._seen: set[Hashable] = set()
        every = list(dict.fromkeys([*setups.main, *setups.variations, *setups.mixed]))
        self._blocks = every[0].blocks if every else None  # the user's
        self._rank = find_rank(self._subject, every[0]) if every and not (shapes or every[0].family) else 0
        self._scales = self._measure(every)

    def choose(self, count: int | None, is_short: bool = False) -> list[Trial]:
        """The awkward cases, ordered so that any first few are varied, and then random ones."""
        edges = _short_edges if is_short else _edges if self._subject.operator.sweep.hints is None else _wide_edges
        rows = [self._at_edges(setup, edges) for setup in self.setups.main]
        rows += [self._at_edges(setup, _few_edges) for setup in self.setups.variations]
        trials = list(islice(self._taken(filter(None, chain(self.setups.exact, *zip_longest(*rows)))), count))
        missing = (0 if is_short else _RANDOM_CASES) if count is None else count - len(trials)
        if self.setups.main:
            trials += islice(self._taken(self._random() for _ in range(missing * _ATTEMPTS_PER_CASE)), missing)
        if not trials:
            reason = f"the first because {self.refusals[0]}" if self.refusals else "all are too large"
            raise BadInput(f"{self._subject.operator.name} refuses every case; {reason}")
        return trials

    def for_other_keys(self, trials: Sequence[Trial], keys: Iterable[int]) -> list[Trial]:
        """Random cases that reach one of these tiling keys, which the trials do not."""
        missing = set(keys).difference(*(self._runner.preview(each).keys for each in trials))
        found: list[Trial] = []
        for _ in range(_ATTEMPTS_AT_KEYS if self.setups.main else 0):
            if missing and missing & {*self._runner.preview(trial := self._random()).keys}:
                missing -= {*self._runner.preview(trial).keys}
                found += self._taken([trial])
        return found

    @property
    def least_room(self) -> int:
        return min((each.room for each in self._scales.values()), default=self._subject.operator.sweep.max_size)

    def scales_of(self, trial: Trial) -> Scales:
        setup = trial._replace(blocks=self._blocks, extents=(), is_exact=False)
        return self._scales.get(setup) or assumed_scales(self._runner, setup, len(trial.extents))

    def _rank_of(self, setup: Trial) -> int:
        return len(setup.axes) if setup.family else self._rank

    def _measure(self, setups: Sequence[Trial]) -> dict[Trial, Scales]:
        """A family is measured once for each width of element, as that costs a build."""
        leaders: dict[Hashable, Trial] = {}
        leader_of = {
            setup: leaders.setdefault(
                (setup.family, dtypes.by_name(setup.dtype).itemsize) if setup.family else setup, setup
            )
            for setup in setups
        }
        varied = [setup for setup in leaders.values() if setup.axes]
        rooms = dict(zip(varied, self._runner.measure(measure_room, varied), strict=True))
        scales = {x: assumed_scales(self._runner, x, self._rank_of(x), rooms.get(x)) for x in leaders.values()}
        unknown = [setup for setup in scales if self._rank_of(setup) and not self._subject.operator.sweep.tile]
        probes = [s._replace(blocks=1, extents=along_last_axis(self._rank_of(s), scales[s].longest)) for s in unknown]
        for setup, tile in zip(unknown, self._runner.measure(measure_tile, probes), strict=True):
            if tile and tile < scales[setup].longest:
                scales[setup] = scales[setup]._replace(tile=tile)
        return {setup: scales[leader_of[setup]]._replace(cores=cores_of(self._subject, setup)) for setup in setups}

    def _at_edges(self, setup: Trial, edges: Callable[[Scales, int], list[Size]]) -> list[Trial]:
        sizes = edges(self._scales[setup], self._rank_of(setup))
        return self._sized(setup, [(shape, blocks) for _, blocks in sizes for shape in self._shapes] or sizes)

    def _sized(self, setup: Trial, sizes: Iterable[Size]) -> list[Trial]:
        setup = setup._replace(is_exact=bool(self._shapes))
        if setup.blocks or not self._varies_blocks:
            return [setup._replace(extents=extents) for extents, _ in sizes]
        return [setup._replace(extents=extents, blocks=blocks) for extents, blocks in sizes]

    def _random(self) -> Trial:
        def up_to(most: int) -> int:
            return round(math.pow(max(most, 1), self._rng.random()))  # small sizes as likely as large ones

        setup = self._rng.choice([*self.setups.main, *self.setups.mixed, *self.setups.mixed])
        scales, rank = self._scales[setup], self._rank_of(setup)
        blocks = self._rng.randint(1, scales.cores)
        extents = [up_to(min(4 * scales.tile * blocks, scales.room))] if rank else []
        while len(extents) < rank:
            extents.insert(0, up_to(min(4 * scales.cores, scales.room // math.prod(extents))))
        return self._sized(setup, [(self._rng.choice(self._shapes) if self._shapes else tuple(extents), blocks)])[0]

    def _taken(self, trials: Iterable[Trial]) -> Iterator[Trial]:
        """Each case once. One that the operator refuses is tried again at rounder sizes."""
        for trial in trials:
            if min(trial.extents, default=1) < 1 and not trial.is_exact:
                continue
            for attempt in self._roundings(trial):
                if (preview := self._runner.preview(attempt)).refusal is None:
                    if (key := self._identity(attempt)) not in self._seen:
                        self._seen.add(key)
                        yield attempt.fitted
                    break
                if attempt is trial and trial.fitted not in self._seen and not preview.is_too_large:
                    self._seen.add(trial.fitted)
                    self.refusals.append(preview.refusal)

    def _roundings(self, trial: Trial) -> Iterable[Trial]:
        if trial.is_exact or not trial.extents:
            return [trial]
        scales = self.scales_of(trial)
        room = max(scales.room, math.prod(axis.start for axis in trial.axes))
        multiples = (scales.unit, scales.tile, scales.tile * (trial.blocks or scales.cores))
        rounded = [trial._replace(extents=(*trial.extents[:-1], round_up(trial.extents[-1], m))) for m in multiples]
        return (each for each in (trial, *rounded) if math.prod(each.fitted.extents) <= room)

    def _identity(self, trial: Trial) -> Hashable:
        try:
            settings = self._subject.settings(trial)
        except BrokenOperator:
            return trial
        plain = trial._replace(
            attributes=tuple(settings.attributes.items()),
            extents=settings.shape or (),
            ragged_axis=None,
            values=tuple(settings.values.items()),
            family=None,
        )
        return plain, tuple(settings.tensor_shapes.items())


def _around(*lengths: int) -> list[int]:
    return [length + step for length in lengths for step in (1, -1, 0)]


def _few_edges(scales: Scales, rank: int) -> list[Size]:
    """A ragged tail after three tiles, more cores than work, one element, and tiles on every core."""
    if rank == 0:
        return [((), None), ((), 1)]
    unit, tile, longest, cores, _ = scales
    lengths = [(min(3 * tile + unit + 1, longest), 1), (unit + 1, None), (1, None)]
    sizes: list[Size] = [(along_last_axis(rank, length), blocks) for length, blocks in lengths]
    if rank == 1:
        return [*sizes, ((tile * cores + unit + 1,), None)]
    return [*sizes, ((*[1] * (rank - 2), cores + 1, unit + 1), None), ((*[3] * (rank - 1), unit - 1), 2)]


def _short_edges(scales: Scales, rank: int) -> list[Size]:
    lengths = (2 * scales.tile, scales.tile + 1, scales.longest) if rank else ()
    return [*_few_edges(scales, rank), *((along_last_axis(rank, length), 1) for length in lengths)]


def _wide_edges(scales: Scales, rank: int) -> list[Size]:
    """A project's tiling may count in other tiles than its first queue holds, so some sizes rest on no measure."""
    lengths = [(length, blocks) for length in _PLAIN_LENGTHS for blocks in (1, None)] if rank else []
    sizes = [(along_last_axis(rank, length), blocks) for length, blocks in lengths]
    return [*_edges(scales, rank), *sizes, *([((*[1] * (rank - 2), 131, 257), None)] if rank > 1 else [])]


def _edges(scales: Scales, rank: int) -> list[Size]:
    sizes = _few_edges(scales, rank)
    if rank == 0:
        return [*sizes, ((), 2), ((), 3)]
    unit, tile, longest, cores, _ = scales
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
