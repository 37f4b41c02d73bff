"""Finding an operator's files in a folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from ascendrun.errors import BadInput
from ascendrun.ops import Input

TENSOR_SUFFIXES = (".bin", ".npy")


def suffixes(spec: Input) -> tuple[str, ...]:
    return (*spec.readers, *TENSOR_SUFFIXES)


def files_named(folder: Path, stem: str, spec: Input) -> list[Path]:
    candidates = (folder / f"{stem}{suffix}" for suffix in suffixes(spec))
    return [path for path in candidates if os.path.lexists(path)]


def find_files(source: Path, specs: Sequence[Input]) -> list[Path]:
    """One file per input: the first set of names that is complete, or `source` itself for a lone input."""
    if not os.path.exists(source):
        raise BadInput(f"{source}: no such file or folder")
    if not os.path.isdir(source):
        return [_lone_file(source, specs)]
    if not os.access(source, os.X_OK):
        raise BadInput(f"{source}: permission denied")
    rows = _name_sets(specs)
    incomplete = ""
    for stems in rows:
        found = [files_named(source, stem, spec) for stem, spec in zip(stems, specs, strict=True)]
        if all(found):
            return [_unambiguous(paths) for paths in found]
        if any(found) and not incomplete:
            missing = found.index([])
            names = " or ".join(f"{stems[missing]}{suffix}" for suffix in suffixes(specs[missing]))
            incomplete = f"{source} has {next(filter(None, found))[0].name}, but no {names} to go with it"
    tried = "; ".join(" and ".join(stems) for stems in rows)
    kinds = ", ".join(dict.fromkeys(suffix for spec in specs for suffix in suffixes(spec)))
    raise BadInput(incomplete or f"{source} holds no input; looked for {tried} (as {kinds})")


def _name_sets(specs: Sequence[Input]) -> list[list[str]]:
    """An input with fewer names than the others keeps its last."""
    depth = max(len(spec.stems) for spec in specs)
    return [[spec.stems[min(row, len(spec.stems) - 1)] for spec in specs] for row in range(depth)]


def _lone_file(path: Path, specs: Sequence[Input]) -> Path:
    if len(specs) > 1:
        names = " and ".join(spec.stems[0] for spec in specs)
        raise BadInput(f"{path} is a file; give the folder that holds {names}")
    if path.suffix.lower() not in suffixes(specs[0]):
        raise BadInput(f"{path}: unknown kind of file; expected one of {', '.join(suffixes(specs[0]))}")
    return path


def _unambiguous(paths: Sequence[Path]) -> Path:
    if len(paths) > 1:
        raise BadInput(f"both {paths[0]} and {paths[1]} exist; keep only the one to be read")
    return paths[0]
