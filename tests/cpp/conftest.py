import json
from pathlib import Path
from typing import NamedTuple

import pytest

PROGRAMS = Path(__file__).parent / "programs"


class Run(NamedTuple):
    reply: dict
    printed: str

    @property
    def findings(self):
        return [(finding["severity"], finding["kind"]) for finding in self.reply["findings"]]

    def lines(self, index=0):
        """The source text at each location of a finding."""
        places = self.reply["findings"][index]["locations"]
        return [Path(at["file"]).read_bytes().split(b"\n")[at["line"] - 1].decode().strip() for at in places]


@pytest.fixture
def run(any_compiler, cli, capfd):
    """`run(file, option, ..., args=[...], code=0)`. Under --json the program prints to descriptor 2."""

    def run(*words, args=(), code=0):
        capfd.readouterr()
        reply = json.loads(cli("run --json", *words, "--", *args, code=code).stdout)
        return Run(reply, capfd.readouterr().err)

    return run


@pytest.fixture
def scene(run):
    """`scene("faults", "deadlock")` runs one function of a program in programs/."""
    return lambda program, name, *options, code=0: run(PROGRAMS / f"{program}.asc", *options, args=[name], code=code)


@pytest.fixture
def write(workdir):
    def write(name, text):
        path = workdir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write
