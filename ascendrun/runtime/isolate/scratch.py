"""Temporary folders that a keeper removes if their owner is killed before it can."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from ascendrun.runtime.isolate.journal import contents
from ascendrun.runtime.isolate.termination import termination_as_exit

_own: set[Path] = set()  # those of this process that exist now
_ledgers: list[IO[bytes]] = []  # one for each keeper above this process


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new folder in `parent`, by default in the system's place for temporary files."""
    with termination_as_exit(), _folder_in(parent) as folder:
        yield folder


def lasting_folder() -> Path:
    """A new temporary folder, for as long as this process lives."""
    removal = ExitStack()
    atexit.register(removal.close)
    return removal.enter_context(_folder_in(None))


@contextmanager
def _folder_in(parent: Path | None) -> Iterator[Path]:
    folder = Path(parent or tempfile.gettempdir(), f"ascendrun-{os.urandom(8).hex()}").absolute()
    for ledger in _ledgers:  # before it exists, so that no moment is left uncovered
        os.write(ledger.fileno(), os.fsencode(folder) + b"\0")
    _own.add(folder)
    try:
        folder.mkdir(mode=0o700)
        yield folder
    finally:
        _remove({folder} & _own)
        _own.discard(folder)


def list_folders_in(ledger: IO[bytes]) -> None:
    """In a new child, which owns none of its parent's."""
    _own.clear()
    _ledgers.append(ledger)


def remove_listed_folders(ledger: IO[bytes]) -> None:
    _remove(map(os.fsdecode, contents(ledger).split(b"\0")[:-1]))


def remove_parents_folders() -> None:
    """In a keeper: those that its parent had when it was forked."""
    _remove(_own)


def _remove(folders: Iterable[Path | str]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
