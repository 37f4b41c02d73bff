"""The user's files that a source includes, by their text alone: conditions are not judged."""

import re
from collections.abc import Sequence
from pathlib import Path

from ascendrun.project.layout import code_of

_INCLUDE = re.compile(r'#\s*include\s*["<]([^">\n]+)')


def included_names(code: str) -> list[str]:
    return _INCLUDE.findall(code)


def with_includes(files: Sequence[Path], folders: Sequence[Path]) -> dict[Path, str]:
    """The code of each file, and of all that they reach."""
    found, waiting = dict[Path, str](), [file.resolve() for file in files]
    while waiting:
        if (file := waiting.pop(0)) not in found:
            found[file] = code_of(file)
            for name in included_names(found[file]):
                places = (folder / name for folder in (file.parent, *folders))
                waiting += [place.resolve() for place in places if place.is_file()][:1]
    return found
