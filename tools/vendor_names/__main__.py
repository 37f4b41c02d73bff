"""Rewrites ascendrun/device/vendor_names/ from git checkouts of the vendor's asc-devkit and pyasc."""

import argparse
import subprocess
import textwrap
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ascendrun.device.vendor_names import FOLDER, Name
from tools.vendor_names import ascend_c, internals, pyasc


class _Source(NamedTuple):
    repository: str
    landmark: str  # a file that only this repository has
    names_in: Callable[[Path], dict[Name, str]]
    output: str


_SOURCES = (
    _Source("cann/asc-devkit", "include/kernel_operator.h", ascend_c.names_in, "ascend_c.txt"),
    _Source("cann/asc-devkit", "include/kernel_operator.h", internals.names_in, "internals.txt"),
    _Source("cann/pyasc", "python/asc/__init__.py", pyasc.names_in, "pyasc.txt"),
)


def _lines(names: dict[Name, str]) -> Iterator[str]:
    for feature, group in groupby(sorted(names, key=lambda name: (names[name], name)), names.get):
        yield from ("", f"[{feature}]") if feature else ("",)
        for scope, members in groupby(group, lambda name: name.scope):
            lead = scope and f"{scope} "
            words = " ".join(name.word for name in members)
            yield from textwrap.wrap(words, 120, initial_indent=lead, subsequent_indent=lead, break_long_words=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.vendor_names", description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path, metavar="CHECKOUT")
    parser.add_argument("--out", type=Path, default=FOLDER, metavar="DIR")
    given = parser.parse_args()
    for checkout in given.checkouts:
        sources = [each for each in _SOURCES if (checkout / each.landmark).is_file()]
        if not sources or not (checkout / ".git").exists():
            known = dict.fromkeys(each.repository for each in _SOURCES)
            parser.error(f"{checkout} is not a git checkout of {' or '.join(known)}")
        commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "HEAD"], text=True).strip()
        for source in sources:
            names = source.names_in(checkout)
            stamp = f"# Written by `make vendor-names` from {source.repository} at commit {commit}."
            (given.out / source.output).write_text("\n".join([stamp, *_lines(names), ""]), encoding="ascii")
            print(f"{source.output}: {len(names)} names")


if __name__ == "__main__":
    main()
