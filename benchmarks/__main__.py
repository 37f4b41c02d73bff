"""Print one table of whole-process times as multiples of a plain numpy script's."""

import argparse
import os
import platform

from benchmarks.cases import CASES, Case
from benchmarks.measure import Measurement, measure

_ROW = "{:<20}{:>9}{:>11}{:>9}{:>11}{:>11}{:>10}{:>8}  {}"
_HEADERS = ("case", "numpy s", "checked s", "checked", "unchecked", "numpy MiB", "peak MiB", "target", "")


def _row(case: Case, result: Measurement) -> str:
    numpy, checked, unchecked = result
    ratio = checked.seconds / numpy.seconds
    target = ("", "") if case.target is None else (f"{case.target:g}x", "met" if ratio <= case.target else "MISSED")
    times = (f"{numpy.seconds:.3f}", f"{checked.seconds:.3f}")
    ratios = (f"{ratio:.2f}x", f"{unchecked.seconds / numpy.seconds:.2f}x")
    return _ROW.format(case.name, *times, *ratios, numpy.peak_bytes >> 20, checked.peak_bytes >> 20, *target)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="run only the cases whose names contain this")
    parser.add_argument("--runs", type=int, default=5, help="take the best of this many (default: 5)")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    for name in arguments.names:
        if not any(name in case.name for case in CASES):
            parser.error(f"no case matches {name}; there are {', '.join(case.name for case in CASES)}")

    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"Python {platform.python_version()} on {machine}; best of {arguments.runs}")
    print(_ROW.format(*_HEADERS).rstrip())
    for case in CASES:
        if any(name in case.name for name in arguments.names or [""]):
            print(_row(case, measure(case, arguments.runs)).rstrip(), flush=True)


if __name__ == "__main__":
    main()
