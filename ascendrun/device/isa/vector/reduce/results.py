"""Registers in which a reduction or a merge leaves its result for the scalar unit.

Reading one that the last such call did not fill, or filled for another type, is an `undefined` finding. The
registers carry no marks, so a result made from undefined bytes is reported only where it is stored.
"""

from typing import Annotated, Any, TypeVar

import numpy as np

from ascendrun.device.declare.c_types import I64, ScalarT, TypeT, array, scalar
from ascendrun.device.declare.table import FLOATS, Faces, immediate, on
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import V
from ascendrun.device.isa.vector.reduce.tree import bits_type
from ascendrun.device.memory.spaces import poison
from ascendrun.dtypes import DType
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity

Held = TypeVar("Held")
_SUM_SOURCE = "ReduceSum with a count"
_EXTREME_SOURCE = "a reduction to a maximum or minimum"


def read_result(core: Core, held: Held | None, source: str) -> Held | None:
    """The scalar unit reads a register that holds this. If that is nothing, it is a finding."""
    if core.is_cube:  # which runs a mixed kernel's code too, and reads zeros
        return None
    core.observer.read_result(V)
    if held is None:
        core.violate(Violation(Kind.UNDEFINED, "the result register holds no result", f"call {source} first"))
    return held


def _holds(core: Core, held: Any, dtype: DType) -> bool:
    if held.dtype != dtype.numpy:
        message = f"the result register is read as {dtype}, but holds {held.dtype}"
        core.violate(Violation(Kind.UNDEFINED, message, "read it with the type of the reduction"))
    return bool(held.dtype == dtype.numpy)


def _nothing(core: Core, dtype: DType) -> Any:
    return dtype.scalar(0) if core.is_cube else poison(dtype)


@immediate("GetReduceRepeatSumSpr", template="typename T", types=on(FLOATS), older="GetAccVal")
def get_sum(core: Core, dtype: TypeT) -> ScalarT:
    held = read_result(core, core.registers.sum, _SUM_SOURCE)
    return held if held is not None and _holds(core, held, dtype) else _nothing(core, dtype)


@immediate("GetReduceRepeatSumSpr", older="GetAccVal")
def get_sum_bits(core: Core) -> I64:
    held = read_result(core, core.registers.sum, _SUM_SOURCE)
    return 0 if held is None else int.from_bytes(held.tobytes(), "little")


@immediate(
    "GetReduceRepeatMaxMinSpr",
    template="typename T",
    types={"A2": FLOATS, "950": frozenset()},
    older="GetReduceMaxMinCount",
    faces=Faces(cpp_by_reference="void"),
)
def get_extreme(core: Core, dtype: TypeT) -> Annotated[tuple[Any, Any], array(scalar("T"), 2)]:
    """The value and the index, whose bits are an unsigned integer's. C++ takes both by reference."""
    held = read_result(core, core.registers.extremes, _EXTREME_SOURCE)
    if held is None or not _holds(core, held.values, dtype):
        return _nothing(core, dtype), _nothing(core, dtype)
    if not held.is_promised:
        message = "the vendor promises this register only after a reduction over contiguous repeats in normal mode"
        core.violate(Violation(Kind.UNDEFINED, message, "take the result from the reduction's dst", Severity.WARNING))
    best = held.find(held.values)
    return held.values[best], np.asarray(held.places).astype(bits_type(dtype).numpy).view(dtype.numpy)[best]
