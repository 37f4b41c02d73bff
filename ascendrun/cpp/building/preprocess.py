"""Preprocessing a source for each side whose macros it looks at."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ascendrun.cpp import headers
from ascendrun.cpp.building.cache import stand_ins_folder, write_if_other
from ascendrun.cpp.building.modes import CPU_DEBUG_MACROS, GOOGLE_TEST_FOLDERS, INSTALL_GOOGLE_TEST
from ascendrun.cpp.rewrite.tokens import opened_files
from ascendrun.cpp.sides import CORES, Side, macros_of
from ascendrun.cpp.toolchain.compiler import Compiler
from ascendrun.device.soc import Soc
from ascendrun.errors import BadInput

_MISSING_HEADER = re.compile(r"fatal error: (?:'(.+)' file not found|(.+): No such file or directory)")
_ARCH = "__NPU_ARCH__"
_COMPARED = rf"{_ARCH}[ \t)]*[=!<>]|[=<>][ \t(]*{_ARCH}"
# A condition that has the macro, but does not compare its value.
_ASKS_FOR_THE_SIDE = re.compile(rf"#[ \t]*(?:el)?if(?!.*(?:{_COMPARED})).*{_ARCH}".encode())


class Sources(NamedTuple):
    files: Sequence[Path]
    defines: Sequence[str] = ()  # NAME or NAME=VALUE
    include_folders: Sequence[Path] = ()
    has_host: bool = True  # otherwise all is device code, with a caller of ours
    forced_includes: Sequence[Path] = ()  # read before each file
    libraries: Sequence[str] = ()  # names as for -l, or files
    spare_folders: Sequence[Path] = ()  # they join `include_folders` for a file that lacks a header without them
    cpu_debug: bool = False  # built as for the vendor's CPU mode, where the host too sees the device's macros

    def check(self) -> None:
        for file in self.files:
            if not file.is_file():
                raise BadInput(
                    f"{file} is a folder, not a source file" if file.is_dir() else f"there is no file {file}"
                )
        for folder in self.include_folders:
            if not folder.is_dir():
                raise BadInput(f"-I {folder}: there is no such folder")
        for file in self.forced_includes:
            if not file.is_file():
                raise BadInput(f"--include {file}: there is no such file")
        for define in self.defines:
            if not re.match(r"[A-Za-z_]\w*($|[=(])", define):
                raise BadInput(f"-D {define}: write NAME or NAME=VALUE")


class Preprocessed(NamedTuple):
    """What one side sees of a source. An `#error` may be meant for a side that nothing needs."""

    text: bytes
    failure: str = ""  # the compiler's messages
    without_arch: Callable[[], "Preprocessed"] | None = None  # for a host that was lent __NPU_ARCH__
    written: bytes = b""  # the defines and the user's files, as they are before preprocessing


def preprocess(compiler: Compiler, sources: Sources, file: Path, soc: Soc) -> dict[Side, Preprocessed]:
    """Sides share a run of the preprocessor if they agree on every macro that the files of that run name."""
    runs: list[tuple[dict[str, int], Preprocessed]] = []

    def seen_with(macros: dict[str, int]) -> Preprocessed:
        for others, result in runs:
            if not any(result.failure or name.encode() in result.written for name in macros.keys() ^ others.keys()):
                return result
        runs.append((macros, _run(compiler, sources, file, soc, macros)))
        return runs[-1][1]

    by_side = {side: seen_with(macros_of(side, soc)) for side in CORES}
    if sources.has_host and not sources.cpu_debug:
        macros, written = macros_of(Side.HOST, soc), by_side[Side.VECTOR].written
        if _ARCH.encode() in written and not _ASKS_FOR_THE_SIDE.search(written):
            # The vendor's samples choose host code by chip too, which works in its build for the CPU.
            lent = seen_with({**macros, _ARCH: soc.arch.number})
            by_side[Side.HOST] = lent._replace(without_arch=partial(seen_with, macros))
        else:
            by_side[Side.HOST] = seen_with(macros)
    return by_side


def _written(sources: Sources, file: Path, text: bytes) -> bytes:
    files = [*map(os.fsencode, sources.defines), *map(_content, sorted({str(file), *opened_files(text)}))]
    return re.sub(rb"\\\r?\n", b"", b"\n".join(files))


def _content(file: str) -> bytes:
    with suppress(OSError):  # such as <built-in>
        return b"" if headers.is_own_header(file) else Path(file).read_bytes()
    return b""


def _run(compiler: Compiler, sources: Sources, file: Path, soc: Soc, macros: dict[str, int]) -> Preprocessed:
    """A vendor header that we lack gets a stand-in the first time that any source includes it."""
    stand_ins = stand_ins_folder()
    chip = {"ASCENDRUN_SOC_NAME": f'"{soc.name}"', "ASCENDRUN_ARCH": soc.arch.number}  # for our headers, on every side
    mode = CPU_DEBUG_MACROS if sources.cpu_debug else {}
    arguments = [f"-D{name}={value}" for name, value in {**macros, **chip, **mode}.items()]
    arguments += [f"-D{define}" for define in sources.defines]
    arguments += [f"-I{folder.absolute()}" for folder in (*sources.include_folders, headers.INCLUDE, stand_ins)]
    for forced in (headers.PRELUDE, *sources.forced_includes):
        arguments += ["-include", str(forced.absolute())]
    arguments += ["-E", "-x", "c++", str(file.absolute())]
    supplied = set()
    while True:
        outcome = compiler.run([*compiler.language, *arguments])
        if _mend_stand_ins(stand_ins, outcome.output + os.fsencode(outcome.messages)):
            continue
        if outcome.succeeded:
            return Preprocessed(outcome.output, written=_written(sources, file, outcome.output))
        missing = _MISSING_HEADER.search(outcome.messages)
        header = missing[1] or missing[2] if missing else ""
        text = headers.stand_in_for(header)
        if text is None and header and sources.spare_folders:
            folders = [*sources.include_folders, *sources.spare_folders]
            return _run(compiler, sources._replace(include_folders=folders, spare_folders=()), file, soc, macros)
        if header.startswith(GOOGLE_TEST_FOLDERS) and header.count("/") == 1:
            raise BadInput(f"there is no {header}: {INSTALL_GOOGLE_TEST}")
        if text is None or header in supplied:
            return Preprocessed(b"", outcome.messages or "the preprocessor failed, and gave no reason")
        write_if_other(stand_ins / header, text)
        supplied.add(header)


def _mend_stand_ins(folder: Path, printed: bytes) -> bool:
    """Whether any of those that the preprocessor has read was damaged."""
    names = {os.fsdecode(name) for name in re.findall(rb"/%s/([\w./+-]+)" % folder.name.encode(), printed)}
    texts = {folder / name: headers.stand_in_for(name) for name in names}
    return sum(write_if_other(file, text) for file, text in texts.items() if text is not None) > 0
