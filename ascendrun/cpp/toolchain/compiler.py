"""Finding and running the system's C++ compiler."""

import os
import shlex
import shutil
from collections.abc import Sequence

from ascendrun.errors import BadInput
from ascendrun.runtime.isolate import Completed, run_command

_USUAL_NAMES = ("g++", "clang++", "c++")
_INSTALL = "install g++ or clang++ (apt install g++, dnf install gcc-c++ or xcode-select --install)"


class Compiler:
    def __init__(self) -> None:
        try:
            chosen = shlex.split(os.environ.get("CXX", ""))
        except ValueError as error:
            raise BadInput(f"CXX is not a command: {error}") from None
        if shutil.which(os.environ.get("CXX", "")):  # a path with spaces
            chosen = [os.environ["CXX"]]
        path = next(filter(None, map(shutil.which, chosen[:1] or _USUAL_NAMES)), None)
        if path is None:
            problem = f"CXX names {chosen[0]}, which was not found" if chosen else "no C++ compiler was found"
            raise BadInput(f"{problem}; {_INSTALL}, or set CXX to one")
        self._command = [path, *chosen[1:]]

    @property
    def identity(self) -> str:
        """Changes when the compiler or its options do."""
        programs = [os.stat(path) for word in self._command if (path := shutil.which(word))]
        return repr((self._command, [(each.st_ino, each.st_size, each.st_mtime_ns) for each in programs]))

    def run(self, arguments: Sequence[str]) -> Completed:
        return run_command([*self._command, *arguments])
