"""The C++ route: how long a 200-line program or a small project takes, beside its Python twin."""

import filecmp
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.cases import K, M
from benchmarks.measure import ASCENDRUN, run, timed

_PROGRAM = [*ASCENDRUN, "run", "-q", str(Path(__file__).with_name("add.asc"))]
_TWIN = [*ASCENDRUN, "add", "-q"]


class Figure(NamedTuple):
    name: str
    seconds: float
    twin_seconds: float
    target: float
    target_is_ratio: bool

    @property
    def is_met(self) -> bool:
        return self.seconds / (self.twin_seconds if self.target_is_ratio else 1) <= self.target


# The elements to add, whether the cache is emptied first, and the target in seconds or, for None, as a ratio.
CPP_CASES = {"cpp-first-run": (16 * K, True, 2.5), "cpp-cached": (16 * K, False, 0.6), "cpp-16m": (16 * M, False, None)}
_TWIN_RATIO = 1.5
# Whether the cache is emptied first, and the target in seconds.
PROJECT_CASES = {"project-first-run": (True, 10.0), "project-cached": (False, 1.0)}


def measure_cpp(names: list[str], runs: int) -> Iterator[Figure]:
    for name in names:
        elements, is_cold, limit = CPP_CASES[name]
        with tempfile.TemporaryDirectory(prefix="ascendrun-bench-") as folder:
            cache = os.path.join(folder, "cache")
            program = ["env", f"ASCENDRUN_CACHE={cache}", *_PROGRAM]
            run([*ASCENDRUN, "gen", "add", ".", "--shape", str(elements), "--dtype", "fp32"], folder)
            run(program, folder)
            if not filecmp.cmp(Path(folder, "output/output.bin"), Path(folder, "output/golden.bin"), shallow=False):
                sys.exit(f"{name}: the output differs from the golden")
            seconds, twin_seconds = _best_of(runs, [program, _TWIN], folder, cache if is_cold else None)
        yield Figure(name, seconds, twin_seconds, limit or _TWIN_RATIO, limit is None)


def measure_projects(names: list[str], runs: int) -> Iterator[Figure]:
    """The project that `new --project` writes, beside the Python operator that `new` writes."""
    case = ["-q", "--shape", str(16 * K), "--random", "0", "--verify"]
    for name in names:
        is_cold, limit = PROJECT_CASES[name]
        with tempfile.TemporaryDirectory(prefix="ascendrun-bench-") as folder:
            cache = os.path.join(folder, "cache")
            project = ["env", f"ASCENDRUN_CACHE={cache}", *ASCENDRUN, "op", "project", *case]
            for command in ([*ASCENDRUN, "new", "project", "--project"], [*ASCENDRUN, "new", "twin"], project):
                run(command, folder)
            twin = [*ASCENDRUN, "op", "twin", *case]
            seconds, twin_seconds = _best_of(runs, [project, twin], folder, cache if is_cold else None)
        yield Figure(name, seconds, twin_seconds, limit, False)


def _best_of(runs: int, commands: list[list[str]], folder: str, cache_to_empty: str | None) -> list[float]:
    rounds = []
    for _ in range(runs):
        if cache_to_empty:
            shutil.rmtree(cache_to_empty)
        rounds.append([timed(command, folder).seconds for command in commands])
    return list(map(min, zip(*rounds, strict=True)))
