"""Positions in a program. A position is a whole call stack, cheap to take and decoded only for a report."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_ENCODINGS = ["utf_8", "gb18030", "latin_1"]
_UNREACHED = 9  # a threshold: code is no prose, so its untidiness and its language say nothing of its encoding


class Frame(NamedTuple):
    """One line of a call stack."""

    file: str
    line: int
    function: str = ""  # that the line lies in

    @property
    def text(self) -> str:
        return source_text(self.file, self.line)


class Site:
    """A call, and the calls that led to it. Each language makes one object per stack, so sites compare by identity."""

    __slots__ = ("_frames",)

    def __init__(self, *frames: Frame) -> None:
        self._frames = frames

    def resolve(self) -> tuple[Frame, ...]:
        """For a site that was made without its frames. It is asked when they are first needed."""
        return ()

    @property
    def frames(self) -> tuple[Frame, ...]:
        """From the call outwards, in the user's code only. Empty if the position is not known."""
        self._frames = self._frames or self.resolve()
        return self._frames

    @property
    def innermost(self) -> Frame:
        return self.frames[0] if self.frames else Frame("", 0)


UNKNOWN_SITE = Site()


def source_text(file: str, line: int) -> str:
    """The text of a line, or nothing if the file cannot be read."""
    try:
        lines = _lines_of(Path(file).read_bytes())
    except OSError:
        return ""
    return lines[line - 1].strip() if 0 < line <= len(lines) else ""


@lru_cache(maxsize=16)
def _lines_of(content: bytes) -> list[str]:
    from charset_normalizer import from_bytes

    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=_UNREACHED, language_threshold=_UNREACHED)
    return re.split(r"\r\n?|\n", str(readings.best()))
