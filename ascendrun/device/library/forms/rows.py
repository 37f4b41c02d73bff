"""The form of a library call that works on rows, and makes several results from several sources.

Every operand has two axes: a matrix, a few lanes for each row, or one row for all. The formula runs once, on floats,
before anything is stored, so a result may lie on a source whatever the order of the stores.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import RoundMode, V
from ascendrun.device.isa.numerics.rounding import narrow_float
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.device.isa.vector.reduce.tree import tree_sum
from ascendrun.device.library.forms.call import library_step
from ascendrun.device.library.forms.conduct import NONE, Conduct
from ascendrun.device.library.forms.overlaps import IN_PLACE, share_bytes
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import BLOCK_BYTES, REPEAT_BYTES
from ascendrun.device.steps.registers import Registers
from ascendrun.device.steps.step import Effect, Lead, Step
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind, Severity

FLOAT_LANES, BLOCK_LANES = REPEAT_BYTES // 4, BLOCK_BYTES // 4
# It takes each source by name, and gives each result by name.
RowFormula = Callable[..., Mapping[str, Array]]
_OWN_BUFFER = "give the result its own buffer"


class Result(NamedTuple):
    """The strings are names of sources, space-separated. Those that the call does not have are passed over."""

    region: Region
    of_elements: str = ""  # these feed it element by element
    of_rows: str = ""  # all the valid elements of a row feed its row
    of_columns: str = ""
    promised_on: str = ""  # its page lets it lie on these
    works_on: str = ""  # it comes out right on these too
    is_early: bool = False  # a barrier follows its last store


def matrix(role: str, tensor: LocalTensor, rows: int, columns: int, pitch: int | None = None) -> Region:
    tensor.require_memory(role, "UB")
    size = tensor.dtype.itemsize
    return tensor.strided((rows, columns), ((columns if pitch is None else pitch) * size, size))


def require_whole_blocks(name: str, length: int, dtype: DType) -> None:
    if length * dtype.itemsize % BLOCK_BYTES:
        message = f"{name} gets rows of {length} {dtype} elements, which are no multiple of {BLOCK_BYTES} bytes"
        raise illegal(message, "pad the rows, and give their true length as the original one")


def lane_sum(rows: Array, lanes: int = FLOAT_LANES) -> Array:
    """Each row's sum, as a column: its repeats are added in sequence, and then their lanes in a tree."""
    total = rows[:, :lanes].copy()
    for start in range(lanes, rows.shape[1], lanes):
        repeat = rows[:, start : start + lanes]
        total[:, : repeat.shape[1]] += repeat
    return tree_sum(total)[:, None]


def rows_step(
    core: CoreView,
    name: str,
    conduct: Conduct,
    formula: RowFormula,
    sources: Mapping[str, Region],
    results: Mapping[str, Result],
    *further: Effect,
    valid: int | None = None,
    rounding: RoundMode = RoundMode.CAST_NONE,
    is_scratch_early: bool = False,
    **options: Any,
) -> Step:
    """The main result comes last. A row has `valid` elements before its padding. The options are `library_step`'s."""
    narrowers = {role: _narrower(core, result.region.dtype, rounding) for role, result in results.items()}
    roles, leader = list(sources), next(iter(results))

    def work_out(registers: Registers, *values: Array) -> Array:
        floats = {role: each.astype(np.float32, copy=False) for role, each in zip(roles, values, strict=True)}
        worked = formula(**floats)
        registers.results = {role: narrow(worked[role]) for role, narrow in narrowers.items()}
        return _fetch(leader, registers)

    effects = []
    for role, result in results.items():
        feeds = [each.split() for each in (result.of_elements, result.of_rows, result.of_columns)]
        read = [each for each in roles if role == leader or any(each in feed for feed in feeds)]
        effects.append(
            Effect(
                result.region,
                [sources[each] for each in read],
                work_out if role == leader else partial(_fetch, role),
                partial(_flow, feeds, read, valid),
                rereads=role != leader,
                uses_registers=True,
            )
        )
    step = library_step(core, name, conduct, *effects, *further, overlaps=[*_overlaps(sources, results)], **options)
    if step.lead is not None and conduct.first is NONE and not conduct.ends_with_barrier:
        # Its first barrier comes before everything, and only its last instructions follow its last.
        early = [each.region for each in results.values() if each.is_early]
        early += [each.dst for each in step.effects if is_scratch_early and each.is_arbitrary and each.dst]
        step.lead = Lead(V, reads=[*sources.values()], writes=early, enclosed=early, after=V)
    return step


def _narrower(core: CoreView, dtype: DType, rounding: RoundMode) -> Callable[[Array], Array]:
    if dtype.itemsize == 4:
        return np.array  # a copy, since the formula may hand back a source
    return clamping_floats(core, dtype, lambda values: narrow_float(values, dtype.numpy, rounding))


def _fetch(role: str, registers: Registers, *_: Array) -> Array:
    values: Array = registers.results.pop(role)
    return values


def _flow(ways: Sequence[list[str]], roles: Sequence[str], valid: int | None, *marks: Array) -> Array:
    (of_elements, of_rows, of_columns), feeds = ways, [np.zeros((1, 1), np.uint8)]
    for role, each in zip(roles, marks, strict=True):
        if role in of_elements:
            feeds.append(each)
        if role in of_rows:
            feeds.append(each[:, :valid].max(axis=1, keepdims=True))
        if role in of_columns:
            feeds.append(each[:, :valid].max(axis=0, keepdims=True))
    return reduce(np.maximum, feeds)


def _overlaps(sources: Mapping[str, Region], results: Mapping[str, Result]) -> Iterator[Violation]:
    for role, result in results.items():
        for other, source in sources.items():
            if not share_bytes(result.region, source):
                continue
            if result.region.low != source.low:
                yield Violation(Kind.OVERLAP, f"its source {other} partly overlaps its result {role}", _OWN_BUFFER)
            elif other in result.works_on.split():
                yield IN_PLACE
            elif other not in result.promised_on.split():
                message = f"its result {role} overwrites its source {other}, which it has yet to read"
                yield Violation(Kind.OVERLAP, message, _OWN_BUFFER)
    main = list(results)[-1]
    for role, other in combinations(results, 2):
        if share_bytes(results[role].region, results[other].region):
            # Kernels pass one spare tensor for the statistics that they do not want.
            severity = Severity.ERROR if other == main else Severity.WARNING
            yield Violation(Kind.OVERLAP, f"its results {role} and {other} overlap", _OWN_BUFFER, severity)
