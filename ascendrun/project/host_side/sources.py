"""A host source with its include path, and the headers that it reaches."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ascendrun.project.cmake import read_source
from ascendrun.project.layout import Project

_INCLUDE = re.compile(r'(?:#[ \t]*include|__has_include[ \t]*\()[ \t]*(["<])([^">\n]+)[">]')
_VALUES_FROM = {"add_definitions": 0, "add_compile_definitions": 0, "target_compile_definitions": 1}
_DEFINE = re.compile(r"(?:-D)?(?!(?:PRIVATE|PUBLIC|INTERFACE)$)([A-Za-z]\w*(?:=[^$]*)?)")
_INCLUDING_COMMANDS = ("include_directories", "target_include_directories")


class Source(NamedTuple):
    """Its options follow from the folder that it lies in, so all who need it share its object."""

    file: Path
    folders: Sequence[Path]
    defines: Sequence[str]

    @property
    def options(self) -> list[str]:
        return [*(f"-D{define}" for define in self.defines), *(f"-I{folder}" for folder in self.folders)]


class Reach(NamedTuple):
    places: set[str]  # every file that may be included, and every place that comes before one on the path
    outside: set[str]  # the names that no folder of the project has: the standard library's and the vendor's


def sources_of(project: Project, files: Sequence[Path] | None = None) -> list[Source]:
    folders, defines = _include_folders(project), (*_defines(project), *project.defines)
    return [Source(file, folders, defines) for file in (host_files(project) if files is None else files)]


def host_files(project: Project) -> list[Path]:
    """A CMake file may name a folder of tiling code for each chip, and A2's may be that of the 950."""
    for command in project.commands:
        folders = dict(zip(command.after("COMPUTE_UNIT"), command.after("TILING_DIR"), strict=False))
        if (own := folders.get("ascend910b", "")).startswith("arch"):
            others = set(folders.values()) - {own, project.host_folder.name}
            files = {*project.host_sources, *project.host_folder.glob(f"**/{own}/**/*.cpp")}
            return sorted(file for file in files if others.isdisjoint(file.relative_to(project.host_folder).parts))
    return project.host_sources


def _defines(project: Project) -> list[str]:
    """Those of the host side's CMake file. One that starts with `_` would set the standard library against ours."""
    own = (each for each in project.commands if each.file.parent == project.host_folder)
    words = [word for each in own if each.name in _VALUES_FROM for word in each.words[_VALUES_FROM[each.name] :]]
    found = (_DEFINE.fullmatch(item) for word in words for item in word.split(";"))
    return [each[1] for each in found if each]


def _include_folders(project: Project) -> list[Path]:
    folders = [*project.include, project.host_folder, project.host_folder / "arch22", project.folder]
    for command in project.commands:
        if command.name in _INCLUDING_COMMANDS:
            folders += [command.file.parent / item for word in command.words for item in word.split(";")]
    if root := project.repository:
        folders += [root, root / "common" / "inc", *_shared_host_folder(root), project.folder.parent]
    folders += [*(each.host_folder for each in project.siblings), project.kernel_folder]
    return [Path(folder) for folder in dict.fromkeys(map(os.path.normpath, folders)) if os.path.isdir(folder)]


def _shared_host_folder(root: Path) -> list[Path]:
    """A repository that keeps it off the path has headers there with the names of the toolkit's."""
    folder, settings = "common/inc/op_host", root / "cmake" / "variables.cmake"
    return [] if settings.is_file() and folder not in read_source(settings) else [root / folder]


def reach_of(source: Source) -> Reach:
    """Conditions are not judged, so it errs towards too much."""
    reach, waiting = Reach({str(source.file)}, set()), [str(source.file)]
    seen = {str(source.file)}
    while waiting:
        file = waiting.pop()
        for quote, name in _INCLUDE.findall(read_source(Path(file))):
            for folder in [os.path.dirname(file)] * (quote == '"') + [*map(str, source.folders)]:
                reach.places.add(place := os.path.join(folder, name))
                if os.path.isfile(place):
                    if (real := os.path.realpath(place)) not in seen:
                        seen.add(real)
                        waiting.append(place)
                    break
            else:
                reach.outside.add(name)
    return reach
