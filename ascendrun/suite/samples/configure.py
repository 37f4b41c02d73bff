"""What a sample's CMake file would build for some `-D` settings. Its conditions are followed, and nothing is run."""

import glob
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ascendrun.project.cmake import calls_in, read_source
from ascendrun.project.layout import SOURCE_SUFFIXES
from ascendrun.suite.samples.conditions import generated, holds

CHIP = "CMAKE_ASC_ARCHITECTURES"

_VARIABLE = re.compile(r"\$\{([\w.-]+)\}")
_SCOPES = ("PRIVATE", "PUBLIC", "INTERFACE", "SYSTEM", "BEFORE", "AFTER")
_LIBRARIES = ("add_library", "ascendc_library", "ascendc_fatbin_library")
_DEFINITIONS = ("compile_definitions", "compile_options", "definitions")
_LIBRARY_MACROS = ("_GLIBCXX", "_FORTIFY")  # they would set the program apart from the C++ library that loads it
_DEEPEST_INCLUDE = 8


class Target(NamedTuple):
    is_program: bool
    sources: list[Path]
    flags: list[str]  # -D, -I and the compiler's others


class _Branch(NamedTuple):
    is_taken: bool
    was_taken: bool  # it, or an earlier one of its `if`
    asked: frozenset[str]  # the words of those conditions


class Configuration:
    def __init__(self, folder: Path, settings: Mapping[str, str]) -> None:
        """`settings` include CHIP."""
        self.targets: dict[str, Target] = {}
        self.choices: dict[str, str] = {}  # the description of each cache variable
        self.refusal = ""  # why it does not build with these settings
        self.variables = dict(settings)
        self._folder, self._settings = folder, settings
        self._flags: list[str] = []
        self._branches: list[_Branch] = []
        for name in ("CMAKE_SOURCE_DIR", "CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR", "PROJECT_SOURCE_DIR"):
            self.variables[name] = str(folder)
        self._read(folder / "CMakeLists.txt", _DEEPEST_INCLUDE)
        if settings[CHIP] not in (chip := self.variables[CHIP]):
            self.refusal = self.refusal or f"it sets {CHIP} to {chip}"

    def parts_of(self, program: str | None) -> Target:
        """The program with all libraries, as one build."""
        parts = [target for name, target in self.targets.items() if name == program or not target.is_program]
        sources = dict.fromkeys(source for part in parts for source in part.sources)
        return Target(True, list(sources), [*dict.fromkeys([*self._flags, *(f for part in parts for f in part.flags)])])

    def _read(self, file: Path, depth: int) -> None:
        for name, written in calls_in(read_source(file) if depth and file.is_file() else ""):
            name = name.lower()
            words = [_VARIABLE.sub(lambda found: self.variables.get(found[1], ""), word) for word in written]
            if name in ("if", "elseif", "else", "endif", "function", "endfunction", "macro", "endmacro"):
                self._branch(name, words, frozenset(re.findall(r"\w+", " ".join(written))))
            elif words and all(branch.is_taken for branch in self._branches):
                if name == "include":
                    self._read(self._folder / words[0], depth - 1)
                else:
                    self._set(name, words[0], words[1:])
                    self._build(name, [item for word in words for item in word.split(";") if item])

    def _branch(self, name: str, words: Sequence[str], asked: frozenset[str]) -> None:
        closes = name.startswith(("else", "end")) and self._branches
        before = self._branches.pop() if closes else _Branch(False, False, frozenset())
        if not name.startswith("end"):
            is_taken = not before.was_taken and (name == "else" or ("if" in name and holds(words, self.variables)))
            self._branches.append(_Branch(is_taken, is_taken or before.was_taken, asked | before.asked))

    def _set(self, name: str, first: str, rest: Sequence[str]) -> None:
        variables = self.variables
        if name == "set" and "CACHE" in rest:
            if first not in variables or rest[-1] == "FORCE":
                variables[first] = ";".join(takewhile(lambda word: word != "CACHE", rest))
            self.choices[first] = " ".join(rest[rest.index("CACHE") + 2 :])
        elif name == "set":
            variables[first] = ";".join(rest)
        elif name == "option":
            variables.setdefault(first, rest[1] if len(rest) > 1 else "OFF")
        elif name == "project":
            variables["PROJECT_NAME"] = first
        elif (name, first) == ("list", "APPEND") and rest:
            variables[rest[0]] = ";".join(filter(None, [variables.get(rest[0]), *rest[1:]]))
        elif name == "file" and first.startswith("GLOB") and rest:
            below = "**" if first == "GLOB_RECURSE" else ""
            patterns = [Path(each.removeprefix(f"{self._folder}/")) for word in rest[1:] for each in word.split(";")]
            found = (glob.glob(str(p.parent / below / p.name), root_dir=self._folder, recursive=True) for p in patterns)
            variables[rest[0]] = ";".join(file for files in found for file in sorted(files))
        elif (name, first, *rest[:1]) == ("string", "REGEX", "MATCH") and len(rest) > 3:
            match = re.search(rest[1], "".join(rest[3:]))
            variables[rest[2]] = match[0] if match else ""
        elif (name, first) == ("message", "FATAL_ERROR") and not self.refusal:
            # One that no setting leads to is about the toolkit, which is not needed here.
            is_about_settings = self._branches and self._branches[-1].asked & self._settings.keys()
            self.refusal = "".join(rest) if is_about_settings else ""

    def _build(self, name: str, words: Sequence[str]) -> None:
        if name == "add_executable" or name in _LIBRARIES:
            self.targets[words[0]] = Target(name == "add_executable", [], [])
        target = self.targets.get(words[0]) if words else None
        if target and (name in ("add_executable", "target_sources") or name in _LIBRARIES):
            target.sources.extend(self._folder / word for word in words[1:] if word.endswith(SOURCE_SUFFIXES))
            return
        is_global = not name.startswith(("target_", "ascendc_"))
        flags = self._flags if is_global else target.flags if target else []
        text = generated("\0".join(words if is_global else words[1:]))
        values = [value for value in text.split("\0") if value and value not in _SCOPES]
        if name.endswith("include_directories"):
            flags += (f"-I{self._folder / value}" for value in values if _is_own(self._folder / value, value))
        elif name.endswith(_DEFINITIONS):
            own = (value if value.startswith("-") or "options" in name else f"-D{value}" for value in values)
            flags += (flag for flag in own if not flag[2:].startswith(_LIBRARY_MACROS))


def _is_own(folder: Path, written: str) -> bool:
    """The toolkit's folders start with a variable that is not set here, or lie in an installation."""
    return folder.is_dir() and not re.match(r"/(include|usr|opt)(/|$)", written)
