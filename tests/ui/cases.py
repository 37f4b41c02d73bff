"""The faulty programs of this folder, and what their paths and comments say about them."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parent
# Folders of programs that are turned away, with the command's exit code and the library's exception.
REFUSALS = {"bad-input": ("exit 2", "raises BadInput"), "unsupported": ("exit 4", "raises Unsupported")}
FOUND = ("exit 3", "raises LaunchFailed")
COMPILERS = ("g++", "clang++")


class Case(NamedTuple):
    path: Path

    def __str__(self):
        return self.path.relative_to(FOLDER).as_posix()

    @property
    def identifier(self):
        return re.sub(r"\W", "_", str(self))

    @property
    def kind(self):
        return self.path.parent.name

    @property
    def text(self):
        return self.path.read_text("utf-8")

    @property
    def language(self):
        if self.path.suffix == ".asc":
            return "c++"
        return "pyasc" if re.search(r"^import asc$", self.text, re.MULTILINE) else "lang"

    @property
    def ending(self):
        command, library = REFUSALS.get(self.kind, FOUND)
        return library if self.language == "lang" else command

    @property
    def guilty_lines(self):
        lines = enumerate(self.text.splitlines(), 1)
        return {number for number, line in lines if re.search(r"(//|#) here$", line)}

    @property
    def options(self):
        found = re.search(r"^(?://|#) options: (.+)", self.text, re.MULTILINE)
        return tuple(shlex.split(found[1])) if found else ()

    @property
    def fails_to_build(self):
        return self.language == "c++" and "// Does not build." in self.text

    def expected_file(self, compiler=None):
        """Compilers word their own errors. Any other report is the same for all of them."""
        suffix = f".{compiler}.stderr" if self.fails_to_build and self.kind == "bad-input" else ".stderr"
        return self.path.with_name(self.path.name + suffix)


CASES = [Case(path) for path in sorted(FOLDER.glob("*/*")) if path.suffix in (".asc", ".py")]


def written_in(*languages):
    return [case for case in CASES if case.language in languages]
