"""The C++ route: how long a 200-line program takes to start, and how it runs beside its Python twin."""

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
            rounds = []
            for _ in range(runs):
                if is_cold:
                    shutil.rmtree(cache)
                rounds.append([timed(command, folder).seconds for command in (program, _TWIN)])
        seconds, twin_seconds = map(min, zip(*rounds, strict=True))
        yield Figure(name, seconds, twin_seconds, limit or _TWIN_RATIO, limit is None)
