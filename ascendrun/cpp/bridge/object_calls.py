"""What the generated classes ask of the device: their objects, and the methods of those."""

from collections.abc import Sequence
from functools import cache, partial
from inspect import signature
from itertools import takewhile
from typing import Any

from ascendrun.cpp.bridge.row_calls import Prepared, as_parameter, as_result
from ascendrun.cpp.bridge.services import Services
from ascendrun.cpp.generate.spelling import row_name
from ascendrun.device.declare.c_types import Passed
from ascendrun.device.declare.classes import CLASSES, Method
from ascendrun.device.declare.table import Overload, load_families
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.report.site import Site


class ObjectCalls(Services):
    def make_object(self, class_name: str, number: int, *sent: Any) -> int:
        load_families(("objects",))
        if class_name not in CLASSES:
            load_families(("matmul",))
        constructor = CLASSES[class_name].constructor
        make = partial(constructor.body, **_keywords(constructor, sent))
        return self._handles.number_for(number, (class_name, *sent), make)

    def enter_scope(self, held: Any, address: int) -> None:
        self._handles.scoped[address] = held

    def leave_scope(self, address: int) -> None:
        """The destructor of a copy has nothing to do."""
        if address in self._handles.scoped:
            self._handles.scoped.pop(address).leave_scope()

    def leave_matmul_server(self) -> None:
        self._core.leave_libraries()

    def starts_in_its_buffer(self, tensor: LocalTensor) -> bool:
        return hasattr(tensor, "origin") and tensor.buffer.start <= tensor.start < tensor.buffer.end

    def prepare_method(self, name: str, site: Site, held: Any, *sent: Any) -> Prepared:
        core, (python_name, overload, absent) = self._core, _method_named(name)
        keywords = _keywords(overload, sent) | dict.fromkeys(absent)
        # Queues are called a dozen times per tile, and positional arguments are much the faster.
        leading = [keywords.pop(each) for each in takewhile(keywords.__contains__, _parameter_names(overload))]
        call = partial(getattr(held, python_name), *leading, **keywords)
        returned = overload.returns.kind if overload.returns else None
        convert = (
            cache(partial(as_result, self._handles)) if returned is Passed.LOCAL else partial(as_result, self._handles)
        )

        def run(_: int, __: int) -> Any:
            core.site = site
            return call()

        def run_and_convert(_: int, __: int) -> Any:
            core.site = site
            return convert(call())

        return run_and_convert if returned in (Passed.LOCAL, Passed.ADDRESS, Passed.OBJECT) else run


def _keywords(overload: Overload, sent: Sequence[Any]) -> dict[str, Any]:
    return {p.name: as_parameter(p.ctype, value) for p, value in zip(overload.params, sent, strict=True)}


@cache
def _parameter_names(overload: Overload) -> list[str]:
    return list(signature(overload.body).parameters)[1:]


@cache
def _method_named(name: str) -> Method:
    declared = CLASSES[name.partition(".")[0]]
    return next(
        each for each in declared.methods if row_name(f"{declared.name}.{each.python_name}", each.overload) == name
    )
