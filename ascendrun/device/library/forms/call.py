"""The form of a library call: its overloads, its overlap rules and its one step.

A call is one step on the vector pipe, whose reads and writes are those of the whole sequence on a chip. It
leaves the mask full and in normal mode. Where a page forbids a source to overlap the destination, working
exactly in place is a warning, since many kernels do so, and any other overlap is an error.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from inspect import signature
from itertools import combinations
from typing import Annotated, Any

import numpy as np

from ascendrun.device.declare.c_types import integer, local
from ascendrun.device.declare.table import Body, Overload, Param, Types, params_of, register
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.vector.lanes import leave_counter_mode
from ascendrun.device.library.forms.scratch import NO_NEED, Need, take_scratch
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import REPEAT_BYTES
from ascendrun.device.steps.registers import FULL_MASK
from ascendrun.device.steps.step import Effect, Step, clobber
from ascendrun.dtypes import uint32
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity

# Parameters that an overload may leave out. The body then gets None.
TempBuffer = Annotated[LocalTensor | None, local("uint8_t")]
Count = Annotated[int | None, integer(uint32)]

REUSE_TEMPLATE = "typename T, bool isReuseSource = false"
_HELP = "give the result its own buffer"


def library_call(
    name: str,
    *,
    optional: Sequence[str] = ("temp_buffer",),
    without: Sequence[str] = (),
    template: str = REUSE_TEMPLATE,
    types: Types | None = None,
    python: str = "",
    older: str = "",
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
                register(Overload(name, decode, template, types, True, params), python, older)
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
    *effects: Effect,
    temp_buffer: LocalTensor | None = None,
    need: Need = NO_NEED,
    spoiled: Sequence[Region] = (),
    in_place: bool = False,
    cost: str = "library",
    repeats: int | None = None,
    violations: Sequence[Violation] = (),
) -> Step:
    """The effects, after which the scratch and the `spoiled` sources hold arbitrary values.

    `in_place` lets a source be the destination. `repeats` defaults to those of the longest operand.
    """
    scratch, found = take_scratch(core, name, temp_buffer, need)
    written = [effect.dst for effect in effects if effect.dst is not None]
    operands = [*written, *(source for effect in effects for source in effect.sources)]
    found += list(dict.fromkeys(_overlaps(name, effects, in_place)))
    if scratch is not None and any(_share_bytes(scratch, operand) for operand in operands):
        origin = "its scratch tensor" if temp_buffer is not None else "the free part of UB, where it keeps its scratch"
        message = f"an operand of {name} overlaps {origin}"
        found.append(Violation(Kind.OVERLAP, message, "give the call a scratch tensor of its own"))
    if repeats is None:
        repeats = max((ceil_div(region.size * region.dtype.itemsize, REPEAT_BYTES) for region in operands), default=0)
    lost = [region for region in spoiled if not any(_share_bytes(region, dst) for dst in written)]
    if scratch is not None and any(dst.size for dst in written):
        lost.append(scratch)
    leave_counter_mode(core)
    return Step(
        V,
        *effects,
        *map(clobber, lost),
        cost=cost,
        repeats=repeats,
        violations=[*violations, *found],
        mask_after=FULL_MASK,
    )


def in_place_warning(name: str) -> Violation:
    return Violation(
        Kind.OVERLAP, f"{name} works in place here, which the vendor does not support", _HELP, Severity.WARNING
    )


def _overlaps(name: str, effects: Sequence[Effect], in_place: bool) -> Iterator[Violation]:
    for effect in effects:
        for source in effect.sources:
            dst = effect.dst
            if dst is None or not _share_bytes(dst, source):
                continue
            narrows = in_place and dst.size == source.size and dst.dtype.itemsize < source.dtype.itemsize
            if dst.low != source.low or (dst.high != source.high and not narrows):
                yield Violation(Kind.OVERLAP, f"a source of {name} partly overlaps its destination", _HELP)
            elif not in_place:
                yield in_place_warning(name)


def _share_bytes(a: Region, b: Region) -> bool:
    if a.memory is not b.memory or max(a.low, b.low) >= min(a.high, b.high):
        return False
    return (a.is_dense and b.is_dense) or bool(np.intersect1d(_bytes_of(a), _bytes_of(b)).size)


def _bytes_of(region: Region) -> Any:
    return region.addresses().reshape(-1, 1) + np.arange(region.dtype.itemsize)
