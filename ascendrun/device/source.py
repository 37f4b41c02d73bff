"""Positions in a kernel's source. They are cheap to take and decoded only for a report."""

import os
import sys
from functools import lru_cache
from types import CodeType, FrameType, TracebackType

# A Python call is its code and bytecode offset; a C++ call is its file and line.
Site = tuple[CodeType | str, int]
UNKNOWN_SITE: Site = ("", 0)

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_BUILT_IN_KERNELS = os.path.join(_PACKAGE, "ops", "")


def _is_kernel_code(code: CodeType) -> bool:
    path = code.co_filename
    if path.startswith(_PACKAGE):
        return path.startswith(_BUILT_IN_KERNELS)
    return not path.startswith("<string") and f"{os.sep}numpy{os.sep}" not in path


def calling_site() -> Site:
    """The innermost running call that is not the simulator's own."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if _is_kernel_code(frame.f_code):
            return frame.f_code, frame.f_lasti
        frame = frame.f_back
    return UNKNOWN_SITE


def raising_site(traceback: TracebackType | None) -> Site:
    """The innermost call in a traceback that is not the simulator's own."""
    site = UNKNOWN_SITE
    while traceback is not None:
        if _is_kernel_code(traceback.tb_frame.f_code):
            site = traceback.tb_frame.f_code, traceback.tb_lasti
        traceback = traceback.tb_next
    return site


def file_and_line(site: Site) -> tuple[str, int]:
    where, position = site
    if isinstance(where, str):
        return where, position
    return where.co_filename, _line_at(where, position)


@lru_cache(maxsize=4096)
def _line_at(code: CodeType, offset: int) -> int:
    for start, end, line in code.co_lines():
        if start <= offset < end and line is not None:
            return line
    return code.co_firstlineno


def source_text(file: str, line: int) -> str:
    """The text of a line, or nothing if the file cannot be read."""
    lines = _read_lines(file)
    return lines[line - 1].strip() if 0 < line <= len(lines) else ""


def _read_lines(file: str) -> list[str]:
    try:
        with open(file, "rb") as stream:
            content = stream.read()
    except OSError:
        return []
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("gb18030", errors="replace")
    return text.split("\n")
