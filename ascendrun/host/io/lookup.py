"""Finding an operator's files: in a folder, or among those that the user named."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from ascendrun.errors import BadInput
from ascendrun.host.io.files import about
from ascendrun.host.io.pipes import copy_of_pipe, is_pipe
from ascendrun.host.io.tensor_files import suffix_by_content
from ascendrun.ops import Input

TENSOR_SUFFIXES = (".bin", ".npy")
ANY_SUFFIX = "*"  # in `Input.readers`, for a file whose suffix is not listed


def suffixes(spec: Input) -> tuple[str, ...]:
    return (*(suffix for suffix in spec.readers if suffix != ANY_SUFFIX), *TENSOR_SUFFIXES)


def files_named(folder: Path, stem: str, spec: Input) -> dict[int, list[Path]]:
    """The files with that name, by their number in a tensor list. Any other input has only the number 0."""
    if not spec.is_list:
        spellings = ([folder / f"{stem}{each}" for each in (suffix, suffix.upper())] for suffix in suffixes(spec))
        paths = [path for each in spellings if (path := next(filter(os.path.lexists, each), None))]
        return {0: paths} if paths else {}
    with about(folder):
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    pattern = re.compile(f"{re.escape(stem)}([0-9]+)(?i:{'|'.join(map(re.escape, suffixes(spec)))})")
    found: dict[int, list[Path]] = {}
    for match in filter(None, map(pattern.fullmatch, names)):
        found.setdefault(int(match[1]), []).append(folder / match[0])
    return found


def find_files(sources: Sequence[Path], specs: Sequence[Input]) -> list[list[Path]]:
    """Each input's files: the first set of names that is complete in a folder, or else the sources in turn."""
    for source in sources:
        if not (os.path.exists(source) or is_pipe(source)):
            raise BadInput(f"{source}: no such file or folder")
        if len(sources) > 1 and os.path.isdir(source):
            raise BadInput(f"{source} is a folder; give one folder alone, or a file for each input")
    if not os.path.isdir(source := sources[0]):
        return _named_files(sources, specs)
    required = [spec for spec in specs if not spec.optional]
    if not os.access(source, os.X_OK):
        raise BadInput(f"{source}: permission denied")
    found = _complete_set(source, required) if required else {}
    for spec in specs:
        if spec.optional:
            present = (_in_order(files, stem) for stem in spec.stems if (files := files_named(source, stem, spec)))
            found[spec.name] = next(present, [])
    return [found[spec.name] for spec in specs]


def _complete_set(folder: Path, specs: Sequence[Input]) -> dict[str, list[Path]]:
    rows = _name_sets(specs)
    incomplete = ""
    for stems in chain(rows, _mixed_names(folder, specs)):
        found = [files_named(folder, stem, spec) for stem, spec in zip(stems, specs, strict=True)]
        if all(found):
            return {spec.name: _in_order(files, stem) for spec, files, stem in zip(specs, found, stems, strict=True)}
        if any(found) and not incomplete:
            missing, present = found.index({}), next(filter(None, found))
            stem = first_stem(specs[missing], stems[missing])
            names = " or ".join(f"{stem}{suffix}" for suffix in suffixes(specs[missing]))
            incomplete = f"{folder} has {present[min(present)][0].name}, but no {names} to go with it"
    if len(specs) == 1 and ANY_SUFFIX in specs[0].readers and not specs[0].is_list:
        for stem in specs[0].stems:
            if paths := sorted(path for path in folder.glob(f"{stem}.*") if path.stem == stem):
                known = [path for path in paths if path.is_file() and suffix_by_content(path)]
                return {specs[0].name: _in_order({0: known or paths}, stem)}
    tried = "; ".join(" and ".join(map(first_stem, specs, stems)) for stems in rows)
    kinds = ", ".join(dict.fromkeys(suffix for spec in specs for suffix in suffixes(spec)))
    raise BadInput(incomplete or f"{folder} holds no input; looked for {tried} (as {kinds})")


def first_stem(spec: Input, stem: str) -> str:
    return f"{stem}0" if spec.is_list else stem


def _name_sets(specs: Sequence[Input]) -> list[list[str]]:
    """An input with fewer names than the others keeps its last."""
    depth = max(len(spec.stems) for spec in specs)
    return [[spec.stems[min(row, len(spec.stems) - 1)] for spec in specs] for row in range(depth)]


def _mixed_names(folder: Path, specs: Sequence[Input]) -> Iterator[list[str]]:
    """Where no input has names of its own, any of the usual two will do for each."""
    if not any(spec.files for spec in specs):
        yield [next((x for x in spec.stems if files_named(folder, x, spec)), spec.stems[0]) for spec in specs]


def _named_files(paths: Sequence[Path], specs: Sequence[Input]) -> list[list[Path]]:
    """Files beyond one for each required input go to the list, if there is one, or else to the optional inputs."""
    required, lists = [spec for spec in specs if not spec.optional], [spec for spec in specs if spec.is_list]
    spare = len(paths) - len(required)
    takers = lists * spare if lists else [spec for spec in specs if spec.optional][:spare]
    if len(takers) != spare or len(lists) > 1:
        names = " and ".join(first_stem(spec, spec.stems[0]) for spec in required or specs)
        given = f"{paths[0]} is a file" if len(paths) == 1 else f"{len(paths)} files are given"
        raise BadInput(f"{given}; give the folder that holds {names}{', or a file for each' * (len(lists) < 2)}")
    counts, waiting = Counter(spec.name for spec in (*required, *takers)), iter(paths)
    return [[_readable(next(waiting), spec) for _ in range(counts[spec.name])] for spec in specs]


def _readable(path: Path, spec: Input) -> Path:
    takes_any = ANY_SUFFIX in spec.readers
    if is_pipe(path):
        return copy_of_pipe(path, "" if takes_any else ".bin")
    if not takes_any and path.suffix.lower() not in suffixes(spec):
        raise BadInput(f"{path}: unknown kind of file; expected one of {', '.join(suffixes(spec))}")
    return path


def _in_order(files: dict[int, list[Path]], stem: str) -> list[Path]:
    for expected, number in enumerate(sorted(files)):
        paths = files[number]
        if number != expected:
            raise BadInput(f"{paths[0]} exists, but no {stem}{expected}; the files of a list count from 0, with no gap")
        if len(paths) > 1:
            raise BadInput(f"both {paths[0]} and {paths[1]} exist; keep only the one to be read")
    return [files[number][0] for number in range(len(files))]
