"""Other ways to write a call in C++: operators on whole tensors, and forms that the chip's compiler refuses."""

from typing import Any

from ascendrun import dtypes
from ascendrun.cpp.bridge.row_calls import Prepared
from ascendrun.cpp.bridge.services import Services, hot
from ascendrun.device.declare import families
from ascendrun.device.declare.table import Call
from ascendrun.device.memory.tensors import LocalTensor, origin_of
from ascendrun.device.soc import A2
from ascendrun.dtypes import DType
from ascendrun.report.faults import unportable
from ascendrun.report.site import Site

_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "&": "bitwise_and", "|": "bitwise_or"}
_COMPARISONS = {"<": "LT", ">": "GT", "==": "EQ", "<=": "LE", ">=": "GE", "!=": "NE"}


class SpellingCalls(Services):
    @hot
    def operate(self, site: Site, symbol: str, dst: LocalTensor, left: LocalTensor, right: LocalTensor) -> Prepared:
        """`dst = left + right` and its like. A comparison covers its sources, and the others their destination."""
        core, operands = self._core, [origin_of(tensor) for tensor in (dst, left, right)]
        if symbol in "&|" and dst.dtype.bits == 32 and left.dtype is dst.dtype:
            operands = [tensor.reinterpret_cast(dtypes.uint16) for tensor in operands]
        call = families.find(_OPERATORS.get(symbol, "compare"))
        assert isinstance(call, Call)
        modes: Any = families.find("CMPMODE")
        rest = (operands[0].size,) if symbol in _OPERATORS else (modes[_COMPARISONS[symbol]], left.size)

        def run(_: int, __: int) -> None:
            core.site = site
            call(core, *operands, *rest)

        return run

    @hot
    def converted_scalar(self, site: Site, name: str, wanted: DType, given: str) -> Prepared:
        message = f"{name} needs one type, but its tensor is {wanted} and its scalar is {given or 'of a class or enum'}"
        return self._refused_on_a2(site, message, f"cast the scalar, as in static_cast<{wanted.c_name}>(...)")

    @hot
    def surplus_flag(self, site: Site, name: str) -> Prepared:
        message = f"{name} with a count has no template argument isSetMask"
        return self._refused_on_a2(site, message, "leave it out, or use the form with a mask and repeats")

    def _refused_on_a2(self, site: Site, message: str, help: str) -> Prepared:
        """The 950 has further overloads, some of which take any type."""
        pending = [unportable(message, help)] if self._core.soc.arch is A2 else []
        return lambda *_: self._core.observer.violate(pending.pop(), site) if pending else None
