"""What building/checks.inc tells of a core's C++."""

from collections import deque
from typing import Any, NamedTuple

from ascendrun.cpp.bridge.handles import Handles
from ascendrun.cpp.bridge.language_rules import RULES
from ascendrun.cpp.bridge.services import Services
from ascendrun.cpp.bridge.variables import Variables
from ascendrun.device.engine.core import Core
from ascendrun.report.faults import DeviceFault, Violation, overflow
from ascendrun.report.kinds import Kind
from ascendrun.report.site import Site

_WRAPS_KEPT = 16
_SMALL_NEGATIVES = range((1 << 32) - 4096, 1 << 32)  # as an unsigned number holds them
_TILE_REACH = 1 << 20
_WIDEN = "keep offsets in 64 bits, and cast an operand to int64_t before the arithmetic"


class _Wrap(NamedTuple):
    site: Site
    violation: Violation
    whole: int
    kept: int
    reach: int  # how much may be added afterwards, such as a column to the start of its row


class LanguageCalls(Services):
    def __init__(self, core: Core, handles: Handles, variables: Variables) -> None:
        super().__init__(core, handles)
        self._variables = variables
        self._wraps: deque[_Wrap] = deque(maxlen=_WRAPS_KEPT)

    def break_rule(self, rule: str, *facts: Any) -> None:
        if violation := RULES[rule](*facts):
            if violation.kind is Kind.CRASH:
                raise DeviceFault(*violation[:3])
            self._core.violate(violation)

    def read_unset(self, size: int) -> bool:
        return self._variables.read_unset(self._core.where(), size, self._core.violate)

    def write_variable(self, part: int, offset: int) -> None:
        if violation := self._variables.shared_write(part, offset):
            self._core.violate(violation)

    def allocated_bytes(self) -> int:
        return self._core.launch.memory.used_bytes

    def wrap(self, left: int, sign: int, right: int, is_signed: bool) -> None:
        """The sign is `*` or `+`, or `=` where a wider number is narrowed."""
        if max(left, right) in _SMALL_NEGATIVES and chr(sign) != "=":
            return
        symbol, lowest = chr(sign), -(1 << 31) * is_signed
        whole = left * right if symbol == "*" else left + right
        kept = (whole - lowest) % (1 << 32) + lowest
        name = "an offset" if symbol == "=" else f"the offset {left} {symbol} {right}"
        violation = overflow(name, whole, "int32_t" if is_signed else "uint32_t", kept)._replace(help=_WIDEN)
        reach = max(abs(left), abs(right)) if symbol == "*" else _TILE_REACH
        self._wraps.appendleft(_Wrap(self._core.where(), violation, whole, kept, reach))

    def offset_after_wrap(self, base: int, offset: int, width: int) -> None:
        """A wrap is to blame if the offset, without it, would lie in the tensor's allocation too."""
        if allocation := self._core.launch.memory.find(base):
            for wrap in self._wraps:
                if 0 <= (added := offset - wrap.kept) < wrap.reach and (wrap.whole + added) * width < allocation.size:
                    return self._core.observer.violate(wrap.violation, wrap.site)
