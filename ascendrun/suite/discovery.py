"""Finding what can be tested below a path. Files are only read: nothing is built or imported."""

import os
import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ascendrun.errors import BadInput
from ascendrun.project.cmake import read_source
from ascendrun.project.layout import Project, is_project
from ascendrun.suite import samples, sweeps
from ascendrun.suite.item import Item
from ascendrun.suite.routes import KINDS, PROJECT_ROUTES

_DEFINES_OPERATOR = re.compile(r"^OPERATOR\s*(:[^=\n]+)?=\s*[A-Za-z_(]", re.MULTILINE)
_IMPORTS_OPERATOR = re.compile(r"^from \S+ import (\([^)]*|.*)\bOPERATOR\b", re.MULTILINE)
# Folders that a tool has filled with copies of other code.
_GENERATED_MARKS = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt", "CACHEDIR.TAG")


class Group(NamedTuple):
    """Items that stay in one shard."""

    shown: Path  # the items' path, as it is reached from the one that was typed
    items: Sequence[Item]
    fallbacks: Sequence[Item] = ()  # they run if none of the others could


def discover(paths: Sequence[Path], kinds: Collection[str]) -> list[Group]:
    """What several paths lead to is found once. A path with nothing is refused, or it would look tested."""
    groups, seen = [], set[Hashable]()
    for path in paths:
        found = [group for group in _groups_at(path, kinds) if group.items[0].kind in kinds]
        if not found:
            wanted = "operator project, operator or sample" if set(KINDS) <= set(kinds) else " or ".join(kinds)
            raise BadInput(f"nothing to test: found no {wanted} at {path}")
        for group in found:
            if items := [item for item in group.items if item.key not in seen]:
                seen.update(item.key for item in items)
                groups.append(group._replace(items=items))
    return groups


def _groups_at(path: Path, kinds: Collection[str]) -> Iterator[Group]:
    if not path.exists():
        raise BadInput(f"{path}: no such file or folder")
    real = path.resolve()
    if project := None if is_project(path) else Project.around(path):
        whole = _project_group(Path(os.path.normpath(path / os.path.relpath(project.folder, real))), kinds)
        if items := [item for item in whole.items if item.file and item.file.resolve().is_relative_to(real)]:
            yield whole._replace(items=items, fallbacks=())
            return
    if path.is_dir():
        yield from _groups_below(path, kinds)
    elif path.suffix.lower() == ".py":
        yield _operator_group(path.parent if path.name == "__init__.py" else path)


def _groups_below(root: Path, kinds: Collection[str]) -> Iterator[Group]:
    def refuse(error: OSError) -> None:
        raise BadInput(f"cannot look into {error.filename}: {str(error.strerror).lower()}")

    visited = set()
    for name, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        folder, below = Path(name), sorted(each for each in folders if not each.startswith((".", "__")))
        is_generated = folder != root and any(mark in files or mark in folders for mark in _GENERATED_MARKS)
        folders.clear()
        if is_generated or folder.resolve() in visited:
            continue
        visited.add(folder.resolve())
        if is_project(folder):
            yield _project_group(folder, kinds)
        elif "__init__.py" in files and _defines_operator(folder / "__init__.py"):
            yield _operator_group(folder)
        else:
            scripts = (folder / file for file in sorted(files) if re.fullmatch(r"(?!test_|\.).*\.(py|PY)", file))
            yield from (_operator_group(script) for script in scripts if _defines_operator(script))
            found = samples.items(folder.resolve()) if "sample" in kinds else []
            yield from (Group(folder, [item]) for item in found)
            folders += (each for each in below if not (found and each in ("src", "build", "out")))


def _project_group(folder: Path, kinds: Collection[str]) -> Group:
    project = Project(folder)
    swept = sweeps.items(project)
    if all(item.refusal for item in swept):
        return Group(folder, swept)
    items = [item for kind, route in PROJECT_ROUTES.items() if kind in kinds for item in route.items(project)]
    return Group(folder, items, swept if "sweep" in kinds else ()) if items else Group(folder, swept)


def _operator_group(path: Path) -> Group:
    return Group(path, [sweeps.operator_item(path.resolve())])


def _defines_operator(file: Path) -> bool:
    """Other programs have an OPERATOR too, so it or a file beside it must name this package."""
    text = read_source(file) if file.is_file() else ""
    if not (_DEFINES_OPERATOR.search(text) or (file.name == "__init__.py" and _IMPORTS_OPERATOR.search(text))):
        return False
    return any("ascendrun" in read_source(each) for each in (file, *file.parent.glob("*.py")) if each.is_file())
