"""How far a set of predictions is from the board."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from statistics import median
from typing import NamedTuple

from benchmarks.calibration.rows import Row

MEDIAN_LIMIT, WORST_LIMIT = 0.10, 0.30
_DISTINCT = 1.1


class Verdict(NamedTuple):
    median: float
    worst: float
    pairs: int  # of variants that differ by more than 10 % on the board
    misordered: list[tuple[str, str]]

    @property
    def passes(self) -> bool:
        return self.median <= MEDIAN_LIMIT and self.worst <= WORST_LIMIT and not self.misordered

    def __str__(self) -> str:
        wrong = "".join(f"; {fast} should beat {slow}" for fast, slow in self.misordered)
        in_order = f"{self.pairs - len(self.misordered)} of {self.pairs} pairs in order"
        return f"median {self.median:5.1%}, worst {self.worst:5.1%}, {in_order}{wrong}"


def judge(rows: Sequence[Row], predicted_us: Mapping[str, float]) -> Verdict:
    errors = [abs(predicted_us[row.name] / row.measured_us - 1) for row in rows]
    pairs = [
        (fast.name, slow.name)
        for fast, slow in permutations(rows, 2)
        if fast.family == slow.family and slow.measured_us > _DISTINCT * fast.measured_us
    ]
    misordered = [(fast, slow) for fast, slow in pairs if predicted_us[fast] >= predicted_us[slow]]
    return Verdict(median(errors), max(errors), len(pairs), misordered)
