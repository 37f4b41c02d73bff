"""What a loaded program needs in order to call back into Python. It mirrors include/ascendrun/link.h."""

import ctypes
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from ascendrun.report.site import UNKNOWN_SITE, Frame, Site

_FUNCTIONS = (
    *("PyBytes_FromStringAndSize", "PyLong_FromLongLong", "PyObject_GetItem", "PyObject_CallFunctionObjArgs"),
    *("Py_DecRef", "PyLong_AsUnsignedLongLongMask", "PyFloat_AsDouble", "PyBytes_AsString"),
    *("PyGILState_Ensure", "PyGILState_Release"),
)


class LastSite(ctypes.Structure):
    """The last call that the program made. It lies in shared memory, so a parent can read it after a crash."""

    _fields_ = (("line", ctypes.c_int64), ("file", ctypes.c_char * 4096))

    @staticmethod
    def shared() -> "LastSite":
        return LastSite.from_buffer(mmap.mmap(-1, ctypes.sizeof(LastSite)))

    def start_recording(self) -> None:
        """In the child, before each job. A crash must not be blamed on a line of the job before."""
        ctypes.memset(ctypes.addressof(self), 0, ctypes.sizeof(self))
        record_sites_in(self)

    @property
    def site(self) -> Site:
        return Site(Frame(os.fsdecode(self.file), self.line)) if self.line else UNKNOWN_SITE


class _Link(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in _FUNCTIONS),
        ("host_calls", ctypes.c_void_p),
        ("last_site", ctypes.POINTER(LastSite)),
    )


@cache
def _process_link() -> _Link:
    """The loader shares a program between all who open it, so there is one link for the process."""
    link = _Link(*(ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p) for name in _FUNCTIONS))
    link.last_site = ctypes.pointer(LastSite())
    return link


def record_sites_in(last_site: LastSite) -> None:
    _process_link().last_site = ctypes.pointer(last_site)


@contextmanager
def linked_to(host_calls: object) -> Iterator[None]:
    """Send the host calls of loaded programs to this object."""
    link = _process_link()
    os.environ["ASCENDRUN_LINK"] = str(ctypes.addressof(link))
    outer, link.host_calls = link.host_calls, id(host_calls)
    try:
        yield
    finally:
        link.host_calls = outer
