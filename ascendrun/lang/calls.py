"""Python functions for the rows of the instruction table.

Each does what `Call.run` does. Tile loops repeat the same tensors and numbers, which are their own key, so these
first look for the call's action under the arguments as they are.
"""

from collections.abc import Callable
from sys import _getframe
from typing import Any

from greenlet import getcurrent

from ascendrun.device.declare.table import Call
from ascendrun.device.engine.core import running_core
from ascendrun.device.memory.tensors import GlobalTensor

_current: Callable[[], Any] = getcurrent
_ABSENT = object()


def python_function(call: Call, run: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """`run` replaces `call.run`, for a language whose arguments may need converting."""
    run, key_start = run or call.run, (call,)

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            core = _current().core
        except AttributeError:
            core = running_core()
        site = core.site or core.scopes[frame := _getframe(1)][frame.f_lasti] or core.scopes.site_in(frame)
        try:
            entry = None if kwargs else core.actions.get(key_start + args)
        except TypeError:  # a struct or a list is among them
            entry = None
        if entry:
            action, types, _ = entry
            for index, wanted in types:
                if type(args[index]) is not wanted:
                    break
            else:
                return action(site, 0)
        return run(core, site, args, kwargs)

    def copy(to: Any = _ABSENT, source: Any = _ABSENT, count: Any = _ABSENT, /, *more: Any, **kwargs: Any) -> Any:
        """A global tensor is a new object for each tile, so it is known by its origin."""
        try:
            core = _current().core
        except AttributeError:
            core = running_core()
        site = core.site or core.scopes[frame := _getframe(1)][frame.f_lasti] or core.scopes.site_in(frame)
        if type(count) is int and not (more or kwargs):
            try:
                # Apart, since Python is slow to read an attribute where the object's type keeps changing.
                if type(to) is GlobalTensor:
                    action, base = core.actions[call, to.origin, source.origin, count][0], to.base
                else:
                    action, base = core.actions[call, to.origin, source.origin, count][0], source.base
            except (AttributeError, KeyError):
                pass
            else:
                return action(site, base)
        if count is _ABSENT:
            return run(core, site, tuple(each for each in (to, source) if each is not _ABSENT), kwargs)
        return run(core, site, (to, source, count, *more), kwargs)

    chosen = copy if call.name in ("DataCopy", "DataCopyPad") else function
    chosen.__name__ = chosen.__qualname__ = call.python_name
    return chosen
