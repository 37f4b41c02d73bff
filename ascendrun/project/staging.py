"""The include folders of a project's kernel.

The vendor's build copies each `op_kernel/` to `ascendc/NAME/`, and kernels reach their siblings by `../NAME/`. Here
that tree is made in the cache, of headers that only include the real ones, so that findings name the user's files.
"""

import hashlib
import os
from pathlib import Path

from ascendrun.cpp.building.cache import build_folder, is_cached, stored_as
from ascendrun.project.layout import HEADER_SUFFIXES, SOURCE_SUFFIXES, Project

_DEEPEST = 3  # how many `../` an include may start with


def kernel_include_folders(project: Project) -> list[Path]:
    staged = {each.folder.name: each.kernel_folder for each in (*project.siblings, project)}
    common = project.repository / "common" / "inc" if project.repository else None
    if common:
        staged |= {"inc": common / "op_kernel", "common": common / "op_kernel"}
    own = [*project.include, project.kernel_folder]
    if len(staged) == 1:
        return own
    tree = _tree_of(staged)
    below = [tree.joinpath(*["_"] * depth) for depth in range(1, _DEEPEST + 1)]
    return [*own, *below, *([tree / "common", common] if common else [])]


def _tree_of(staged: dict[str, Path]) -> Path:
    files = {
        Path(name, file.relative_to(folder)): file
        for name, folder in staged.items()
        for file in sorted(folder.rglob("*"))
        if file.suffix in SOURCE_SUFFIXES + HEADER_SUFFIXES
    }
    tree = build_folder(f"staged {hashlib.sha256(os.fsencode(repr(files))).hexdigest()}")
    if not is_cached(tree):
        with stored_as(tree) as draft:
            for folder in (draft.joinpath(*["_"] * _DEEPEST), draft / "common"):
                folder.mkdir(parents=True)
            for name, file in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(os.fsencode(f'#include "{file}"\n'))
    return tree
