"""Preparing a call from C++ to a row of the instruction table."""

import ctypes
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ascendrun.cpp.bridge.handles import Handles
from ascendrun.cpp.generate.spelling import row_name
from ascendrun.device.declare import families
from ascendrun.device.declare.c_types import CType, Passed, fields_of
from ascendrun.device.declare.classes import CLASSES
from ascendrun.device.declare.table import Call, Overload, load_families
from ascendrun.device.engine.core import Core
from ascendrun.device.memory.tensors import GlobalAddress, LocalTensor
from ascendrun.device.objects.tpipe import NO_PIPE
from ascendrun.report.faults import illegal
from ascendrun.report.site import Site

# Runs a call. It gets the two numbers that go beside the message.
Prepared = Callable[[int, int], Any]


def prepare_row(core: Core, handles: Handles, message: bytes, name: str, site: Site, sent: Sequence[Any]) -> Prepared:
    overload = _overload_named(name)
    values = [as_parameter(param.ctype, value) for param, value in zip(overload.params, sent, strict=True)]
    outputs = [index for index, param in enumerate(overload.params) if param.ctype.kind is Passed.OUT]
    null = 0 if overload.returns and overload.returns.kind is Passed.ADDRESS else None

    def run(base: int, _: int) -> Any:
        core.site = site
        action = core.actions.get(message)
        if action is None:
            core.remember(message, action := overload.action(core, values))
        result = action(site, base)
        return null if result is None else as_result(handles, result)

    def run_with_outputs(_: int, __: int) -> None:
        core.site = site
        filled = {index: overload.params[index].ctype.accepts[0]() for index in outputs}
        overload.action(core, [filled.get(index, value) for index, value in enumerate(values)])(site, 0)
        for index, output in filled.items():
            _store(handles, values[index], output)

    return run_with_outputs if outputs else run


def _store(handles: Handles, address: int, output: LocalTensor | list[int]) -> None:
    """An output parameter is a tensor's handle or an array of uint32_t."""
    data = handles.place(output.origin) if isinstance(output, LocalTensor) else array("I", output).tobytes()
    ctypes.memmove(address, data, len(data))


@cache
def _overload_named(name: str) -> Overload:
    load_families(("objects",))  # a few calls are declared with the classes
    call = families.find(name.partition(":")[0])
    assert isinstance(call, Call)
    if not any(row_name(call.python_name, overload) == name for overload in call.overloads):
        load_families()  # another family adds overloads to this call
    return next(overload for overload in call.overloads if row_name(call.python_name, overload) == name)


def as_parameter(ctype: CType, value: Any) -> Any:
    if value is None:
        return None
    if ctype.element is not None:
        return [as_parameter(ctype.element, item) for item in value]
    if ctype.kind is Passed.STRUCT:
        fields = fields_of(ctype.accepts[0]).items()
        return ctype.accepts[0](**{name: as_parameter(c, item) for (name, c), item in zip(fields, value, strict=True)})
    if ctype.kind is Passed.ENUM:
        try:
            return ctype.accepts[0](value)
        except ValueError:
            raise illegal(f"{value} is not a value of {ctype.spelling}") from None
    return float(value) if ctype.kind is Passed.FLOAT else bool(value) if ctype.kind is Passed.BOOL else value


def as_result(handles: Handles, result: Any) -> Any:
    if isinstance(result, LocalTensor):
        return handles.place(result)
    if isinstance(result, GlobalAddress):
        return result.allocation.address + result.offset
    return handles.address_of(result) if type(result).__name__ in CLASSES or result is NO_PIPE else result
