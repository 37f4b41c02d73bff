"""Counts the short cuts that the sanitizer takes. No finding shows them, so this alone looks inside it."""

from collections import Counter

from ascendrun.sanitizer import scalar_batches
from ascendrun.sanitizer.global_checker import GlobalChecker
from ascendrun.sanitizer.loop_skipping.laps import Laps
from ascendrun.sanitizer.races.on_chip import UNLINKED, AccessGraph
from ascendrun.sanitizer.undefined.flow import Definedness

SHORT_CUTS = {
    *("laps upwards", "laps downwards", "laps on a cube core", "open walks upwards", "open walks downwards"),
    *("known places", "scalar batches", "thinning"),
}


def count_short_cuts(monkeypatch):
    """A counter, by the names in SHORT_CUTS, that goes up as kernels run."""
    taken, closer_looks = Counter(), []

    def around(owner, name):
        original = getattr(owner, name)
        return lambda spy: monkeypatch.setattr(owner, name, lambda *args: spy(original, *args))

    def counted(check, name):
        """Counts the runs of a check that take no closer look."""

        def run(*args):
            closer_looks.clear()
            check(*args)
            if not closer_looks:
                taken[name()] += 1

        return run

    for owner, name in ((GlobalChecker, "_examine"), (Definedness, "_learn"), (Definedness, "_follow")):
        around(owner, name)(lambda original, *args: closer_looks.append(original) or original(*args))

    @around(Laps, "_advance")
    def _(original, laps, stride, count):
        names = {f"laps {_direction(walk)}" for _, walk, _ in stride.walks}
        names |= {"laps on a cube core" for cue, _ in stride.cues for access in cue.accesses if access.name == "Mmad"}
        taken.update(dict.fromkeys(names, count))
        original(laps, stride, count)

    @around(GlobalChecker, "check_for")
    def _(original, checker, name, pipe, mode, region, *rest):
        log = checker._state.log_of(region.memory)
        check = original(checker, name, pipe, mode, region, *rest)
        return counted(check, lambda: f"open walks {_direction(log.open_walk)}")

    @around(Definedness, "tracker")
    def _(original, definedness, name, effect):
        track = original(definedness, name, effect)
        return counted(track, lambda: "known places") if any(each.buffer for each in effect.sources) else track

    @around(scalar_batches, "_as_step")
    def _(original, tensor, indices, writes):
        taken["scalar batches"] += len(indices) - 1
        return original(tensor, indices, writes)

    @around(AccessGraph, "thin_out")
    def _(original, graph):
        linked = [other for other in graph._accesses.values() if other.rivals is not UNLINKED]
        original(graph)
        taken["thinning"] += sum(other.rivals is UNLINKED for other in linked)

    return taken


def _direction(walk):
    return "upwards" if walk.step > 0 else "downwards"
