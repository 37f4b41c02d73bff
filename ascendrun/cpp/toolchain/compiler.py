"""Finding and running the system's C++ compiler."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from ascendrun.errors import BadInput
from ascendrun.runtime.isolate import Completed, run_command

_INSTALL = "install g++ or clang++ (apt install g++, dnf install gcc-c++ or xcode-select --install)"
_STANDARD = re.compile(r"--?std=(?:c|gnu)\+\+(?:17|1z|2\w)")  # those that our headers compile under


class Compiler:
    is_debugging: ClassVar[bool] = False  # set while builds are for a debugger

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command

    @staticmethod
    def choices() -> list["Compiler"]:
        """The one that CXX names. Otherwise clang++ comes first, as the vendor's compiler is built on it."""
        try:
            chosen = shlex.split(os.environ.get("CXX", ""))
        except ValueError as error:
            raise BadInput(f"CXX is not a command: {error}") from None
        if shutil.which(os.environ.get("CXX", "")):  # a path with spaces
            chosen = [os.environ["CXX"]]
        for names in [chosen[:1]] if chosen else [["clang++", "g++"], ["c++"]]:
            if paths := [path for name in names if (path := shutil.which(name))]:
                return [Compiler([path, *chosen[1:]]) for path in paths]
        problem = f"CXX names {chosen[0]}, which was not found" if chosen else "no C++ compiler was found"
        raise BadInput(f"{problem}; {_INSTALL}, or set CXX to one")

    @property
    def language(self) -> list[str]:
        """The options that every step of a build takes."""
        standard = [] if any(map(_STANDARD.fullmatch, self._command)) else ["-std=gnu++17"]
        return [*standard, "-w", "-fPIC", "-pthread", "-fsigned-char"]

    @property
    def identity(self) -> str:
        """Changes when the compiler or its options do."""
        programs = [os.stat(path) for word in self._command if (path := shutil.which(word))]
        stamps = [(each.st_ino, each.st_size, each.st_mtime_ns) for each in programs]
        return repr((self._command, stamps, self.is_debugging))

    @cached_property
    def debug_options(self) -> list[str]:
        """The last ones for each object. clang++ would leave out the members of a type that only tensors hold."""
        if not self.is_debugging:
            return []
        is_clang = self.run(["-fstandalone-debug", "-E", "-x", "c++", os.devnull]).succeeded
        return ["-g2", *["-fstandalone-debug"] * is_clang]

    def run(self, arguments: Sequence[str]) -> Completed:
        return run_command([*self._command, *arguments])

    def find_tool(self, name: str) -> str | None:
        """A toolchain may keep its tools off the path."""
        return shutil.which(name) or shutil.which(os.fsdecode(self.run([f"-print-prog-name={name}"]).output).strip())
