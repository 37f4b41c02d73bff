"""The sites of Python code. They form a tree, so each stack is one object however often it is met."""

import os
import sys
from functools import cache
from types import CodeType, FrameType, TracebackType
from typing import Any

from ascendrun.home import PACKAGE
from ascendrun.report.site import UNKNOWN_SITE, Frame, Site

_OPERATORS = os.path.join(PACKAGE, "ops", "")
_LIBRARIES = (os.path.join(os.path.dirname(os.__file__), ""), "<frozen")
_RESUMABLE = 0x20 | 0x80 | 0x200  # the flags of generators and coroutines, whose caller can change
_FRAMES_KEPT = 64
_ENTRY = -1  # stands for the function itself; as an index it is odd, and instructions lie at even offsets


@cache
def _is_users(path: str) -> bool:
    """The built-in operators count as a user's. The machinery beside them lies in folders that start with `_`."""
    if path.startswith(_OPERATORS):
        return os.sep in path[len(_OPERATORS) :] and not path.startswith(_OPERATORS + "_")
    return not path.startswith((PACKAGE, "<string")) and f"{os.sep}numpy{os.sep}" not in path


class _PythonSite(Site):
    __slots__ = ("_offset", "callees", "caller", "code")

    def __init__(self, code: CodeType, offset: int, caller: "_PythonSite | None") -> None:
        super().__init__()
        self.code = code
        self._offset = offset
        self.caller = caller
        self.callees: dict[int, _Scope] = {}  # by the code's id, as hashing code is slow

    def resolve(self) -> tuple[Frame, ...]:
        frames = []
        site: _PythonSite | None = self
        while site is not None:
            code, offset = site.code, site._offset
            lines = (line for start, end, line in code.co_lines() if start <= offset < end and line is not None)
            frames.append(Frame(code.co_filename, next(lines, code.co_firstlineno), code.co_name))
            site = site.caller
        return tuple(frames)


# The sites in one function as called from one place, by their offset in its bytecode.
_Scope = list[_PythonSite | None]
_OUTERMOST: dict[int, _Scope] = {}


def _scope_of(code: CodeType, caller: _PythonSite | None) -> _Scope:
    callees = _OUTERMOST if caller is None else caller.callees
    scope = callees.get(id(code))
    if scope is None:
        scope = callees[id(code)] = [None] * len(code.co_code)
        scope[_ENTRY] = _PythonSite(code, _ENTRY, caller)
    return scope


def _site_at(scope: _Scope, offset: int) -> _PythonSite:
    site, entry = scope[offset], scope[_ENTRY]
    if site is None:
        assert entry is not None
        site = scope[offset] = _PythonSite(entry.code, offset, entry.caller)
    return site


def _users_frame(frame: FrameType | None) -> FrameType | None:
    while frame is not None and not _is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


class Scopes(dict[FrameType, _Scope]):
    """One core's stack. A frame's callers stay the same while it runs, so only its first call looks further up.

    The calls of a tile loop try `scopes[frame][frame.f_lasti]`, which is None for a new site, before `site_in`.
    """

    __slots__ = ()

    def __missing__(self, frame: FrameType) -> _Scope:
        code = frame.f_code
        caller: Any = frame.f_back
        scope = self.get(caller)
        site: Any = scope and scope[caller.f_lasti]
        if not site:
            caller = _users_frame(caller)
            site = caller and self.site_in(caller)
        scope = (site and site.callees.get(id(code))) or _scope_of(code, site)
        if not code.co_flags & _RESUMABLE:
            if len(self) >= _FRAMES_KEPT:
                self.clear()
            self[frame] = scope
        return scope

    def site_in(self, frame: FrameType) -> _PythonSite:
        """The running call of a frame of the user's."""
        return _site_at(self[frame], frame.f_lasti)

    def current(self) -> Site:
        """The innermost running call that is not the simulator's own."""
        frame = _users_frame(sys._getframe(2))
        return UNKNOWN_SITE if frame is None else self.site_in(frame)


def _site_of(stack: list[tuple[CodeType, int]]) -> Site:
    """`stack` goes inwards."""
    site = None
    for code, offset in stack:
        site = _site_at(_scope_of(code, site), offset)
    return site or UNKNOWN_SITE


def calling_site() -> Site:
    """The running call of a host program. Its callers end where a library, such as pytest, called the program."""
    stack: list[tuple[CodeType, int]] = []
    frame = _users_frame(sys._getframe(1))
    while frame is not None and not (stack and _is_library(frame.f_code.co_filename)):
        stack.append((frame.f_code, frame.f_lasti))
        frame = _users_frame(frame.f_back)
    return _site_of(stack[::-1])


def running_site(frame: FrameType | None, outermost: CodeType) -> Site:
    """Where a thread is in the user's own code, below the call of `outermost`."""
    stack = []
    while frame is not None and frame.f_code is not outermost:
        path = frame.f_code.co_filename
        if _is_users(path) and (path.startswith(_OPERATORS) or not _is_library(path)):
            stack.append((frame.f_code, frame.f_lasti))
        frame = frame.f_back
    return _site_of(stack[::-1])


def _is_library(path: str) -> bool:
    return path.startswith(_LIBRARIES) or f"-packages{os.sep}" in path


def raising_site(traceback: TracebackType | None) -> Site:
    """The innermost call in a traceback that is not the simulator's own."""
    stack = []
    while traceback is not None:
        if _is_users(traceback.tb_frame.f_code.co_filename):
            stack.append((traceback.tb_frame.f_code, traceback.tb_lasti))
        traceback = traceback.tb_next
    return _site_of(stack)


def site_of_function(code: CodeType) -> Site:
    return _site_of([(code, _ENTRY)])
