"""The sites of C++ code: return addresses, which become lines only when a report needs them."""

import os
import re
import sys
import zlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ascendrun.errors import BadInput
from ascendrun.report.site import Frame, Site

_FILES_MARK = "ascendrun: the user's files "
_STACKS_KEPT = 4096


def files_declaration(files: Iterable[str]) -> bytes:
    """C++ that makes a build carry the list of the user's files, by the paths that a symbolizer gives them."""
    paths = b"\0".join(os.fsencode(path) for file in sorted(files) for path in (os.path.abspath(file), file))
    return f'\n__attribute__((used)) static const char ascendrun_files[] = "{_FILES_MARK}{paths.hex()}";\n'.encode()


def line_tables_of(built: Path) -> Path:
    """Apple's linker leaves them out of the program."""
    return built.with_suffix(".dwarf") if sys.platform == "darwin" else built


class Stacks:
    """The sites of one program. It keeps its own copy of the line tables, as another run may evict the build."""

    def __init__(self, files: dict[str, str], tables: bytes) -> None:
        self.files = files
        self.tables = tables
        self._sites: dict[tuple[int, ...], Site] = {}
        self._frames: dict[int, list[Frame]] = {}  # by return address
        self._problem = ""  # why there are no lines
        self.site = lru_cache(_STACKS_KEPT)(self._site)

    @staticmethod
    def of(built: Path) -> "Stacks":
        program = built.read_bytes()
        listed = re.search(f"{_FILES_MARK}([0-9a-f]*)".encode(), program)
        paths = os.fsdecode(bytes.fromhex(listed[1].decode() if listed else "")).split("\0")
        return Stacks(dict(zip(paths[::2], paths[1::2], strict=False)), line_tables_of(built).read_bytes())

    def _site(self, stack: bytes) -> Site:
        """`stack` is what include/ascendrun/stack.h writes."""
        # Each call counts once, or a recursive function would have sites without end.
        offsets = tuple(dict.fromkeys(memoryview(stack).cast("I")))
        if offsets not in self._sites:
            self._sites[offsets] = _NativeSite(self, offsets)
        return self._sites[offsets]

    def frames(self, offsets: tuple[int, ...]) -> tuple[Frame, ...]:
        if not self._problem and not all(offset in self._frames for offset in offsets):
            self._look_up({offset for stack in self._sites for offset in stack} - self._frames.keys())
        if self._problem and offsets:  # the number keeps findings at different stacks apart
            return (Frame(f"<call {zlib.crc32(repr(offsets).encode()):08x} has no line: {self._problem}>", 0),)
        return tuple(frame for offset in offsets for frame in self._frames[offset])

    def _look_up(self, offsets: set[int]) -> None:
        from ascendrun.cpp.toolchain.symbolizer import symbolize

        try:
            # A return address may belong to the next line already.
            found = symbolize(self.tables, [max(offset - 1, 0) for offset in offsets])
        except BadInput as error:
            self._problem = str(error)
            return
        if not (self._frames or any(found)):
            self._problem = "the build has no line tables; take options that strip them, such as -s, out of CXX"
        for offset, frames in zip(offsets, found, strict=True):
            files = [self.files.get(os.path.normpath(frame.file)) for frame in frames]
            self._frames[offset] = [
                frame._replace(file=file) for frame, file in zip(frames, files, strict=True) if file
            ]


class _NativeSite(Site):
    __slots__ = ("_offsets", "_stacks")

    def __init__(self, stacks: Stacks, offsets: tuple[int, ...]) -> None:
        super().__init__()
        self._stacks = stacks
        self._offsets = offsets

    def resolve(self) -> tuple[Frame, ...]:
        return self._stacks.frames(self._offsets)
