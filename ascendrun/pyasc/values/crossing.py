"""The way from pyasc's values to the device and back, which every call takes."""

from collections.abc import Callable, Hashable
from copy import copy
from typing import Any, ClassVar, cast

import numpy as np

from ascendrun.device.declare.c_types import Params
from ascendrun.device.declare.classes import CLASSES, ApiClass
from ascendrun.device.declare.table import Overload
from ascendrun.device.engine.core import running_core
from ascendrun.device.memory.spaces import LocalBuffer
from ascendrun.dtypes import DType
from ascendrun.lang.struct import Struct
from ascendrun.pyasc.values.missing import Missing, refuse
from ascendrun.pyasc.values.scalars import Array, Scalar, at_run_time

_PLAIN = frozenset({int, type(None), DType})


class CoreState:
    """What pyasc's compiler would have settled for the kernel, as one core has met it so far."""

    def __init__(self, inserts_sync: bool | None, is_cube_only: bool) -> None:
        self.is_cube_only = is_cube_only  # its Matmul objects have no server
        self.inserts_sync = inserts_sync  # None leaves it to the first LocalTensorAuto
        self.pipe: Any = None
        self.unrolled: list[int] = []  # the indices of the static_range loops that are running
        self.automatic_buffers: dict[Hashable, tuple[Any, int]] = {}
        self.addressed_types: dict[LocalBuffer, DType] = {}  # of the tensors whose addresses a buffer lists


def core_state() -> CoreState:
    return cast(CoreState, running_core().front_end)


def start_core(inserts_sync: bool | None, is_cube_only: bool) -> None:
    running_core().front_end = CoreState(inserts_sync, is_cube_only)


class Handle:
    """pyasc's face of an object of the device.

    A subclass that `wraps` a device class is the face of its instances. If that class is declared in the table, the
    subclass gets its constructor and each of its methods that it does not define itself.
    """

    __slots__ = ("on_core",)
    on_core: Any  # no library has an attribute of this name, as numpy has `device`
    by_device_class: ClassVar[dict[type, "type[Handle]"]] = {}

    def __init_subclass__(cls, wraps: type | None = None) -> None:
        if wraps is None:
            return
        Handle.by_device_class[wraps] = cls
        if declared := CLASSES.get(wraps.__name__):
            if "__init__" not in vars(cls):
                cls.__init__ = _constructor(wraps)  # type: ignore[method-assign]
            for name, overload, _ in declared.all_methods:
                if not hasattr(cls, name):
                    setattr(cls, name, _method(name, overload))


def _constructor(device_class: type) -> Callable[..., None]:
    def construct(self: Handle, *args: Any, **kwargs: Any) -> None:
        self.on_core = on_device(device_class, *args, **kwargs)

    return construct


def _method(name: str, overload: Overload) -> Callable[..., Any]:
    def method(self: Handle, *args: Any, **kwargs: Any) -> Any:
        result = on_device(getattr(self.on_core, name), *args, **kwargs)
        return None if result is None else lift(result, integer_type(overload))

    return method


def face_of(declared: ApiClass) -> type[Handle]:
    return Handle.by_device_class.get(declared.python) or type(declared.name, (Handle,), {}, wraps=declared.python)


def integer_type(overload: Overload) -> DType | None:
    """Of the call's result."""
    returns = overload.returns
    return overload.faces.pyasc_result or (None if returns is None else (returns.element or returns).width)


def lower(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, Handle):
        return value.on_core
    if isinstance(value, Scalar):
        return value.value
    if isinstance(value, (list, tuple, Array)):
        return [lower(item) for item in value]
    if isinstance(value, Params) and any(isinstance(item, (Scalar, Handle)) for item in vars(value).values()):
        plain = copy(value)  # a field was assigned after it was built
        vars(plain).update({name: lower(item) for name, item in vars(value).items()})
        return plain
    if isinstance(value, Struct) and (tiling := getattr(type(value), "stands_for", None)):
        return tiling(**{name: lower(item) for name, item in vars(value).items()})
    if isinstance(value, Missing):
        refuse(value.__name__)
    return value


def lift(value: Any, integer_type: DType | None = None) -> Any:
    if value is None:
        return None
    face = Handle.by_device_class.get(type(value))
    if face is not None:
        handle = object.__new__(face)
        handle.on_core = value
        return handle
    if isinstance(value, (list, tuple)):
        return tuple(lift(item, integer_type) for item in value)
    if integer_type is not None and isinstance(value, (int, np.integer)):
        return Scalar(value, integer_type)
    return at_run_time(value)


def on_device(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call the device on behalf of the kernel's current line."""
    core = running_core()
    for name in kwargs:
        kwargs[name] = lower(kwargs[name])
    outer, core.site = core.site, core.where()
    try:
        result = function(*map(lower, args), **kwargs)
    finally:
        core.site = outer
    if cast(CoreState, core.front_end).inserts_sync:
        core.observer.barrier(None)
    return result
