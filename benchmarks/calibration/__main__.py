"""Print the model's times against a real board's, and its error on each family when fitted without it."""

import argparse
import os
import sys

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from ascendrun.profiler.costs.constants import Timing
from benchmarks.calibration.fit import STARTS, fit
from benchmarks.calibration.predict import Recorded, compare
from benchmarks.calibration.rows import ROWS
from benchmarks.calibration.verdict import MEDIAN_LIMIT, WORST_LIMIT, judge

FAMILIES = list(dict.fromkeys(row.family for row in ROWS))


def _refit(recordings: list[Recorded]) -> None:
    print("\nEach family, with the constants fitted afresh to the other three:", flush=True)
    fits, predicted = {"shipped": Timing(), "all rows": fit(recordings)}, {}
    for family in FAMILIES:
        timing = fits[f"no {family}"] = fit([each for each in recordings if each.row.family != family])
        left_out = [each for each in recordings if each.row.family == family]
        predicted |= {each.row.name: each.predict(timing).duration_us for each in left_out}
        rows = [each.row for each in left_out]
        print(f"{family:<11}{judge(rows, predicted)}")
        print(" " * 11 + " ".join(f"{predicted[row.name] / row.measured_us - 1:+.0%}" for row in rows), flush=True)
    print(f"{'together':<11}{str(judge(ROWS, predicted)).partition(';')[0]}")

    print(f"\n{'constant':<22}{'start':>8}" + "".join(f"{name:>12}" for name in fits))
    for name, start in STARTS.items():
        print(f"{name:<22}{start:>8.3g}" + "".join(f"{getattr(timing, name):>12.4g}" for timing in fits.values()))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--no-refit", action="store_true", help="only compare the shipped constants with the board")
    arguments = parser.parse_args()
    recordings, verdict = compare(ROWS)
    print(f"limits of {MEDIAN_LIMIT:.0%} and {WORST_LIMIT:.0%}, and order: {'met' if verdict.passes else 'MISSED'}")
    if not arguments.no_refit:
        _refit(recordings)
    sys.exit(not verdict.passes)


if __name__ == "__main__":
    main()
