"""Python functions for the rows of the instruction table."""

from collections.abc import Callable, Hashable
from enum import Enum
from sys import _getframe
from typing import Any

from greenlet import getcurrent

from ascendrun.device.isa.parameters import freeze_all
from ascendrun.device.isa.table import Call
from ascendrun.device.running import running_core
from ascendrun.device.tensors import GlobalTensor, LocalTensor
from ascendrun.report.site import Site

_current: Callable[[], Any] = getcurrent


def python_function(call: Call) -> Callable[..., Any]:
    """Tile loops repeat the same arguments, so these find their decoded step by the arguments alone."""

    def function(*args: Any, **kwargs: Any) -> Any:
        frame = _getframe(1)
        try:
            core = _current().core
            step = core.steps.get((call, args))
        except (AttributeError, TypeError):  # outside a kernel, or a struct or list among the arguments
            step = None
        if step is None or kwargs:
            return _bind_and_run(call, args, kwargs, running_core().scopes[frame][frame.f_lasti], (call, args), args)
        announce, run, mask = step.announce, step.run, step.mask_after
        announce(core.scopes[frame][frame.f_lasti], 0)
        run(0)
        if mask is not None:
            core.mask = mask
        return None

    def data_copy(dst: Any, src: Any, count: Any = None, *more: Any, **kwargs: Any) -> None:
        frame = _getframe(1)
        try:
            core = _current().core
            step = core.steps[dst.origin, src.origin, count]
        except (AttributeError, KeyError, TypeError):
            pass
        else:
            announce, run, base = step.announce, step.run, dst.base or src.base
            announce(core.scopes[frame][frame.f_lasti], base)
            run(base)
            return
        args = (dst, src) if count is None else (dst, src, count, *more)
        key = (getattr(dst, "origin", None), getattr(src, "origin", None), count) if type(count) is int else None
        _bind_and_run(call, args, kwargs, running_core().scopes[frame][frame.f_lasti], key, args[2:])

    function.__name__ = function.__qualname__ = call.python_name
    return data_copy if call.name == "DataCopy" else function


def _bind_and_run(
    call: Call,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    site: Site,
    key: Hashable,
    in_key: tuple[Any, ...],
) -> Any:
    core = running_core()
    # With a struct or a zero among them, the arguments' values still find the step without being bound.
    by_value = None if kwargs else (call, core.mask, freeze_all(args), *map(type, args))
    step = core.steps.get(by_value)
    if step is None:
        overload, values = call.bind(args, kwargs)
        if kwargs or not overload.decodes:
            return overload.invoke(core, values, site)
        step = overload.step_for(core, values)
        if not core.decoding_saw_data:
            core.remember(key if key is not None and all(map(_is_own_key, in_key)) else by_value, step)
    for arg in args:
        if isinstance(arg, GlobalTensor):
            return core.execute(step, site, arg.base)
    return core.execute(step, site, 0)


def _is_own_key(value: Any) -> bool:
    """Whether everything equal to the value decodes alike, now and later.

    Zero does not: it equals -0.0, and as False it makes a call read the mask register. Nor does NaN.
    """
    if type(value) is LocalTensor:
        return value.origin is value
    return isinstance(value, Enum) or (type(value) in (int, float) and (value < 0 or value > 0))
