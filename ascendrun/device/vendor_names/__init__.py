"""The names of the vendor's interfaces, simulated or not. They tell code that is valid from a mistake.

In the data files, `[feature]` starts a group. A line of names may begin with their scope: `Namespace::`, or `Owner.`
for a class, an enum or a Python module. `make vendor-names` writes all but the two toolkit files.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent


class Name(NamedTuple):
    scope: str  # with its `::` or `.`; empty for a name that kernels use bare or after `AscendC::`
    word: str  # a `*` stands for any text


@cache
def ascend_c() -> dict[Name, str]:
    """Each name with its feature, which is empty for the basic interface."""
    return dict([*_read("toolkit.txt"), *_read("ascend_c.txt")])


@cache
def internals() -> dict[Name, str]:
    """What the headers bring besides the interface. Kernels use these too."""
    return dict(_read("internals.txt"))


@cache
def host_toolkit() -> dict[Name, str]:
    """What a project's host code may use, and our headers for it lack."""
    return dict(_read("host_toolkit.txt"))


@cache
def pyasc() -> dict[Name, str]:
    return dict(_read("pyasc.txt"))


def with_feature(name: str, feature: str) -> str:
    return f"{name} ({feature})" if feature else name


def _read(file: str) -> Iterator[tuple[Name, str]]:
    feature = ""
    for line in (FOLDER / file).read_text(encoding="ascii").splitlines():
        if line.startswith("["):
            feature = line.strip("[]")
        elif line and not line.startswith("#"):
            words = line.split()
            scope = words.pop(0) if words[0].endswith((".", "::")) else ""
            yield from ((Name(scope, word), feature) for word in words)
