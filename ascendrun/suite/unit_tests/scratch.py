"""A copy of as much of the repository as a test looks for, with the folder that it runs in."""

import re
import shutil
from pathlib import Path

from ascendrun.project.unit_tests.finding import TEST_FOLDER, copied_by_cmake
from ascendrun.project.unit_tests.program import WORKING_FOLDER, TestProgram
from ascendrun.suite.workbench import copy_folder

_NAMED_PROJECT = re.compile(r"((?:\w+/)+)tests/ut/")
_ROOT = Path("a", "b", "repository")  # a path with a `../` too many still ends in the scratch folder
_ROOT_MARKS = ("CMakeLists.txt", "README.md")  # helpers find the root by them


def lay_out(program: TestProgram, scratch: Path) -> Path:
    """The folder to run in. The test's own files are there too, as many tests name a place that they have left."""
    root, project = scratch / _ROOT, program.project
    copy = copy_folder(project.folder, root / program.place, ("build", "build_out"))
    for place in map(Path, sorted({*_NAMED_PROJECT.findall(program.own_code)})):
        if (root / place).exists():
            continue
        if place.name == project.folder.name:
            (root / place).parent.mkdir(parents=True, exist_ok=True)
            (root / place).symlink_to(copy)
        elif project.repository:
            copy_folder(project.repository / place / TEST_FOLDER, root / place / TEST_FOLDER)
    for name in _ROOT_MARKS:
        (root / name).touch()
    (root / WORKING_FOLDER).mkdir(parents=True, exist_ok=True)
    beside = (
        program.file.parent if program.file.is_relative_to(project.folder / "tests") else project.folder / TEST_FOLDER
    )
    working = copy_folder(beside, root / WORKING_FOLDER, _ROOT_MARKS)
    for source in copied_by_cmake(project):
        if source.is_dir():
            copy_folder(source, working / source.name)
        else:
            shutil.copyfile(source, working / source.name)
    return working
