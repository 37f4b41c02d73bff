"""The sites of C++ code: return addresses, which become lines only when a report needs them."""

import os
import sys
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from ascendrun.cpp.product import Product
from ascendrun.errors import BadInput
from ascendrun.report.site import Frame, Site

_STACKS_KEPT = 4096
_PART_BYTES = 1 << 28  # as in include/ascendrun/stack.h


def part_declaration(number: int) -> bytes:
    """C++ that tells a shared object which of its program's it is, so that their offsets stay apart."""
    return f"\nconst uint32_t ascendrun::part = {number};\n".encode()


def line_tables_of(built: Path) -> Path:
    """Apple's linker leaves them out of the program."""
    return built.with_suffix(".dwarf") if sys.platform == "darwin" else built


class Stacks:
    """The sites of one program. It keeps its own copy of the line tables, as another run may evict the build."""

    def __init__(self, files: dict[str, str], tables: Sequence[bytes]) -> None:
        self.files = files
        self.tables = tables  # of each part
        self._sites: dict[tuple[int, ...], Site] = {}
        self._frames: dict[int, list[Frame]] = {}  # by return address
        self._problem = ""  # why there are no lines
        self.site = lru_cache(_STACKS_KEPT)(self._site)

    @staticmethod
    def of(product: Product) -> "Stacks":
        """A symbolizer may give a file by its absolute path."""
        files = {os.path.abspath(file): file for file in product.files}
        return Stacks(files, [line_tables_of(built).read_bytes() for built in product.objects])

    def _site(self, stack: bytes) -> Site:
        """`stack` is what include/ascendrun/stack.h writes."""
        # Each call counts once, or a recursive function would have sites without end.
        offsets = tuple(dict.fromkeys(memoryview(stack).cast("I")))
        if offsets not in self._sites:
            self._sites[offsets] = _NativeSite(self, offsets)
        return self._sites[offsets]

    def frames(self, offsets: tuple[int, ...]) -> tuple[Frame, ...]:
        if not self._problem and not all(offset in self._frames for offset in offsets):
            unknown = {offset for stack in self._sites for offset in stack} - self._frames.keys()
            for part, within in groupby(sorted(unknown), self._part_of):
                self._look_up(part, [*within])
        if self._problem and offsets:  # the number keeps findings at different stacks apart
            return (Frame(f"<call {zlib.crc32(repr(offsets).encode()):08x} has no line: {self._problem}>", 0),)
        return tuple(frame for offset in offsets for frame in self._frames[offset])

    def _part_of(self, offset: int) -> int:
        """A return address in a library may lie beyond every part. Then it has no line."""
        return min(offset // _PART_BYTES, len(self.tables) - 1)

    def _look_up(self, part: int, offsets: Sequence[int]) -> None:
        from ascendrun.cpp.toolchain.symbolizer import symbolize

        try:
            # A return address may belong to the next line already.
            found = symbolize(self.tables[part], [max(offset - part * _PART_BYTES - 1, 0) for offset in offsets])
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
