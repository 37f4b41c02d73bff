"""The shapes of element-wise library rows. Without a count, a call works on all of its first source."""

from collections.abc import Sequence
from typing import Any

from ascendrun.device.declare.c_types import LocalT
from ascendrun.device.declare.table import FLOATS, Types, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.library.forms.call import Count, TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import ByType
from ascendrun.device.library.forms.precision import Formula
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.steps.step import Effect, Step
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind

ANY_FLOAT = on(FLOATS)
ALL_FORMS = ("temp_buffer", "count")
COUNTED_FORMS = ("temp_buffer",)


def map_step(
    core: CoreView,
    name: str,
    formula: Formula,
    dst: LocalTensor,
    sources: Sequence[LocalTensor],
    count: int | None,
    temp_buffer: LocalTensor | None,
    conducts: ByType,
    is_reuse_source: bool = False,
    **options: Any,
) -> Step:
    """`dst = formula(*sources)`, element by element. The options are those of `library_step`."""
    in_ub(dst=dst, **{f"src{i}" if len(sources) > 1 else "src": source for i, source in enumerate(sources)})
    count = sources[0].size if count is None else count
    type_size, regions = sources[0].dtype.itemsize, [source.span(count) for source in sources]
    conduct = conducts.of(type_size, is_reuse_source)
    return library_step(
        core,
        name,
        conduct,
        Effect(dst.span(count), regions, formula.on(core, dst.dtype), is_bytewise=formula.is_bytewise),
        temp_buffer=temp_buffer,
        use=conduct.slots.use(count),
        spoiled=regions if conducts.spoils_source(type_size, is_reuse_source) else (),
        **options,
    )


def unary(
    name: str,
    formula: Formula,
    conducts: ByType,
    *,
    optional: Sequence[str] = ALL_FORMS,
    without: Sequence[str] = (),
    count_grain: int = 1,
) -> None:
    """It works on a multiple of `count_grain` elements."""

    @library_call(name, optional=optional, without=without, types=ANY_FLOAT)
    def decode(
        core: CoreView, dst: LocalT, src: LocalT, temp_buffer: TempBuffer, count: Count, is_reuse_source: bool = False
    ) -> Step:
        count = round_up(src.size if count is None else count, count_grain)
        return map_step(core, name, formula, dst, [src], count, temp_buffer, conducts, is_reuse_source)


def binary(
    name: str,
    formula: Formula,
    conducts: ByType,
    types: Types = ANY_FLOAT,
    *,
    optional: Sequence[str] = ALL_FORMS,
    same_size: bool = False,
    python: str = "",
) -> None:
    """With `same_size`, the forms without a count need two sources of one size."""

    @library_call(name, optional=optional, types=types, python=python)
    def decode(
        core: CoreView,
        dst: LocalT,
        src0: LocalT,
        src1: LocalT,
        temp_buffer: TempBuffer,
        count: Count,
        is_reuse_source: bool = False,
    ) -> Step:
        violations = []
        if same_size and count is None and src0.size != src1.size:
            message = f"{name} has no count, and its sources hold {src0.size:,} and {src1.size:,} elements"
            violations.append(Violation(Kind.ILLEGAL_OPERAND, message, "pass a count, or sources of one size"))
        return map_step(core, name, formula, dst, [src0, src1], count, temp_buffer, conducts, violations=violations)
