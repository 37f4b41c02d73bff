"""The user's folder of finished builds. Each appears there whole or not at all, so runs can share it."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from ascendrun.cpp import headers
from ascendrun.errors import BadInput
from ascendrun.runtime.isolate import lasting_folder, scratch_folder

# A whole repository of operators takes thousands. Beyond the fewest, one goes when it has not been used for a week.
_FEWEST_BUILDS, _MOST_BUILDS, _KEPT_SECONDS = 256, 16384, 7 * 24 * 3600
_temporary_folder = cache(lasting_folder)


def cache_folder() -> Path:
    """ASCENDRUN_CACHE, or the usual place. If that cannot be written, builds last for this run only."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ascendrun")
    folder = Path(os.environ.get("ASCENDRUN_CACHE") or usual).absolute()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return _temporary_folder()


def build_folder(key: str) -> Path:
    return cache_folder() / f"build-{hashlib.sha256(key.encode(errors='surrogateescape')).hexdigest()[:32]}"


def stand_ins_folder() -> Path:
    return cache_folder() / f"headers-{hashlib.sha256(Path(headers.__file__).read_bytes()).hexdigest()[:16]}"


def is_cached(build: Path) -> bool:
    """Also marks the build as just used."""
    try:
        os.utime(build)
    except FileNotFoundError:
        return False
    return True


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A temporary folder, from which finished files are renamed into the cache."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as scratch:
            yield scratch
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        raise BadInput(f"cannot build in {folder}: {reason}; set ASCENDRUN_CACHE to another folder") from None


def write_whole(path: Path, text: str) -> None:
    with scratch_in(path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(os.fsencode(text))  # the text may name files
        os.replace(draft, path)


@contextmanager
def stored_as(build: Path) -> Iterator[Path]:
    """A draft of the build's folder, which takes its place if all goes well."""
    with scratch_in(build.parent) as scratch:
        (draft := scratch / "draft").mkdir()
        yield draft
        try:
            draft.rename(build)
        except OSError:
            if not build.is_dir():  # otherwise another run was quicker
                raise
    drop_old_builds(build)


def drop_old_builds(newest: Path) -> None:
    """A look through a full cache takes a while, so only one new build in sixteen brings it on."""
    if not newest.name.endswith("0"):
        return
    with suppress(OSError), scratch_folder(newest.parent) as scratch:  # another run may be doing the same
        used = [(build.stat().st_mtime, build) for build in newest.parent.glob("build-" + "[0-9a-f]" * 32)]
        for rank, (when, build) in enumerate(sorted(used, reverse=True)):
            if rank >= _MOST_BUILDS or (rank >= _FEWEST_BUILDS and when < time.time() - _KEPT_SECONDS):
                build.rename(scratch / build.name)
