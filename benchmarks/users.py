"""Kernels of the kinds that users bring, as C++ programs: beside their numpy twins, and at ten times their size."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import ASCENDRUN, Sample, run

_HERE = Path(__file__).parent
# With the highest ratio allowed.
PROGRAMS = {
    **{"user-add": 3, "user-rmsnorm": 2.5, "user-softmax": 2, "user-cumsum": 4, "user-scatter": 4},
    **{"user-embedding": 7, "user-ragged": 10, "user-offsets": 10, "user-matmul": 4, "user-transpose": 2.5},
}
# With the smaller count of accesses.
PATTERNS = {
    **dict.fromkeys(("pattern-permute", "pattern-tiles", "pattern-rows", "pattern-in-place"), 4096),
    **{"pattern-scalars": 1 << 17, "pattern-own-bins": 1 << 17, "pattern-atomic-bins": 4096},
    **{"pattern-lengths": 512, "pattern-allocations": 1000},
}


def measure_programs(names: list[str], runs: int) -> Iterator[tuple[str, list[Sample]]]:
    """Of the twin, a checked run and an unchecked one."""
    for name in names:
        own = name.removeprefix("user-")
        program = [*_command("softmax"), "-D", "RAGGED"] if own == "ragged" else _command(own)
        twin = [sys.executable, str(_HERE / "baselines" / "programs.py"), own]
        yield name, _best_of(runs, [twin, program, [*program, "--no-check"]])


def measure_patterns(names: list[str], runs: int) -> Iterator[tuple[str, list[Sample]]]:
    """Of a checked run, and of a checked and an unchecked one that are ten times as large."""
    for name in names:
        program, own = _command("patterns"), ["--", name.removeprefix("pattern-")]
        small, large = ([*own, str(scale * PATTERNS[name])] for scale in (1, 10))
        yield name, _best_of(runs, [[*program, *small], [*program, *large], [*program, "--no-check", *large]])


def _command(name: str) -> list[str]:
    return [*ASCENDRUN, "run", "-q", "--strict", str(_HERE / "programs" / f"{name}.asc")]


def _best_of(runs: int, commands: list[list[str]]) -> list[Sample]:
    with tempfile.TemporaryDirectory(prefix="ascendrun-bench-") as folder:
        run(commands[1], folder)  # it builds the program, which also checks its own result
        rounds = [[run(command, folder) for command in commands] for _ in range(runs)]
    return [min(samples) for samples in zip(*rounds, strict=True)]
