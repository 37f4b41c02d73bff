"""Where a project's files are. They are told by their content, as their names follow no one rule."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from ascendrun.errors import BadInput
from ascendrun.project.cmake import Command, commands_in, read_source

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".asc")
HEADER_SUFFIXES = (".h", ".hpp", ".inc", ".inl")
_HOST, _KERNEL = "op_host", "op_kernel"
# The 950's files, and the hand-written layer above an operator.
_NOT_FOR_A2 = re.compile(r"(^|/)(op_api|arch(3[5-9]|[4-9]\d))/|_(arch35|apt)\.\w+$")
_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_OP_ADD = re.compile(r"^[ \t]*(?!#)[^\n#]*?\bOP_ADD\s*\(\s*(\w+)", re.MULTILINE)
_INCLUDE_UPWARDS = re.compile(r'#\s*include\s*"(?:\.\./)+(\w+)/')
_USES_CUBE = re.compile(r"\b(REGIST_MATMUL_OBJ|MatmulImpl|Mmad)\b")
_KIND_BY_KEY = re.compile(r"\b(KERNEL_TASK_TYPE|ASCENDC_TPL_KERNEL_TYPE_SEL)\s*\(")


class Project:
    """`defines` and `include` are the user's `-D` and `-I`. Both the host side and the kernel get them."""

    def __init__(self, folder: Path, defines: Sequence[str] = (), include: Sequence[Path] = ()) -> None:
        self.folder = folder.resolve()
        self.host_folder, self.kernel_folder = self.folder / _HOST, self.folder / _KERNEL
        self.defines = tuple(defines)
        self.include = tuple(each.absolute() for each in include)

    @staticmethod
    def at(path: Path, defines: Sequence[str] = (), include: Sequence[Path] = ()) -> "Project":
        if not path.is_dir():
            raise BadInput(
                f"{path} is not an operator project: {'it is a file' if path.exists() else 'no such folder'}"
            )
        if missing := [f"{name}/" for name in (_HOST, _KERNEL) if not (path / name).is_dir()]:
            raise BadInput(f"{path} is not an operator project: it has no {' and no '.join(missing)}")
        return Project(path, defines, include)

    @staticmethod
    def around(file: Path) -> "Project | None":
        return next((Project(folder) for folder in file.resolve().parents if is_project(folder)), None)

    @cached_property
    def repository(self) -> Path | None:
        """The root of the vendor's form of repository, whose operators share its `common/`."""
        return next((folder for folder in self.folder.parents if (folder / "common" / "inc").is_dir()), None)

    @cached_property
    def commands(self) -> list[Command]:
        """Of the CMake files that build it, but not of those for its tests and examples."""
        folders = [self.folder, self.host_folder, self.kernel_folder, self.kernel_folder / "arch22"]
        return [command for folder in folders for command in commands_in(folder)]

    @cached_property
    def host_sources(self) -> list[Path]:
        return files_for_a2(self.host_folder, SOURCE_SUFFIXES)

    @cached_property
    def kernel_sources(self) -> list[Path]:
        return files_for_a2(self.kernel_folder, SOURCE_SUFFIXES)

    @cached_property
    def api_sources(self) -> list[Path]:
        """Where a hand-written layer above the operator may be."""
        files = (file for folder in (self.folder / "op_api", self.host_folder) for file in sorted(folder.rglob("*")))
        return [file for file in files if file.suffix in SOURCE_SUFFIXES and file.is_file()]

    @cached_property
    def counts_cube_cores(self) -> bool:
        """For GetCoreNum. Only the engine behind hand-written layers goes by the kernel's kind, if it has one."""
        kernel = "".join(map(code_of, files_for_a2(self.kernel_folder, SOURCE_SUFFIXES + HEADER_SUFFIXES)))
        if not _USES_CUBE.search(kernel) or _KIND_BY_KEY.search(kernel):
            return False
        return any("ADD_TO_LAUNCHER_LIST_AICORE" in code_of(file) for file in self.api_sources)

    @cached_property
    def operator_names(self) -> list[str]:
        """As far as the text shows them. A macro may add others."""
        return list(dict.fromkeys(name for file in self.host_sources for name in operators_in(code_of(file))))

    @cached_property
    def siblings(self) -> list["Project"]:
        """The folders that it depends on, directly or not. They may lack `op_host/` or `op_kernel/`."""
        found, waiting = {self.folder.name: self}, [self]
        while waiting:
            for name in (nearest := waiting.pop(0))._needed_names():
                if name not in found and (folder := nearest._neighbour(name)):
                    found[name] = Project(folder, self.defines, self.include)
                    waiting.append(found[name])
        return list(found.values())[1:]

    def _needed_names(self) -> Iterator[str]:
        yield from (name for command in self.commands for name in command.after("DEPENDENCIES"))
        for file in files_for_a2(self.kernel_folder, SOURCE_SUFFIXES + HEADER_SUFFIXES):
            yield from _INCLUDE_UPWARDS.findall(read_source(file))

    def _neighbour(self, name: str) -> Path | None:
        """The nearest one. Operators lie a level below the root, or below its `experimental/`."""
        if not name.isidentifier():
            return None
        roots = [self.folder.parent.parent, self.repository] if self.repository else []
        folders = [self.folder.parent / name, *(each for root in roots for each in sorted(root.glob(f"*/{name}")))]
        return next((each for each in folders if (each / _HOST).is_dir() or (each / _KERNEL).is_dir()), None)


def is_project(folder: Path) -> bool:
    """`tests/ut/` has folders of the same names, for the tests of each side."""
    return (folder / _HOST).is_dir() and (folder / _KERNEL).is_dir() and folder.resolve().parts[-2:] != ("tests", "ut")


def operators_in(code: str) -> list[str]:
    return _OP_ADD.findall(code) if "OP_ADD" in code else []


def is_for_a2(file: Path, within: Path) -> bool:
    return not _NOT_FOR_A2.search(Path(os.path.relpath(file, within)).as_posix())


def files_for_a2(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """Hidden files are editors' and archivers' leavings."""
    files, seen = list[Path](), set[str]()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [x for x in sorted(folders) if x[0] != "." and os.path.realpath(f"{parent}/{x}") not in seen]
        files += (Path(parent, name) for name in names if name[0] != "." and name.endswith(tuple(suffixes)))
    return sorted(file for file in files if is_for_a2(file, folder) and file.is_file())


def code_of(file: Path) -> str:
    """The file without its comments, with every line in place."""
    return _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), read_source(file))
