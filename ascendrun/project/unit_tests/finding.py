"""Finding the tests, and what CMake says of each."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ascendrun.errors import Unsupported
from ascendrun.project.cmake import Command, commands_in
from ascendrun.project.includes import with_includes
from ascendrun.project.layout import SOURCE_SUFFIXES, Project, code_of, files_for_a2

TEST_FOLDER = Path("tests", "ut", "op_kernel")
_CASE = re.compile(r"\b(?:TYPED_)?TEST(?:_[FP])?\s*\(\s*\w+\s*,")
CONTEXT_FAKERS = re.compile(r"_case_executor\.h|_context_fac?ker\.h|ut_op_(common|util)\.h|op_api_ut")
_A2 = re.compile(r"ascend910(b|_93)|\$\{", re.IGNORECASE)
_COPYING = {"copy", "copy_if_different", "copy_directory", "COPY", "COPYONLY"}
_DEFINING_COMMANDS = ("add_definitions", "add_compile_definitions", "add_compile_options")


class Registration(NamedTuple):
    """One AddOpTestCase or AddOpsTestCase."""

    name: str
    chips: Sequence[str] = ()
    options: Sequence[str] = ()  # the compiler's
    sources: Sequence[Path] = ()  # if it lists them

    @property
    def is_for_a2(self) -> bool:
        return not self.chips or any(map(_A2.match, self.chips))


def has_cases(file: Path) -> bool:
    return file.is_file() and bool(_CASE.search(code_of(file)))


def test_files(project: Project) -> list[Path]:
    return [file for file in files_for_a2(project.folder / TEST_FOLDER, SOURCE_SUFFIXES) if has_cases(file)]


def unit_test_among(project: Project, files: Sequence[Path]) -> Path | None:
    """The first that has cases and tests a kernel."""
    for file in filter(has_cases, files):
        code, place = "".join(with_includes([file], []).values()), file.resolve()
        if "gtest/gtest.h" in code and ("ICPU_RUN_KF" in code or place.is_relative_to(project.folder / TEST_FOLDER)):
            return file
        if place.is_relative_to(project.folder / "tests" / "ut") and CONTEXT_FAKERS.search(code):
            raise Unsupported(f"{file} is a unit test of the host side, which is not simulated; those of kernels are")
    return None


def registration_of(project: Project, file: Path) -> Registration:
    """The one that fits the file best: by its chips, its list of sources and then the length of its name."""

    def fit(each: Registration) -> tuple[bool, bool, int]:
        return each.is_for_a2, file in each.sources, len(each.name) * file.name.startswith(f"test_{each.name}")

    own = [command for folder in {file.parent, project.folder / TEST_FOLDER} for command in commands_in(folder)]
    found = [each for command in (*own, *project.commands) for each in _registrations(command, project.folder.name)]
    best = max(found, key=fit, default=Registration(project.folder.name))
    words = [word for command in own if command.name in _DEFINING_COMMANDS for word in _options(command.words)]
    defines = [word if word.startswith("-") else f"-D{word}" for word in words]
    return best._replace(options=[*best.options, *defines])


def copied_by_cmake(project: Project) -> Iterator[Path]:
    """The files and folders that the build puts beside the test's program."""
    folder = project.folder / TEST_FOLDER
    for command in commands_in(folder):
        if _COPYING.intersection(command.words):
            named = ((folder / word).resolve() for word in command.words if word)
            yield from (each for each in named if each.is_relative_to(project.folder) and os.path.exists(each))


def _registrations(command: Command, default_name: str) -> Iterator[Registration]:
    words = command.words
    if command.name == "addoptestcase" and words:
        name, chips, options, *_ = [*[default_name] * words[0].lower().startswith("ascend"), *words, "", ""]
        yield Registration(name, _options([chips]), _options([options]))
    elif command.name == "addopstestcase":
        at = words.index("OTHER_COMPILE_OPTIONS") + 1 if "OTHER_COMPILE_OPTIONS" in words else len(words)
        sources = [(command.file.parent / each).resolve() for each in command.after("UT_SRC_FILES")]
        name = next(iter(command.after("OP_NAME")), default_name)
        yield Registration(name, command.after("SOC_VERSION"), _options(words[at : at + 1]), sources)


def _options(words: Sequence[str]) -> list[str]:
    return [option.replace('\\"', '"') for word in words for option in word.replace(";", " ").split()]
