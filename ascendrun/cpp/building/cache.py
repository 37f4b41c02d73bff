"""The user's folder of finished builds. Each appears there whole or not at all, so runs can share it."""

import hashlib
import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from ascendrun.cpp import headers
from ascendrun.errors import BadInput
from ascendrun.runtime.isolate import lasting_folder, scratch_folder

# A whole repository of operators takes thousands. Beyond the fewest, one goes when it has not been used for a week.
_FEWEST_BUILDS, _MOST_BUILDS, _KEPT_SECONDS = 256, 16384, 7 * 24 * 3600
_SEAL = "seal.json"
_temporary_folder = cache(lasting_folder)


def cache_folder() -> Path:
    """This user's own folder in ASCENDRUN_CACHE, or in the usual place. Nothing beside it is read or changed.

    Builds are code that gets run, so users who share the place share none. Without a folder, they last for this run.
    """
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ascendrun")
    name = f"builds-of-user-{os.geteuid()}"
    with suppress(OSError):
        folder = Path(os.environ.get("ASCENDRUN_CACHE") or usual, name).absolute()
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if folder.lstat().st_uid == os.geteuid() and os.access(folder, os.W_OK):
            return folder
    (folder := _temporary_folder() / name).mkdir(exist_ok=True)
    return folder


def build_folder(key: str) -> Path:
    return cache_folder() / f"build-{hashlib.sha256(key.encode(errors='surrogateescape')).hexdigest()[:32]}"


def stand_ins_folder() -> Path:
    return cache_folder() / f"headers-{hashlib.sha256(Path(headers.__file__).read_bytes()).hexdigest()[:16]}"


def mark_used(build: Path) -> bool:
    """False if it is gone."""
    try:
        os.utime(build)
    except FileNotFoundError:
        return False
    return True


def is_cached(build: Path) -> bool:
    """Whether all that `stored_as` put there is still as it was. Also marks the build as just used."""
    try:
        sums = dict(json.loads((build / _SEAL).read_bytes()))
        return all(_checksum(build / name) == each for name, each in sums.items()) and mark_used(build)
    except (OSError, ValueError, TypeError):
        return False


def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes())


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


def write_if_other(path: Path, text: str) -> bool:
    """Leaves alone a file that has this text, whose time may vouch for builds. True if it wrote."""
    with suppress(OSError):
        if path.read_bytes() == os.fsencode(text):
            return False
    write_whole(path, text)
    return True


@contextmanager
def stored_as(build: Path) -> Iterator[Path]:
    """A draft of the build's folder, which takes its place if all goes well."""
    with scratch_in(build.parent) as scratch:
        (draft := scratch / "draft").mkdir()
        yield draft
        sums = {str(file.relative_to(draft)): _checksum(file) for file in draft.rglob("*") if file.is_file()}
        (draft / _SEAL).write_text(json.dumps(sums), "ascii")
        if os.path.lexists(build) and not is_cached(build):
            with suppress(FileNotFoundError):
                build.rename(scratch / "damaged")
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
