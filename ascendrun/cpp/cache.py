"""The user's folder of finished builds. A file appears there whole or not at all, so runs can share it."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from ascendrun.errors import BadInput

_KEPT_BUILDS = 256


def cache_folder() -> Path:
    """ASCENDRUN_CACHE, or the usual place. If that cannot be written, builds last for this run only."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ascendrun")
    folder = Path(os.environ.get("ASCENDRUN_CACHE") or usual).absolute()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return _temporary_folder()


@cache
def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="ascendrun-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def is_cached(build: Path) -> bool:
    """Also marks the build as just used."""
    try:
        os.utime(build)
    except FileNotFoundError:
        return False
    return True


@contextmanager
def scratch_in(folder: Path) -> Iterator[str]:
    """A temporary folder, from which finished files are renamed into the cache."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            yield scratch
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        raise BadInput(f"cannot build in {folder}: {reason}; set ASCENDRUN_CACHE to another folder") from None


def write_whole(path: Path, text: str) -> None:
    with scratch_in(path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(os.fsencode(text))  # the text may name files
        os.replace(draft, path)


def drop_old_builds(folder: Path) -> None:
    with suppress(OSError):  # another run is doing the same
        for build in sorted(folder.glob("*.so"), key=os.path.getmtime)[:-_KEPT_BUILDS]:
            build.unlink()
