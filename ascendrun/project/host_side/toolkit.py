"""What every project's build shares: a copy of our headers, the stand-ins, a precompiled header and a support object.

They lie in one folder of the cache, named by their content, so that no path of the package reaches an object.
"""

import os
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ascendrun.cpp.building import checks
from ascendrun.cpp.building.cache import build_folder, is_cached, scratch_in, stored_as, write_if_other, write_whole
from ascendrun.cpp.headers import INCLUDE
from ascendrun.cpp.toolchain.compiler import Compiler
from ascendrun.errors import BadInput
from ascendrun.project.host_side import stand_ins
from ascendrun.project.host_side.memo import digest

# Unoptimised code builds fastest. The tables give a crash its lines, and a missing return ends in a handler of ours.
OPTIONS = (
    *("-O0", "-gdwarf-4", "-g1", "-fasynchronous-unwind-tables", "-fsanitize=return"),
    *("-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv", "-Wno-narrowing", "-fdiagnostics-color=never"),
)
_SHARED_HEADERS = ("ascendrun/fitting.h", "ascendrun/handlers.h", "ascendrun/stack_limit.h")
_HEADERS = ("op_host/*.h", "tiling/platform/chip_names.h", "tiling/matmul_classes.h", *_SHARED_HEADERS)
_SUPPORT = INCLUDE / "op_host" / "support"
_QUERIES = "library_queries.h"
_SEARCH_PATHS = ("CPATH", "CPLUS_INCLUDE_PATH")


class Toolkit:
    def __init__(self) -> None:
        self.compilers = Compiler.choices()
        compilers = [(each.identity, each.language) for each in self.compilers]
        self.key = repr((compilers, OPTIONS, _headers_digest(), [os.environ.get(name) for name in _SEARCH_PATHS]))
        self.folder = build_folder(f"host toolkit {self.key}")
        self.stand_ins = self.folder / "stand-ins"
        self._prelude = self.folder / "prelude.h"
        self._precompiled = self.folder / "prelude.h.gch"

    def prepare(self) -> None:
        """Before anything is compiled."""
        if not is_cached(self.folder):
            with stored_as(self.folder) as draft:
                for header in _own_headers():
                    (copy := draft / header.relative_to(INCLUDE)).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(header, copy)
                (draft / self._prelude.name).write_text('#include "op_host/precompiled.h"\n')
        if not _is_whole(self._precompiled):
            prelude = ["-x", "c++-header", str(self._prelude)]
            try:
                self._make(self._precompiled, ["-fpch-instantiate-templates", *prelude])
            except BadInput:  # only clang++ has that option
                self._make(self._precompiled, prelude)

    @property
    def with_prelude(self) -> list[str]:
        return ["-include", str(self._prelude)]

    def forget_precompiled(self) -> None:
        """For when the system's headers have changed under it."""
        self._precompiled.unlink(missing_ok=True)

    @property
    def support_object(self) -> Path:
        return self.folder / f"support-{_support_digest()}.o"

    @property
    def has_support_object(self) -> bool:
        return _is_whole(self.support_object)

    def make_support_object(self) -> None:
        source = [f"-I{self.folder / 'op_host'}", "-c", str(_SUPPORT / "support.cpp")]
        self._make(self.support_object, [*self.with_prelude, *source])

    def supply(self, name: str) -> list[Path]:
        """Writes the stand-in for a header of the vendor's. It gives the generated files that this one includes."""
        own = stand_ins.own_header_for(name)
        if own:
            included = f'#include "{self.folder / "op_host" / own}"\n'
            systems = f"#if __has_include_next(<{name}>)\n#include_next <{name}>\n#endif\n"
            write_if_other(self.stand_ins / name, included + systems * name.startswith("nlohmann/"))
        return [self._write_queries()] if own and own.startswith("library_") else []

    def as_installed(self, messages: str) -> str:
        """The compiler's messages, with our headers at their place in the package."""
        return messages.replace(f"{self.folder}/", f"{INCLUDE}/")

    def _write_queries(self) -> Path:
        write_if_other(file := self.folder / _QUERIES, _queries())
        return file

    def _make(self, file: Path, arguments: Sequence[str]) -> None:
        compiler = self.compilers[0]
        with scratch_in(self.folder) as scratch:
            done = compiler.run(
                [*compiler.language, *options_for(compiler), *arguments, "-o", str(scratch / file.name)]
            )
            if not done.succeeded:
                raise BadInput(f"the compiler cannot build the headers for host code\n{done.messages.strip()}")
            write_whole(_seal_of(file, scratch / file.name), "")
            (scratch / file.name).replace(file)


def _seal_of(file: Path, content: Path) -> Path:
    """An empty file whose name vouches for that content. Two runs may each make their own."""
    return file.with_name(f"{file.name}.{digest(str(content))}")


def _is_whole(file: Path) -> bool:
    return file.exists() and _seal_of(file, file).exists()


def options_for(compiler: Compiler) -> list[str]:
    return [*OPTIONS, *checks.checks_of(compiler).options, *compiler.debug_options]


def _own_headers() -> list[Path]:
    return sorted(file for pattern in _HEADERS for file in INCLUDE.glob(pattern))


@cache
def _headers_digest() -> list[str]:
    return [digest(str(file)) for file in (*_own_headers(), stand_ins.__file__, checks.__file__)]


@cache
def _support_digest() -> str:
    return "".join(digest(str(file))[:8] for file in sorted(_SUPPORT.iterdir()))


@cache
def builder_digest() -> list[str]:
    """Of what a finished library depends on besides its objects."""
    return [_support_digest(), *(digest(str(file)) for file in sorted(Path(__file__).parent.glob("*.py")))]


@cache
def _queries() -> str:
    from ascendrun.cpp.generate.source import Generator
    from ascendrun.cpp.generate.types import declare_enum
    from ascendrun.device.declare.table import load_families
    from ascendrun.device.enums import DataFormat
    from ascendrun.device.library.forms.host_queries import QUERIES, TILINGS

    load_families()
    generator = Generator([*QUERIES, *(each.__name__ for each in TILINGS)])
    return "\n".join([declare_enum(DataFormat), *generator.queries()])
