"""The whole check of one build's device code."""

from collections.abc import Callable, Collection, Iterator, Sequence

from ascendrun.cpp.portability.assembly import Assembly
from ascendrun.cpp.portability.calls import may_have_refused_calls, refused_calls, refused_parameters
from ascendrun.cpp.portability.constructs import refused_constructs, suspects_in
from ascendrun.cpp.portability.frames import Local, gauge, locals_to_gauge, oversized_frames
from ascendrun.cpp.portability.reach import Reach
from ascendrun.cpp.portability.source import Source
from ascendrun.cpp.product import Remark
from ascendrun.cpp.rewrite.tokens import Edits, Place
from ascendrun.cpp.rewrite.unit import Unit

Assembler = Callable[[Sequence[Unit]], Sequence[str]]


def check(units: Sequence[Unit], large_frames: Collection[Place], has_host: bool, assemble: Assembler) -> list[Remark]:
    source = Source(units)
    suspects, gauged = suspects_in(source), locals_to_gauge(source, large_frames)
    remarks = [*refused_parameters(source)]
    if not (suspects or gauged or may_have_refused_calls(source, has_host)):
        return remarks
    files = {token.file for unit in units for token in unit.tokens}
    texts = assemble([*_probes(units, gauged)])
    if gauged and not all(texts):  # such as for an array whose length is no constant
        texts = assemble([*_probes(units, ())])
    reach = Reach(source, Assembly(texts, files))
    remarks += refused_calls(reach, has_host)
    return [*remarks, *refused_constructs(suspects, reach), *oversized_frames(gauged, reach)]


def _probes(units: Sequence[Unit], gauged: Sequence[Local]) -> Iterator[Unit]:
    """The units with their gauges, and with every function kept apart from its callers."""
    for unit in units:
        edits = Edits(unit.text)
        changes = [
            (local.end, gauge(number, local)) for number, local in enumerate(gauged) if local.routine.unit is unit
        ]
        inlined = [token for token in unit.tokens if token.text in ("always_inline", "__always_inline__")]
        for position, text in changes:
            edits.insert(position, text)
        for token in inlined:
            edits.replace([token], "unused")
        yield Unit(edits.apply().encode("latin-1")) if changes or inlined else unit
