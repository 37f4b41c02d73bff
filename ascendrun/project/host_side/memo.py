"""Builds that are found again without the compiler, by the content of the files that went into them."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ascendrun.cpp.building.cache import build_folder, drop_old_builds, mark_used, write_whole

# The digest of each file that was read. It is empty for a place where a header was looked for in vain.
Inputs = Mapping[str, str]
_VERSIONS_KEPT = 3  # another run may still be using the one before


class Made(NamedTuple):
    file: Path
    inputs: Inputs
    facts: Any = None  # anything that JSON can hold


class Memo:
    """The latest build of one thing. The key has all that decides it, apart from the content of files."""

    def __init__(self, *key: object) -> None:
        self.folder = build_folder(repr(key))
        self._record = self.folder / "made.json"

    def find(self) -> Made | None:
        with suppress(OSError, ValueError, TypeError):
            name, inputs, facts = json.loads(self._record.read_bytes())
            file = self.folder / name
            if inputs == digests(inputs) and digest(str(file)) == file.stem and mark_used(self.folder):
                return Made(file, inputs, facts)
        return None

    def keep(self, draft: Path, inputs: Inputs, facts: Any = None) -> Made:
        """Moves the file in, under a name that no other content ever has."""
        self.folder.mkdir(exist_ok=True)
        file = draft.replace(self.folder / f"{digest(str(draft))}{draft.suffix}")
        write_whole(self._record, json.dumps([file.name, inputs, facts]))
        with suppress(OSError):
            for older in sorted(self.folder.glob(f"*{file.suffix}"), key=os.path.getmtime)[:-_VERSIONS_KEPT]:
                older.unlink()
        drop_old_builds(self.folder)
        return Made(file, inputs, facts)


def digests(files: Iterable[str]) -> dict[str, str]:
    return {file: digest(file) for file in files}


def digest(file: str) -> str:
    try:
        with open(file, "rb", buffering=0) as stream:
            return hashlib.sha256(stream.read()).hexdigest()[:32]
    except OSError:
        return ""
