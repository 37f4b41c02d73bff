"""What a test program did: its cases, as test_recorder.h notes them, and the scripts that each ran."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ascendrun.suite.stand_ins import stand_ins_folder
from ascendrun.suite.words import Said, read_verdict

# Tests drop a script's status and often its output too, so the `python3` that they find keeps both.
_PYTHON = """#!/bin/sh
kept={folder}/script-$$
{{ {python} "$@" 2>"$kept.err"; echo $? >"$kept.status"; }} | tee "$kept.out"
cat "$kept.err" >&2
read status <"$kept.status"
for word; do
    case $word in *.py) printf 'script\\t%s\\t%s\\t%s\\n' $$ "$status" "${{word##*/}}" >>{record}; break;; esac
done
exit "$status"
"""
_COMPARES = re.compile(r"compar|verif|check", re.IGNORECASE)
_RUNS_SCRIPT = re.compile(r"\bpython3?\s[^|;]*\.py\b(?!.*([|;]|&&))")
_MAKES_DATA = re.compile(r"gen|golden", re.IGNORECASE)


class Script(NamedTuple):
    name: str
    status: int
    said: Said
    last_error: str  # the last line of its stderr

    @property
    def compares(self) -> bool:
        return is_comparison(self.name) or self.said.passed is not None


class Case(NamedTuple):
    name: str  # empty for what ran between the cases
    end: str  # "passed", "failed", "skipped", or "begin" if it never ended
    scripts: list[Script]
    failed_commands: list[str]  # those that were to run a script


def is_comparison(script: str) -> bool:
    return bool(_COMPARES.search(script))


def _between() -> Case:
    return Case("", "passed", [], [])


class Record:
    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / "record"
        folder.mkdir()
        python = shlex.quote(sys.executable)
        if stand_ins := stand_ins_folder():
            python = f'PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}"{shlex.quote(stand_ins)} {python}'
        text = _PYTHON.format(folder=shlex.quote(str(folder)), python=python, record=shlex.quote(str(self._file)))
        for name in ("python", "python3"):
            (folder / name).write_bytes(os.fsencode(text))
            (folder / name).chmod(0o700)
        self._file.touch()

    @property
    def environment(self) -> dict[str, str]:
        path = os.pathsep.join([str(self._folder), os.path.dirname(sys.executable), *os.get_exec_path()])
        return {"PATH": path, "ASCENDRUN_TEST_RECORD": str(self._file), "PYTHONDONTWRITEBYTECODE": "1"}

    def take(self) -> Sequence[Case]:
        """What has been noted since the last time."""
        cases = [_between()]
        for event, *facts in (line.split("\t", 3) for line in self._text(self._file).splitlines()):
            if event == "script":
                cases[-1].scripts.append(self._script(*facts))
            elif event == "command":
                cases[-1].failed_commands.extend(filter(_RUNS_SCRIPT.search, [" ".join(facts)]))
            elif event == "begin":
                cases.append(Case(facts[0], event, [], []))
            else:
                cases[-1:] = [cases[-1]._replace(end=event), _between()]
        self._file.write_bytes(b"")
        return [case for case in cases if case.name or case.scripts or case.failed_commands]

    def _script(self, process: str, status: str, name: str) -> Script:
        printed, errors = (self._text(self._folder / f"script-{process}.{kind}") for kind in ("out", "err"))
        only_makes_data = _MAKES_DATA.match(name) and not is_comparison(name)
        said = Said(None) if only_makes_data else read_verdict(printed)
        return Script(name, int(status), said, errors.strip().rpartition("\n")[2])

    @staticmethod
    def _text(file: Path) -> str:
        return file.read_text("utf-8", "replace")
