"""Positions in a program. A position is a whole call stack, cheap to take and decoded only for a report."""

from typing import NamedTuple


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
