"""Print the model's times against a real board's, and its error on each family when fitted without it."""

import argparse
import os
import sys

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from ascendrun.profiler.costs.constants import Timing
from benchmarks.calibration.fit import STARTS, fit
from benchmarks.calibration.predict import Recorded
from benchmarks.calibration.rows import ROWS
from benchmarks.calibration.verdict import MEDIAN_LIMIT, WORST_LIMIT, Verdict, judge

FAMILIES = list(dict.fromkeys(row.family for row in ROWS))


def _describe(verdict: Verdict) -> str:
    wrong = "".join(f"; {fast} should beat {slow}" for fast, slow in verdict.misordered)
    in_order = f"{verdict.pairs - len(verdict.misordered)} of {verdict.pairs} pairs in order"
    return f"median {verdict.median:5.1%}, worst {verdict.worst:5.1%}, {in_order}{wrong}"


def _compare() -> tuple[list[Recorded], Verdict]:
    print(f"{'row':<11}{'board us':>13}{'model us':>13}{'error':>9}")
    recordings, predicted = [], {}
    for row in ROWS:
        recordings.append(Recorded(row))
        us = predicted[row.name] = recordings[-1].predict(Timing()).duration_us
        note = f"  scaled up from 1/{row.scale} of the rows" if row.scale > 1 else ""
        print(f"{row.name:<11}{row.measured_us:>13,.1f}{us:>13,.1f}{us / row.measured_us - 1:>+9.1%}{note}", flush=True)
    verdict = judge(ROWS, predicted)
    print(f"\nall {len(ROWS)}: {_describe(verdict)}")
    print(f"limits of {MEDIAN_LIMIT:.0%} and {WORST_LIMIT:.0%}, and order: {'met' if verdict.passes else 'MISSED'}")
    return recordings, verdict


def _refit(recordings: list[Recorded]) -> None:
    print("\nEach family, with the constants fitted afresh to the other three:", flush=True)
    fits, predicted = {"shipped": Timing(), "all rows": fit(recordings)}, {}
    for family in FAMILIES:
        timing = fits[f"no {family}"] = fit([each for each in recordings if each.row.family != family])
        left_out = [each for each in recordings if each.row.family == family]
        predicted |= {each.row.name: each.predict(timing).duration_us for each in left_out}
        rows = [each.row for each in left_out]
        print(f"{family:<11}{_describe(judge(rows, predicted))}")
        print(" " * 11 + " ".join(f"{predicted[row.name] / row.measured_us - 1:+.0%}" for row in rows), flush=True)
    print(f"{'together':<11}{_describe(judge(ROWS, predicted)).partition(';')[0]}")

    print(f"\n{'constant':<22}{'start':>8}" + "".join(f"{name:>12}" for name in fits))
    for name, start in STARTS.items():
        print(f"{name:<22}{start:>8.3g}" + "".join(f"{getattr(timing, name):>12.4g}" for timing in fits.values()))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--no-refit", action="store_true", help="only compare the shipped constants with the board")
    arguments = parser.parse_args()
    recordings, verdict = _compare()
    if not arguments.no_refit:
        _refit(recordings)
    sys.exit(not verdict.passes)


if __name__ == "__main__":
    main()
