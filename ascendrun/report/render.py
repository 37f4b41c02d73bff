"""The layout of a finding, in pieces that a terminal can colour."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendrun.report.site import Frame

_CALLERS_SHOWN = 8


class Piece(NamedTuple):
    text: str
    role: str = ""  # kind, message, place, label or aside; none for source text and remarks


def lay_out(
    title: str,
    message: str,
    count: int,
    lines: Sequence[tuple[Sequence[Frame], str]],
    remarks: Sequence[tuple[str, str]],
) -> Iterator[Piece]:
    """Each of `lines` is a call stack and the part that it plays."""
    yield Piece(title, "kind")
    yield Piece(f": {message}", "message")
    if count > 1:
        yield Piece(f" [{count} times]", "aside")
    places, sources = [place_of(stack[0]) for stack, _ in lines], [stack[0].text for stack, _ in lines]
    for place, source, (stack, note) in zip(places, sources, lines, strict=True):
        yield Piece(f"\n  {place.ljust(max(map(len, places))) if source or note else place}", "place")
        if note:
            yield Piece(f"  {source.ljust(max(map(len, sources)))}")
            yield Piece(f"  {note}", "aside")
        elif source:
            yield Piece(f"  {source}")
        yield from _callers(stack[1:])
    for label, remark in remarks:
        yield Piece(f"\n  {label}:", "label")
        yield Piece(f" {remark}")


def _callers(callers: Sequence[Frame]) -> Iterator[Piece]:
    for caller in callers[:_CALLERS_SHOWN]:
        yield Piece("\n    called from ", "aside")
        yield Piece(place_of(caller), "place")
        yield Piece(f"  {caller.text}".rstrip())
    if len(callers) > _CALLERS_SHOWN:
        yield Piece(f"\n    and {len(callers) - _CALLERS_SHOWN} more callers", "aside")


def place_of(frame: Frame) -> str:
    """Relative to the working folder, if the file is inside it."""
    return f"{frame.file.removeprefix(os.path.join(os.getcwd(), ''))}:{frame.line}"
