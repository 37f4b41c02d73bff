"""The form of a library call: its overloads and its one step.

A call is one step on the vector pipe, whose reads and writes are those of the whole sequence on a chip. Its
`Conduct` says what else that sequence does.
"""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from itertools import combinations
from typing import Annotated, Any

from ascendrun.device.declare.c_types import idle, integer, local
from ascendrun.device.declare.table import Body, Overload, Param, Types, params_of, register
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.vector.compare import REGISTER_BYTES, mask_register
from ascendrun.device.isa.vector.lanes import require_normal_mode
from ascendrun.device.library.forms.conduct import ALL, DST, NONE, SCRATCH, SOURCES, Conduct
from ascendrun.device.library.forms.overlaps import operands_of, scratch_overlaps, source_overlaps, spoil_around
from ascendrun.device.library.forms.scratch import NO_USE, Scratch, Use, take_scratch
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import COMPARE_MASK, ceil_div
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Lead, Step, clobber
from ascendrun.device.sync.events import Event
from ascendrun.dtypes import uint8, uint32
from ascendrun.report.faults import Violation

# Parameters that an overload may leave out. The body then gets None.
TempBuffer = Annotated[LocalTensor | None, idle(local("uint8_t"))]
Count = Annotated[int | None, integer(uint32)]

REUSE_TEMPLATE = "typename T, bool isReuseSource = false"


def library_call(
    name: str,
    *,
    optional: Sequence[str] = ("temp_buffer",),
    without: Sequence[str] = (),
    template: str = REUSE_TEMPLATE,
    types: Types | None = None,
    python: str = "",
    older: str = "",
    result: Any = None,
) -> Callable[[Body], Body]:
    """Declare `body(core, ...) -> Step`, with one overload for each choice of its `optional` parameters.

    The body lists its parameters in C++ order, template arguments last. No overload has those in `without`.
    """

    def declare(body: Body) -> Body:
        # Longer forms come first, or Python would take a count for the flag that follows it.
        for size in range(len(optional) + 1):
            for dropped in combinations(optional, size):
                omitted = frozenset((*dropped, *without))
                decode, params = partial(_decode, body, omitted), partial(_params, body, omitted)
                register(Overload(name, decode, template, types, True, params, result), python, older)
        return body

    return declare


def _params(body: Callable[..., Step], omitted: frozenset[str]) -> list[Param]:
    return [param for param in params_of(body) if param.name not in omitted]


def _decode(body: Callable[..., Step], omitted: frozenset[str], core: CoreView, *values: Any) -> Step:
    given = iter(values)
    return body(core, *[None if name in omitted else next(given) for name in list(signature(body).parameters)[1:]])


def in_ub(**tensors: LocalTensor) -> None:
    for role, tensor in tensors.items():
        tensor.require_memory(role, "UB")


def library_step(
    core: CoreView,
    name: str,
    conduct: Conduct,
    *effects: Effect,
    temp_buffer: LocalTensor | None = None,
    use: Use = NO_USE,
    spoiled: Sequence[Region] = (),
    lead: Lead | None = None,
    cost: str | None = None,
    repeats: int | None = None,
    violations: Sequence[Violation] = (),
    overlaps: Sequence[Violation] | None = None,
) -> Step:
    """The effects, after which the scratch and the `spoiled` sources hold arbitrary values.

    `lead` is for a call that starts on the scalar unit. `repeats` defaults to those of the longest operand.
    `overlaps` are those among its operands, for a call whose `conduct` cannot tell.
    """
    if core.soc.arch is not A2:
        conduct, lead = _beyond_a2(conduct, effects), None
    written = [effect.dst for effect in effects if effect.dst is not None]
    scratch = take_scratch(core, name, temp_buffer, use)
    if not any(dst.size for dst in written):  # its loop, with all the barriers, does not run
        scratch, conduct = Scratch([]), conduct._replace(first=ALL, ends_with_barrier=False, registers=())
    found = [*(source_overlaps(name, effects, conduct) if overlaps is None else overlaps)]
    found += scratch_overlaps(name, effects, conduct, scratch, temp_buffer is not None)
    if repeats is None:
        sizes = [region.size * region.dtype.itemsize for _, region in operands_of(effects)]
        repeats = ceil_div(max(sizes, default=0), REPEAT_BYTES)
    if conduct.needs_normal_mode:
        require_normal_mode(core)
    if conduct.is_counter is not None:
        core.set_mask_mode(conduct.is_counter)
    lost = [spoil_around(region, written) for region in (*spoiled, *scratch.regions)]
    if COMPARE_MASK in conduct.registers:
        lost.append(clobber(mask_register(core, uint8, REGISTER_BYTES)))
    events = [] if lead is None else [(lead.pipe, V), *([] if lead.after is None else [(lead.after, lead.pipe)])]
    results = [each for each in conduct.registers if each != COMPARE_MASK]
    return Step(
        V,
        *effects,
        *lost,
        cost=f"library {name}" if cost is None else cost,
        repeats=repeats,
        violations=[*violations, *dict.fromkeys(found)],
        mask_after=conduct.mask,
        lead=lead or _lead(conduct, effects, scratch),
        drains=conduct.ends_with_barrier,
        conclude=partial(_conclude, events, results) if events or results else None,
    )


def _beyond_a2(conduct: Conduct, effects: Sequence[Effect]) -> Conduct:
    """The 950 keeps intermediate values in registers, so only a result that outgrows its source overruns it."""
    grows = any(e.dst is not None and e.dst.high > source.high for e in effects for source in e.sources)
    return Conduct(
        first=ALL,
        ends_with_barrier=False,
        breaks_in_place=SOURCES if grows and conduct.breaks_in_place else NONE,
        is_promised_in_place=conduct.is_promised_in_place,
        bears_scratch=conduct.bears_scratch,
    )


def _lead(conduct: Conduct, effects: Sequence[Effect], scratch: Scratch) -> Lead | None:
    if conduct.first is ALL:
        return None
    operands = operands_of([effect for effect in effects if not effect.rereads])
    touched = [(role, region) for role, region in operands if role in conduct.first]
    writes = [region for role, region in touched if role is DST]
    writes += scratch.regions if SCRATCH in conduct.first else []
    return Lead(V, [region for role, region in touched if role is not DST], writes)


def _conclude(events: Sequence[Event], registers: Sequence[str], core: Core) -> None:
    """The call has used these events, and what an earlier one left in these registers is gone."""
    core.events.borrow_ids(*events)
    for name in registers:
        setattr(core.registers, name, None)
