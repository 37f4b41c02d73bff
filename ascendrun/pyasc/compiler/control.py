"""What rewritten kernels call where pyasc's control flow differs from Python's."""

import builtins
import inspect
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

from ascendrun.device.running import is_in_kernel
from ascendrun.dtypes import bool_, int32
from ascendrun.pyasc.values.crossing import core_state
from ascendrun.pyasc.values.scalars import Scalar, number, warn
from ascendrun.pyasc.values.scalars import at_run_time as at_run_time
from ascendrun.report.faults import DeviceFault
from ascendrun.report.kinds import Kind

_Value = TypeVar("_Value")
ALWAYS = Scalar(True, bool_)  # stands for the condition of a `while`, which pyasc never decides itself


class ConstExpr(Generic[_Value]):
    """As an annotation, an argument that stays a Python value. As a value, the same as what it holds."""

    def __new__(cls, value: _Value) -> Any:
        return unwrap(value) if is_in_kernel() else super().__new__(cls)

    def __init__(self, value: _Value) -> None:
        self.value: _Value = unwrap(value)

    @staticmethod
    def unwrap(value: Any) -> Any:
        return value.value if isinstance(value, ConstExpr) else value

    def __str__(self) -> str:
        return str(self.value)


unwrap = ConstExpr.unwrap


class Range:
    """A loop of the compiled kernel: `for (int32_t i = start; i < stop; i += step)`."""

    def __init__(self, *bounds: Any) -> None:
        self._indices = builtins.range(*[number(bound, int32).value for bound in bounds])

    def __iter__(self) -> Iterator[Scalar]:
        indices = self._indices
        if indices.step > 0:
            return (Scalar(index, int32) for index in indices)
        if indices.start < indices.stop:
            raise DeviceFault(
                Kind.CRASH, f"pyasc loops while i < {indices.stop}, so a step of {indices.step} runs away"
            )
        if indices:
            warn("pyasc loops while i < stop, so this loop never runs", "count upwards, or use asc.static_range")
        return iter(())


class StaticRange:
    """A loop that pyasc unrolls. Its index is a constant."""

    def __init__(self, *bounds: int) -> None:
        if any(isinstance(bound, Scalar) for bound in bounds):
            warn("pyasc does not compile a static_range with run-time bounds", "use range")
        self._indices = builtins.range(*bounds)

    def __iter__(self) -> Iterator[int]:
        unrolled = core_state().unrolled
        for index in self._indices:
            unrolled.append(index)
            try:
                yield index
            finally:
                unrolled.pop()


class _Once(StaticRange):
    def __init__(self, context: Any) -> None:
        self._context = context

    def __iter__(self) -> Iterator[Any]:
        with self._context as value:
            yield value


class _Turns(Range):
    def __init__(self, counts: Iterator[Any]) -> None:
        self._counts = counts

    def __iter__(self) -> Iterator[Scalar]:
        return self._counts


def entered(context: Any) -> Range | StaticRange:
    """What a `with` loops over."""
    return _Turns(context) if inspect.isgenerator(context) else _Once(context)


def loop(values: Iterable[Any]) -> Iterable[Any]:
    if isinstance(values, builtins.range):
        return Range(values.start, values.stop, values.step)
    if not isinstance(values, (Range, StaticRange)):
        warn(f"pyasc does not compile a loop over a {type(values).__name__}", "loop over range or asc.static_range")
    return values


def is_decided_at_run_time(subject: Any) -> bool:
    """Of the condition of an `if`, or of what a `for` loops over."""
    return isinstance(subject, (Scalar, Range))


def note_return(*enclosing: Any) -> None:
    if any(map(is_decided_at_run_time, enclosing)):
        warn("pyasc does not compile a return inside a run-time branch or loop", "put the rest under an if")


def both(left: Any, right: Any) -> Any:
    return Scalar(bool(left) and bool(right), bool_) if _any_scalar(left, right) else left and right


def either(left: Any, right: Any) -> Any:
    return Scalar(bool(left) or bool(right), bool_) if _any_scalar(left, right) else left or right


def negation(value: Any) -> Any:
    return Scalar(not value, bool_) if isinstance(value, Scalar) else not value


def _any_scalar(left: Any, right: Any) -> bool:
    return isinstance(left, Scalar) or isinstance(right, Scalar)


def constant_condition(test: Any) -> Any:
    if isinstance(test, Scalar):
        warn("pyasc does not compile an assertion on a run-time value", "call asc.trap under an if")
    return test


def static_assert(test: Any, message: str | None = None) -> None:
    if not constant_condition(unwrap(test)):
        raise AssertionError(message or "a static assertion failed")
